"""Transactions and compacted topics, under the stock clients that need no JVM."""

import time

import pytest

from harness.api import succeeded
from harness.batches import Record, batch
from harness.daftar import QUICK_SWEEPS
from harness.drivers import ClientError, by_key
from harness.reading import read_to_end
from harness.waiting import wait_until_equal


@pytest.fixture(params=["kafkajs", "confluent"])
def client_name(request):
    return request.param


def events(label, count=6):
    return [{"key": f"key-{n}", "value": f"{label} {n}"} for n in range(count)]


def test_a_consumer_gets_what_was_committed_and_nothing_that_was_aborted(client, api):
    orders = api.create_topic("orders", partitions=3)
    steps = []
    for label, end in (("first", "commit"), ("dropped", "abort"), ("last", "commit")):
        steps += [("shop", events(label)), ("shop", end)]
    client.transact("orders", *steps)

    stored = [value for index in range(3) for value in api.values(orders, index)]
    assert sum(value.startswith(b"dropped") for value in stored) == 6
    got = client.consume("orders", "email").wait_for_records(12)
    assert by_key(got) == by_key(events("first") + events("last"))


def test_a_successor_fences_a_producer_and_aborts_what_it_left_open(client, orders):
    steps = [("zombie", events("zombie")), ("successor", events("new")), ("successor", "commit")]
    with pytest.raises(ClientError, match=r"fenced by a newer instance|newer producer with the same"):
        client.transact("orders", *steps, ("zombie", "commit"))
    assert by_key(client.consume("orders", "email").wait_for_records(6)) == by_key(events("new"))


@pytest.mark.long
def test_offsets_move_only_with_the_transaction_that_holds_their_output(client, broker, api, orders):
    api.create_topic("shouted")
    api.append(orders, batch(Record(value, b"key") for value in (b"a", b"b", b"c", b"d")))

    def copy_two(end, offset, output):
        client.copy("orders", "shouted", "shouter", count=2, end=end)
        wait_until_equal(lambda: api.committed("shouter", orders), offset)
        wait_until_equal(lambda: read_to_end(broker.address, "shouted").values, output)

    copy_two("commit", 2, [b"A", b"B"])
    copy_two("abort", 2, [b"A", b"B"])
    copy_two("commit", 4, [b"A", b"B", b"C", b"D"])
    assert b"".join(read_to_end(broker.address, "shouted", committed=False).values) == b"ABCDCD"


@pytest.mark.differs  # Kafka keeps the tombstone until more is written.
@pytest.mark.settings(QUICK_SWEEPS)
def test_a_compacted_topic_gives_a_new_consumer_each_keys_last_value(client, api):
    config = {"cleanup.policy": "compact", "segment.ms": 100, "delete.retention.ms": 0}
    table = api.create_topic("table", config=config | {"min.cleanable.dirty.ratio": 0})
    tombstone = {"key": "key-5", "value": None}
    client.produce("table", events("old") + events("new", 3) + [tombstone], codec="gzip")
    time.sleep(0.2)  # Only a segment that has ended is compacted.
    last = {"key": "last", "value": "last"}
    client.produce("table", [last])

    expected = [*events("old")[3:5], *events("new", 3), last]
    wait_until_equal(lambda: api.values(table), [each["value"].encode() for each in expected])
    assert succeeded(api.fetch(table, 0)).LogStartOffset == 0
    assert by_key(client.consume("table", "cache").wait_for_records(6)) == by_key(expected)
    wait_until_equal(lambda: api.committed("cache", table), 11)
