"""A member of a classic group that takes each step of the protocol only when a test says so."""

import struct
from typing import Any

from harness.api import Api, Topic, only, succeeded
from harness.codec import Message
from harness.errors import Error


def subscription(topic: str) -> bytes:
    """The consumer protocol's member metadata, v0: one topic and no user data."""
    return struct.pack(f">hih{len(topic)}si", 0, 1, len(topic), topic.encode(), -1)


class Member:
    def __init__(self, api: Api, group: str = "email", topic: str = "orders", instance: str | None = None):
        self.api = api
        self.metadata = subscription(topic)
        self.id = ""
        self.generation = -1
        self._group = group
        self._instance = instance

    def _identity(self) -> dict[str, Any]:
        return {"MemberID": self.id, "InstanceID": self._instance, "Generation": self.generation}

    def send_join(self, version: int | None = None, **changes: Any) -> None:
        fields = {
            "Group": self._group,
            "MemberID": self.id,
            "InstanceID": self._instance,
            "SessionTimeoutMillis": 60_000,
            "RebalanceTimeoutMillis": 60_000,
            "ProtocolType": "consumer",
            "Protocols": [{"Name": "range", "Metadata": self.metadata}],
        }
        self.api.send("JoinGroup", version, **fields | changes)

    def receive_join(self) -> Message:
        reply = self.api.receive()
        if reply.ErrorCode in (Error.NONE, Error.MEMBER_ID_REQUIRED):
            self.id, self.generation = reply.MemberID, reply.Generation
        return reply

    def join(self, version: int | None = None, **changes: Any) -> Message:
        """Asks again if it is given an id to ask with."""
        self.send_join(version, **changes)
        reply = self.receive_join()
        return self.join(version, **changes) if reply.ErrorCode == Error.MEMBER_ID_REQUIRED else reply

    def sync(self, assignments: dict[str, bytes], version: int | None = None) -> Message:
        return self.api.call(
            "SyncGroup",
            version,
            Group=self._group,
            ProtocolType="consumer",
            Protocol="range",
            GroupAssignment=[{"MemberID": id, "MemberAssignment": data} for id, data in assignments.items()],
            **self._identity(),
        )

    def settle(self, **changes: Any) -> "Member":
        """Makes this the only member of a stable group."""
        succeeded(self.join(**changes))
        succeeded(self.sync({self.id: b"everything"}))
        return self

    def heartbeat(self, version: int | None = None) -> int:
        return self.api.call("Heartbeat", version, Group=self._group, **self._identity()).ErrorCode

    def commit(self, topic: Topic, offset: int, **options: Any) -> int:
        return self.api.commit(self._group, topic, offset, **self._identity() | options)

    def leave(self, version: int | None = None) -> int:
        members = [{"MemberID": self.id, "InstanceID": self._instance}]
        reply = self.api.call("LeaveGroup", version, Group=self._group, MemberID=self.id, Members=members)
        return reply.ErrorCode or (only(reply.Members).ErrorCode if reply.Version >= 3 else Error.NONE)
