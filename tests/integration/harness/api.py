"""The requests that tests make all the time, one method each, at any version.

A method that returns part of a reply leaves the error code to its caller. The others insist on success.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.batches import Batch, Record, parse, records_in
from harness.codec import Message
from harness.connection import Connection
from harness.errors import Error

LATEST, EARLIEST, MAX_TIMESTAMP = -1, -2, -3
TOPIC_RESOURCE, BROKER_RESOURCE, GROUP_RESOURCE = 2, 4, 32
TIMEOUT = {"TimeoutMillis": 30_000}
MIB = 1 << 20


@dataclass(frozen=True)
class Topic:
    name: str
    id: bytes = b"\x07" * 16

    def entry(self, partitions: list[Any]) -> dict[str, Any]:
        """For the requests that name a topic in old versions and give its id in new ones."""
        return {"Topic": self.name, "TopicID": self.id, "Partitions": partitions}


def only(items: list[Any]) -> Any:
    assert len(items) == 1
    return items[0]


def only_partition(reply: Message) -> Message:
    return only(only(reply.Topics).Partitions)


def succeeded(reply: Message) -> Message:
    assert reply.ErrorCode == Error.NONE, getattr(reply, "ErrorMessage", "")
    return reply


def produce_request(topic: Topic, batches: Mapping[int, bytes | None], acks: int = -1) -> dict[str, Any]:
    partitions = [{"Partition": index, "Records": data} for index, data in batches.items()]
    return {"Acks": acks, "Topics": [topic.entry(partitions)], **TIMEOUT}


def fetch_request(
    topic: Topic, offsets: Mapping[int, int], limit: int = 8 * MIB, epoch: int = -1, **fields: Any
) -> dict[str, Any]:
    partitions = [
        {"Partition": index, "FetchOffset": offset, "PartitionMaxBytes": limit, "CurrentLeaderEpoch": epoch}
        for index, offset in offsets.items()
    ]
    return {"MaxBytes": limit, "MinBytes": 1, "Topics": [topic.entry(partitions)]} | fields


class Api(Connection):
    # Topics

    def try_create(
        self,
        name: str,
        partitions: int = 1,
        config: Mapping[str, object] | None = None,
        factor: int = 1,
        version: int | None = None,
        validate_only: bool = False,
    ) -> Message:
        configs = [{"Name": key, "Value": str(value)} for key, value in (config or {}).items()]
        topic = {"Topic": name, "NumPartitions": partitions, "ReplicationFactor": factor, "Configs": configs}
        return only(
            self.call("CreateTopics", version, Topics=[topic], ValidateOnly=validate_only, **TIMEOUT).Topics
        )

    def create_topic(self, name: str, partitions: int = 1, config: dict[str, object] | None = None) -> Topic:
        return Topic(name, succeeded(self.try_create(name, partitions, config)).TopicID)

    def delete_topic(self, name: str, version: int | None = None) -> Message:
        return only(
            self.call("DeleteTopics", version, TopicNames=[name], Topics=[{"Topic": name}], **TIMEOUT).Topics
        )

    def grow_topic(self, name: str, count: int, version: int | None = None) -> Message:
        topics = [{"Topic": name, "Count": count}]
        return only(self.call("CreatePartitions", version, Topics=topics, **TIMEOUT).Topics)

    def metadata(self, name: str, create: bool = False, version: int | None = None) -> Message:
        return only(
            self.call("Metadata", version, Topics=[{"Topic": name}], AllowAutoTopicCreation=create).Topics
        )

    def topic(self, name: str) -> Topic:
        return Topic(name, succeeded(self.metadata(name)).TopicID)

    def partition_count(self, name: str) -> int:
        return len(succeeded(self.metadata(name)).Partitions)

    def topic_names(self) -> list[str]:
        return sorted(topic.Topic for topic in self.call("Metadata").Topics if not topic.IsInternal)

    def configs(
        self, name: str, kind: int = TOPIC_RESOURCE, version: int | None = None
    ) -> dict[str, Message]:
        resources = [{"ResourceType": kind, "ResourceName": name}]
        reply = self.call("DescribeConfigs", version, Resources=resources, IncludeSynonyms=True)
        return {each.Name: each for each in succeeded(only(reply.Resources)).Configs}

    # Records

    def new_producer_id(self) -> int:
        return succeeded(self.call("InitProducerID")).ProducerID

    def produce(
        self, topic: Topic, data: bytes | None, partition: int = 0, version: int | None = None
    ) -> Message:
        return only_partition(self.call("Produce", version, **produce_request(topic, {partition: data})))

    def append(self, topic: Topic, data: bytes, partition: int = 0) -> int:
        return succeeded(self.produce(topic, data, partition)).BaseOffset

    def fetch(
        self, topic: Topic, offset: int, partition: int = 0, version: int | None = None, **options: Any
    ) -> Message:
        return only_partition(
            self.call("Fetch", version, **fetch_request(topic, {partition: offset}, **options))
        )

    def batches(self, topic: Topic, partition: int = 0, offset: int = 0, **options: Any) -> list[Batch]:
        """From `offset` to the high watermark."""
        found: list[Batch] = []
        while True:
            reply = succeeded(self.fetch(topic, offset, partition, **options))
            if offset == reply.HighWatermark:
                return found
            more = parse(reply.RecordBatches)
            assert more, f"a reader is stuck at {offset}, short of {reply.HighWatermark}"
            assert more[-1].next_offset > offset
            found += more
            offset = more[-1].next_offset

    def records(self, topic: Topic, partition: int = 0, offset: int = 0) -> list[Record]:
        return [each for each in records_in(self.batches(topic, partition, offset)) if each.offset >= offset]

    def values(self, topic: Topic, partition: int = 0, offset: int = 0) -> list[bytes | None]:
        return [record.value for record in self.records(topic, partition, offset)]

    def list_offset(self, topic: Topic, time: int, partition: int = 0, version: int | None = None) -> Message:
        topics = [{"Topic": topic.name, "Partitions": [{"Partition": partition, "Timestamp": time}]}]
        return only_partition(self.call("ListOffsets", version, Topics=topics, **TIMEOUT))

    def start(self, topic: Topic, partition: int = 0) -> int:
        return succeeded(self.list_offset(topic, EARLIEST, partition)).Offset

    def end(self, topic: Topic, partition: int = 0) -> int:
        return succeeded(self.list_offset(topic, LATEST, partition)).Offset

    def delete_records(
        self, topic: Topic, before: int, partition: int = 0, version: int | None = None
    ) -> Message:
        topics = [{"Topic": topic.name, "Partitions": [{"Partition": partition, "Offset": before}]}]
        return only_partition(self.call("DeleteRecords", version, Topics=topics, **TIMEOUT))

    # Groups and offsets

    def commit(
        self,
        group: str,
        topic: Topic,
        offset: int,
        partition: int = 0,
        version: int | None = None,
        metadata: str = "",
        **fields: Any,
    ) -> int:
        """Returns the error code. Without a member and generation in `fields`, this is an admin's commit."""
        topics = [topic.entry([{"Partition": partition, "Offset": offset, "Metadata": metadata}])]
        return only_partition(
            self.call("OffsetCommit", version, Group=group, Topics=topics, **fields)
        ).ErrorCode

    def fetch_offset(
        self, group: str, topic: Topic, partition: int = 0, version: int | None = None
    ) -> Message:
        reply = self.call(
            "OffsetFetch",
            version,
            Group=group,
            Topics=[{"Topic": topic.name, "Partitions": [partition]}],
            Groups=[{"Group": group, "Topics": [topic.entry([partition])]}],
        )
        return only_partition(succeeded(only(reply.Groups) if reply.Version >= 8 else reply))

    def committed(self, group: str, topic: Topic, partition: int = 0) -> int:
        return succeeded(self.fetch_offset(group, topic, partition)).Offset

    def delete_offset(self, group: str, topic: Topic) -> Message:
        return self.call("OffsetDelete", Group=group, Topics=[{"Topic": topic.name, "Partitions": [{}]}])

    def describe_group(self, group: str, version: int | None = None) -> Message:
        return only(self.call("DescribeGroups", version, Groups=[group]).Groups)

    def describe_consumer_group(self, group: str, version: int | None = None) -> Message:
        return only(self.call("ConsumerGroupDescribe", version, Groups=[group]).Groups)

    def describe_share_group(self, group: str, version: int | None = None) -> Message:
        return only(self.call("ShareGroupDescribe", version, GroupIDs=[group]).Groups)

    def configure_group(self, group: str, config: Mapping[str, object]) -> None:
        configs = [{"Name": key, "Value": str(value)} for key, value in config.items()]
        resources = [{"ResourceType": GROUP_RESOURCE, "ResourceName": group, "Configs": configs}]
        succeeded(only(self.call("IncrementalAlterConfigs", Resources=resources).Resources))

    def delete_group(self, group: str, version: int | None = None) -> int:
        return only(self.call("DeleteGroups", version, Groups=[group]).Groups).ErrorCode

    def group_names(self) -> list[str]:
        return sorted(group.Group for group in succeeded(self.call("ListGroups")).Groups)
