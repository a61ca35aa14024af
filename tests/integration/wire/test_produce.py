import struct
import zlib

import lz4.frame
import pytest

from harness.api import Topic, only, only_partition, produce_request, succeeded
from harness.batches import CODECS, CONTROL, LOG_APPEND_TIME, Record, batch, snappy_xerial
from harness.errors import Error
from harness.waiting import now_ms, wait_until_equal

HOUR = 3_600_000
YEAR_2100 = 4_102_444_800_000

every_codec = pytest.mark.parametrize("codec", CODECS)


def expect_refusal(api, topic, data, error, version=None):
    reply = api.produce(topic, data, version=version)
    assert (reply.ErrorCode, reply.BaseOffset) == (error, -1)
    assert api.end(topic) == 0


def magic_1_message(value):
    checked = struct.pack(">bbqii", 1, 0, now_ms(), -1, len(value)) + value
    return struct.pack(">qiI", 0, len(checked) + 4, zlib.crc32(checked)) + checked


def with_byte_flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def test_the_broker_stamps_its_own_leader_epoch(api, orders):
    for epoch in (-1, 0, 99):
        api.append(orders, batch([b"event"], leader_epoch=epoch))
    shown = only(api.metadata("orders").Partitions).LeaderEpoch
    assert [each.leader_epoch for each in api.batches(orders)] == [shown] * 3


@pytest.mark.parametrize("value", [b"short", b"long enough to pass for a batch header" * 3], ids=len)
def test_old_message_formats_are_refused_every_time(api, orders, value):
    for version in (3, 7, 13) * 10:
        expect_refusal(api, orders, magic_1_message(value), Error.INVALID_RECORD, version)


@pytest.mark.parametrize("version", [0, 1, 2])
def test_the_versions_that_are_only_advertised_store_nothing(broker, api, orders, version):
    old = broker.connect()
    try:
        assert (
            old.produce(orders, magic_1_message(b"event"), version=version).ErrorCode
            == Error.UNSUPPORTED_VERSION
        )
    except ConnectionError:
        assert old.is_closed_without_reply()
    assert api.end(orders) == 0


@every_codec
def test_a_header_without_the_latest_time_is_mended(api, orders, codec):
    start = now_ms()
    records = [Record(b"event", timestamp=start + later) for later in (0, 20, 10)]
    api.append(orders, batch(records, codec, max_timestamp=-1))
    stored = only(api.batches(orders))
    assert (stored.max_timestamp, stored.codec, stored.records) == (start + 20, codec, records)
    assert api.list_offset(orders, start + 15).Offset == 1


@every_codec
def test_a_record_from_the_future_is_refused(api, orders, codec):
    for time in (YEAR_2100, now_ms() + HOUR + 60_000):
        records = [Record(b"now"), Record(b"later", timestamp=time)]
        expect_refusal(api, orders, batch(records, codec), Error.INVALID_TIMESTAMP)
        expect_refusal(api, orders, batch(records, codec, max_timestamp=now_ms()), Error.INVALID_TIMESTAMP)
    assert api.append(orders, batch([Record(b"soon", timestamp=now_ms() + HOUR - 60_000)], codec)) == 0


@every_codec
def test_a_log_append_time_topic_uses_the_brokers_clock(api, codec):
    topic = api.create_topic("stamped", config={"message.timestamp.type": "LogAppendTime"})
    before = now_ms()
    reply = succeeded(api.produce(topic, batch([Record(b"event", timestamp=YEAR_2100)], codec)))
    assert before <= reply.LogAppendTime <= now_ms()
    stored = only(api.batches(topic))
    assert stored.attributes & LOG_APPEND_TIME
    assert stored.max_timestamp == reply.LogAppendTime


def test_snappy_is_taken_in_javas_framing_too(api, orders):
    api.append(orders, batch([b"a", b"b"], "snappy", compress=snappy_xerial))
    assert api.values(orders) == [b"a", b"b"]


@every_codec
def test_a_damaged_batch_stores_nothing_and_the_connection_lives(api, orders, codec):
    good = batch([b"event"] * 3, codec)
    for index in (17, 30, len(good) - 1):  # In the CRC, the header and the records.
        expect_refusal(api, orders, with_byte_flipped(good, index), Error.CORRUPT_MESSAGE)
    assert api.append(orders, good) == 0


def kafka_differs(*values):
    return pytest.param(*values, marks=pytest.mark.differs)


MISSHAPEN = {
    "no batch": lambda: b"",
    "two batches": lambda: batch([b"a"]) + batch([b"b"]),
    "a control batch": lambda: batch([b"a"], attributes=CONTROL),
    "a count too high": lambda: batch([b"a"], count=2),
    "a count too low": lambda: batch([b"a", b"b"], count=1),
    "a producer without a sequence": lambda: batch([b"a"], producer=(5, 0, -1)),
}
# Kafka stores these, leaves them unanswered or calls them its own fault.
MISHANDLED_BY_KAFKA = {
    "null records": lambda: None,
    "offsets that skip": lambda: batch([Record(b"a"), Record(b"b", offset=5)]),
    "junk for gzip": lambda: batch([b"a"], "gzip", compress=lambda _: b"junk" * 9),
    "junk for zstd": lambda: batch([b"a"], "zstd", compress=lambda _: b"junk" * 9),
    "linked lz4 blocks": lambda: batch([b"a" * 200_000], "lz4", compress=lz4.frame.compress),
}


@pytest.mark.parametrize("kind", [*MISSHAPEN, *map(kafka_differs, MISHANDLED_BY_KAFKA)])
def test_a_misshapen_batch_is_refused(api, orders, kind):
    expect_refusal(api, orders, (MISSHAPEN | MISHANDLED_BY_KAFKA)[kind](), Error.INVALID_RECORD)


def test_a_batch_over_the_topics_limit_is_refused(api):
    topic = api.create_topic("small", config={"max.message.bytes": 1000})
    expect_refusal(api, topic, batch([b"x" * 1000]), Error.MESSAGE_TOO_LARGE)
    assert api.append(topic, batch([b"x" * 5000], "gzip")) == 0


def test_zstd_needs_version_7(api, orders):
    expect_refusal(api, orders, batch([b"a"], "zstd"), Error.UNSUPPORTED_COMPRESSION_TYPE, version=6)


def test_a_compacted_topic_needs_keys(api):
    topic = api.create_topic("table", config={"cleanup.policy": "compact"})
    expect_refusal(api, topic, batch([Record(b"a", b"key"), Record(b"b")]), Error.INVALID_RECORD)


def test_producing_never_creates_a_topic_or_partition(api, orders):
    data = batch([b"a"])
    assert api.produce(Topic("unknown"), data, version=12).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.produce(Topic("unknown"), data, version=13).ErrorCode == Error.UNKNOWN_TOPIC_ID
    for partition in (1, -1):
        assert api.produce(orders, data, partition).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.topic_names() == ["orders"]


def test_one_bad_partition_leaves_the_others_stored(api):
    topic = api.create_topic("orders", partitions=2)
    batches = {0: with_byte_flipped(batch([b"bad"]), -1), 1: batch([b"good"])}
    replies = only(api.call("Produce", **produce_request(topic, batches)).Topics).Partitions
    assert {each.Partition: each.ErrorCode for each in replies} == {0: Error.CORRUPT_MESSAGE, 1: Error.NONE}
    assert [api.values(topic, index) for index in (0, 1)] == [[], [b"good"]]


def test_acks_must_be_minus_one_zero_or_one(api, orders):
    reply = api.call("Produce", **produce_request(orders, {0: batch([b"a"])}, acks=2))
    assert only_partition(reply).ErrorCode == Error.INVALID_REQUIRED_ACKS


def test_without_acks_success_is_silent_and_failure_closes_the_connection(api, orders):
    api.send("Produce", **produce_request(orders, {0: batch([b"a"])}, acks=0))
    wait_until_equal(lambda: api.values(orders), [b"a"])
    api.send("Produce", **produce_request(orders, {9: batch([b"a"])}, acks=0))
    assert api.is_closed_without_reply()


def test_pipelined_requests_are_answered_in_order_and_later_ones_see_earlier_ones(api, orders):
    for number in range(100):
        api.send("Produce", **produce_request(orders, {0: batch([b"%d" % number])}))
    api.send("ListOffsets", Topics=[{"Topic": "orders", "Partitions": [{"Timestamp": -1}]}])
    assert [only_partition(api.receive()).BaseOffset for _ in range(100)] == list(range(100))
    assert only_partition(api.receive()).Offset == 100


def test_the_last_five_batches_of_a_producer_are_recognised(api, orders):
    producer = api.new_producer_id()
    sent = [batch([b"a", b"b"], producer=(producer, 0, sequence)) for sequence in range(0, 12, 2)]
    offsets = [api.append(orders, each) for each in sent]

    assert [api.append(orders, each) for each in sent[1:]] == offsets[1:]
    assert api.produce(orders, sent[0]).ErrorCode == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    gap = batch([b"c"], producer=(producer, 0, 13))
    assert api.produce(orders, gap).ErrorCode == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert api.end(orders) == 12


def test_a_new_epoch_starts_at_zero_and_fences_the_old(api, orders):
    producer = api.new_producer_id()

    def send(epoch, sequence):
        return api.produce(orders, batch([b"a"], producer=(producer, epoch, sequence))).ErrorCode

    assert send(0, 0) == Error.NONE
    assert send(1, 1) == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert send(1, 0) == Error.NONE
    assert send(0, 1) == Error.INVALID_PRODUCER_EPOCH
