"""Retention, and the compaction of __consumer_offsets."""

from contextlib import suppress

import pytest

from harness.api import MIB, TOPIC_RESOURCE, only, succeeded
from harness.batches import CODECS, Record, batch
from harness.codec import codec
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.members import Member
from harness.waiting import now_ms, wait_for, wait_until_equal

DAY = 86_400_000

pytestmark = pytest.mark.settings(QUICK_SWEEPS)


def bytes_on_disk(daftar, topic):
    total = 0
    for path in daftar.segments(topic, "*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


@pytest.mark.parametrize("codec", CODECS)
def test_records_expire_by_their_own_times(api, codec):
    fresh, stale = (api.create_topic(name, config={"retention.ms": DAY}) for name in ("fresh", "stale"))
    for topic, time in ((fresh, now_ms()), (stale, now_ms() - 2 * DAY)):
        api.append(topic, batch([Record(b"event", timestamp=time)] * 3, codec, max_timestamp=-1))
    wait_until_equal(lambda: api.start(stale), 3)
    assert api.values(fresh) == [b"event"] * 3


def test_the_default_is_a_week(api):
    kept, expired = api.create_topic("kept"), api.create_topic("expired")
    for topic, age in ((kept, 7 * DAY - 600_000), (expired, 7 * DAY + 600_000)):
        api.append(topic, batch([Record(b"event", timestamp=now_ms() - age)]))
    wait_until_equal(lambda: api.start(expired), 1)
    assert api.start(kept) == 0


def test_a_quiet_topic_empties_and_keeps_counting(daftar, api):
    topic = api.create_topic("quiet", config={"retention.ms": 500})
    producer = api.new_producer_id()
    sent = batch([b"a", b"b"], producer=(producer, 0, 0))
    api.append(topic, sent)
    wait_until_equal(lambda: api.start(topic), 2)
    wait_until_equal(lambda: bytes_on_disk(daftar, "quiet"), 0)
    assert api.fetch(topic, 1).ErrorCode == Error.OFFSET_OUT_OF_RANGE

    daftar.crash_and_restart()
    api = daftar.connect()
    assert (api.start(topic), api.end(topic)) == (2, 2)
    assert api.append(topic, sent) == 0
    assert api.append(topic, batch([b"c"], producer=(producer, 0, 2))) == 2


def test_a_size_limit_drops_the_oldest_segments(daftar, api):
    topic = api.create_topic("bounded", config={"retention.bytes": 2 * MIB, "segment.bytes": MIB})
    values = [b"%03d" % number + b"x" * 100_000 for number in range(80)]
    for value in values:
        api.append(topic, batch([value]))

    wait_for("retention", lambda: api.start(topic) >= 48 and bytes_on_disk(daftar, "bounded") <= 3 * MIB)
    start = api.start(topic)
    assert api.values(topic, offset=start) == values[start:]
    assert sum(map(len, values[start:])) > 2 * MIB - 5000
    assert api.fetch(topic, start - 1).ErrorCode == Error.OFFSET_OUT_OF_RANGE


@pytest.mark.parametrize("how", ["restart", "alter"])
def test_times_are_still_known_after_a_crash(daftar, api, orders, how):
    api.append(orders, batch([b"a", b"b"]))
    daftar.crash_and_restart()
    api = daftar.connect()
    assert api.list_offset(orders, now_ms() + DAY).Offset == -1

    if how == "restart":
        daftar.settings["log.retention.ms"] = 1000
        daftar.crash_and_restart()
        api = daftar.connect()
    else:
        change = {"Name": "retention.ms", "Value": "1000"}
        topic = {"ResourceType": TOPIC_RESOURCE, "ResourceName": "orders", "Configs": [change]}
        succeeded(only(api.call("IncrementalAlterConfigs", 1, Resources=[topic]).Resources))
    wait_until_equal(lambda: api.start(orders), 2)


def test_a_deleted_topics_files_go(daftar, api, orders):
    api.append(orders, batch([b"x" * 900_000]))
    wait_for("the segment", lambda: daftar.segments("orders"))
    succeeded(api.delete_topic("orders"))
    wait_until_equal(lambda: list(daftar.data_dir.glob("orders*")), [])


def test_the_offsets_topic_is_readable_in_kafkas_format(api, orders):
    member = Member(api).settle()
    member.commit(orders, 7, metadata="note")
    shown = succeeded(api.metadata("__consumer_offsets"))
    assert shown.IsInternal
    assert api.configs("__consumer_offsets")["cleanup.policy"].Value == "compact"

    home = 96619420 % len(shown.Partitions)  # Java's "email".hashCode()
    latest = {each.key: each.value for each in api.records(api.topic("__consumer_offsets"), home)}
    offset_key, group_key = (
        only([key for key in latest if latest[key] and key[1] == kind]) for kind in (1, 2)
    )
    key, value = (
        codec().stored("OffsetCommitKey", offset_key),
        codec().stored("OffsetCommitValue", latest[offset_key]),
    )
    assert (key.Group, key.Topic, key.Partition, value.Offset, value.Metadata) == (
        "email",
        "orders",
        0,
        7,
        "note",
    )
    assert codec().stored("GroupMetadataKey", group_key).Group == "email"
    group = codec().stored("GroupMetadataValue", latest[group_key])
    assert (group.Leader, only(group.Members).Assignment) == (member.id, b"everything")


def test_clients_cannot_write_to_the_offsets_topic(api, orders):
    api.commit("email", orders, 1)
    refused = api.produce(api.topic("__consumer_offsets"), batch([Record(b"value", b"key")]))
    assert refused.ErrorCode == Error.INVALID_TOPIC_EXCEPTION


@pytest.mark.settings(QUICK_SWEEPS | {"offsets.topic.segment.bytes": MIB})
def test_the_offsets_topic_does_not_grow_with_commits(daftar, api, orders):
    api.commit("email", orders, 77, metadata="committed once")
    for offset in range(3000):  # 12 MB in all. These two groups share a partition.
        assert api.commit("fNail", orders, offset, metadata="x" * 4000) == Error.NONE
    wait_for("compaction", lambda: bytes_on_disk(daftar, "__consumer_offsets") < 3 * MIB)

    daftar.crash_and_restart()
    api = daftar.connect()
    assert (api.committed("email", orders), api.committed("fNail", orders)) == (77, 2999)


def test_what_a_member_loses_before_its_first_commit_is_counted_and_logged_once(daftar, api):
    topic = api.create_topic("orders", 2, {"retention.ms": DAY})
    Member(api).settle()
    api.commit("self-assigned", topic, 0)

    def lost(group):
        return daftar.web().metrics().value("daftar_group_lost_records_total", group=group, topic="orders")

    for total in (2, 4):
        api.append(topic, batch([Record(b"event", timestamp=now_ms() - 2 * DAY)] * 2), 1)
        wait_until_equal(lambda: lost("email"), total)
    assert len(daftar.logged("loses 2 unread.* no commit there")) == 1
    assert lost("self-assigned") == 0
