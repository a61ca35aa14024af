"""Stock clients keep to their quotas, and slow nobody else."""

import statistics
import time

import pytest

from harness.access import Access, Login
from harness.batches import batch
from harness.drivers import Kcat, stock_client
from harness.sasl import SHA_256
from harness.secured import password_of
from harness.tools import java
from harness.waiting import wait_for

pytestmark = pytest.mark.long

QUOTA = 1_000_000
SECONDS = 8
VALUE = b"x" * 10_000
# Several times what the quota lets through while it is watched.
RECORDS = 4 * SECONDS * QUOTA // len(VALUE)


def access_of(user):
    return Access(login=Login(SHA_256, user, password_of(user)))


@pytest.fixture
def admin(secured):
    """Alice has quotas, and Bob has none."""
    for user in ("alice", "bob"):
        secured.allow(user, "read write", topic="*", group="*")
    secured.file["quotas"] = [{"user": "alice", "producer_byte_rate": QUOTA, "consumer_byte_rate": QUOTA}]
    return secured.start().connect_as("admin")


@pytest.fixture
def kcat_of(secured, processes):
    return lambda user: Kcat(processes, secured.address("sasl"), access_of(user))


def byte_rate(count_records):
    """Records come in bursts, so this is the slope of the line that best fits their count."""
    samples = []
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        samples.append((time.monotonic(), count_records() * len(VALUE)))
        time.sleep(0.1)
    return statistics.linear_regression(*zip(*samples, strict=True)).slope


def pour(kcat, topic):
    return kcat.run("-P", "-t", topic, stdin=(VALUE + b"\n") * RECORDS)


@pytest.mark.parametrize("producer", ["kcat", pytest.param("java", marks=pytest.mark.full)])
def test_a_producer(secured, admin, processes, kcat_of, producer, tmp_path):
    slow, quick = admin.create_topic("slow"), admin.create_topic("quick")
    if producer == "kcat":
        pour(kcat_of("alice"), "slow")
    else:
        properties = tmp_path / "alice.properties"
        properties.write_text("\n".join(map("=".join, access_of("alice").java().items())))
        command = [*java("org.apache.kafka.tools.ProducerPerformance"), "--topic", "slow", "--throughput", -1]
        command += ["--num-records", RECORDS, "--record-size", len(VALUE), "--command-config", properties]
        processes.start("java", [*command, "--bootstrap-server", secured.address("sasl")])
    wait_for("Alice to begin", lambda: admin.end(slow))
    pour(kcat_of("bob"), "quick")

    assert byte_rate(lambda: admin.end(slow)) == pytest.approx(QUOTA, rel=0.1)
    assert admin.end(quick) == RECORDS


def test_a_consumer(secured, admin, processes, kcat_of, client_name):
    orders, data = admin.create_topic("orders"), batch([VALUE] * 10)
    for _ in range(RECORDS // 10):
        admin.append(orders, data)
    alice = stock_client(client_name, processes, secured.address("sasl"), access_of("alice"))
    slow = alice.consume("orders", "email").process
    wait_for("Alice to begin", lambda: len(slow.output()) > 5)
    quick = kcat_of("bob").run("-C", "-e", "-t", "orders", "-f", r"%o\n")

    assert byte_rate(lambda: len(slow.output())) == pytest.approx(QUOTA, rel=0.1)
    assert len(quick.output()) == RECORDS
