"""The APIs that Daftar serves, by kmsg's names. One test holds its ApiVersions reply to this table."""

from typing import NamedTuple

import pytest


class Served(NamedTuple):
    key: int
    oldest: int
    newest: int


SERVED = {
    "Produce": Served(0, 3, 13),  # Advertised from 0, without which old librdkafka will not compress.
    "Fetch": Served(1, 4, 18),
    "ListOffsets": Served(2, 0, 11),
    "Metadata": Served(3, 0, 13),
    "OffsetCommit": Served(8, 1, 10),
    "OffsetFetch": Served(9, 1, 10),
    "FindCoordinator": Served(10, 0, 6),
    "JoinGroup": Served(11, 0, 9),
    "Heartbeat": Served(12, 0, 4),
    "LeaveGroup": Served(13, 0, 5),
    "SyncGroup": Served(14, 0, 5),
    "DescribeGroups": Served(15, 0, 6),
    "ListGroups": Served(16, 0, 5),
    "SASLHandshake": Served(17, 0, 1),
    "ApiVersions": Served(18, 0, 5),
    "CreateTopics": Served(19, 2, 7),
    "DeleteTopics": Served(20, 1, 6),
    "DeleteRecords": Served(21, 0, 2),
    "InitProducerID": Served(22, 0, 5),
    "OffsetForLeaderEpoch": Served(23, 2, 4),
    "AddPartitionsToTxn": Served(24, 0, 5),
    "AddOffsetsToTxn": Served(25, 0, 4),
    "EndTxn": Served(26, 0, 5),
    "WriteTxnMarkers": Served(27, 1, 2),
    "TxnOffsetCommit": Served(28, 0, 6),
    "DescribeACLs": Served(29, 1, 3),
    "CreateACLs": Served(30, 1, 3),
    "DeleteACLs": Served(31, 1, 3),
    "DescribeConfigs": Served(32, 0, 4),
    "AlterConfigs": Served(33, 0, 2),
    "AlterReplicaLogDirs": Served(34, 1, 2),
    "DescribeLogDirs": Served(35, 1, 5),
    "SASLAuthenticate": Served(36, 0, 2),
    "CreatePartitions": Served(37, 0, 3),
    "DeleteGroups": Served(42, 0, 3),
    "ElectLeaders": Served(43, 0, 2),
    "IncrementalAlterConfigs": Served(44, 0, 1),
    "AlterPartitionAssignments": Served(45, 0, 1),
    "ListPartitionReassignments": Served(46, 0, 0),
    "OffsetDelete": Served(47, 0, 0),
    "DescribeClientQuotas": Served(48, 0, 1),
    "AlterClientQuotas": Served(49, 0, 1),
    "DescribeUserSCRAMCredentials": Served(50, 0, 0),
    "AlterUserSCRAMCredentials": Served(51, 0, 0),
    "DescribeQuorum": Served(55, 0, 2),
    "UpdateFeatures": Served(57, 0, 2),
    "DescribeCluster": Served(60, 0, 2),
    "DescribeProducers": Served(61, 0, 0),
    "UnregisterBroker": Served(64, 0, 0),
    "DescribeTransactions": Served(65, 0, 0),
    "ListTransactions": Served(66, 0, 2),
    "ConsumerGroupHeartbeat": Served(68, 0, 1),
    "ConsumerGroupDescribe": Served(69, 0, 1),
    "ListConfigResources": Served(74, 0, 1),
    "DescribeTopicPartitions": Served(75, 0, 0),
    "ShareGroupHeartbeat": Served(76, 1, 1),
    "ShareGroupDescribe": Served(77, 1, 1),
    "ShareFetch": Served(78, 1, 2),
    "ShareAcknowledge": Served(79, 1, 2),
    "DescribeShareGroupOffsets": Served(90, 0, 1),
    "AlterShareGroupOffsets": Served(91, 0, 0),
    "DeleteShareGroupOffsets": Served(92, 0, 0),
}

# Kafka 4 dropped these, and older clients still send them.
DROPPED_BY_KAFKA = {("ListOffsets", 0), ("OffsetCommit", 1), ("DescribeConfigs", 0)}


def every_version(api: str) -> pytest.MarkDecorator:
    """Runs a test once for each `version` of the API."""
    cases = [
        pytest.param(version, marks=[pytest.mark.differs] if (api, version) in DROPPED_BY_KAFKA else [])
        for version in range(SERVED[api].oldest, SERVED[api].newest + 1)
    ]
    return pytest.mark.parametrize("version", cases)
