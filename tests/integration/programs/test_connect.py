"""A distributed Kafka Connect worker, which keeps all that it knows in the broker."""

import pytest

from harness.rest import Rest
from harness.tools import java
from harness.waiting import wait_for, wait_until_equal

pytestmark = [pytest.mark.full, pytest.mark.long, pytest.mark.timeout(600)]

START = 180  # Seconds. A worker scans its whole class path for plugins.

# Only what has no default. So the worker asks for three replicas of its topics.
REQUIRED = {
    "group.id": "connect",
    "key.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    "config.storage.topic": "connect-configs",
    "offset.storage.topic": "connect-offsets",
    "status.storage.topic": "connect-status",
}


def start_worker(processes, properties, rest):
    worker = processes.start(
        "connect", [*java("org.apache.kafka.connect.cli.ConnectDistributed"), properties]
    )

    def is_healthy():
        assert worker.running, "the worker gave up"
        return rest.get("/health")

    wait_for("the worker", is_healthy, START)
    return worker


def add_connector(rest, name, config):
    wait_for(f"the {name} to be taken", lambda: rest.put(f"/connectors/{name}/config", config))


def task_states(rest):
    connectors = rest.get("/connectors?expand=status") or {}
    return {name: [task["state"] for task in each["status"]["tasks"]] for name, each in connectors.items()}


def write_lines(path, count):
    """Replaces the file whole, so that the source never sees half a line."""
    lines = [f"line {number}" for number in range(count)]
    path.with_suffix(".new").write_text("".join(f"{line}\n" for line in lines))
    path.with_suffix(".new").replace(path)
    return lines


def test_a_restarted_worker_resumes_its_connectors_where_they_stopped(processes, daftar, api, tmp_path):
    rest = Rest()
    settings = REQUIRED | {"bootstrap.servers": daftar.address, "listeners": f"http://{rest.address}"}
    properties, source, sink = (tmp_path / name for name in ("worker.properties", "source.txt", "sink.txt"))
    properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    lines = write_lines(source, 100)
    sink.touch()
    running = {"source": ["RUNNING"], "sink": ["RUNNING"]}

    worker = start_worker(processes, properties, rest)
    add_connector(rest, "source", {"connector.class": "LineSource", "file": str(source), "topic": "lines"})
    add_connector(rest, "sink", {"connector.class": "LineSink", "file": str(sink), "topics": "lines"})
    wait_until_equal(lambda: task_states(rest), running, START)
    wait_until_equal(lambda: sink.read_text().splitlines(), lines)
    assert [api.partition_count(f"connect-{name}") for name in ("configs", "offsets", "status")] == [1, 25, 5]

    worker.stop()
    daftar.crash_and_restart()
    lines = write_lines(source, 200)

    start_worker(processes, properties, rest)
    wait_until_equal(lambda: task_states(rest), running, START)
    wait_until_equal(lambda: sink.read_text().splitlines(), lines)
    (stored,) = rest.get("/connectors/source/offsets")["offsets"]
    assert stored["offset"]["lines"] in (100, 200)  # It is flushed once a minute.
