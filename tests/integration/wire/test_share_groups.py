"""Joining, describing and deleting share groups."""

import pytest

from harness.api import Topic, only, succeeded
from harness.errors import Error
from harness.members import Member
from harness.shares import QUICK_SHARES, Sharer, new_group
from harness.versions import every_version
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SHARES)


@pytest.fixture
def group(api):
    return new_group(api)


def listed(api, **filters):
    groups = succeeded(api.call("ListGroups", **filters)).Groups
    return [(each.Group, each.ProtocolType, each.GroupType, each.GroupState) for each in groups]


@every_version("ShareGroupHeartbeat")
def test_a_member_joins_is_assigned_and_leaves(api, group, version):
    member = Sharer(api, group, api.create_topic("orders", partitions=3)).join()
    assert member.partitions == [0, 1, 2]
    reply = succeeded(member.heartbeat())
    assert (reply.Version, reply.MemberID, reply.HeartbeatIntervalMillis) == (version, member.id, 5000)
    assert reply.Assignment is None

    assert member.heartbeat(MemberEpoch=member.epoch + 1).ErrorCode == Error.FENCED_MEMBER_EPOCH
    assert member.leave() == Error.NONE
    assert member.leave() == Error.UNKNOWN_MEMBER_ID


@every_version("ShareGroupDescribe")
def test_describing_a_share_group(api, group, orders, version):
    assert api.describe_share_group(group, version).ErrorCode == Error.GROUP_ID_NOT_FOUND
    member = Sharer(api, group, orders).join()
    succeeded(member.heartbeat(RackID="east"))

    described = succeeded(api.describe_share_group(group, version))
    assert (described.GroupState, described.Assignor, described.GroupEpoch) == (
        "Stable",
        "simple",
        member.epoch,
    )
    shown = only(described.Members)
    assert (shown.MemberID, shown.RackID, shown.SubscribedTopicNames) == (member.id, "east", ["orders"])
    share = only(shown.Assignment.TopicPartitions)
    assert (share.TopicID, share.Topic, share.Partitions) == (orders.id, "orders", [0])


@pytest.mark.parametrize(
    "fault",
    [
        {"GroupID": ""},
        {"MemberID": ""},
        {"MemberID": "m" * 37},
        {"MemberEpoch": -2},
        {"RackID": ""},
        {"SubscribedTopicNames": None},
        {"SubscribedTopicNames": []},
    ],
    ids=str,
)
def test_a_malformed_join_makes_no_group(api, group, orders, fault):
    assert Sharer(api, group, orders).heartbeat(**fault).ErrorCode == Error.INVALID_REQUEST
    assert api.group_names() == []


def test_more_members_than_partitions_all_get_work(api, group):
    topic = api.create_topic("orders", partitions=2)
    members = [Sharer(api, group, topic).join() for _ in range(4)]
    wait_until_equal(lambda: sorted(each.assigned() for each in members), [[0], [0], [1], [1]])


@pytest.mark.differs
def test_the_first_reply_has_the_assignment_and_a_queue_gives_everyone_everything(api):
    topic = api.create_topic("orders", partitions=3)
    group = new_group(api, {"daftar.queue": "true"})
    assert [Sharer(api, group, topic).assigned() for _ in range(3)] == [[0, 1, 2]] * 3


def test_members_follow_a_topic_as_it_comes_grows_and_goes(api, group):
    member = Sharer(api, group, Topic("orders"))
    assert member.assigned() == []
    api.create_topic("orders")
    wait_until_equal(member.assigned, [0])
    succeeded(api.grow_topic("orders", 2))
    wait_until_equal(member.assigned, [0, 1])
    succeeded(api.delete_topic("orders"))
    wait_until_equal(member.assigned, [])


def test_a_silent_member_is_dropped(api, orders):
    group = new_group(api, {"share.heartbeat.interval.ms": 200, "share.session.timeout.ms": 2000})
    member = Sharer(api, group, orders).join()
    wait_until_equal(lambda: api.describe_share_group(group).GroupState, "Empty")
    assert member.heartbeat().ErrorCode == Error.UNKNOWN_MEMBER_ID


def test_listing_and_deleting(api, group, orders):
    member = Sharer(api, group, orders).join()
    assert api.commit("email", orders, 0) == Error.NONE
    assert listed(api, TypesFilter=["Share"]) == [(group, "share", "share", "Stable")]
    assert api.delete_group(group) == Error.NON_EMPTY_GROUP

    member.leave()
    assert listed(api, TypesFilter=["share"], StatesFilter=["empty"]) == [(group, "share", "share", "Empty")]
    assert api.delete_group(group) == Error.NONE
    assert api.group_names() == ["email"]


def test_consumers_and_sharers_cannot_use_each_others_id(api, group, orders):
    Sharer(api, group, orders).join().leave()
    assert Member(api, group).join().ErrorCode == Error.INCONSISTENT_GROUP_PROTOCOL
    assert api.commit(group, orders, 0) == Error.GROUP_ID_NOT_FOUND
    assert api.committed(group, orders) == -1
    assert api.delete_offset(group, orders).ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert api.describe_group(group).ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert api.describe_consumer_group(group).ErrorCode == Error.GROUP_ID_NOT_FOUND

    assert api.commit("email", orders, 0) == Error.NONE
    assert Sharer(api, "email", orders).heartbeat().ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert api.describe_share_group("email").ErrorCode == Error.GROUP_ID_NOT_FOUND


def test_members_keep_their_places_through_a_crash(daftar):
    api = daftar.start().connect()
    member = Sharer(api, "jobs", api.create_topic("orders")).join()
    epoch = member.epoch
    daftar.crash_and_restart()
    member.api = daftar.connect()
    reply = succeeded(member.heartbeat())
    assert (reply.MemberEpoch, reply.Assignment) == (epoch, None)
