"""Group membership and committed offsets."""

import time

import pytest

from harness.api import Topic, only, only_partition, succeeded
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.members import Member
from harness.waiting import wait_until_equal


def start_joining(broker, leader):
    """A second member, whose JoinGroup is waiting for the first to rejoin."""
    newcomer = Member(broker.connect())
    newcomer.send_join()
    assert newcomer.receive_join().ErrorCode == Error.MEMBER_ID_REQUIRED
    newcomer.send_join()
    wait_until_equal(leader.heartbeat, Error.REBALANCE_IN_PROGRESS)
    return newcomer


def test_a_rebalance_step_by_step(broker, api, orders):
    leader = Member(api).settle()
    follower = start_joining(broker, leader)
    assert leader.commit(orders, 1) == Error.NONE

    assert {each.MemberID for each in succeeded(leader.join()).Members} == {leader.id, follower.id}
    assert succeeded(follower.receive_join()).Members == []
    assert leader.generation == follower.generation == 2
    assert follower.heartbeat() == Error.NONE
    assert leader.commit(orders, 2) == Error.REBALANCE_IN_PROGRESS

    assert leader.sync({follower.id: b"yours"}).MemberAssignment == b""
    assert follower.sync({}).MemberAssignment == b"yours"
    assert leader.commit(orders, 2, Generation=1) == Error.ILLEGAL_GENERATION
    assert api.committed("email", orders) == 1


def test_a_member_that_does_not_rejoin_in_time_is_dropped(broker, api):
    slow = Member(api).settle(RebalanceTimeoutMillis=300)
    prompt = Member(broker.connect())
    assert only(succeeded(prompt.join(RebalanceTimeoutMillis=300)).Members).MemberID == prompt.id
    assert slow.heartbeat() == Error.UNKNOWN_MEMBER_ID


@pytest.mark.differs
def test_the_first_member_is_not_kept_waiting(api):
    start = time.monotonic()
    Member(api).settle()
    assert time.monotonic() - start < 2.5  # Kafka waits 3 s.


def test_a_join_that_cannot_work_is_refused(broker, api):
    member = Member(api).settle()
    other = Member(broker.connect())
    assert other.join(SessionTimeoutMillis=100).ErrorCode == Error.INVALID_SESSION_TIMEOUT
    assert other.join(ProtocolType="connect").ErrorCode == Error.INCONSISTENT_GROUP_PROTOCOL
    assert other.join(Protocols=[{"Name": "other"}]).ErrorCode == Error.INCONSISTENT_GROUP_PROTOCOL
    assert other.join(MemberID="made-up").ErrorCode == Error.UNKNOWN_MEMBER_ID
    assert member.heartbeat() == Error.NONE


def test_a_static_member_fences_its_former_self(broker, api):
    old = Member(api, instance="one").settle()
    new = Member(broker.connect(), instance="one")
    assert succeeded(new.join()).SkipAssignment
    assert (new.generation, new.sync({}).MemberAssignment) == (old.generation, b"everything")
    assert old.heartbeat() == Error.FENCED_INSTANCE_ID


def test_a_live_group_cannot_be_rewound_or_deleted(api, orders):
    member = Member(api).settle()
    member.commit(orders, 5)
    assert api.commit("email", orders, 0) == Error.UNKNOWN_MEMBER_ID
    assert api.delete_group("email") == Error.NON_EMPTY_GROUP
    assert only_partition(api.delete_offset("email", orders)).ErrorCode == Error.GROUP_SUBSCRIBED_TO_TOPIC
    assert api.committed("email", orders) == 5

    member.leave()
    assert api.commit("email", orders, 0) == Error.NONE
    assert api.committed("email", orders) == 0


def test_a_commit_that_cannot_be_kept_is_refused(api, orders):
    assert api.commit("email", orders, 1, partition=1) == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.commit("email", Topic("unknown"), 1, version=9) == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.commit("email", Topic("unknown"), 1, version=10) == Error.UNKNOWN_TOPIC_ID
    assert api.commit("email", orders, 1, metadata="x" * 4097) == Error.OFFSET_METADATA_TOO_LARGE
    stranger = {"Generation": 3, "MemberID": "stranger"}
    assert api.commit("missing", orders, 1, version=8, **stranger) == Error.ILLEGAL_GENERATION
    assert api.commit("missing", orders, 1, version=9, **stranger) == Error.GROUP_ID_NOT_FOUND
    assert api.committed("email", orders) == -1


def test_no_topic_list_means_every_offset(api, orders):
    api.commit("email", orders, 1)
    api.commit("email", api.create_topic("refunds"), 2)
    topics = api.call("OffsetFetch", 7, Group="email").Topics
    assert {each.Topic: only(each.Partitions).Offset for each in topics} == {"orders": 1, "refunds": 2}


def test_a_deleted_group_stays_deleted_after_a_crash(daftar, api, orders):
    api.commit("kept", orders, 1)
    api.commit("deleted", orders, 2)
    assert api.delete_group("deleted") == Error.NONE
    daftar.crash_and_restart()

    api = daftar.connect()
    assert api.group_names() == ["kept"]
    assert (api.committed("kept", orders), api.committed("deleted", orders)) == (1, -1)
    assert succeeded(api.describe_group("deleted", version=5)).State == "Dead"
    assert api.describe_group("deleted", version=6).ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert api.delete_group("deleted") == Error.GROUP_ID_NOT_FOUND


def test_a_member_keeps_its_place_across_a_crash(daftar, api):
    member = Member(api).settle()
    daftar.crash_and_restart()
    member.api = daftar.connect()
    assert member.heartbeat() == Error.NONE
    assert member.sync({}).MemberAssignment == b"everything"


@pytest.mark.settings(QUICK_SWEEPS)
@pytest.mark.parametrize("version", [2, 3, 4])
def test_offsets_expire_unless_a_member_subscribes_to_their_topic(api, orders, version):
    other = api.create_topic("other")
    brief = {"version": version, "RetentionTimeMillis": 500}
    member = Member(api).settle()
    assert [member.commit(topic, 1, **brief) for topic in (orders, other)] == [Error.NONE] * 2
    assert api.commit("memberless", orders, 1, **brief) == Error.NONE

    wait_until_equal(lambda: (api.committed("email", other), api.committed("memberless", orders)), (-1, -1))
    assert api.committed("email", orders) == 1
    member.leave()
    wait_until_equal(lambda: api.committed("email", orders), -1)
