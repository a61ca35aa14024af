"""Share sessions, and the life of a record in a share group."""

import time

import pytest

from harness.api import Topic, only_partition, succeeded
from harness.batches import Record, batch
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.shares import (
    ACCEPT,
    BATCH_OPTIMIZED,
    CLOSE,
    GAP,
    OPEN,
    QUICK_SHARES,
    RECORD_LIMIT,
    REJECT,
    RELEASE,
    RENEW,
    Sharer,
    acquired,
    delivered,
    new_group,
    wait_until_finished,
)
from harness.transactions import Transactor
from harness.versions import every_version
from harness.waiting import now_ms, wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SHARES | QUICK_SWEEPS)

RENEWING = {"IsRenewAck": True, "MaxWaitMillis": 0, "MinBytes": 0, "MaxBytes": 0, "MaxRecords": 0}


@pytest.fixture
def team(broker, api):
    """Makes a group with that config, and returns two members of it."""

    def make(topic, config=None, version=None):
        group = new_group(api, config)
        return [Sharer(broker.connect(), group, topic, version).join() for _ in range(2)]

    return make


@pytest.fixture
def jobs(api, orders):
    """A topic with five records, in one batch."""
    api.append(orders, batch([b"0", b"1", b"2", b"3", b"4"]))
    return orders


def tried(times, *offsets):
    return dict.fromkeys(offsets, times)


@every_version("ShareFetch")
def test_fetching_and_acknowledging_in_the_next_fetch(team, api, jobs, version):
    ann, bob = team(jobs, version=version)
    reply = ann.await_reply()
    assert (acquired(reply), reply.AcquisitionLockTimeoutMillis) == (tried(1, *range(5)), 30_000)
    assert delivered(reply) == [b"0", b"1", b"2", b"3", b"4"]
    assert bob.finds_nothing()

    assert only_partition(ann.fetch((0, 4, ACCEPT))).AcknowledgeErrorCode == Error.NONE
    wait_until_finished(api, ann.group, jobs)
    api.append(jobs, batch([b"5"]))
    assert ann.take(Topics=[]) == {5: 1}


@every_version("ShareAcknowledge")
def test_only_a_released_record_comes_back(team, jobs, version):
    ann, bob = team(jobs, version=version)
    ann.take()
    assert ann.ack((0, 3, ACCEPT, RELEASE, REJECT, GAP), (4, 4, RELEASE)) == Error.NONE
    reply = bob.await_reply()
    assert (acquired(reply), delivered(reply)) == (tried(2, 1, 4), [b"1", b"4"])
    assert ann.finds_nothing()


def test_a_waiting_fetch_is_answered_by_a_new_record(team, api, orders):
    ann, _ = team(orders)
    assert ann.finds_nothing()
    ann.send_fetch(MaxWaitMillis=60_000)
    api.append(orders, batch([b"job"]))
    assert acquired(ann.receive()) == {0: 1}


@pytest.mark.differs
def test_a_waiting_fetch_is_answered_by_a_release(team, jobs):
    ann, bob = team(jobs)
    ann.take()
    bob.send_fetch(MaxWaitMillis=60_000)
    assert ann.ack((0, 0, RELEASE)) == Error.NONE
    assert acquired(bob.receive()) == {0: 2}


def test_both_requests_count_up_one_epoch(team, jobs):
    ann, _ = team(jobs)
    assert ann.fetch(ShareSessionEpoch=1).ErrorCode == Error.SHARE_SESSION_NOT_FOUND
    assert ann.fetch(ShareSessionEpoch=CLOSE).ErrorCode == Error.SHARE_SESSION_NOT_FOUND
    assert ann.ack(ShareSessionEpoch=1) == Error.SHARE_SESSION_NOT_FOUND
    assert ann.ack(ShareSessionEpoch=OPEN) == Error.INVALID_SHARE_SESSION_EPOCH
    assert ann.fetch((0, 0, ACCEPT)).ErrorCode == Error.INVALID_REQUEST

    ann.take()
    assert ann.ack((0, 0, ACCEPT)) == Error.NONE
    for epoch in (ann.session_epoch - 1, ann.session_epoch + 1):
        assert ann.fetch(ShareSessionEpoch=epoch).ErrorCode == Error.INVALID_SHARE_SESSION_EPOCH
        assert ann.ack((1, 1, ACCEPT), ShareSessionEpoch=epoch) == Error.INVALID_SHARE_SESSION_EPOCH
    assert ann.ack((1, 1, ACCEPT)) == Error.NONE

    stale = ann.session_epoch
    ann.close()
    assert ann.fetch(ShareSessionEpoch=stale).ErrorCode == Error.SHARE_SESSION_NOT_FOUND


@pytest.mark.parametrize("fault", [{"GroupID": None}, {"MemberID": None}, {"MemberID": "m" * 37}], ids=str)
def test_a_session_needs_a_group_and_a_member(team, jobs, fault):
    ann, _ = team(jobs)
    assert ann.fetch(**fault).ErrorCode == Error.INVALID_REQUEST
    assert ann.ack(ShareSessionEpoch=1, **fault) == Error.INVALID_REQUEST


def test_a_member_id_is_measured_in_characters(team, jobs):
    ann, _ = team(jobs)
    assert ann.fetch(MemberID="é" * 36, ShareSessionEpoch=0, MaxWaitMillis=0).ErrorCode == Error.NONE


def test_a_forgotten_partition_is_not_read(team, api, orders):
    ann, _ = team(orders)
    assert ann.finds_nothing()
    succeeded(ann.fetch(Topics=[], ForgottenTopicsData=[{"TopicID": orders.id, "Partitions": [0]}]))
    api.append(orders, batch([b"job"]))
    assert acquired(ann.fetch(Topics=[])) == {}
    assert ann.take() == {0: 1}


def test_a_partition_that_is_not_there(team, orders):
    ann, bob = team(orders)
    assert only_partition(ann.fetch(partition=1)).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    bob.topic = Topic("missing")
    assert only_partition(bob.fetch()).ErrorCode == Error.UNKNOWN_TOPIC_ID


@pytest.mark.parametrize("how", ["ShareFetch", "ShareAcknowledge", "hanging up"])
def test_the_end_of_a_session_releases_what_it_still_holds(team, jobs, how):
    ann, bob = team(jobs, {"share.record.lock.duration.ms": 60_000})
    ann.take()
    if how == "hanging up":
        assert ann.ack((0, 2, ACCEPT)) == Error.NONE
        ann.api.socket.close()
    else:
        end = ann.fetch if how == "ShareFetch" else ann.acknowledge
        succeeded(end((0, 2, ACCEPT), ShareSessionEpoch=CLOSE))
    assert bob.take() == tried(2, 3, 4)


@pytest.mark.parametrize(
    "acks",
    [
        [(1, 0, ACCEPT)],
        [(2, 3, ACCEPT), (0, 1, ACCEPT)],
        [(0, 1)],
        [(0, 2, ACCEPT, ACCEPT)],
        [(0, 0, 5)],
        [(0, 0, -1)],
        [(0, 0, RENEW)],
    ],
    ids=str,
)
def test_malformed_acknowledgements_change_nothing(team, jobs, acks):
    ann, _ = team(jobs)
    ann.take()
    assert ann.ack(*acks) == Error.INVALID_REQUEST
    assert only_partition(ann.fetch(*acks)).AcknowledgeErrorCode == Error.INVALID_REQUEST
    assert ann.ack((0, 4, RELEASE)) == Error.NONE
    assert ann.take() == tried(2, *range(5))


def test_one_record_that_is_not_held_undoes_the_whole_acknowledgement(team, api, jobs):
    ann, bob = team(jobs)
    ann.take()
    api.append(jobs, batch([b"5"]))
    assert bob.take() == {5: 1}
    assert ann.ack((0, 4, ACCEPT), (5, 5, ACCEPT)) == Error.INVALID_RECORD_STATE
    assert ann.ack((1, 1, ACCEPT)) == Error.NONE
    assert ann.ack((1, 1, ACCEPT)) == Error.INVALID_RECORD_STATE
    assert ann.ack((0, 0, RELEASE)) == Error.NONE
    assert bob.take() == {0: 2}


def test_a_lock_runs_out_and_its_holder_is_then_refused(team, jobs):
    ann, bob = team(jobs, {"share.record.lock.duration.ms": 2000})
    began = time.monotonic()
    ann.take()
    assert bob.take() == tried(2, *range(5))
    assert time.monotonic() - began >= 1.99
    assert ann.ack((0, 4, ACCEPT)) == Error.INVALID_RECORD_STATE


@pytest.mark.parametrize("request_name", ["ShareFetch", "ShareAcknowledge"])
def test_renewing_keeps_one_record_while_the_others_run_out(team, jobs, request_name):
    ann, bob = team(jobs, {"share.record.lock.duration.ms": 2000})
    ann.take()
    passed_on = {}

    def renew_and_look():
        if request_name == "ShareFetch":
            assert only_partition(ann.fetch((0, 0, RENEW), **RENEWING)).AcknowledgeErrorCode == Error.NONE
        else:
            reply = ann.acknowledge((0, 0, RENEW), IsRenewAck=True)
            assert (only_partition(reply).ErrorCode, reply.AcquisitionLockTimeoutMillis) == (Error.NONE, 2000)
        passed_on.update(acquired(bob.fetch()))
        return passed_on

    wait_until_equal(renew_and_look, tried(2, 1, 2, 3, 4))
    assert ann.ack((0, 0, RELEASE)) == Error.NONE
    assert bob.take() == {0: 2}


def test_when_renewing_is_refused(team, jobs):
    ann, _ = team(jobs, {"share.renew.acknowledge.enable": "false"})
    ann.take()
    assert ann.ack((0, 0, RENEW), IsRenewAck=True) == Error.INVALID_RECORD_STATE
    assert ann.fetch((0, 0, RENEW), IsRenewAck=True).ErrorCode == Error.INVALID_REQUEST


def test_a_record_is_given_up_at_the_delivery_limit(team, api, orders):
    ann, _ = team(orders, {"share.delivery.count.limit": 3})
    api.append(orders, batch([b"poison"]))
    for attempt in (1, 2, 3):
        assert ann.take() == {0: attempt}
        assert ann.ack((0, 0, RELEASE)) == Error.NONE
    assert ann.finds_nothing()
    wait_until_finished(api, ann.group, orders)


@pytest.mark.parametrize(("mode", "count"), [(BATCH_OPTIMIZED, 5), (RECORD_LIMIT, 2)])
def test_only_the_strict_mode_stops_inside_a_batch(team, api, jobs, mode, count):
    api.append(jobs, batch([b"5", b"6"]))
    ann, bob = team(jobs)
    assert ann.take(MaxRecords=2, ShareAcquireMode=mode) == tried(1, *range(count))
    assert bob.take() == tried(1, *range(count, 7))


def test_one_byte_is_enough_to_ask_for_but_none_is_not(team, jobs):
    ann, _ = team(jobs)
    assert acquired(ann.fetch(MaxBytes=0)) == acquired(ann.fetch(MaxRecords=0)) == {}
    assert 0 in ann.take(MaxBytes=1)


def test_no_more_records_are_locked_than_the_group_allows(team, api, orders):
    for _ in range(3):
        api.append(orders, batch([b"job"] * 50))
    ann, bob = team(orders, {"share.partition.max.record.locks": 100})
    assert ann.take() == tried(1, *range(100))
    assert bob.finds_nothing()
    assert ann.ack((0, 49, ACCEPT)) == Error.NONE
    assert bob.take() == tried(1, *range(100, 150))


@pytest.mark.parametrize(("reset", "first"), [("earliest", 0), ("by_duration:PT1H", 1), ("latest", 2)])
def test_where_a_new_group_starts(team, api, orders, reset, first):
    api.append(orders, batch([Record(b"old", timestamp=now_ms() - 7_200_000)]))
    api.append(orders, batch([b"recent"]))
    ann, _ = team(orders, {"share.auto.offset.reset": reset})
    assert acquired(ann.fetch(MaxWaitMillis=2000)) == tried(1, *range(first, 2))
    api.append(orders, batch([b"new"]))
    assert ann.take() == {2: 1}


def drain(member, last):
    """Accepts everything, and returns the values, up to the one given."""
    values = []
    while last not in values:
        reply = member.await_reply()
        values += delivered(reply)
        assert member.ack(*[(offset, offset, ACCEPT) for offset in acquired(reply)]) == Error.NONE
    return [value for value in values if value.isalpha()]  # A marker's value is binary.


def test_read_committed_drops_aborted_records_and_waits_for_open_ones(team, api, orders):
    careful, _ = team(orders, {"share.isolation.level": "read_committed"})
    eager, _ = team(orders)
    producer = Transactor(api)
    producer.send(orders, b"aborted").abort()
    producer.send(orders, b"committed").commit()
    producer.send(orders, b"open")
    assert drain(eager, b"open") == [b"aborted", b"committed", b"open"]
    assert drain(careful, b"committed") == [b"committed"]
    assert careful.finds_nothing()
    producer.commit()
    assert drain(careful, b"open") == [b"open"]


def test_a_group_gets_past_the_gaps_that_compaction_leaves(team, api):
    config = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
    topic = api.create_topic("table", config=config)
    api.append(topic, batch([Record(b"stale", b"a")]))
    api.append(topic, batch([Record(b"kept", b"b"), Record(b"stale", b"a"), Record(b"newer", b"a")]))
    time.sleep(0.2)
    api.append(topic, batch([Record(b"last", b"c")]))
    wait_until_equal(lambda: api.values(topic), [b"kept", b"newer", b"last"])

    ann, _ = team(topic)
    assert drain(ann, b"last") == [b"kept", b"newer", b"last"]
    wait_until_finished(api, ann.group, topic)


def test_deleted_records_are_skipped(team, api, jobs):
    ann, bob = team(jobs)
    ann.take()
    api.append(jobs, batch([b"5"]))
    api.append(jobs, batch([b"6"]))
    succeeded(api.delete_records(jobs, 6))
    assert bob.take() == {6: 1}
    assert ann.ack((0, 4, ACCEPT)) == Error.NONE


def test_acknowledgements_and_attempts_outlast_a_crash(daftar):
    api = daftar.start().connect()
    topic = api.create_topic("orders")
    api.append(topic, batch([b"job"] * 4))
    ann = Sharer(api, new_group(api), topic).join()
    ann.take()
    assert ann.ack((0, 3, RELEASE, ACCEPT, REJECT, RELEASE)) == Error.NONE
    daftar.crash_and_restart()
    ann.api = daftar.connect()
    assert ann.fetch().ErrorCode == Error.SHARE_SESSION_NOT_FOUND
    ann.session_epoch = OPEN
    assert ann.take() == tried(2, 0, 3)
