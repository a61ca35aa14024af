"""For each API, a request and the rights that it needs. security/test_every_api.py holds brokers to this."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.api import (
    BROKER_RESOURCE,
    GROUP_RESOURCE,
    MIB,
    TIMEOUT,
    TOPIC_RESOURCE,
    Api,
    Topic,
    fetch_request,
    produce_request,
    succeeded,
)
from harness.batches import TRANSACTIONAL, batch
from harness.errors import Error
from harness.members import subscription
from harness.rights import EVERY_ACL, Operation, Resource, acl, set_password, upsertion
from harness.sasl import PLAIN, plain
from harness.shares import alter_offset
from harness.transactions import Transactor

NODE_ID = 1

DENIALS = {
    Resource.TOPIC: Error.TOPIC_AUTHORIZATION_FAILED,
    Resource.GROUP: Error.GROUP_AUTHORIZATION_FAILED,
    Resource.CLUSTER: Error.CLUSTER_AUTHORIZATION_FAILED,
    Resource.TRANSACTIONAL_ID: Error.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


@dataclass(frozen=True)
class Right:
    resource: Resource
    operations: tuple[Operation, ...]  # Any one will do.
    refusal: Error  # NONE where the reply only leaves the resource out.


def _rights_on(resource: Resource) -> Callable[..., Right]:
    def right(operations: str, refusal: Error = DENIALS[resource]) -> Right:
        return Right(resource, tuple(Operation[word.upper()] for word in operations.split()), refusal)

    return right


topic, group, cluster, transaction = map(_rights_on, DENIALS)


@dataclass(frozen=True)
class Row:
    api: str
    fields: dict[str, Any]
    rights: list[Right] = field(default_factory=list)  # In the order in which they are checked.
    answer: Error = Error.NONE  # With all of them.
    versions: range | None = None
    prepare: Callable[[Api], object] | None = None  # Run by an admin.


def _named(t: Topic, partitions: list[Any]) -> dict[str, Any]:
    return {"Topic": t.name, "Partitions": partitions}


def _records(t: Topic) -> list[Row]:
    first = [_named(t, [{"Partition": 0}])]
    latest = [_named(t, [{"Partition": 0, "Timestamp": -1, "MaxNumOffsets": 1}])]
    data = produce_request(t, {0: batch([b"order"])})
    return [
        Row("Produce", data, [topic("write")]),
        Row("Fetch", fetch_request(t, {0: 0}), [topic("read")]),
        Row("ListOffsets", {"Topics": latest} | TIMEOUT, [topic("describe")]),
        Row("OffsetForLeaderEpoch", {"Topics": first}, [topic("describe")]),
        Row("DeleteRecords", {"Topics": first} | TIMEOUT, [topic("delete")]),
        Row("DescribeProducers", {"Topics": [_named(t, [0])]}, [topic("read")]),
        Row("InitProducerID", {}, [topic("write", Error.CLUSTER_AUTHORIZATION_FAILED)]),
        Row("InitProducerID", {}, [cluster("idempotent_write")]),
    ]


def _topics(t: Topic) -> list[Row]:
    named = {"Topics": [{"Topic": t.name}]}
    new = {"Topics": [{"Topic": t.name, "NumPartitions": 1, "ReplicationFactor": 1}]} | TIMEOUT
    exists = Error.TOPIC_ALREADY_EXISTS
    return [
        Row("Metadata", named, [topic("describe")]),
        Row("Metadata", {}, [topic("describe", Error.NONE)], versions=range(1, 14)),
        Row("DescribeTopicPartitions", named, [topic("describe")]),
        Row("DescribeTopicPartitions", {}, [topic("describe", Error.NONE)]),
        Row("CreateTopics", new, [topic("create")], exists),
        Row("CreateTopics", new, [cluster("create", Error.TOPIC_AUTHORIZATION_FAILED)], exists),
        Row("CreatePartitions", {"Topics": [{"Topic": t.name, "Count": 2}]} | TIMEOUT, [topic("alter")]),
        Row("DeleteTopics", named | {"TopicNames": [t.name]} | TIMEOUT, [topic("delete")]),
    ]


def _configs(name: str) -> list[Row]:
    rows = [Row("ListConfigResources", {}, [cluster("describe_configs")])]
    for on, kind, resource, key, value in (
        (topic, TOPIC_RESOURCE, name, "retention.ms", "60000"),
        (group, GROUP_RESOURCE, name, "consumer.session.timeout.ms", "50000"),
        (cluster, BROKER_RESOURCE, "", "min.insync.replicas", "1"),
    ):
        entry = {"ResourceType": kind, "ResourceName": resource}
        change = {"Resources": [entry | {"Configs": [{"Name": key, "Value": value}]}], "ValidateOnly": True}
        rows += [
            Row("DescribeConfigs", {"Resources": [entry]}, [on("describe_configs")]),
            Row("AlterConfigs", change, [on("alter_configs")]),
            Row("IncrementalAlterConfigs", change, [on("alter_configs")]),
        ]
    return rows


def _groups(t: Topic, name: str) -> list[Row]:
    def commit(admin: Api) -> None:
        assert admin.commit(name, t, 0) == Error.NONE

    member = {"Group": name, "MemberID": "nobody"}
    join = {"Group": name, "SessionTimeoutMillis": 60_000, "RebalanceTimeoutMillis": 60_000}
    join |= {"ProtocolType": "consumer", "Protocols": [{"Name": "range", "Metadata": subscription(t.name)}]}
    beat = {"Group": name, "MemberID": "member", "RebalanceTimeoutMillis": 60_000, "Topics": []}
    offsets = {"Group": name, "Topics": [_named(t, [{"Partition": 0}])]}
    wanted = {"Group": name, "Topics": [_named(t, [0])]}
    find = {"CoordinatorKey": name, "CoordinatorKeys": [name]}
    reads, describes, unknown = group("read"), group("describe"), Error.UNKNOWN_MEMBER_ID
    return [
        Row("FindCoordinator", find, [describes]),
        Row(
            "FindCoordinator", find | {"CoordinatorType": 1}, [transaction("describe")], versions=range(1, 7)
        ),
        Row("JoinGroup", join, [reads], Error.MEMBER_ID_REQUIRED),
        Row("SyncGroup", member | {"ProtocolType": "consumer", "Protocol": "range"}, [reads], unknown),
        Row("Heartbeat", member, [reads], unknown),
        Row("LeaveGroup", member | {"Members": [{"MemberID": "nobody"}]}, [reads], unknown),
        Row("ConsumerGroupHeartbeat", beat | {"SubscribedTopicNames": [t.name]}, [reads, topic("describe")]),
        Row("ListGroups", {}, [group("describe", Error.NONE)], prepare=commit),
        Row("DescribeGroups", {"Groups": [name]}, [describes], prepare=commit),
        Row("ConsumerGroupDescribe", {"Groups": [name]}, [describes], Error.GROUP_ID_NOT_FOUND),
        Row("DeleteGroups", {"Groups": [name]}, [group("delete")], prepare=commit),
        Row("OffsetCommit", offsets | {"Topics": [t.entry([{"Partition": 0}])]}, [reads, topic("read")]),
        Row(
            "OffsetFetch",
            wanted | {"Groups": [wanted | {"Topics": [t.entry([0])]}]},
            [describes, topic("describe")],
        ),
        Row("OffsetDelete", offsets, [group("delete"), topic("read")], prepare=commit),
    ]


def _shares(t: Topic, name: str) -> list[Row]:
    def set_start(admin: Api) -> None:
        succeeded(alter_offset(admin, name, t, 0))

    member = {"GroupID": name, "MemberID": "member"}
    fetch = {"MaxWaitMillis": 100, "MaxBytes": MIB, "MaxRecords": 1, "BatchSize": 1}
    fetch |= {"Topics": [{"TopicID": t.id, "Partitions": [{"Partition": 0}]}]}
    altered = {"GroupID": name, "Topics": [_named(t, [{"Partition": 0}])]}
    deleted = {"GroupID": name, "Topics": [{"Topic": t.name}]}
    described = {"Groups": [{"GroupID": name, "Topics": [_named(t, [0])]}]}
    reads, describes = group("read"), group("describe")
    return [
        Row("ShareGroupHeartbeat", member | {"SubscribedTopicNames": [t.name]}, [reads, topic("describe")]),
        Row("ShareGroupDescribe", {"GroupIDs": [name]}, [describes], Error.GROUP_ID_NOT_FOUND),
        Row("ShareFetch", member | fetch, [reads, topic("read")], prepare=set_start),
        Row("ShareAcknowledge", member | {"ShareSessionEpoch": 1}, [reads], Error.SHARE_SESSION_NOT_FOUND),
        Row("DescribeShareGroupOffsets", described, [describes, topic("describe")], prepare=set_start),
        Row("AlterShareGroupOffsets", altered, [reads, topic("read")]),
        Row("DeleteShareGroupOffsets", deleted, [group("delete"), topic("read")], prepare=set_start),
    ]


def _transactions(t: Topic, name: str) -> list[Row]:
    def begin(admin: Api) -> None:
        Transactor(admin, name)

    # No producer has this id, so a request that is let through changes nothing.
    who = {"TransactionalID": name, "ProducerID": 1 << 40}
    added = who | {"Topics": [_named(t, [0])]}
    data = batch([b"order"], producer=(1 << 40, 0, 0), attributes=TRANSACTIONAL)
    marker = {"ProducerID": 1 << 40, "Topics": [_named(t, [0])]}
    offsets = {"Group": name, "Topics": [t.entry([{"Partition": 0}])]}
    writes, stranger = transaction("write"), Error.INVALID_PRODUCER_ID_MAPPING
    return [
        Row("InitProducerID", {"TransactionalID": name, "TransactionTimeoutMillis": 60_000}, [writes]),
        Row(
            "Produce",
            produce_request(t, {0: data}) | {"TransactionID": name},
            [writes, topic("write")],
            stranger,
        ),
        Row("AddPartitionsToTxn", added, [writes, topic("write")], stranger, range(4)),
        Row(
            "AddPartitionsToTxn",
            {"Transactions": [added]},
            [cluster("cluster_action")],
            stranger,
            range(4, 6),
        ),
        Row("AddOffsetsToTxn", who | {"Group": name}, [writes, group("read")], stranger),
        Row("TxnOffsetCommit", who | offsets, [writes, group("read"), topic("read")], stranger),
        Row("EndTxn", who, [writes], stranger),
        Row("WriteTxnMarkers", {"Markers": [marker]}, [cluster("alter cluster_action")]),
        Row("DescribeTransactions", {"TransactionalIDs": [name]}, [transaction("describe")], prepare=begin),
        Row("ListTransactions", {}, [transaction("describe", Error.NONE)], prepare=begin),
    ]


def _security(name: str) -> list[Row]:
    def enrol(admin: Api) -> None:
        assert set_password(admin, "carol", "secret") == Error.NONE

    carol = {"Users": [{"Name": "carol"}]}
    rule = acl("carol", Operation.READ, Resource.TOPIC, name)
    quota = {
        "Entity": [{"Type": "user", "Name": "carol"}],
        "Ops": [{"Key": "producer_byte_rate", "Value": 9}],
    }
    return [
        Row("SASLHandshake", {"Mechanism": PLAIN}, answer=Error.ILLEGAL_SASL_STATE),
        Row("SASLAuthenticate", {"SASLAuthBytes": plain("a", "b")}, answer=Error.ILLEGAL_SASL_STATE),
        Row("DescribeACLs", EVERY_ACL, [cluster("describe")]),
        Row("CreateACLs", {"Creations": [rule]}, [cluster("alter")]),
        Row("DeleteACLs", {"Filters": [rule]}, [cluster("alter")]),
        Row("DescribeUserSCRAMCredentials", carol, [cluster("describe")], prepare=enrol),
        Row("AlterUserSCRAMCredentials", {"Upsertions": [upsertion("carol", "secret")]}, [cluster("alter")]),
        Row("DescribeClientQuotas", {}, [cluster("describe_configs")]),
        Row("AlterClientQuotas", {"Entries": [quota]}, [cluster("alter_configs")]),
    ]


def _node(t: Topic) -> list[Row]:
    first = {"Topics": [_named(t, [0])]}
    moved = {"Topics": [_named(t, [{"Partition": 0, "Replicas": [NODE_ID]}])]} | TIMEOUT
    feature = {"Feature": "group.version", "MaxVersionLevel": 1, "UpgradeType": 1}
    quorum = {"Topics": [{"Topic": "__cluster_metadata", "Partitions": [{}]}]}
    describes, alters = [cluster("describe")], [cluster("alter")]
    return [
        Row("ApiVersions", {"ClientSoftwareName": "test", "ClientSoftwareVersion": "1"}),
        Row("DescribeCluster", {}),
        Row("DescribeLogDirs", first, [cluster("describe", Error.NONE)], versions=range(1, 3)),
        Row("DescribeLogDirs", first, describes, versions=range(3, 6)),
        Row("AlterReplicaLogDirs", {"Dirs": [{"Dir": "/nowhere"} | first]}, alters, Error.LOG_DIR_NOT_FOUND),
        Row("ElectLeaders", first | TIMEOUT, alters, Error.ELECTION_NOT_NEEDED),
        Row("AlterPartitionAssignments", moved, alters),
        Row("ListPartitionReassignments", first | TIMEOUT, describes),
        Row("DescribeQuorum", quorum, describes),
        Row("UpdateFeatures", {"FeatureUpdates": [feature]} | TIMEOUT, alters),
        Row("UnregisterBroker", {"BrokerID": 99}, alters, Error.BROKER_ID_NOT_REGISTERED),
    ]


def rows(t: Topic) -> list[Row]:
    """The group and the transactional id are named after the topic."""
    found = _records(t) + _topics(t) + _configs(t.name) + _groups(t, t.name) + _shares(t, t.name)
    return found + _transactions(t, t.name) + _security(t.name) + _node(t)
