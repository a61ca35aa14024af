"""Real power cuts. `kill -9` keeps the page cache, so only these can find a missing sync."""

import os
import random
import signal
import time
from collections import Counter

import pytest

from harness.actors import Committer, Follower, Recreator, Writer, loading
from harness.api import MIB
from harness.banker import Banker
from harness.batches import batch
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.ledger import Ledger
from harness.waiting import wait_for

pytestmark = pytest.mark.full

CUTS = int(os.environ.get("TEST_CUTS", "20"))
KEPT_RECORDS = 2000
SEED = int(os.environ.get("TEST_SEED", "1"))

# Small files, so that rolls, checkpoints and compaction all happen between cuts.
SETTINGS = QUICK_SWEEPS | {
    "daftar.journal.max.bytes": 16 * MIB,
    "log.segment.bytes": MIB,
    "offsets.topic.segment.bytes": MIB,
    "offsets.topic.num.partitions": 2,
}


class Trial:
    def __init__(self, daftar, volume, processes):
        self.daftar, self.volume = daftar, volume
        self.random = random.Random(SEED)
        api = daftar.start().connect()
        shared = api.create_topic("shared", partitions=3)
        durable = [Ledger(shared, index) for index in range(3)]
        relaxed = Ledger(api.create_topic("relaxed", config={"daftar.durability": "os"}), 0, durable=False)
        trimmed = api.create_topic("trimmed", config={"retention.bytes": 2 * MIB})
        self.trimmed = Ledger(trimmed, 0, retained_bytes=2 * MIB)
        self.ledgers = [*durable, relaxed, self.trimmed]

        self.writers = [
            Writer(api, ledgers, self.random.random())
            for ledgers in (durable, durable, [relaxed], [self.trimmed])
        ]
        self.recreator = Recreator()
        self.banker = Banker(api, daftar.address, processes, self.random.random())
        readers = [Follower(durable[0]), Committer("email", durable[0]), Committer("casual", relaxed)]
        self.actors = [*self.writers, *readers, self.recreator, self.banker]
        self.faults = Counter()

    def cut_power(self, just_before=lambda: None):
        self.volume.cut_power(just_before)
        self.daftar.kill()

    def await_acks(self, load):
        goal = self.fewest_acks() + self.random.randrange(10, 150)
        commits = len(self.banker.committed) + 1
        load.wait_until(lambda: self.fewest_acks() >= goal and len(self.banker.committed) >= commits)

    def fewest_acks(self):
        return min(writer.steps - writer.refusals for writer in self.writers)

    def pause(self):
        self.daftar.process.send(signal.SIGSTOP)
        time.sleep(self.random.uniform(0, 1))  # The fault's length; it waits for nothing.
        self.faults["pauses"] += 1

    def cut_under_load(self):
        """The broker may be paused on the way, and may still be when the cut comes."""
        with loading(self.daftar.address, self.actors) as load:
            self.await_acks(load)
            if self.random.random() < 0.3:
                self.pause()
                if self.random.random() < 0.7:
                    self.daftar.process.send(signal.SIGCONT)
                    self.await_acks(load)
            self.cut_power(load.cut.set)
        self.volume.restore_power()

    def kill_under_load(self):
        with loading(self.daftar.address, self.actors) as load:
            self.await_acks(load)
            load.cut.set()
            self.daftar.kill()
        self.faults["kills"] += 1

    def cut_on_a_full_disk(self):
        self.volume.fill()
        with loading(self.daftar.address, self.actors) as load:
            load.wait_until(lambda: self.writers[0].refusals)
            self.cut_power(load.cut.set)
        self.volume.restore_power()
        self.faults["on a full disk"] += 1

    def cut_during_recovery(self):
        """Cuts ever sooner after the start, until one cut lands before the broker is ready."""
        for attempt in range(20):
            self.daftar.spawn()
            wait_for("recovery to begin", self.daftar.holds_its_directory)
            time.sleep(self.random.uniform(0, 0.03) * 0.7**attempt)  # Places the fault; waits for nothing.
            was_ready = self.daftar.logged(r"\bready\b")
            self.cut_power()
            self.volume.restore_power()
            if not was_ready:
                self.faults["more during recovery"] += 1
                return
        raise AssertionError("no cut came soon enough")

    def audit(self, power_was_cut=True):
        api = self.daftar.start().connect()
        for ledger in self.ledgers:
            ledger.audit(api, power_was_cut)
        for actor in self.actors:
            actor.audit(api)
        for ledger in self.ledgers:
            if ledger is not self.trimmed:
                ledger.trim(api, KEPT_RECORDS)


@pytest.mark.long
@pytest.mark.timeout(45 * CUTS + 60)
@pytest.mark.settings(SETTINGS)
@pytest.mark.parametrize("volume", [1024], indirect=True)
def test_nothing_acknowledged_is_lost_or_doubled(daftar, volume, processes):
    print(f"TEST_SEED={SEED}")
    trial = Trial(daftar, volume, processes)
    for number in range(1, CUTS + 1):
        if number % 3 == 2:
            trial.kill_under_load()
            trial.audit(power_was_cut=False)
        is_full = number % 6 == 0
        if is_full:
            trial.cut_on_a_full_disk()
        else:
            trial.cut_under_load()
        if number % 4 == 0:
            trial.cut_during_recovery()
        trial.audit()
        if is_full:
            volume.unfill()
        commits, aborts = len(trial.banker.committed), trial.banker.aborted
        records = sum(ledger.end for ledger in trial.ledgers)
        print(f"{number} cuts, {dict(trial.faults)}; {records} records, {commits} commits, {aborts} aborts")

    if CUTS < 20:
        return
    # The mix really happened.
    assert trial.faults["pauses"] > 0
    assert min(len(trial.banker.committed), trial.banker.aborted) >= CUTS // 4
    assert trial.trimmed.start > 0
    assert len(trial.recreator.deleted) >= CUTS
    assert all(writer.retries >= CUTS for writer in trial.writers)


def test_the_cut_really_loses_what_was_not_synced(volume):
    with (volume.path / "file").open("wb", buffering=0) as file:
        file.write(b"synced")
        os.fsync(file.fileno())
        file.write(b", and not")
    volume.cut_power()
    volume.restore_power()
    assert (volume.path / "file").read_bytes() == b"synced"


def test_each_lone_ack_flushes_the_device(daftar, volume):
    """A direct write outlives our cut without a flush, though not a real one; so count the flushes."""
    api = daftar.start().connect()
    orders = api.create_topic("orders")
    for number in range(100):
        before = volume.flushes()
        api.append(orders, batch([b"x" * (900_000 if number % 10 == 0 else 100)]))
        between = volume.flushes()
        assert api.commit("email", orders, number) == Error.NONE
        assert before < between < volume.flushes()


def test_os_durability_does_not_wait_for_flushes(daftar, volume):
    api = daftar.start().connect()
    relaxed = api.create_topic("relaxed", config={"daftar.durability": "os"})
    before = volume.flushes()
    for _ in range(200):
        api.append(relaxed, batch([b"event"]))
    assert volume.flushes() - before < 50
