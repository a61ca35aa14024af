"""What /metrics says, and what Prometheus makes of it."""

import json
import re
import socket
import subprocess

import pytest

from harness import ROOT
from harness.api import MIB, succeeded
from harness.batches import Record, batch
from harness.connection import split_address
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.rest import Rest
from harness.shares import REJECT, Sharer, new_group
from harness.waiting import now_ms, wait_for, wait_until_equal

PROMETHEUS = ROOT / ".cache/prometheus/usr/bin"
RULES = ROOT / "config/prometheus/alerts.yaml"
HOSTILE = 'x"} 1\nforged_total{a="\\'


def commit_as(daftar, group: bytes, topic):
    """The test codec takes only text for a name, so these bytes are put in its place."""
    fields = (
        b"\0\x08\0\x02\0\0\0\0\xff\xff" + len(group).to_bytes(2) + group + b"\xff" * 4 + b"\0\0" + b"\xff" * 8
    )
    fields += b"\0\0\0\1" + len(topic.name).to_bytes(2) + topic.name.encode() + b"\0\0\0\1" + bytes(14)
    with socket.create_connection(split_address(daftar.address)) as connection:
        connection.sendall(len(fields).to_bytes(4) + fields)
        assert connection.recv(1000).endswith(bytes(6))


@pytest.fixture
def queue(daftar, api):
    """Of five jobs, one is dead, one in flight, one delayed and two ready, the oldest for a minute."""
    jobs = api.create_topic("jobs")
    group = new_group(api, {"daftar.queue": "true"})
    old = [Record(b"job", timestamp=now_ms() - 60_000) for _ in range(4)]
    api.append(jobs, batch([*old, Record(b"later", headers=[(b"daftar-delay-ms", b"3600000")])]))
    worker = Sharer(daftar.connect(), group, jobs).join()
    assert list(worker.take(MaxRecords=2)) == [0, 1]
    assert worker.ack((0, 0, REJECT)) == Error.NONE
    wait_until_equal(lambda: daftar.web().metrics().value("daftar_queue_dead_letters", queue=group), 1)
    return worker


def test_traffic_is_counted_once(web, api, orders):
    data = batch([b"a", b"b", b"c"], producer=(api.new_producer_id(), 0, 0))
    assert [api.append(orders, data), api.append(orders, data)] == [0, 0]
    for _ in range(2):
        succeeded(api.fetch(orders, 0, MinBytes=MIB, MaxWaitMillis=20))
    metrics = web.metrics()
    assert metrics.value("daftar_topic_written_records_total", topic="orders") == 3
    assert metrics.value("daftar_topic_written_bytes_total", topic="orders") == len(data)
    assert metrics.value("daftar_topic_fetched_bytes_total", topic="orders") == 2 * len(data)
    assert metrics.value("daftar_topic_size_bytes", topic="orders") == len(data)
    assert metrics.value("daftar_request_duration_seconds_count", api="Produce") == 2
    assert metrics.value("daftar_request_duration_seconds_sum", api="Fetch") >= 0.03
    assert metrics.value("daftar_request_duration_seconds_bucket", api="Fetch", le="0.01") == 0


def test_each_lone_ack_is_a_sync_unless_the_topic_asks_for_none(web, api, orders):
    loose = api.create_topic("loose", config={"daftar.durability": "os"})
    api.append(orders, batch([b"event"]))
    before = web.metrics().value("daftar_sync_duration_seconds_count")
    for topic in [orders, loose] * 20:
        api.append(topic, batch([b"event"]))
    assert 20 <= web.metrics().value("daftar_sync_duration_seconds_count") - before < 30


def test_errors_and_connections_are_counted_across_loops(daftar, web, api, orders):
    clients = [daftar.connect() for _ in range(4)]
    for client in clients:
        assert client.fetch(orders, 99).ErrorCode == Error.OFFSET_OUT_OF_RANGE
    with socket.create_connection(split_address(daftar.address)) as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert stranger.recv(1) == b""
    wait_until_equal(lambda: web.metrics().value("daftar_connections"), 5)
    metrics = web.metrics()
    assert metrics.values("daftar_request_errors_total") == [4]
    assert metrics.value("daftar_request_errors_total", api="Fetch", code="1") == 4
    assert metrics.value("daftar_bad_requests_total") == 1
    assert metrics.value("daftar_connections_accepted_total") == 6


def test_the_process_is_shown_as_the_kernel_has_it(daftar, web):
    metrics = web.metrics()
    resident = daftar.raw_memory("VmRSS")
    assert metrics.value("process_resident_memory_bytes") == pytest.approx(resident, rel=0.25)
    assert metrics.value("process_open_fds") == pytest.approx(daftar.open_descriptors(), abs=4)
    assert metrics.value("process_start_time_seconds") == pytest.approx(now_ms() / 1000, abs=60)


def test_lag_is_summed_in_records_and_is_the_oldest_in_seconds(web, api):
    orders = api.create_topic("orders", 2, {"retention.ms": 3_600_000})
    for partition, age in enumerate([100, 600]):
        api.append(orders, batch([Record(b"event", timestamp=now_ms() - 1000 * age)] * 5), partition)
        api.commit("email", orders, 2, partition)
        api.commit("audit", orders, 5, partition)
    metrics = wait_for(
        "lag", lambda: len((each := web.metrics()).values("daftar_group_lag_seconds")) == 2 and each
    )
    email = {"group": "email", "topic": "orders"}
    assert metrics.value("daftar_group_lag_records", **email) == 6
    assert metrics.value("daftar_group_lag_seconds", **email) == pytest.approx(600, abs=30)
    assert metrics.value("daftar_group_retention_margin_seconds", **email) == pytest.approx(3000, abs=30)
    assert metrics.value("daftar_group_lag_seconds", group="audit") == 0
    assert metrics.value("daftar_group_info", group="email", state="Empty") == 1


@pytest.mark.settings(QUICK_SWEEPS)
def test_records_that_retention_took_unread_are_counted(web, api):
    orders = api.create_topic("orders", config={"retention.ms": 1000})
    api.commit("email", orders, 0)
    api.append(orders, batch([Record(b"event", timestamp=1000)] * 7))
    wait_until_equal(lambda: web.metrics().value("daftar_group_lost_records_total", group="email"), 7)


def test_a_queue_shows_its_jobs(web, queue):
    metrics = web.metrics()
    names = ["ready_jobs", "in_flight_jobs", "waiting_jobs", "workers"]
    assert [metrics.value(f"daftar_queue_{name}", queue=queue.group) for name in names] == [2, 1, 1, 1]
    assert metrics.value("daftar_queue_oldest_job_seconds", topic="jobs") == pytest.approx(75, abs=15)
    assert metrics.value("daftar_topic_fetched_bytes_total", topic="jobs") > 0
    assert [each["lag"]["records"] for each in web.api("groups", topic="jobs")["items"]] == [3]


@pytest.mark.settings({"daftar.disk.max.bytes": 16 * MIB})
def test_a_full_disk_shows_until_there_is_room(web, api, orders):
    assert web.metrics().value("daftar_disk_full") == 0
    while api.produce(orders, batch([bytes(900_000)])).ErrorCode == Error.NONE:
        pass
    assert web.metrics().value("daftar_disk_full") == 1
    assert web.metrics().value("daftar_disk_limit_bytes") == 16 * MIB
    assert web.get("/readyz").status == 200
    api.delete_topic("orders")
    wait_until_equal(lambda: web.metrics().value("daftar_disk_full"), 0)


def test_a_group_name_stays_a_label(daftar, web, api, orders):
    api.commit(HOSTILE, orders, 0)
    commit_as(daftar, b"\xff", orders)
    commit_as(daftar, b"\xfe", orders)
    assert web.metrics().label_values("group") == {HOSTILE, r'"\xff"', r'"\xfe"'}
    assert web.api("group", name=r'"\xfe"')["topics"] == ["orders"]


@pytest.fixture
def every_metric(daftar, web, api, orders, queue):
    api.append(orders, batch([b"event"]))
    api.commit(HOSTILE, orders, 0)
    commit_as(daftar, b"\xff", orders)
    api.fetch(orders, 99)
    return web.get("/metrics").text


@pytest.mark.settings({"daftar.disk.max.bytes": 1000 * MIB})
def test_the_manual_and_the_rules_name_real_metrics(every_metric):
    served = set(re.findall(r"^# TYPE (\S+)", every_metric, re.MULTILINE))

    def named_in(path):
        return set(re.findall(r"\b((?:daftar|process)_\w+?)(?:_bucket|_count|_sum)?\b", path.read_text()))

    assert named_in(ROOT / "docs/monitoring.md") == served
    assert named_in(RULES) <= served


@pytest.mark.full
def test_promtool_accepts_the_metrics(every_metric):
    subprocess.run([PROMETHEUS / "promtool", "check", "metrics"], input=every_metric, text=True, check=True)


@pytest.mark.full
def test_the_alert_rules_pass_their_tests():
    cases = ROOT / "tests/integration/web/alerts_test.yaml"
    subprocess.run([PROMETHEUS / "promtool", "check", "rules", RULES], check=True)
    subprocess.run([PROMETHEUS / "promtool", "test", "rules", cases], check=True)
    names = re.findall(r"- alert: (\w+)", RULES.read_text())
    assert set(names) == set(re.findall(r"alertname: (\w+)", cases.read_text()))


@pytest.mark.full
def test_prometheus_scrapes_it(processes, web, every_metric, tmp_path):
    rest = Rest()
    target = "{}:{}".format(*web.address)
    job = {"job_name": "daftar", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (tmp_path / "prometheus.yaml").write_text(json.dumps({"scrape_configs": [job]}))
    options = [
        "--config.file=prometheus.yaml",
        f"--web.listen-address={rest.address}",
        "--storage.tsdb.path=tsdb",
    ]
    processes.start("prometheus", [PROMETHEUS / "prometheus", *options])

    def lag():
        reply = rest.get("/api/v1/query?query=daftar_group_lag_records")
        return reply and {each["metric"]["group"]: each["value"][1] for each in reply["data"]["result"]}

    assert wait_for("a scrape", lag) == {HOSTILE: "1", r'"\xff"': "1"}
