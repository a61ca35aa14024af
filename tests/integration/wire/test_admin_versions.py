"""The config-altering calls and the calls that tools make, each at every advertised version."""

import pytest

from harness.api import TIMEOUT, TOPIC_RESOURCE, only, only_partition, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.versions import every_version
from harness.waiting import wait_until_equal

ORDERS = [{"Topic": "orders", "Partitions": [0]}]
SET, DELETE, APPEND = 0, 1, 2


@pytest.fixture
def node(api):
    return api.call("Metadata").ControllerID


def own_configs(api):
    return {key: each.Value for key, each in api.configs("orders").items() if each.Source == 1}


def alter(api, name, version, *configs):
    topic = {"ResourceType": TOPIC_RESOURCE, "ResourceName": "orders", "Configs": configs}
    succeeded(only(api.call(name, version, Resources=[topic]).Resources))


@every_version("AlterConfigs")
def test_alter_configs(api, version):
    api.create_topic("orders", config={"retention.ms": 60_000})
    alter(api, "AlterConfigs", version, {"Name": "retention.bytes", "Value": "1000"})
    wait_until_equal(lambda: own_configs(api), {"retention.bytes": "1000"})


@every_version("IncrementalAlterConfigs")
def test_incremental_alter_configs(api, version):
    api.create_topic("orders", config={"retention.ms": 60_000, "segment.ms": 70_000})
    alter(
        api,
        "IncrementalAlterConfigs",
        version,
        {"Name": "retention.bytes", "Op": SET, "Value": "1000"},
        {"Name": "retention.ms", "Op": DELETE},
        {"Name": "cleanup.policy", "Op": APPEND, "Value": "compact"},
    )
    expected = {"retention.bytes": "1000", "segment.ms": "70000", "cleanup.policy": "delete,compact"}
    wait_until_equal(lambda: own_configs(api), expected)


@every_version("ListConfigResources")
def test_list_config_resources(api, orders, version):
    reply = succeeded(api.call("ListConfigResources", version, ResourceTypes=[TOPIC_RESOURCE]))
    names = [each.Name for each in reply.ConfigResources if not each.Name.startswith("__")]
    assert names == (["orders"] if version >= 1 else [])  # Version 0 lists only client metrics.


@every_version("DescribeTopicPartitions")
def test_describe_topic_partitions(api, node, version):
    orders = api.create_topic("orders", partitions=3)

    def page(**cursor):
        asked = {"Topics": [{"Topic": "orders"}], "ResponsePartitionLimit": 2}
        reply = api.call("DescribeTopicPartitions", version, **asked, **cursor)
        topic = succeeded(only(reply.Topics))
        assert (topic.Topic, topic.TopicID) == ("orders", orders.id)
        assert all(
            (each.LeaderID, each.Replicas, each.ISR) == (node, [node], [node]) for each in topic.Partitions
        )
        return [each.Partition for each in topic.Partitions], reply.NextCursor

    first, cursor = page()
    assert (first, cursor.Topic, cursor.Partition) == ([0, 1], "orders", 2)
    assert page(Cursor={"Topic": "orders", "Partition": 2}) == ([2], None)


@every_version("DescribeLogDirs")
def test_describe_log_dirs(api, orders, version):
    data = batch([b"event"])
    api.append(orders, data)
    folder = succeeded(only(succeeded(api.call("DescribeLogDirs", version, Topics=ORDERS)).Dirs))
    log = only_partition(folder)
    assert (log.Partition, log.Size, log.OffsetLag, log.IsFuture) == (0, len(data), 0, False)
    assert version < 4 or 0 < folder.UsableBytes <= folder.TotalBytes


@every_version("AlterReplicaLogDirs")
def test_alter_replica_log_dirs(api, orders, version):
    def move(to):
        return only_partition(api.call("AlterReplicaLogDirs", version, Dirs=[{"Dir": to, "Topics": ORDERS}]))

    here = only(api.call("DescribeLogDirs", Topics=ORDERS).Dirs).Dir
    succeeded(move(here))
    assert move(f"{here}/elsewhere").ErrorCode == Error.LOG_DIR_NOT_FOUND


@every_version("ElectLeaders")
def test_elect_leaders(api, orders, version):
    reply = succeeded(api.call("ElectLeaders", version, Topics=ORDERS, **TIMEOUT))
    assert only_partition(reply).ErrorCode == Error.ELECTION_NOT_NEEDED


@every_version("AlterPartitionAssignments")
def test_alter_partition_assignments(api, orders, node, version):
    def assign(replicas):
        topics = [{"Topic": "orders", "Partitions": [{"Partition": 0, "Replicas": replicas}]}]
        reply = succeeded(api.call("AlterPartitionAssignments", version, Topics=topics, **TIMEOUT))
        return only_partition(reply).ErrorCode

    assert assign([node]) == Error.NONE
    assert assign([node + 1]) == Error.INVALID_REPLICA_ASSIGNMENT
    assert assign(None) == Error.NO_REASSIGNMENT_IN_PROGRESS


@every_version("ListPartitionReassignments")
def test_list_partition_reassignments(api, orders, version):
    assert succeeded(api.call("ListPartitionReassignments", version, Topics=ORDERS, **TIMEOUT)).Topics == []


@every_version("DescribeQuorum")
def test_describe_quorum(api, node, version):
    topics = [{"Topic": "__cluster_metadata", "Partitions": [{"Partition": 0}]}]
    quorum = succeeded(only_partition(succeeded(api.call("DescribeQuorum", version, Topics=topics))))
    assert (quorum.LeaderID, only(quorum.CurrentVoters).ReplicaID, quorum.Observers) == (node, node, [])


@every_version("UpdateFeatures")
def test_update_features(api, version):
    def update(level):
        updates = [{"Feature": "transaction.version", "MaxVersionLevel": level, "UpgradeType": 1}]
        return api.call("UpdateFeatures", version, FeatureUpdates=updates, **TIMEOUT).ErrorCode

    assert (update(2), update(99)) == (Error.NONE, Error.INVALID_UPDATE_VERSION)


@every_version("UnregisterBroker")
def test_unregister_broker(api, node, version):
    assert (
        api.call("UnregisterBroker", version, BrokerID=node + 1).ErrorCode == Error.BROKER_ID_NOT_REGISTERED
    )
