"""Daftar's replies against those of Apache Kafka. go/referee holds the stories and does the comparing."""

import os
import subprocess

import pytest

from harness import ROOT
from harness.reference import AUTHORIZER, start_kafka
from harness.tools import go_program

pytestmark = pytest.mark.full

SEED = os.environ.get("TEST_SEED", "1")

# For both brokers, so that they describe the same configs too.
SETTINGS = {
    "node.id": 1,
    "allow.everyone.if.no.acl.found": "true",
    # Daftar never converts a group that has members.
    "group.consumer.migration.policy": "disabled",
    # Nothing happens by the clock.
    "group.initial.rebalance.delay.ms": 0,
    "group.consumer.assignment.interval.ms": 0,
    "group.consumer.assignor.offload.enable": "false",
    "group.share.assignment.interval.ms": 0,
    "group.share.assignor.offload.enable": "false",
    "log.retention.check.interval.ms": 36_000_000,
    "log.initial.task.delay.ms": 36_000_000,
    # These only make Kafka quicker.
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
    "share.coordinator.state.topic.num.partitions": 3,
    "share.coordinator.append.linger.ms": 0,
    "controller.quorum.append.linger.ms": 0,
    "group.coordinator.append.linger.ms": 0,
    "add.partitions.to.txn.retry.backoff.ms": 1,
}


@pytest.fixture
def kafka(processes, tmp_path):
    """The address of a new Kafka."""
    return start_kafka(processes, tmp_path / "kafka", SETTINGS | AUTHORIZER)[0]


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.settings(SETTINGS | {"daftar.acls.enable": "true"})
def test_daftar_answers_as_kafka_does(daftar, kafka):
    daftar.start()
    command = [go_program("referee"), "-kafka", kafka, "-daftar", daftar.address, "-seed", SEED]
    assert subprocess.run(command, check=False).returncode == 0, f"TEST_SEED={SEED}"


def test_each_tolerated_difference_is_documented():
    names = set(subprocess.check_output([go_program("referee"), "-tolerated"], text=True).splitlines())
    lines = (ROOT / "docs/compatibility.md").read_text().splitlines()
    documented = {line.split("|")[1].strip() for line in lines if line.startswith("|")}
    assert names
    assert names - documented == set()
