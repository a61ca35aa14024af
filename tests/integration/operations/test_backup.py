"""Backups of a broker that is transacting, committing, compacting, expiring and dead-lettering meanwhile."""

import threading
from concurrent.futures import ThreadPoolExecutor

from harness.api import only
from harness.batches import CONTROL, Record, batch, records_in
from harness.cli import Cli
from harness.daftar import QUICK_SWEEPS, Daftar
from harness.errors import Error
from harness.shares import REJECT, Sharer, new_group, progress
from harness.transactions import Transactor, stable_end
from harness.waiting import wait_for, wait_until_equal

SHORT_SEGMENTS = {"segment.ms": 100}


class Shop:
    """Each step is a transaction over three topics and an offset, and then a job that is rejected."""

    def __init__(self, daftar):
        api = self._api = daftar.connect()
        self.orders = api.create_topic("orders")
        self.latest = api.create_topic("latest", config=SHORT_SEGMENTS | {"cleanup.policy": "compact"})
        self.recent = api.create_topic("recent", config=SHORT_SEGMENTS | {"retention.ms": 300})
        self.jobs = api.create_topic("jobs")
        self.group = new_group(api)
        self._worker = Sharer(daftar.connect(), self.group, self.jobs).join()
        self._producer = Transactor(api)
        self.steps = 0

    def run(self, stop):
        while not stop.is_set():
            number = b"%d" % self.steps
            self._producer.send(self.orders, number).send(self.latest, Record(number, b"key"))
            self._producer.send(self.recent, bytes(300_000))
            self._producer.send_offset("counter", self.orders, self.steps + 1).commit()
            offset = self._api.append(self.jobs, batch([number]))
            assert list(self._worker.take()) == [offset]
            assert self._worker.ack((offset, offset, REJECT)) == Error.NONE
            self.steps += 1


def committed_numbers(api, topic):
    end = stable_end(api, topic)
    batches = [
        each for each in api.batches(topic) if not each.attributes & CONTROL and each.base_offset < end
    ]
    return [int(record.value) for record in records_in(batches)]


def check(api, shop, at_least):
    orders = committed_numbers(api, shop.orders)
    assert len(orders) >= at_least
    assert orders == list(range(len(orders)))
    assert committed_numbers(api, shop.latest)[-1] == orders[-1]
    assert api.committed("counter", shop.orders) == len(orders)

    def dead_and_finished():
        dead = [int(value) for value in api.values(api.topic(f"dlq.{shop.group}"))]
        return dead == list(range(progress(api, shop.group, shop.jobs)[0]))

    wait_until_equal(dead_and_finished, True)
    assert progress(api, shop.group, shop.jobs)[0] >= at_least - 1


def test_each_backup_is_one_moment(daftar, processes, tmp_path):
    daftar.settings |= QUICK_SWEEPS
    shop, stop, taken = Shop(daftar.start()), threading.Event(), {}
    with ThreadPoolExecutor() as pool:
        load = pool.submit(shop.run, stop)
        try:
            wait_for("retention", lambda: daftar.logged("retention moved") and shop.steps > 2)
            for number in range(5):
                taken[copy := tmp_path / f"copy{number}"] = steps = shop.steps
                assert only(Cli(processes, "").json("log backup", daftar.data_dir, copy))["status"] == "sound"
                wait_for("more load", lambda steps=steps: shop.steps > steps + 2 or load.done())
        finally:
            stop.set()
        load.result()

    for copy, steps in taken.items():
        restored = Daftar(processes, copy, {}).start()
        check(restored.connect(), shop, steps)
        restored.stop()
