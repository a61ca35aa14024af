"""A running Apache Kafka in Daftar's place, which shows whether a test expects the right thing."""

import os
import socket
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT
from harness.api import GROUP_RESOURCE, Api, Topic
from harness.codec import Message
from harness.errors import Error
from harness.processes import Process, Processes
from harness.waiting import wait_for, wait_until_equal

AUTHORIZER = {"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer"}


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in probes]


def listens(process: Process, port: int) -> bool:
    """Whether it is this process that has the port."""
    assert process.running, "Kafka exited"
    held = {os.path.realpath(link).rpartition("/")[2] for link in Path(f"/proc/{process.pid}/fd").iterdir()}
    rows = (
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    )
    return any(row[1].endswith(f":{port:04X}") and f"socket:[{row[9]}]" in held for row in rows)


def start_kafka(
    processes: Processes, data_dir: Path, settings: Mapping[str, object], *protocols: str
) -> list[str]:
    """Starts a lone node. Returns its plain listener's address, and then one for each further protocol."""
    script, names = ROOT / "scripts/kafka", ["PLAINTEXT", *protocols]
    subprocess.run([script, "classpath"], check=True, stdout=subprocess.DEVNULL)  # Installs it.
    ports = free_ports(1 + len(names))
    addresses = [f"127.0.0.1:{port}" for port in ports]
    settings = dict(settings)
    if protocols:
        settings["listeners"] = ",".join(map("://".join, zip(["CONTROLLER", *names], addresses, strict=True)))
        known = ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in names)]
        settings["listener.security.protocol.map"] = ",".join(known)
    command = [script, "serve", "--data-dir", data_dir, "--controller-port", ports[0], "--port", ports[1]]
    for key, value in settings.items():
        command += ["--set", f"{key}={value}"]
    process = processes.start("kafka", command)
    wait_for("Kafka to listen", lambda: all(listens(process, port) for port in ports), within=120)
    return addresses[1:]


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
