"""Version negotiation, metadata, topic administration and topic configs."""

import struct

import pytest

from harness.api import TIMEOUT, TOPIC_RESOURCE, only, succeeded
from harness.batches import batch
from harness.codec import codec
from harness.errors import Error

SOFTWARE = {"ClientSoftwareName": "wire-test", "ClientSoftwareVersion": "1.0"}

EVERY_TOPIC_KEY = {
    "cleanup.policy": "compact,delete",
    "compression.gzip.level": "5",
    "compression.lz4.level": "5",
    "compression.type": "producer",
    "compression.zstd.level": "5",
    "delete.retention.ms": "1001",
    "errors.deadletterqueue.group.enable": "true",
    "file.delete.delay.ms": "1002",
    "flush.messages": "1003",
    "flush.ms": "1004",
    "follower.replication.throttled.replicas": "0:1",
    "index.interval.bytes": "1005",
    "leader.replication.throttled.replicas": "*",
    "local.retention.bytes": "-2",
    "local.retention.ms": "-2",
    "max.compaction.lag.ms": "1007",
    "max.decompressed.message.bytes": "10000000",
    "max.message.bytes": "2000000",
    "message.timestamp.after.max.ms": "1008",
    "message.timestamp.before.max.ms": "1009",
    "message.timestamp.type": "LogAppendTime",
    "min.cleanable.dirty.ratio": "0.25",
    "min.compaction.lag.ms": "1006",
    "min.insync.replicas": "1",
    "preallocate": "false",
    "remote.copy.lag.bytes": "0",
    "remote.copy.lag.ms": "0",
    "remote.log.copy.disable": "false",
    "remote.log.delete.on.disable": "false",
    "remote.storage.enable": "false",
    "retention.bytes": "123456789",
    "retention.ms": str(2**63 - 1),
    "segment.bytes": "2097152",
    "segment.index.bytes": "1048576",
    "segment.jitter.ms": "10",
    "segment.ms": "100000",
    "unclean.leader.election.enable": "true",
}


def test_a_client_from_the_future_is_told_which_versions_to_try(api):
    api.socket.sendall(struct.pack(">ihhihb", 11, 18, 99, 1234, -1, 0))
    reply = codec().response("ApiVersions", 0, 1234, api.read_frame())
    assert reply.ErrorCode == Error.UNSUPPORTED_VERSION
    assert [(each.ApiKey, each.MinVersion, each.MaxVersion) for each in reply.ApiKeys] == [(18, 0, 5)]
    for version in range(6):
        succeeded(api.call("ApiVersions", version, **SOFTWARE))


def test_a_client_that_expects_another_cluster_is_told_to_start_again(api):
    metadata = api.call("Metadata")

    def ask(**expected):
        return api.call("ApiVersions", 5, **SOFTWARE, **expected).ErrorCode

    assert ask(ClusterID=metadata.ClusterID, NodeID=metadata.ControllerID) == Error.NONE
    assert ask(ClusterID="another", NodeID=metadata.ControllerID) == Error.REBOOTSTRAP_REQUIRED
    assert ask(ClusterID=metadata.ClusterID) == Error.INVALID_REQUEST


def test_an_empty_list_means_all_topics_only_in_version_0(api, orders):
    assert "orders" in [each.Topic for each in api.call("Metadata", 0, Topics=[]).Topics]
    assert api.call("Metadata", 1, Topics=[]).Topics == []


def test_a_topic_is_found_by_its_id(api, orders):
    assert only(api.call("Metadata", Topics=[{"TopicID": orders.id}]).Topics).Topic == "orders"
    missing = only(api.call("Metadata", Topics=[{"TopicID": b"\x07" * 16}]).Topics)
    assert (missing.ErrorCode, missing.Topic) == (Error.UNKNOWN_TOPIC_ID, None)


def test_asking_about_a_topic_does_not_create_it(api):
    assert api.metadata("unknown").ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    described = api.call("DescribeTopicPartitions", 0, Topics=[{"Topic": "unknown"}])
    assert only(described.Topics).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.metadata("bad name", create=True).ErrorCode == Error.INVALID_TOPIC_EXCEPTION
    assert api.topic_names() == []


@pytest.mark.differs
@pytest.mark.settings({"num.partitions": 3})
@pytest.mark.parametrize("version", [1, 13])
def test_an_auto_created_topic_is_ready_in_the_same_reply(api, version):
    partitions = succeeded(api.metadata("fresh", create=True, version=version)).Partitions
    assert [(each.ErrorCode, each.Leader >= 0) for each in partitions] == [(Error.NONE, True)] * 3
    assert api.append(api.topic("fresh"), batch([b"a"]), 2) == 0


@pytest.mark.parametrize("version", [1, 13])
def test_auto_creation_can_be_turned_off(daftar, version):
    daftar.settings["auto.create.topics.enable"] = "false"
    api = daftar.start().connect()
    assert api.metadata("fresh", create=True, version=version).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert api.topic_names() == []


@pytest.mark.parametrize("validate_only", [True, False])
@pytest.mark.parametrize(
    ("wanted", "error"),
    [
        ({"name": "my.orders"}, Error.TOPIC_ALREADY_EXISTS),
        ({"name": "my_orders"}, Error.INVALID_TOPIC_EXCEPTION),
        ({"name": "two words"}, Error.INVALID_TOPIC_EXCEPTION),
        ({"name": ".."}, Error.INVALID_TOPIC_EXCEPTION),
        ({"name": "../outside"}, Error.INVALID_TOPIC_EXCEPTION),
        ({"name": "x" * 250}, Error.INVALID_TOPIC_EXCEPTION),
        ({"name": "new", "partitions": 0}, Error.INVALID_PARTITIONS),
        ({"name": "new", "partitions": -2}, Error.INVALID_PARTITIONS),
        ({"name": "new", "factor": 0}, Error.INVALID_REPLICATION_FACTOR),
        ({"name": "new", "factor": -2}, Error.INVALID_REPLICATION_FACTOR),
        ({"name": "new", "config": {"retention.ms": "soon"}}, Error.INVALID_CONFIG),
    ],
)
def test_a_bad_topic_is_refused(api, wanted, error, validate_only):
    api.create_topic("my.orders")
    assert api.try_create(**wanted, validate_only=validate_only).ErrorCode == error
    assert api.topic_names() == ["my.orders"]


def test_validating_a_good_topic_creates_nothing(api):
    succeeded(api.try_create("orders", validate_only=True))
    assert api.topic_names() == []


def test_the_longest_name_works(api):
    topic = api.create_topic("x" * 249, partitions=11)
    api.append(topic, batch([b"a"]), 10)
    assert api.values(topic, 10) == [b"a"]


@pytest.mark.parametrize("version", [3, 7])
def test_minus_one_means_the_brokers_default(daftar, version):
    daftar.settings["num.partitions"] = 4
    api = daftar.start().connect()
    succeeded(api.try_create("orders", partitions=-1, factor=-1, version=version))
    assert api.partition_count("orders") == 4


def test_any_replication_factor_is_taken_reported_as_one_and_logged(daftar, api):
    assert succeeded(api.try_create("orders", factor=3)).ReplicationFactor == 1
    assert daftar.logged(r"(?i)orders.*replica|replica.*orders")


def test_a_recreated_topic_starts_afresh(api, orders):
    api.append(orders, batch([b"old"]))
    api.commit("email", orders, 1)
    succeeded(only(api.call("DeleteTopics", Topics=[{"TopicID": orders.id}], **TIMEOUT).Topics))

    again = api.create_topic("orders")
    assert again.id != orders.id
    assert (api.end(again), api.committed("email", again)) == (0, -1)
    assert api.produce(orders, batch([b"late"])).ErrorCode == Error.UNKNOWN_TOPIC_ID


def test_every_topic_key_of_kafkas_is_kept_and_given_back(api):
    assert len(EVERY_TOPIC_KEY) == 37
    api.create_topic("orders", config=EVERY_TOPIC_KEY)
    described = {key: each.Value for key, each in api.configs("orders").items() if each.Source == 1}
    assert described == EVERY_TOPIC_KEY


@pytest.mark.parametrize(
    ("key", "value"),
    [("retension.ms", 1000), ("retention.ms", "soon"), ("cleanup.policy", "shred"), ("segment.bytes", 1000)],
)
def test_a_bad_config_is_named(api, key, value):
    reply = api.try_create("orders", config={key: value})
    assert reply.ErrorCode == Error.INVALID_CONFIG
    assert key in reply.ErrorMessage
    assert api.topic_names() == []


def test_describing_an_unknown_topics_configs_fails(api):
    reply = api.call(
        "DescribeConfigs", Resources=[{"ResourceType": TOPIC_RESOURCE, "ResourceName": "unknown"}]
    )
    assert only(reply.Resources).ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION
