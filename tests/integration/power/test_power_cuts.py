"""Real power cuts. `kill -9` keeps the page cache, so only these can find a missing sync."""

import os
import random
import time

import pytest

from harness.actors import Committer, Follower, Recreator, Writer, loading
from harness.api import MIB
from harness.batches import batch
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.ledger import Ledger
from harness.waiting import wait_for

pytestmark = pytest.mark.full

CUTS = 20
SEED = int(os.environ.get("TEST_SEED", "1"))

# Small files, so that rolls, checkpoints and compaction all happen between cuts.
SETTINGS = QUICK_SWEEPS | {
    "daftar.journal.max.bytes": 16 * MIB,
    "log.segment.bytes": MIB,
    "offsets.topic.segment.bytes": MIB,
    "offsets.topic.num.partitions": 2,
}


class Trial:
    def __init__(self, daftar, volume):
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
        readers = [Follower(durable[0]), Committer("email", durable[0]), Committer("casual", relaxed)]
        self.actors = [*self.writers, *readers, self.recreator]

    def cut_under_load(self, is_time):
        with loading(self.daftar.address, self.actors) as load:
            wait_for("the moment to cut", lambda: load.raise_failures() or is_time(), within=60)
            self.volume.cut_power(just_before=load.cut.set)
            self.daftar.kill()
        self.volume.restore_power()

    def cut_after_some_acks(self):
        acks = self.random.randrange(10, 150)
        self.cut_under_load(lambda: min(writer.steps - writer.refusals for writer in self.writers) >= acks)

    def cut_on_a_full_disk(self):
        self.volume.fill()
        self.cut_under_load(lambda: self.writers[0].refusals)

    def cut_during_recovery(self):
        """Cuts ever sooner after the start, until one cut lands before the broker is ready."""
        for attempt in range(20):
            self.daftar.spawn()
            wait_for("recovery to begin", self.daftar.holds_its_directory)
            time.sleep(self.random.uniform(0, 0.03) * 0.7**attempt)  # Places the fault; waits for nothing.
            was_ready = self.daftar.logged(r"\bready\b")
            self.volume.cut_power()
            self.daftar.kill()
            self.volume.restore_power()
            if not was_ready:
                return
        raise AssertionError("no cut came soon enough")

    def audit(self):
        api = self.daftar.start().connect()
        for each in [*self.ledgers, *self.actors]:
            each.audit(api)


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.settings(SETTINGS)
@pytest.mark.parametrize("volume", [1024], indirect=True)
def test_nothing_acknowledged_is_lost_or_doubled(daftar, volume):
    print(f"TEST_SEED={SEED}")
    trial = Trial(daftar, volume)
    for number in range(1, CUTS + 1):
        is_full = number % 6 == 0
        if is_full:
            trial.cut_on_a_full_disk()
        else:
            trial.cut_after_some_acks()
        if number % 4 == 0:
            trial.cut_during_recovery()
        trial.audit()
        if is_full:
            volume.unfill()

    # The mix really happened.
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
