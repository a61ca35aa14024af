"""The lab of the README's tour, and the commands that manage topics."""

import pytest

from harness.batches import Record, batch
from harness.waiting import now_ms

HOUR = 3_600_000


def test_the_orders_lab(cli):
    orders = [f'{name} {{"order":{number}}}' for number, name in enumerate(["ada", "bob", "eve"] * 3, 1)]

    assert cli("topic create orders -p 3 -c retention.ms=604800000").rows == [
        ["TOPIC", "STATUS"],
        ["orders", "OK"],
    ]
    assert len(cli(r"topic produce orders -f '%k %v\n'", stdin="\n".join(orders) + "\n").lines) == 9

    consume = r"topic consume orders -g email -n 9 -f '%p/%o %k %v\n'"
    read = cli(consume).lines
    assert sorted(line.split(" ", 1)[1] for line in read) == sorted(orders)
    for name in ("ada", "bob", "eve"):
        own = [line for line in read if f" {name} " in line]
        assert [line.split(" ", 1)[1] for line in own] == [
            order for order in orders if order.startswith(name)
        ]
        assert len({line.split("/")[0] for line in own}) == 1

    assert ["TOTAL-LAG", "0"] in cli("group describe email").rows
    assert {row[-1] for row in cli("group seek email --to start").rows[1:]} == {"0"}
    assert ["TOTAL-LAG", "9"] in cli("group describe email").rows
    assert sorted(cli(consume).lines) == sorted(read)


def test_create_list_and_describe(cli, api):
    cli("topic create orders payments -p 2 -c retention.ms=7d -c cleanup.policy=compact,delete")
    api.append(api.topic("orders"), batch([Record(b"v", b"k")] * 3), partition=1)

    assert cli("topic list").rows == [
        ["NAME", "PARTITIONS", "REPLICAS"],
        ["orders", "2", "1"],
        ["payments", "2", "1"],
    ]
    assert cli.json("topic list -r 'pay.*'") == [{"name": "payments", "partitions": 2, "replicas": 1}]
    (orders,) = cli.json("topic describe orders")
    assert [each["high_watermark"] for each in orders["partitions"]] == [0, 3]
    assert {"key": "retention.ms", "value": "604800000", "source": "DYNAMIC_TOPIC_CONFIG"} in orders[
        "configs"
    ]
    assert ["cleanup.policy", "compact,delete", "DYNAMIC_TOPIC_CONFIG"] in cli("topic describe orders").rows
    assert cli("topic describe orders -p").rows[2] == ["1", "1", "0", "[1]", "0", "3"]


def test_internal_topics_are_listed_only_when_asked_for(cli, api, orders):
    api.commit("email", orders, 0)
    assert [each["name"] for each in cli.json("topic list")] == ["orders"]
    assert "__consumer_offsets" in [each["name"] for each in cli.json("topic list -i")]


def test_one_refusal_fails_the_command_and_stops_no_other_topic(cli, api, orders):
    outcome = cli("topic create orders 'a b' fresh", status=1)
    assert [row[-1] for row in outcome.rows[1:]] == ["TOPIC_ALREADY_EXISTS", "INVALID_TOPIC_EXCEPTION", "OK"]
    assert "--if-not-exists" in outcome.err
    cli("topic create orders --if-not-exists")
    cli("topic create rehearsal --dry-run")
    assert api.topic_names() == ["fresh", "orders"]


def test_alter(cli, api, orders):
    cli("topic alter orders --set retention.bytes=1GiB -s retention.ms=1000 --append cleanup.policy=compact")
    cli("topic alter-config orders --delete retention.ms")
    cli("topic alter orders --set retention.bytes=5 --dry-run")
    configs = api.configs("orders")
    assert configs["retention.bytes"].Value == str(1 << 30)
    assert configs["retention.ms"].Value == "604800000"
    assert configs["cleanup.policy"].Value == "delete,compact"
    assert "retension.ms" in cli.fails("topic alter orders --set retension.ms=1")


def test_add_partitions_warns_that_keys_will_move(cli, api, orders):
    assert "keys will move" in cli("topic add-partitions orders -n 2").err
    assert api.partition_count("orders") == 3


@pytest.mark.parametrize(("place", "start"), [("2", 2), ("end", 4), ("-1", 3), ("-150m", 2), ("start", 0)])
def test_trim(cli, api, orders, place, start):
    api.append(orders, batch(Record(b"v", timestamp=now_ms() - hours * HOUR) for hours in (4, 3, 2, 1)))
    (planned,) = cli.json("topic trim orders --dry-run -o", place)
    assert (planned["new_start_offset"], api.start(orders)) == (start, 0)
    cli("topic trim orders --yes -o", place)
    assert api.start(orders) == start


def test_trim_past_the_end_of_any_partition_deletes_nothing(cli, api):
    topic = api.create_topic("orders", 2)
    api.append(topic, batch([b"v"] * 5))
    assert "-p" in cli.fails("topic trim orders -o 3 --yes")
    assert api.start(topic) == 0
    cli("topic trim orders -o 3 -p 0 --yes")
    assert api.start(topic) == 3


@pytest.mark.parametrize("command", ["topic trim orders -o end", "topic delete orders"])
def test_nothing_goes_without_a_yes(cli, api, orders, command):
    api.append(orders, batch([b"v"]))
    assert "--yes" in cli.fails(command)
    for answer in ("\n", "n\n", "yesterday\n"):
        assert "nothing was changed" in cli.fails(command, stdin=answer)
    assert api.values(orders) == [b"v"]
    cli(command, stdin="Y\r\n")
    assert api.topic_names() == [] or api.start(orders) == 1


def test_delete_by_pattern_takes_whole_names(cli, api):
    for name in ("test-1", "test-2", "contest-1"):
        api.create_topic(name)
    cli("topic delete -r 'test-.*' --yes")
    assert api.topic_names() == ["contest-1"]
    assert "no topic matches" in cli.fails("topic delete -r 'test-.*' --yes")


def test_a_missing_topic_is_named_and_not_created(cli, api):
    for command in (
        "list",
        "describe",
        "alter -s retention.ms=1",
        "add-partitions -n 1",
        "trim -o 0",
        "delete",
        "delete -y",
        "produce",
        "consume",
    ):
        said = cli.fails(f"topic {command} ordrs")
        assert '"ordrs"' in said
        assert "daftar topic list" in said
    assert api.topic_names() == []


def test_misuse_exits_with_two_and_names_the_option(cli, orders):
    for command, named in [
        ("topic create x -p 0", "--partitions"),
        ("topic create x -p three", "--partitions"),
        ("topic create x -c retention.ms", "KEY=VALUE"),
        ("topic alter orders", "--set"),
        ("topic add-partitions orders", "--num"),
        ("topic trim orders -o yesterday", "--offset"),
        ("topic trim orders -o end -p ''", "--partitions"),
        ("topic list -r '('", "TOPIC"),
        ("topic consume orders -o 5:2", "holds nothing"),
        ("topic consume orders -f %q", "%q"),
        ("topic consume orders -g email -p 0", "--partitions"),
        ("topic produce orders -z brotli", "zstd"),
        ("topic produce orders -f %k%v", "%k"),
        ("topic produce orders -H nothing", "--header"),
        ("topic produce", "TOPIC"),
        ("topic list --timeout 0", "--timeout"),
        ("group seek email", "--to"),
        ("queue work invoices -t orders", "program"),
    ]:
        assert named in cli.fails(command, status=2)
