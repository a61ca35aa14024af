"""`topic produce` and `topic consume`."""

import base64
import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from harness.batches import CODECS, Record, batch
from harness.drivers import Client
from harness.transactions import Transactor
from harness.waiting import PATIENCE, now_ms, wait_for, wait_until_equal

HOUR = 3_600_000


def numbers(count, start=0):
    return "".join(f"{number}\n" for number in range(start, start + count))


def test_keys_land_where_kafkajs_puts_them(cli, api, processes, broker):
    keys = [f"{'ü' * (n % 3)}{'k' * (n % 7)}{n}" for n in range(100)]
    ours, theirs = api.create_topic("ours", 7), api.create_topic("theirs", 7)
    cli(r"topic produce ours -f '%k %v\n'", stdin="".join(f"{key} v\n" for key in keys))
    Client("kafkajs", processes, broker.address).produce(
        "theirs", [{"key": key, "value": "v"} for key in keys]
    )
    placed = [[{each.key for each in api.records(topic, n)} for n in range(7)] for topic in (ours, theirs)]
    assert placed[0] == placed[1]
    assert all(placed[0])


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_is_written_and_read(cli, api, orders, codec):
    cli("topic produce orders -z", codec, stdin="ours\n")
    (stored,) = api.batches(orders)
    assert (stored.codec, stored.records[0].value, stored.base_sequence) == (codec, b"ours", 0)
    api.append(orders, batch([b"theirs"], codec))
    assert cli(r"topic consume orders -o :end -f '%v %a{compression}\n'").rows == [
        ["ours", codec],
        ["theirs", codec],
    ]


def test_keys_headers_partitions_and_tombstones(cli, api):
    topic = api.create_topic("orders", 2)
    said = cli("topic produce orders -p 1 -k ada -H trace:a:b -H 'list=[1,2]' -Z", stdin="v\n\n")
    first, second = api.records(topic, 1)
    assert (first.key, first.value, second.value) == (b"ada", b"v", None)
    assert first.headers == [(b"trace", b"a:b"), (b"list", b"[1,2]")]
    assert said.lines[1] == f"Produced to partition 1 at offset 1 with timestamp {second.timestamp}."
    receipt = cli.json(r"topic produce -f '%t %p %v\n'", stdin="orders 1 three\n")
    assert (receipt["partition"], receipt["offset"], receipt["value_size"]) == (1, 2, 5)


def test_any_bytes_survive_a_copy_through_a_pipe(cli, api, orders):
    records = [Record(bytes(range(256)), b"\n\0", headers=[(b"h", b"\xff"), (b"h", b"")]), Record(b"", b"k")]
    api.append(orders, batch(records))
    layout = "%K{big32}%k%V{little16}%v%H{byte}%h{%k{hex}=%v{base64};}"
    dump = cli("topic consume orders -o :end -f", layout).raw
    cli("topic produce copy --allow-auto-topic-creation -f", layout, stdin=dump)
    copied = api.records(api.topic("copy"))
    assert [(each.key, each.value, each.headers) for each in copied] == [
        (each.key, each.value, each.headers) for each in records
    ]


def test_json_loses_nothing(cli, api, orders):
    text = 'a "quoted"\\ \x1b[0m ü\n'
    api.append(orders, batch([Record(text.encode(), b"\xff", 5, [(b"h", None)]), Record(None, timestamp=6)]))
    first, second = map(json.loads, cli("topic consume orders -o :end --json").lines)
    assert first == {
        "topic": "orders",
        "key_base64": base64.b64encode(b"\xff").decode(),
        "value": text,
        "headers": [{"key": "h", "value": None}],
        "timestamp": 5,
        "partition": 0,
        "offset": 0,
    }
    assert second == {"topic": "orders", "value": None, "timestamp": 6, "partition": 0, "offset": 1}
    assert json.loads(cli("topic consume orders -n 1").raw) == first


def test_a_file_from_windows_reads_like_a_clean_one(cli, api, orders):
    said = cli(r"topic produce orders -f '%k %v\n'", stdin="\ufeffada one two\r\n\r\n \t\r\nbob three")
    assert [(each.key, each.value) for each in api.records(orders)] == [
        (b"ada", b"one two"),
        (b"bob", b"three"),
    ]
    assert "2 blank lines" in said.err
    assert "UTF-16" in cli.fails("topic produce orders", stdin="ada\r\n".encode("utf-16"))
    cli("topic produce orders --verbatim", stdin="kept\r\n\n")
    assert api.values(orders, offset=2) == [b"kept\r", b""]


@pytest.mark.parametrize(("line", "cause"), [("0", "line 3"), ("7 v", "no partition 7")])
def test_a_bad_line_stores_exactly_what_came_before_it(cli, api, orders, line, cause):
    said = cli.fails(r"topic produce orders -f '%p %v\n'", stdin=f"0 a\n0 b\n{line}\n0 d\n")
    assert cause in said
    assert "Stored 2 records" in said
    assert api.values(orders) == [b"a", b"b"]


def test_batches_fit_the_topic_and_a_record_that_cannot_is_reported(cli, api):
    topic = api.create_topic("small", config={"max.message.bytes": 1000})
    cli("topic produce small -o ''", stdin=numbers(2000))
    said = cli.fails("topic produce small", stdin=f"before\n{'x' * 1000}\nafter\n")
    assert "max.message.bytes" in said
    assert "1 of the 3 records" in said
    assert api.values(topic, offset=1999) == [b"1999", b"before"]


def test_endless_input_without_a_line_break_is_refused(cli, orders):
    with (
        open("/dev/zero", "rb") as zeros,
        cli.piped("topic produce orders", stdin=zeros, stderr=subprocess.PIPE) as producer,
    ):
        assert b"64 MiB" in producer.stderr.read()
        assert producer.wait() == 1


def test_both_ends_go_through_broker_crashes_with_each_record_once_and_in_order(cli, daftar):
    cli("topic create orders -p 3")
    consumer = cli.start(r"topic consume orders -n 90000 -f '%k %v\n'")
    with cli.piped(r"topic produce orders -f '%k %v\n' -o ''", stdin=subprocess.PIPE) as producer:
        for third in range(3):
            producer.stdin.write(
                b"".join(b"k%d %d\n" % (n % 5, n) for n in range(third * 30_000, (third + 1) * 30_000))
            )
            producer.stdin.flush()
            wait_for("records to flow", consumer.output)
            daftar.crash_and_restart()
        producer.stdin.close()
        assert producer.wait() == 0
    assert consumer.wait() == 0
    read = [line.split() for line in consumer.output()]
    for key in range(5):
        assert [int(value) for name, value in read if name == f"k{key}"] == list(range(key, 90_000, 5))
    assert (
        sum(each["high_watermark"] for each in cli.json("topic describe orders")[0]["partitions"]) == 90_000
    )


def test_a_broker_that_stays_away_fails_the_producer(cli, daftar, api, orders):
    with cli.piped(
        "topic produce orders --timeout 1s -o ''", stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as producer:
        producer.stdin.write(b"stored\n")
        producer.stdin.flush()
        wait_until_equal(lambda: api.end(orders), 1)
        daftar.stop()
        assert b"1 of the 2 records" in producer.communicate(b"lost\n")[1]
        assert producer.wait() == 1


def test_ranges(cli, api, orders):
    now = now_ms()
    times = [now - hours * HOUR for hours in range(8, 0, -1)]
    api.append(orders, batch(Record(b"v", timestamp=time) for time in times))
    api.delete_records(orders, 1)
    second, fifth = (datetime.fromtimestamp(times[n] // 1000, UTC).isoformat() for n in (2, 5))
    for span, offsets in {
        "2:5": "234",
        ":3": "12",
        "0:end": "1234567",
        "6:100": "67",
        "+2:-2": "345",
        "-2:end": "67",
        "100:end": "",
        "-150m:end": "67",
        "@-1h30m:end": "7",
        f"{second}:{fifth}": "234",
        f"@{times[3]}:2h": "34",
        "2999-01-01:end": "",
    }.items():
        assert cli("topic consume orders -f %o -o", span).raw.decode() == offsets, span
    assert cli("topic consume orders -f %o -o 3 -n 2").raw == b"34"


def test_only_committed_records_are_printed_unless_asked(cli, api, orders):
    shop, other = Transactor(api), Transactor(api, "other")
    shop.send(orders, b"aborted")
    other.send(orders, b"committed").commit()
    shop.abort()
    shop.send(orders, b"again").commit()
    shop.send(orders, b"open")
    consume = r"topic consume orders -o :end -f '%v\n'"
    assert cli(consume).lines == ["committed", "again"]
    assert cli(consume, "--read-uncommitted").lines == ["aborted", "committed", "again", "open"]


def test_a_tail_follows_new_partitions_and_stops_cleanly(cli, api, orders):
    tail = cli.start(r"topic consume orders -f '%p %v\n'")
    cli("topic produce orders", stdin="old\n")
    wait_until_equal(tail.output, ["0 old"])
    cli("topic add-partitions orders -n 1")
    cli("topic produce orders -p 1", stdin="new\n")
    wait_until_equal(tail.output, ["0 old", "1 new"])
    assert tail.stop() == 0


def test_a_tail_fails_when_its_topic_is_deleted(cli, api, orders):
    api.append(orders, batch([b"v"]))
    tail = cli.start("topic consume orders")
    wait_for("the record", tail.output)
    api.delete_topic("orders")
    assert tail.wait() == 1
    assert "does not exist" in tail.log()[0]


def test_what_could_not_be_written_is_not_committed(cli, api, orders):
    cli("topic produce orders -o ''", stdin=numbers(50_000))
    with (
        open("/dev/full", "wb") as full,
        cli.piped("topic consume orders -g email", stdout=full, stderr=subprocess.PIPE) as consumer,
    ):
        assert b"No space left" in consumer.stderr.read()
        assert consumer.wait() == 1
    with cli.piped(
        "topic consume orders -g email", stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as consumer:
        consumer.stdout.readline()
        consumer.stdout.close()
        assert (consumer.stderr.read(), consumer.wait()) == (b"", 141)
    assert api.committed("email", orders) == -1
    assert api.describe_group("email").Members == []


@pytest.mark.parametrize("count", [3, 30_000])
@pytest.mark.parametrize("cause", ["No space left", "was closed"])
def test_a_producer_whose_output_fails_stores_what_it_has_read_and_says_so(
    cli, api, orders, tmp_path, cause, count
):
    (tmp_path / "input").write_text(numbers(count))
    reader, writer = os.pipe()
    os.close(reader)
    with (
        open(tmp_path / "input", "rb") as source,
        open(writer, "wb") as closed,
        open("/dev/full", "wb") as full,
        cli.piped(
            "topic produce orders",
            stdin=source,
            stdout=closed if cause == "was closed" else full,
            stderr=subprocess.PIPE,
        ) as producer,
    ):
        said = producer.communicate(timeout=PATIENCE)[1].decode()
        assert producer.returncode == 1
    assert cause in said
    assert f"Stored {api.end(orders)} records before that" in said


def test_json_holds_no_control_that_a_terminal_would_obey(cli, api, orders):
    text = "\x7f\x9b2J\x80\xa0\u0100"
    api.append(orders, batch([text.encode()]))
    api.commit(text, orders, 0)
    for command in ("topic consume orders -n 1 --json", "group list --json"):
        assert "\\u007f\\u009b2J\\u0080\xa0\u0100".encode() in cli(command).raw
    assert cli.json("topic consume orders -n 1")["value"] == text
