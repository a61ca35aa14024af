"""The console's data, and above all its reading of messages."""

import random

import pytest

from harness.api import MIB
from harness.batches import CODECS, Record, batch
from harness.daftar import QUICK_SWEEPS
from harness.members import Member
from harness.transactions import Transactor
from harness.waiting import now_ms, wait_for, wait_until_equal


def pages(web, topic, order, **query):
    onward, rest = "to" if order == "newest" else "from", None
    while True:
        page = web.api("messages", topic=topic, order=order, **query | {onward: rest})
        yield page
        assert page["rest"] is None or page["rest"] != rest, "a search got no further"
        if (rest := page["rest"]) is None:
            return


def places(web, topic, order, **query):
    found = [each for page in pages(web, topic, order, **query) for each in page["messages"]]
    return [(each["partition"], each["offset"]) for each in found]


def test_every_record_is_met_once_and_in_order_either_way(web, api):
    chance = random.Random(1)
    topic = api.create_topic("mixed", 3, {"segment.bytes": MIB, "retention.ms": -1})
    written = []
    for _ in range(120):
        partition, size = chance.randrange(3), chance.choice([10, 10, 3000, 150_000])
        count = chance.randint(1, 4 if size > 3000 else 25)
        records = [
            Record(chance.randbytes(size), b"k %d+" % chance.randrange(9), len(written) + n)
            for n in range(count)
        ]
        base = api.append(topic, batch(records, chance.choice(CODECS)), partition)
        written += [((partition, base + n), each) for n, each in enumerate(records)]
    api.delete_records(topic, 33, partition=1)
    written = [(place, each) for place, each in written if place[0] != 1 or place[1] >= 33]

    searches = [
        ({"limit": 37}, lambda place, record: True),
        ({"key": "k 4+", "limit": 7}, lambda place, record: record.key == b"k 4+"),
        ({"partition": 2, "offset": 101}, lambda place, record: place[0] == 2 and place[1] >= 101),
        ({"time": 700}, lambda place, record: record.timestamp >= 700),
        ({"time": now_ms()}, lambda place, record: False),
    ]
    for query, wanted in searches:
        expected = [place for place, record in written if wanted(place, record)]
        assert places(web, "mixed", "oldest", **query) == expected, query
        assert places(web, "mixed", "newest", **query) == expected[::-1], query


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_a_search_reads_only_so_much_at_a_time(web, api, orders, order):
    hay = batch([bytes(100_000)] * 40, "zstd")
    for data in [hay] * 15 + [batch([Record(b"found", b"needle")])] + [hay] * 15:
        api.append(orders, data)
    found = [
        [each["offset"] for each in page["messages"]] for page in pages(web, "orders", order, key="needle")
    ]
    assert found == [[], [600], [], []]


@pytest.mark.settings(QUICK_SWEEPS)
def test_the_gaps_that_compaction_leaves_are_crossed(web, api):
    topic = api.create_topic("latest", config={"cleanup.policy": "compact", "max.compaction.lag.ms": 100})
    api.append(topic, batch([Record(b"kept", b"first")]))
    for _ in range(10):
        api.append(topic, batch([Record(b"replaced", b"second")] * 500))
    wait_until_equal(lambda: len(api.records(topic)), 2)
    assert places(web, "latest", "newest", limit=1) == [(0, 5000), (0, 0)]
    assert places(web, "latest", "oldest", limit=1) == [(0, 0), (0, 5000)]
    assert web.ask("message", topic="latest", partition=0, offset=7).status == 404


def test_transactions_are_marked_and_markers_hidden(web, api, orders):
    shop = Transactor(api)
    shop.send(orders, b"aborted").abort()
    shop.send(orders, b"stable").commit()
    shop.send(orders, b"unstable")
    for order in ("oldest", "newest"):
        found = web.api("messages", topic="orders", order=order)["messages"]
        assert [each["standing"] for each in found] == [each["value"]["text"] for each in found]
        assert sorted(each["offset"] for each in found) == [0, 2, 4]


def test_a_tail_takes_in_new_records_and_new_partitions(web, api, orders):
    api.append(orders, batch([b"old"]))
    end = web.api("messages", topic="orders")["end"]
    api.grow_topic("orders", 2)
    api.append(orders, batch([b"new"]), 1)
    page = web.api("messages", topic="orders", **{"from": end})
    assert [each["value"]["text"] for each in page["messages"]] == ["new"]
    assert (page["rest"], page["end"]) == (None, "1,1")


def test_content_is_text_or_hex_and_a_list_has_only_its_start(web, api, orders):
    long = "€" * 1000
    headers = [(b"trace", b"\0\1"), (b"empty", None)]
    api.append(orders, batch([Record(long.encode(), b"\xff\xfe", headers=headers), Record(None, b"")]))
    first, second = web.api("messages", topic="orders", order="oldest")["messages"]
    assert first["key"] == {"hex": "fffe", "size": 2, "cut": False}
    assert first["value"] == {"text": long[:170], "size": 3000, "cut": True}
    assert [each["value"] and each["value"]["hex"] for each in first["headers"]] == ["0001", None]
    assert (second["key"]["text"], second["value"]) == ("", None)
    assert web.api("message", topic="orders", partition=0, offset=0)["value"]["text"] == long


def test_a_bad_question_is_told_why(web, api, orders):
    api.create_topic("wide", 201)
    answers = [
        (web.ask("messages"), 400, "must give topic"),
        (web.ask("messages", topic="nope"), 404, "no topic"),
        (web.ask("messages", topic="wide"), 400, "choose a partition"),
        (web.ask("messages", topic="orders", partition=1), 400, "from 0 to 0"),
        (web.ask("messages", topic="orders", offset=-1), 400, "offset must be"),
        (web.ask("messages", topic="orders", limit=10**30), 400, "limit must be"),
        (web.ask("messages", topic="orders", to="1,x"), 400, "to must be"),
        (web.ask("message", topic="orders", partition=0, offset=2**63 - 1), 400, "offset must be"),
        (web.ask("group", name="nope"), 404, "no group"),
        (web.ask("queue", name="nope"), 404, "no queue"),
    ]
    for reply, status, why in answers:
        assert (reply.status, why in reply.text) == (status, True), reply.text
    assert places(web, "orders", "newest", offset=2**63 - 1) == []


def test_lists_are_paged_and_filtered(web, api):
    for n in range(12):
        api.commit(f"group-{n:02}", api.create_topic(f"topic-{n:02}"), 0)
    assert web.names("topics", skip=5, limit=2) == ["topic-05", "topic-06"]
    assert web.names("groups", match="P-1") == ["group-10", "group-11"]
    assert web.names("groups", topic="topic-03") == ["group-03"]
    assert web.api("groups", skip=10**18) == {"total": 12, "items": []}


def test_a_member_whose_assignment_makes_no_sense_is_still_listed(web, api, orders):
    member = Member(api, instance="first").settle()
    (listed,) = web.api("members", group="email")["items"]
    assert (listed["id"], listed["instance"], listed["assignment"]) == (member.id, "first", [])


@pytest.mark.long
def test_history_has_the_traffic_and_the_lag(web, api, orders):
    api.commit("email", orders, 10)
    api.append(orders, batch([b"event"] * 100))
    history = wait_for("a sample", lambda: (each := web.api("history"))["lag"][-1:] == [90] and each)
    assert sum(history["records_in"]) * history["step_ms"] / 1000 == 100
    assert not any(web.api("history", topic="other")["records_in"] + web.api("history", group="other")["lag"])
