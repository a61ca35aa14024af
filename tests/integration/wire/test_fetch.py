"""Fetch and ListOffsets."""

import time

import pytest

from harness.api import MAX_TIMESTAMP, Topic, fetch_request, only, only_partition, succeeded
from harness.batches import CODECS, Record, batch, parse, records_in
from harness.errors import Error
from harness.waiting import now_ms

LONGER_THAN_ANY_TEST = 600_000


def values_in(partition):
    return [record.value for record in records_in(parse(partition.RecordBatches))]


def found(api, topic, time):
    reply = succeeded(api.list_offset(topic, time))
    return reply.Offset, reply.Timestamp


def test_the_first_batch_is_sent_whole_whatever_the_limits(api, orders):
    api.append(orders, batch([b"x" * 500_000]))
    api.append(orders, batch([b"small"]))
    assert values_in(api.fetch(orders, 0, limit=1024)) == [b"x" * 500_000]


def test_only_the_first_partition_may_exceed_the_limits(api):
    topic = api.create_topic("orders", partitions=3)
    for index in (1, 2):
        api.append(topic, batch([b"x" * 5000]), index)
    partitions = only(
        api.call("Fetch", **fetch_request(topic, {0: 0, 2: 0, 1: 0}, limit=1024)).Topics
    ).Partitions
    assert {each.Partition: len(values_in(each)) for each in partitions} == {0: 0, 2: 1, 1: 0}


def test_a_full_fetch_answers_even_for_what_it_says_to_forget(api, orders):
    api.append(orders, batch([b"a"]))
    assert values_in(api.fetch(orders, 0, ForgottenTopics=[orders.entry([0])])) == [b"a"]


def test_an_offset_inside_a_batch_gets_that_batch(api, orders):
    for values in ([b"a"], [b"b", b"c"], [b"d"]):
        api.append(orders, batch(values))
    assert values_in(api.fetch(orders, 2)) == [b"b", b"c", b"d"]


def test_the_end_is_empty_and_beyond_it_is_out_of_range(api, orders):
    api.append(orders, batch([b"a"]))
    replies = [api.fetch(orders, offset) for offset in (1, 2, -1)]
    assert [each.ErrorCode for each in replies] == [Error.NONE, *[Error.OFFSET_OUT_OF_RANGE] * 2]
    assert [each.RecordBatches for each in replies] == [b""] * 3


def test_errors_are_answered_at_once_and_never_with_null_records(api, orders):
    wait = {"MaxWaitMillis": LONGER_THAN_ANY_TEST}
    replies = {
        Error.UNKNOWN_TOPIC_OR_PARTITION: api.fetch(Topic("unknown"), 0, version=12, **wait),
        Error.UNKNOWN_TOPIC_ID: api.fetch(Topic("unknown"), 0, version=13, **wait),
        Error.UNKNOWN_LEADER_EPOCH: api.fetch(orders, 0, epoch=99, **wait),
        Error.OFFSET_OUT_OF_RANGE: api.fetch(orders, 5, **wait),
    }
    for error, reply in replies.items():
        assert (reply.ErrorCode, reply.RecordBatches) == (error, b"")


def test_a_waiting_fetch_is_woken_once_there_are_enough_bytes(broker, api, orders):
    waiter = broker.connect()
    waiter.send("Fetch", **fetch_request(orders, {0: 0}, MaxWaitMillis=LONGER_THAN_ANY_TEST, MinBytes=1000))
    api.append(orders, batch([b"a"]))
    assert api.end(orders) == 1
    assert not waiter.has_input()
    api.append(orders, batch([b"b" * 1000]))
    assert values_in(only_partition(waiter.receive())) == [b"a", b"b" * 1000]


def test_a_waiting_fetch_ends_empty_at_its_deadline(api, orders):
    start = time.monotonic()
    assert succeeded(api.fetch(orders, 0, MaxWaitMillis=300)).RecordBatches == b""
    assert time.monotonic() - start >= 0.29


def test_a_waiting_fetch_ends_when_its_topic_is_deleted(broker, api, orders):
    waiter = broker.connect()
    waiter.send("Fetch", **fetch_request(orders, {0: 0}, MaxWaitMillis=LONGER_THAN_ANY_TEST))
    succeeded(api.delete_topic("orders"))
    assert only_partition(waiter.receive()).RecordBatches == b""


def test_a_time_that_no_record_reaches_finds_nothing(api, orders):
    assert [found(api, orders, time) for time in (0, now_ms(), MAX_TIMESTAMP)] == [(-1, -1)] * 3
    api.append(orders, batch([Record(b"a", timestamp=now_ms())]))
    assert found(api, orders, now_ms() + 1) == (-1, -1)


@pytest.mark.parametrize("codec", CODECS)
def test_a_time_finds_its_record_inside_a_batch(api, codec):
    topic = api.create_topic("orders", config={"retention.ms": -1})
    api.append(topic, batch((Record(b"event", timestamp=time) for time in range(2, 101, 2)), codec))
    expected = [((time - 1) // 2, time + time % 2) for time in range(1, 101)] + [(-1, -1)]
    assert [found(api, topic, time) for time in range(1, 102)] == expected
    assert found(api, topic, MAX_TIMESTAMP) == (49, 100)


def test_times_need_not_ascend(api):
    topic = api.create_topic("orders", config={"retention.ms": -1})
    for timestamp in (30, 10, 50, 20):
        api.append(topic, batch([Record(b"event", timestamp=timestamp)]))
    assert [found(api, topic, time) for time in (15, 40, MAX_TIMESTAMP)] == [(0, 30), (2, 50), (2, 50)]


def test_a_special_time_needs_the_version_that_brought_it(api, orders):
    assert api.list_offset(orders, MAX_TIMESTAMP, version=6).ErrorCode == Error.UNSUPPORTED_VERSION
    assert api.list_offset(orders, -7).ErrorCode == Error.UNSUPPORTED_VERSION


def test_deleted_records_are_out_of_range(api, orders):
    api.append(orders, batch([b"a", b"b", b"c"]))
    assert api.delete_records(orders, 4).ErrorCode == Error.OFFSET_OUT_OF_RANGE
    assert api.delete_records(orders, 2).LowWatermark == 2
    assert api.delete_records(orders, 1).LowWatermark == 2
    assert api.fetch(orders, 1).ErrorCode == Error.OFFSET_OUT_OF_RANGE
    assert found(api, orders, 0)[0] == 2
    assert api.delete_records(orders, -1).LowWatermark == 3
    assert api.append(orders, batch([b"d"])) == 3
