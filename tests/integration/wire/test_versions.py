"""Every advertised API at every advertised version. The codec fails any reply with a byte over or short."""

import re
from pathlib import Path

import pytest

from harness.api import (
    BROKER_RESOURCE,
    EARLIEST,
    LATEST,
    Topic,
    fetch_request,
    only,
    only_partition,
    succeeded,
)
from harness.batches import Record, batch, parse, records_in
from harness.connection import split_address
from harness.errors import Error
from harness.members import Member
from harness.versions import SERVED, every_version

SOFTWARE = {"ClientSoftwareName": "wire-test", "ClientSoftwareVersion": "1.0"}


def ranges(reply):
    return {each.ApiKey: (each.MinVersion, each.MaxVersion) for each in reply.ApiKeys}


@pytest.mark.differs
def test_what_is_advertised_is_what_these_tests_cover(api):
    expected = {
        each.key: (0 if name == "Produce" else each.oldest, each.newest) for name, each in SERVED.items()
    }
    assert ranges(api.call("ApiVersions", 0)) == expected
    sources = "".join(path.read_text() for path in Path(__file__).parents[1].glob("*/test_*.py"))
    assert set(re.findall(r'^@every_version\("(\w+)"\)', sources, re.MULTILINE)) == set(SERVED)


@every_version("ApiVersions")
def test_api_versions(api, version):
    reply = succeeded(api.call("ApiVersions", version, **SOFTWARE))
    assert ranges(reply)[18] == (0, 5)
    assert ranges(reply) == ranges(api.call("ApiVersions", 0))


@every_version("Metadata")
def test_metadata(api, broker, version):
    orders = api.create_topic("orders", partitions=2)
    reply = api.call("Metadata", version, Topics=[{"Topic": "orders"}])

    node = only(reply.Brokers)
    assert (node.Host, node.Port) == split_address(broker.address)
    assert version < 1 or reply.ControllerID == node.NodeID
    assert version < 2 or reply.ClusterID
    topic = succeeded(only(reply.Topics))
    assert (topic.Topic, topic.IsInternal) == ("orders", False)
    assert version < 10 or topic.TopicID == orders.id
    assert sorted((p.Partition, p.ErrorCode, p.Leader, p.Replicas, p.ISR) for p in topic.Partitions) == [
        (index, Error.NONE, node.NodeID, [node.NodeID], [node.NodeID]) for index in (0, 1)
    ]


@every_version("Produce")
def test_produce(api, orders, version):
    records = [Record(b"a", b"key", headers=[(b"name", b"value"), (b"null", None)]), Record(None, b"key")]
    api.append(orders, batch([b"first"]))
    reply = succeeded(api.produce(orders, batch(records), version=version))
    assert (reply.BaseOffset, reply.LogAppendTime) == (1, -1)
    assert version < 5 or reply.LogStartOffset == 0
    assert api.records(orders, offset=1) == records


@every_version("Fetch")
def test_fetch(api, version):
    orders = api.create_topic("orders", partitions=3)
    held = [[b"a", b"b"], [], [b"c", b"d", b"e"]]
    api.append(orders, batch(held[0]), 0)
    api.append(orders, batch(held[2]), 2)

    for isolation in (0, 1):
        request = fetch_request(orders, {0: 0, 1: 0, 2: 0}, IsolationLevel=isolation)
        partitions = only(succeeded(api.call("Fetch", version, **request)).Topics).Partitions
        assert [each.Partition for each in partitions] == [0, 1, 2]
        for each, values in zip(partitions, held, strict=True):
            assert (each.ErrorCode, each.HighWatermark, each.LastStableOffset) == (
                0,
                len(values),
                len(values),
            )
            assert (each.PreferredReadReplica, each.AbortedTransactions) == (-1, [])
            assert version < 5 or each.LogStartOffset == 0
            assert each.RecordBatches is not None
            assert [record.value for record in records_in(parse(each.RecordBatches))] == values


@every_version("ListOffsets")
def test_list_offsets(api, version):
    orders = api.create_topic("orders", config={"retention.ms": -1})
    api.append(orders, batch(Record(b"", timestamp=time) for time in (10, 20, 30)))
    found = [succeeded(api.list_offset(orders, time, version=version)) for time in (EARLIEST, LATEST, 15)]
    if version == 0:
        assert [each.OldStyleOffsets for each in found] == [[0], [3], [1]]
    else:
        assert [(each.Offset, each.Timestamp) for each in found] == [(0, -1), (3, -1), (1, 20)]


@every_version("OffsetForLeaderEpoch")
def test_offset_for_leader_epoch(api, orders, version):
    api.append(orders, batch([b"a", b"b"]))
    epoch = only(api.metadata("orders").Partitions).LeaderEpoch
    topics = [{"Topic": "orders", "Partitions": [{"CurrentLeaderEpoch": epoch, "LeaderEpoch": epoch}]}]
    reply = succeeded(only_partition(api.call("OffsetForLeaderEpoch", version, ReplicaID=-1, Topics=topics)))
    assert (reply.LeaderEpoch, reply.EndOffset) == (epoch, 2)


@every_version("InitProducerID")
def test_init_producer_id(api, version):
    first, second = (succeeded(api.call("InitProducerID", version)) for _ in range(2))
    assert 0 <= first.ProducerID != second.ProducerID >= 0
    assert first.ProducerEpoch == second.ProducerEpoch == 0


@every_version("CreateTopics")
def test_create_topics(api, version):
    reply = succeeded(api.try_create("orders", 3, {"retention.ms": 5000}, version=version))
    assert api.partition_count("orders") == 3
    if version >= 5:
        assert (reply.NumPartitions, reply.ReplicationFactor) == (3, 1)
        assert ("retention.ms", "5000", 1) in [(each.Name, each.Value, each.Source) for each in reply.Configs]
    assert version < 7 or reply.TopicID == api.topic("orders").id


@every_version("DeleteTopics")
def test_delete_topics(api, orders, version):
    assert succeeded(api.delete_topic("orders", version)).Topic == "orders"
    assert api.topic_names() == []
    assert api.delete_topic("orders", version).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION


@every_version("CreatePartitions")
def test_create_partitions(api, orders, version):
    succeeded(api.grow_topic("orders", 4, version))
    assert api.partition_count("orders") == 4
    assert api.grow_topic("orders", 2, version).ErrorCode == Error.INVALID_PARTITIONS


@every_version("DeleteRecords")
def test_delete_records(api, orders, version):
    api.append(orders, batch([b"a", b"b", b"c"]))
    assert succeeded(api.delete_records(orders, 2, version=version)).LowWatermark == 2
    assert api.start(orders) == 2
    assert api.values(orders, offset=2) == [b"c"]


@every_version("DescribeConfigs")
def test_describe_configs(api, version):
    api.create_topic("orders", config={"retention.ms": 5000})
    configs = api.configs("orders", version=version)
    changed, untouched = configs["retention.ms"], configs["cleanup.policy"]
    assert (changed.Value, untouched.Value) == ("5000", "delete")
    if version == 0:
        assert (changed.IsDefault, untouched.IsDefault) == (False, True)
    else:
        assert (changed.Source, untouched.Source) == (1, 5)
    node = only(api.call("Metadata").Brokers).NodeID
    assert api.configs(str(node), BROKER_RESOURCE, version)["num.partitions"].Value == "1"


@every_version("DescribeCluster")
def test_describe_cluster(api, broker, version):
    reply, metadata = succeeded(api.call("DescribeCluster", version, EndpointType=1)), api.call("Metadata")
    node = only(reply.Brokers)
    assert (node.Host, node.Port) == split_address(broker.address)
    assert (reply.ClusterID, reply.ControllerID) == (metadata.ClusterID, node.NodeID)


@every_version("FindCoordinator")
def test_find_coordinator(api, broker, version):
    reply = api.call("FindCoordinator", version, CoordinatorKey="email", CoordinatorKeys=["email", "audit"])
    assert version < 4 or [each.Key for each in reply.Coordinators] == ["email", "audit"]
    node = only(api.call("Metadata").Brokers).NodeID
    for found in reply.Coordinators or [reply]:
        assert (succeeded(found).NodeID, found.Host, found.Port) == (node, *split_address(broker.address))


@every_version("JoinGroup")
def test_join_group(api, version):
    member = Member(api)
    member.send_join(version)
    reply = member.receive_join()
    if version >= 4:
        assert reply.ErrorCode == Error.MEMBER_ID_REQUIRED
        reply = member.join(version)
    assert (succeeded(reply).Generation, reply.Protocol, reply.LeaderID) == (1, "range", member.id)
    assert member.id.startswith("wire-test-")
    assert [(each.MemberID, each.ProtocolMetadata) for each in reply.Members] == [
        (member.id, member.metadata)
    ]
    assert version < 7 or reply.ProtocolType == "consumer"


@every_version("SyncGroup")
def test_sync_group(api, version):
    member = Member(api)
    member.join()
    reply = succeeded(member.sync({member.id: b"yours"}, version))
    assert reply.MemberAssignment == b"yours"
    assert version < 5 or (reply.ProtocolType, reply.Protocol) == ("consumer", "range")


@every_version("Heartbeat")
def test_heartbeat(api, version):
    member = Member(api).settle()
    assert member.heartbeat(version) == Error.NONE
    member.generation += 1
    assert member.heartbeat(version) == Error.ILLEGAL_GENERATION


@every_version("LeaveGroup")
def test_leave_group(api, version):
    member = Member(api).settle()
    assert member.leave(version) == Error.NONE
    assert api.describe_group("email").Members == []
    assert member.leave(version) == Error.UNKNOWN_MEMBER_ID


@every_version("OffsetCommit")
def test_offset_commit(api, orders, version):
    assert Member(api).settle().commit(orders, 7, version=version, metadata="note") == Error.NONE
    stored = succeeded(api.fetch_offset("email", orders))
    assert (stored.Offset, stored.Metadata) == (7, "note")


@every_version("OffsetFetch")
def test_offset_fetch(api, version):
    orders = api.create_topic("orders", partitions=2)
    api.commit("email", orders, 7, metadata="note")
    found = [succeeded(api.fetch_offset("email", orders, index, version)) for index in (0, 1)]
    assert [(each.Offset, each.Metadata) for each in found] == [(7, "note"), (-1, "")]


@every_version("OffsetDelete")
def test_offset_delete(api, orders, version):
    api.commit("email", orders, 7)
    succeeded(only_partition(succeeded(api.delete_offset("email", orders))))
    assert api.committed("email", orders) == -1
    assert api.delete_offset("nobody", Topic("orders")).ErrorCode == Error.GROUP_ID_NOT_FOUND


@every_version("ListGroups")
def test_list_groups(api, version):
    Member(api).settle()
    group = only(succeeded(api.call("ListGroups", version)).Groups)
    assert (group.Group, group.ProtocolType) == ("email", "consumer")
    if version >= 4:
        assert group.GroupState == "Stable"
        assert api.call("ListGroups", version, StatesFilter=["Empty"]).Groups == []
    assert version < 5 or group.GroupType == "classic"


@every_version("DescribeGroups")
def test_describe_groups(api, version):
    member = Member(api, instance="one").settle()
    group = succeeded(api.describe_group("email", version))
    assert (group.State, group.ProtocolType, group.Protocol) == ("Stable", "consumer", "range")
    shown = only(group.Members)
    assert (shown.MemberID, shown.ClientID) == (member.id, "wire-test")
    assert (shown.ProtocolMetadata, shown.MemberAssignment) == (member.metadata, b"everything")
    assert shown.ClientHost.startswith("/127.")
    assert version < 4 or shown.InstanceID == "one"


def join_consumer_group(api, version=None):
    first = {"RebalanceTimeoutMillis": 60_000, "SubscribedTopicNames": ["orders"], "Topics": []}
    return succeeded(api.call("ConsumerGroupHeartbeat", version, Group="email", MemberID="ann", **first))


@every_version("ConsumerGroupHeartbeat")
def test_consumer_group_heartbeat(api, orders, version):
    joined = join_consumer_group(api, version)
    assert (joined.MemberID, joined.MemberEpoch, joined.HeartbeatIntervalMillis) == ("ann", 2, 5000)
    given = only(joined.Assignment.Topics)
    assert (given.TopicID, given.Partitions) == (orders.id, [0])

    again = api.call("ConsumerGroupHeartbeat", version, Group="email", MemberID="ann", MemberEpoch=2)
    assert succeeded(again).Assignment is None


@every_version("ConsumerGroupDescribe")
def test_consumer_group_describe(api, orders, version):
    assert api.describe_consumer_group("email", version).ErrorCode == Error.GROUP_ID_NOT_FOUND
    join_consumer_group(api)
    group = succeeded(api.describe_consumer_group("email", version))
    assert (group.State, group.Epoch, group.AssignorName) == ("Stable", 2, "uniform")
    shown = only(group.Members)
    assert (shown.MemberID, shown.ClientID, shown.SubscribedTopics) == ("ann", "wire-test", ["orders"])
    held = only(shown.Assignment.TopicPartitions)
    assert (held.TopicID, held.Topic, held.Partitions) == (orders.id, "orders", [0])
    assert version < 1 or shown.MemberType == 1


@every_version("DeleteGroups")
def test_delete_groups(api, orders, version):
    api.commit("email", orders, 7)
    assert api.delete_group("email", version) == Error.NONE
    assert api.group_names() == []
    assert api.delete_group("email", version) == Error.GROUP_ID_NOT_FOUND
