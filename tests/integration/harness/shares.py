"""A member of a share group that takes each step of the protocol only when a test says so."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from harness.api import MIB, Api, Topic, only, only_partition, succeeded
from harness.batches import parse, records_in
from harness.codec import Message
from harness.errors import Error
from harness.waiting import wait_for, wait_until_equal

GAP, ACCEPT, RELEASE, REJECT, RENEW = range(5)
BATCH_OPTIMIZED, RECORD_LIMIT = 0, 1
OPEN, CLOSE = 0, -1

# The first offset, the last, and then one type for them all or one for each.
Ack = tuple[int, ...]

# Settings that let a test run through a group's timers.
QUICK_SHARES = {
    "group.share.min.record.lock.duration.ms": 1000,
    "group.share.min.heartbeat.interval.ms": 200,
    "group.share.min.session.timeout.ms": 1000,
    "group.share.assignment.interval.ms": 0,
}


def new_group(api: Api, config: Mapping[str, object] | None = None) -> str:
    """A name that is set to start at the earliest record. It is new, since a group's config outlasts it."""
    group = f"jobs-{uuid.uuid4().hex[:8]}"
    api.configure_group(group, {"share.auto.offset.reset": "earliest", **(config or {})})
    return group


def acquired(reply: Message) -> dict[int, int]:
    """Each offset that a ShareFetch acquired, with its delivery count."""
    partitions = [succeeded(each) for topic in succeeded(reply).Topics for each in topic.Partitions]
    ranges = [each for partition in partitions for each in partition.AcquiredRecords]
    return {at: each.DeliveryCount for each in ranges for at in range(each.FirstOffset, each.LastOffset + 1)}


def delivered(reply: Message) -> list[bytes | None]:
    """The values that a client would hand over, from a reply for one partition."""
    offsets = acquired(reply)
    return [each.value for each in records_in(parse(only_partition(reply).Records)) if each.offset in offsets]


def describe_offsets(api: Api, group: str, topic: Topic | None, version: int | None = None) -> Message:
    """Of the topic's first partition, or of all that the group has."""
    topics = topic and [{"Topic": topic.name, "Partitions": [0]}]
    reply = api.call("DescribeShareGroupOffsets", version, Groups=[{"GroupID": group, "Topics": topics}])
    return only(reply.Groups)


def progress(api: Api, group: str, topic: Topic) -> tuple[int, int]:
    """The start offset and the lag, in the first partition."""
    described = succeeded(only_partition(succeeded(describe_offsets(api, group, topic))))
    return described.StartOffset, described.Lag


def wait_until_finished(api: Api, group: str, topic: Topic) -> None:
    """Goes by the lag, since the start offset that Kafka shows is an acknowledgement behind."""
    wait_until_equal(lambda: progress(api, group, topic)[1], 0)


def alter_offset(api: Api, group: str, topic: Topic, offset: int, partition: int = 0) -> Message:
    topics = [{"Topic": topic.name, "Partitions": [{"Partition": partition, "StartOffset": offset}]}]
    return api.call("AlterShareGroupOffsets", GroupID=group, Topics=topics)


def delete_offsets(api: Api, group: str, topic: Topic) -> Message:
    return api.call("DeleteShareGroupOffsets", GroupID=group, Topics=[{"Topic": topic.name}])


class Sharer:
    """It has a connection to itself, and reads one partition unless a call names another."""

    def __init__(self, api: Api, group: str, topic: Topic, version: int | None = None):
        self.api = api
        self.group = group
        self.topic = topic
        self.id = uuid.uuid4().hex
        self.epoch = 0
        self.session_epoch = OPEN
        self.partitions: list[int] = []
        self._version = version

    # Membership

    def heartbeat(self, **changes: Any) -> Message:
        fields = {"GroupID": self.group, "MemberID": self.id, "MemberEpoch": self.epoch}
        fields["SubscribedTopicNames"] = None if self.epoch else [self.topic.name]
        reply = self.api.call("ShareGroupHeartbeat", **fields | changes)
        if reply.ErrorCode == Error.NONE:
            self.epoch = reply.MemberEpoch
        if reply.Assignment:
            self.partitions = sorted(n for each in reply.Assignment.TopicPartitions for n in each.Partitions)
        return reply

    def assigned(self) -> list[int]:
        succeeded(self.heartbeat())
        return self.partitions

    def join(self) -> "Sharer":
        wait_for("an assignment", self.assigned)
        return self

    def leave(self) -> int:
        return self.heartbeat(MemberEpoch=-1).ErrorCode

    # The share session

    def _send(self, api: str, acks: Sequence[Ack], partition: int, fields: dict[str, Any]) -> None:
        batches = [{"FirstOffset": a[0], "LastOffset": a[1], "AcknowledgeTypes": list(a[2:])} for a in acks]
        topics = [
            {
                "TopicID": self.topic.id,
                "Partitions": [{"Partition": partition, "AcknowledgementBatches": batches}],
            }
        ]
        usual = {
            "GroupID": self.group,
            "MemberID": self.id,
            "ShareSessionEpoch": self.session_epoch,
            "Topics": topics,
        }
        self._sent_epoch = (usual | fields)["ShareSessionEpoch"]
        self.api.send(api, self._version, **usual | fields)

    def receive(self) -> Message:
        reply = self.api.receive()
        if reply.ErrorCode == Error.NONE:
            self.session_epoch = self._sent_epoch + 1
        return reply

    def send_fetch(self, *acks: Ack, partition: int = 0, **changes: Any) -> None:
        limits = {"MaxWaitMillis": 200, "MinBytes": 1, "MaxBytes": MIB, "MaxRecords": 500, "BatchSize": 500}
        self._send("ShareFetch", acks, partition, limits | changes)

    def fetch(self, *acks: Ack, **changes: Any) -> Message:
        self.send_fetch(*acks, **changes)
        return self.receive()

    def await_reply(self, **changes: Any) -> Message:
        """Fetches until it acquires something."""
        return wait_for("records", lambda: acquired(reply := self.fetch(**changes)) and reply)

    def take(self, **changes: Any) -> dict[int, int]:
        return acquired(self.await_reply(**changes))

    def finds_nothing(self) -> bool:
        return not acquired(self.fetch())

    def acknowledge(self, *acks: Ack, partition: int = 0, **changes: Any) -> Message:
        self._send("ShareAcknowledge", acks, partition, changes)
        return self.receive()

    def ack(self, *acks: Ack, **changes: Any) -> int:
        """Returns the error code of the request, or else of its partition."""
        reply = self.acknowledge(*acks, **changes)
        return reply.ErrorCode or only_partition(reply).ErrorCode

    def close(self) -> None:
        succeeded(self.acknowledge(ShareSessionEpoch=CLOSE, Topics=[]))
