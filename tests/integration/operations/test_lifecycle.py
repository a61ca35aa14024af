"""Starting, stopping and crashing."""

import signal
import tempfile
from pathlib import Path

import pytest

from harness.api import MIB, fetch_request, only, produce_request, succeeded
from harness.batches import Record, batch
from harness.daftar import BINARY, Daftar
from harness.members import Member
from harness.waiting import wait_for

SMALL_SEGMENTS = {"segment.bytes": MIB, "retention.ms": -1}


def complaint(process):
    """The one line in which a broker says why it will not start."""
    assert process.wait() > 0
    return only([line for line in process.log() if "info" not in line.lower()])


def fill_segments(api, topic):
    """Over three segments' worth. The record at offset N is dated 1000 + N."""
    records = [Record(b"%05d" % n * 2000, timestamp=1000 + n) for n in range(350)]
    for first in range(0, len(records), 7):
        api.append(topic, batch(records[first : first + 7]))
    return records


def test_a_second_broker_on_the_same_directory_is_refused(processes, daftar, api, orders):
    assert str(daftar.data_dir) in complaint(Daftar(processes, daftar.data_dir, {}).spawn())
    assert api.append(orders, batch([b"unharmed"])) == 0


def test_a_taken_port_is_refused(processes, daftar, broker, tmp_path):
    second = Daftar(processes, tmp_path / "second", {})
    second.address = daftar.address
    line = complaint(second.spawn())
    assert daftar.address in line
    assert "in use" in line


def test_a_data_directory_that_is_a_file_is_refused(daftar):
    daftar.data_dir.write_text("not a directory")
    assert str(daftar.data_dir) in complaint(daftar.spawn())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_stops_it_cleanly_while_clients_wait(daftar, api, orders, how):
    api.append(orders, batch([b"event"]))
    Member(api).settle()
    fetcher, joiner = daftar.connect(), Member(daftar.connect(), instance="late")
    fetcher.send("Fetch", **fetch_request(orders, {0: 1}, MaxWaitMillis=600_000))
    joiner.send_join()
    api.call("Metadata")

    assert daftar.process.stop(how) == 0
    assert daftar.start().connect().values(orders) == [b"event"]


def test_health_follows_the_broker(processes, daftar, broker):
    def health(*options):
        return processes.start("health", [BINARY, "health", "--brokers", daftar.address, *options])

    assert health().wait() == 0
    daftar.stop()
    assert health().wait() > 0
    patient = health("--wait", "30s")
    daftar.start()
    assert patient.wait() == 0


@pytest.mark.parametrize("durability", ["disk", "os"])
@pytest.mark.parametrize("restart", [Daftar.restart, Daftar.crash_and_restart])
def test_everything_acknowledged_outlives_the_process(daftar, api, restart, durability):
    topic = api.create_topic("orders", config=SMALL_SEGMENTS | {"daftar.durability": durability})
    succeeded(api.grow_topic("orders", 2))
    records = fill_segments(api, topic)
    succeeded(api.delete_records(topic, 3))
    producer = api.new_producer_id()
    retried = batch([b"once"], producer=(producer, 0, 0))
    api.append(topic, retried, 1)
    api.commit("email", topic, 200)
    api.create_topic("gone")
    succeeded(api.delete_topic("gone"))
    cluster = api.call("Metadata").ClusterID

    for round in range(3):
        restart(daftar)
        api = daftar.connect()
        assert (api.call("Metadata").ClusterID, api.topic_names(), api.topic("orders")) == (
            cluster,
            ["orders"],
            topic,
        )
        assert api.configs("orders")["segment.bytes"].Value == str(MIB)
        assert (api.start(topic), api.committed("email", topic)) == (3, 200)
        assert api.records(topic, offset=3) == records[3:]
        assert api.list_offset(topic, 1234).Offset == 234
        assert api.new_producer_id() > producer
        assert api.append(topic, retried, 1) == 0
        assert api.append(topic, batch([b"more"]), 1) == 1 + round


def zero_fill(path):
    path.write_bytes(bytes(path.stat().st_size))


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize("spoil", [empty, zero_fill, Path.unlink])
@pytest.mark.parametrize(
    "pattern", ["*/*.idx", "*/partition.metadata", "checkpoint.0", "checkpoint.1", "reserve", "lock"]
)
def test_a_spoilt_side_file_is_made_again(daftar, api, pattern, spoil):
    topic = api.create_topic("orders", config=SMALL_SEGMENTS)
    records = fill_segments(api, topic)
    daftar.stop()
    side_files = list(daftar.data_dir.glob(pattern))
    assert side_files
    for path in side_files:
        spoil(path)

    api = daftar.start().connect()
    assert api.records(topic, offset=150) == records[150:]
    assert api.list_offset(topic, 1234).Offset == 234
    assert api.append(topic, batch([b"more"])) == len(records)
    daftar.crash_and_restart()
    assert daftar.connect().values(topic, offset=len(records)) == [b"more"]


def test_damage_in_a_segment_is_reported_and_never_served(daftar, api):
    topic = api.create_topic("orders", config=SMALL_SEGMENTS)
    records = fill_segments(api, topic)
    daftar.stop()
    first = daftar.segments("orders")[0]
    with first.open("r+b") as segment:
        segment.seek(5000)
        segment.write(b"damage")

    api = daftar.start().connect()
    reply = api.fetch(topic, 0)
    assert reply.ErrorCode != 0
    assert reply.RecordBatches == b""
    assert daftar.logged("orders-0")
    assert api.records(topic, offset=200) == records[200:]


def test_it_runs_on_tmpfs(processes):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        daftar = Daftar(processes, Path(folder), {})
        api = daftar.start().connect()
        topic = api.create_topic("orders", config=SMALL_SEGMENTS)
        records = fill_segments(api, topic)
        daftar.crash_and_restart()
        assert daftar.connect().records(topic) == records
        daftar.stop()


@pytest.mark.long
def test_2000_partitions_fit_in_256_descriptors(daftar):
    daftar.wrapper = ["prlimit", "--nofile=256"]
    when_empty = daftar.start().open_descriptors()
    topic = daftar.connect().create_topic("wide", partitions=2000)
    for round in range(6):
        api = daftar.connect()
        request = produce_request(topic, {index: batch([b"%d %d" % (index, round)]) for index in range(2000)})
        replies = only(api.call("Produce", **request).Topics).Partitions
        assert [(each.ErrorCode, each.BaseOffset) for each in replies] == [(0, round)] * 2000
        assert daftar.open_descriptors() < 240
        (daftar.restart if round % 2 else daftar.crash_and_restart)()
    wait_for("as few as at the first start", lambda: daftar.open_descriptors() <= when_empty + 2)

    api = daftar.connect()
    for index in range(2000):
        assert api.values(topic, index) == [b"%d %d" % (index, round) for round in range(6)]
    metrics = daftar.web().metrics()
    assert metrics.value("process_max_fds") == 256
    assert metrics.value("process_open_fds") == pytest.approx(daftar.open_descriptors(), abs=4)
    assert daftar.open_descriptors() < 240


def test_running_out_of_descriptors_is_logged_and_passes(daftar):
    daftar.wrapper = ["prlimit", "--nofile=128"]
    api = daftar.start().connect()
    topic = api.create_topic("orders")
    crowd = [daftar.connect() for _ in range(150)]
    wait_for("a log line", lambda: daftar.logged(r"(?i)too many|descriptor"))
    api.append(topic, batch([b"meanwhile"]))

    crowd.clear()
    assert daftar.connect().values(topic) == [b"meanwhile"]
