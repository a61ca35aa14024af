"""Pausing and moving a group whose stock consumers keep running."""

import json
from collections import Counter

import pytest

from harness.batches import Record, batch
from harness.daftar import BINARY
from harness.drivers import Client, shares
from harness.waiting import wait_for, wait_until_equal

pytestmark = [
    pytest.mark.long,
    pytest.mark.differs,
    pytest.mark.settings(
        {"group.consumer.min.heartbeat.interval.ms": 500, "group.consumer.heartbeat.interval.ms": 500}
    ),
]

COOPERATIVE, BY_BROKER, STATIC = {"cooperative": True}, {"assignor": "uniform"}, {"static": True}
CONSUMERS = [
    pytest.param("kafkajs", {}, id="kafkajs"),
    pytest.param("aiokafka", {}, id="aiokafka"),
    pytest.param("confluent", COOPERATIVE, id="confluent-cooperative"),
    pytest.param("confluent", BY_BROKER, id="confluent-848"),
    pytest.param("confluent", {}, id="confluent", marks=pytest.mark.full),
    pytest.param("confluent", STATIC, id="confluent-static", marks=pytest.mark.full),
    pytest.param("java", STATIC | BY_BROKER, id="java-848-static", marks=pytest.mark.full),
    pytest.param("java", {}, id="java", marks=pytest.mark.full),
    pytest.param("java", COOPERATIVE, id="java-cooperative", marks=pytest.mark.full),
    pytest.param("java", BY_BROKER, id="java-848", marks=pytest.mark.full),
    pytest.param("franz", {}, id="franz", marks=pytest.mark.full),
]


class Shop:
    """Two consumers of a topic with two partitions, which have read and committed five records of each."""

    def __init__(self, broker, processes, name, options):
        self.broker = broker
        self.orders = broker.connect().create_topic("orders", partitions=2)
        client = Client(name, processes, broker.address)
        ids = [{"instance": f"worker-{n}"} if options.get("static") else {} for n in range(2)]
        self.workers = [client.consume("orders", "email", **options, **each) for each in ids]
        wait_until_equal(lambda: shares(self.workers), [1, 1], within=60)
        self.write(range(5))
        self.expect(range(5), committed=5)

    def write(self, numbers):
        for partition in range(2):
            records = [Record(b"%d" % number, key=b"%d" % partition) for number in numbers]
            self.broker.connect().append(self.orders, batch(records), partition)

    def seen(self):
        return Counter((each["key"], int(each["value"])) for w in self.workers for each in w.all("record"))

    def committed(self):
        api = self.broker.connect()
        return [api.committed("email", self.orders, partition) for partition in range(2)]

    def expect(self, *passes, committed):
        wanted = Counter((key, number) for numbers in passes for number in numbers for key in "01")
        wait_until_equal(self.seen, wanted, within=60)
        wait_until_equal(self.committed, [committed] * 2)
        assert self.seen() == wanted
        assert all(worker.process.running for worker in self.workers)


def run_group(processes, broker, *arguments):
    process = processes.start("group", [BINARY, "group", *arguments, "--brokers", broker.address])
    return process.wait()


@pytest.mark.parametrize(("name", "options"), CONSUMERS)
def test_running_consumers_follow_a_live_seek_and_a_pause(broker, processes, name, options):
    shop = Shop(broker, processes, name, options)
    assert run_group(processes, broker, "seek", "email", "--to", "2") != 0
    assert run_group(processes, broker, "seek", "email", "--to", "2", "--live") == 0
    shop.expect(range(5), range(2, 5), committed=5)
    if name == "aiokafka":
        # Each committed its old place with generation -1 as it rejoined.
        assert all("failed before join" in "".join(worker.process.log()) for worker in shop.workers)

    assert run_group(processes, broker, "pause", "email") == 0
    wait_until_equal(lambda: shares(shop.workers), [0, 0])
    shop.write(range(5, 10))
    assert run_group(processes, broker, "seek", "email", "--to", "8", "--live") == 0
    assert run_group(processes, broker, "resume", "email") == 0
    shop.expect(range(5), range(2, 5), range(8, 10), committed=10)


@pytest.mark.parametrize(("name", "options"), [("aiokafka", {}), ("confluent", BY_BROKER)])
def test_a_live_seek_outlasts_a_crash_before_the_members_hear_of_it(daftar, processes, name, options):
    shop = Shop(daftar.start(), processes, name, options)
    daftar.connect().configure_group("email", {"daftar.seek": json.dumps({"orders": {"0": 1, "1": 1}})})
    daftar.crash_and_restart()
    shop.expect(range(5), range(1, 5), committed=5)
    wait_for("both to be back", lambda: shares(shop.workers) == [1, 1])
