"""Burrow, a lag monitor that decodes __consumer_offsets for itself."""

import socket

import pytest

from harness.batches import batch
from harness.daftar import HOST
from harness.members import Member
from harness.rest import Rest
from harness.transactions import GENERATIONS, Transactor
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.full

# Burrow insists on a ZooKeeper, but with "/" as its root it needs one only to elect who sends notifications.
CONFIG = """
[zookeeper]
servers = ["{zookeeper}"]
root-path = "/"

[httpserver.default]
address = "{http}"

[client-profile.default]
kafka-version = "2.0.0"

[cluster.local]
class-name = "kafka"
servers = ["{broker}"]
client-profile = "default"
offset-refresh = 1

[consumer.local]
class-name = "kafka"
cluster = "local"
servers = ["{broker}"]
client-profile = "default"
"""


@pytest.fixture
def burrow(processes, broker, api, orders, tmp_path):
    api.append(orders, batch([b"event"] * 10))
    api.commit("any", orders, 0)  # Makes the offsets topic.
    rest = Rest()
    with socket.create_server((HOST, 0)) as silent:
        zookeeper = f"{HOST}:{silent.getsockname()[1]}"
        config = CONFIG.format(zookeeper=zookeeper, http=rest.address, broker=broker.address)
        (tmp_path / "burrow.toml").write_text(config)
        processes.start("burrow", ["Burrow", "-config-dir", tmp_path])
        wait_until_equal(lambda: (rest.get("/v3/kafka/local/topic/orders") or {}).get("offsets"), [10])
        yield rest


def partition(burrow, group):
    detail = burrow.get(f"/v3/kafka/local/consumer/{group}")
    return detail["topics"]["orders"][0] if detail and "orders" in detail["topics"] else {}


def test_burrow_follows_a_groups_lag_through_plain_and_transactional_commits(burrow, api, orders):
    def lag():
        return partition(burrow, "email").get("current-lag")

    member = Member(api).settle()
    member.commit(orders, 3)
    wait_until_equal(lag, 7)

    api.append(orders, batch([b"event"] * 5))
    wait_until_equal(lag, 12)

    for offset, generation in enumerate(GENERATIONS, start=8):
        Transactor(api, generation, generation).send_offset("email", orders, offset).commit()
        wait_until_equal(lag, 15 - offset)

    member.commit(orders, 15)
    wait_until_equal(lag, 0)
