"""A running Apache Kafka in Daftar's place, which shows whether a test expects the right thing."""

from collections.abc import Mapping

from harness.api import GROUP_RESOURCE, Api, Topic
from harness.codec import Message
from harness.errors import Error
from harness.waiting import wait_until_equal


class PatientApi(Api):
    """Kafka makes and deletes topics in the background, after its reply."""

    def create_topic(self, name: str, partitions: int = 1, config: dict[str, object] | None = None) -> Topic:
        topic = super().create_topic(name, partitions, config)
        for index in range(partitions):
            wait_until_equal(lambda index=index: self.list_offset(topic, -1, index).ErrorCode, Error.NONE)
        return topic

    def delete_topic(self, name: str, version: int | None = None) -> Message:
        reply = super().delete_topic(name, version)
        wait_until_equal(lambda: name in self.topic_names(), False)
        return reply

    def configure_group(self, group: str, config: Mapping[str, object]) -> None:
        super().configure_group(group, config)
        for key, value in config.items():
            wait_until_equal(lambda key=key: self.configs(group, GROUP_RESOURCE)[key].Value, str(value))


class Reference:
    def __init__(self, address: str):
        self.address = address

    def connect(self) -> Api:
        return PatientApi(self.address)

    def empty(self) -> None:
        """Deletes every group and topic."""
        api = self.connect()
        wait_until_equal(lambda: api.call("FindCoordinator", 3, CoordinatorKey="any").ErrorCode, Error.NONE)
        for name in ("ListGroups", "InitProducerID"):
            wait_until_equal(lambda name=name: api.call(name).ErrorCode, Error.NONE)
        for group in api.group_names():
            members = [{"MemberID": member.MemberID} for member in api.describe_group(group).Members]
            api.call("LeaveGroup", Group=group, Members=members)
            for member in api.describe_share_group(group).Members:
                api.call("ShareGroupHeartbeat", GroupID=group, MemberID=member.MemberID, MemberEpoch=-1)
            api.delete_group(group)
        for name in api.topic_names():
            api.delete_topic(name)
        wait_until_equal(api.topic_names, [])

    def restart(self) -> None:
        """Does nothing: the process is not ours, and Kafka is trusted to keep what it has."""
