"""Kafka Streams with exactly_once_v2, while it and the broker are killed."""

import os
import random
import signal
from collections import Counter

import pytest

from harness.batches import Record, batch
from harness.reading import read_to_end
from harness.tools import java
from harness.transactions import stable_end
from harness.waiting import now_ms, wait_for, wait_until_equal

pytestmark = [pytest.mark.full, pytest.mark.long, pytest.mark.timeout(600)]

MINUTE = 60_000
PARTITIONS = 3
RECOVERY = 120  # Seconds, with a JVM's start on a busy machine.


class Story:
    def __init__(self, processes, daftar, folder):
        self._processes, self._daftar, self._folder = processes, daftar, folder
        self._random = random.Random(1)
        self._api = daftar.connect()
        self._views = self._api.create_topic("views", PARTITIONS)
        self._counts = self._api.create_topic("counts")
        self.totals = Counter()

    def start_application(self):
        command = [*java("WindowedCount"), self._daftar.address, self._folder / "state"]
        # RocksDB unpacks its library there, and a killed JVM leaves it behind.
        self.application = self._processes.start(
            "streams", command, {"ROCKSDB_SHAREDLIB_DIR": str(self._folder)}
        )

    def crash_broker(self):
        self._daftar.crash_and_restart()
        self._api = self._daftar.connect()

    def add_views(self):
        for partition in range(PARTITIONS):
            views = [self._view() for _ in range(20)]
            self._api.append(self._views, batch(views), partition)

    def _view(self):
        page, time = f"page-{self._random.randrange(10)}", now_ms() - self._random.randrange(5 * MINUTE)
        self.totals[f"{page}@{time - time % MINUTE}"] += 1
        return Record(page.encode(), b"user", time)

    def freeze_in_a_transaction(self):
        """Adds views until the application is caught with counts that it has sent and not committed."""
        already = self._api.end(self._counts)

        def caught():
            assert self.application.running, "the application gave up"
            self.add_views()
            os.kill(self.application.pid, signal.SIGSTOP)
            if already <= stable_end(self._api, self._counts) < self._api.end(self._counts):
                return True
            self.thaw()
            return False

        wait_for("an open transaction", caught, RECOVERY)

    def thaw(self):
        os.kill(self.application.pid, signal.SIGCONT)

    def counts(self, committed=True):
        """Every count that each window was given, in order."""
        counts = {}
        for record in read_to_end(self._daftar.address, "counts", committed=committed).records:
            counts.setdefault(record.key.decode(), []).append(int(record.value))
        return counts

    def wait_for_totals(self):
        wait_until_equal(
            lambda: {key: each[-1] for key, each in self.counts().items()}, self.totals, RECOVERY
        )


def test_a_windowed_count_is_exact_however_often_the_broker_and_the_application_die(
    processes, daftar, broker, tmp_path
):
    story = Story(processes, daftar, tmp_path)
    story.start_application()
    story.add_views()
    story.wait_for_totals()

    story.freeze_in_a_transaction()
    story.crash_broker()
    story.thaw()

    story.freeze_in_a_transaction()
    story.application.kill()
    story.start_application()

    story.freeze_in_a_transaction()
    story.thaw()
    story.add_views()
    story.crash_broker()  # With requests in flight this time.

    story.freeze_in_a_transaction()
    story.application.kill()
    story.crash_broker()
    story.start_application()
    story.add_views()

    story.wait_for_totals()
    story.application.stop()
    assert story.counts() == {key: list(range(1, total + 1)) for key, total in story.totals.items()}
    sent = sum(map(len, story.counts(committed=False).values()))
    assert sent > story.totals.total(), "no kill cost the application a transaction"
