"""Two queues and a route, while workers die and the broker is killed or loses its power."""

import os
import random
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from harness.actors import loading
from harness.api import MIB
from harness.daftar import QUICK_SWEEPS
from harness.jobs import LOCK_MS, PARTITIONS, Labourer, Sender
from harness.shares import ACCEPT, QUICK_SHARES, REJECT, RELEASE, describe_offsets
from harness.waiting import wait_for, wait_until_equal

CRASHES = 15
SEED = int(os.environ.get("TEST_SEED", "1"))
ATTEMPTS, BACKOFF_MS, COPY_PARTITIONS = 3, 40, 3

RULES = (
    f"share.record.lock.duration.ms: {LOCK_MS}, share.delivery.count.limit: {ATTEMPTS}, "
    f"daftar.retry.backoff.ms: {BACKOFF_MS}"
)
CONFIG = f"""
topics:
  jobs: {{partitions: {PARTITIONS}}}
  copies: {{partitions: {COPY_PARTITIONS}, config: {{message.timestamp.type: LogAppendTime}}}}
groups:
  free: {{{RULES}}}
  ordered: {{{RULES}, daftar.key.order: true}}
routes:
  - {{from: jobs, to: copies, key: "order.*"}}
"""

# Dead workers stay members until their sessions time out.
SETTINGS = QUICK_SWEEPS | QUICK_SHARES | {"daftar.journal.max.bytes": 16 * MIB, "group.share.max.size": 1000}

pytestmark = [pytest.mark.full, pytest.mark.long, pytest.mark.timeout(600), pytest.mark.settings(SETTINGS)]


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def check_deliveries(locks):
    """Of one job, in the order that they came."""
    assert locks[0].since >= locks[0].job.sent + locks[0].job.delay, f"it came early: {locks}"
    assert all(lock.attempt <= ATTEMPTS for lock in locks), locks
    finished = [lock.confirmed_at for lock in locks if lock.verdict in (ACCEPT, REJECT)]
    assert all(lock.asked < at for lock in locks for at in finished), f"it came back: {locks}"
    for before, after in pairwise(locks):
        assert before.until <= after.since, f"two live locks: {locks}"
        if before.counted:
            assert before.verdict == RELEASE, f"it came back: {locks}"
            assert after.attempt > before.attempt, f"an attempt was forgotten: {locks}"
            backoff = BACKOFF_MS * 2 ** (before.attempt - 1)
            assert after.since >= int(before.until) + backoff, f"its retry came early: {locks}"


def check_end(job, locks, letters):
    """An answer that the crash cut off may have counted or not."""
    last = locks[-1] if locks else None
    verdict = last.verdict if last and not last.refused else None
    if not letters:
        assert verdict == ACCEPT, f"{job} vanished: {locks}"
        return
    assert len(letters) == 1, f"{job} has {len(letters)} dead letters"
    assert not (verdict == ACCEPT and last.counted), f"it was accepted and dead-lettered too: {locks}"
    headers = dict(letters[0].headers)
    assert (letters[0].key, headers[b"fate"]) == (job.key, bytes(job.fate))
    assert verdict == REJECT or int(headers[b"__dlq.errors.delivery.count"]) == ATTEMPTS, locks


def check_key_order(locks):
    """Of one key, in the order that they came."""
    for before, after in pairwise(locks):
        assert before.until <= after.since, f"a key has two live locks: {before}, {after}"
    serials = [lock.job.serial for lock in locks if not lock.job.delay]
    assert serials == sorted(serials), f"{locks[0].job.key} is out of order"


class Trial:
    def __init__(self, daftar, folder):
        print(f"TEST_SEED={SEED}")
        self.daftar = daftar
        self.random = random.Random(SEED)
        daftar.config = folder / "daftar.yaml"
        daftar.config.write_text(CONFIG)
        daftar.env["DAFTAR_LISTEN"] = daftar.address
        self.api = daftar.start().connect()
        topic = self.api.topic("jobs")
        self.sender = Sender(self.api, topic, self.random.random())
        self.workers = [
            Labourer(group, topic, index % PARTITIONS, self.sender.jobs, self.random.random())
            for group in ("free", "ordered")
            for index in range(2 * PARTITIONS)
        ]

    def crash_under_load(self, cut_power):
        batches = self.random.randrange(5, 50)
        with loading(self.daftar.address, [self.sender, *self.workers]) as load:
            wait_for("the moment to crash", lambda: load.raise_failures() or self.sender.steps >= batches)
            cut_power(load.cut.set)
            self.daftar.kill()

    def restart(self):
        self.api = self.daftar.start().connect()

    def lag(self, group):
        return [
            each.Lag for topic in describe_offsets(self.api, group, None).Topics for each in topic.Partitions
        ]

    def finish(self):
        self.sender.audit(self.api)
        for worker in self.workers:
            worker.is_reliable = True
        with loading(self.daftar.address, self.workers) as load:
            for group in ("free", "ordered"):
                wait_until_equal(lambda g=group: load.raise_failures() or self.lag(g), [0] * PARTITIONS, 120)
        for group in ("free", "ordered"):
            self.audit_queue(group)
        self.audit_route()
        assert sum(worker.deaths for worker in self.workers) >= CRASHES
        assert any(lock.refused for worker in self.workers for lock in worker.locks)

    def audit_queue(self, group):
        locks = [lock for worker in self.workers if worker.group == group for lock in worker.locks]
        locks.sort(key=lambda lock: lock.since)
        by_job = grouped(locks, lambda lock: lock.job)
        letters = grouped(self.api.records(self.api.topic(f"dlq.{group}")), lambda letter: letter.value)
        for each in by_job.values():
            check_deliveries(each)
        for job in self.sender.jobs:
            check_end(job, by_job[job], letters[job.value])
        for key, each in grouped(locks, lambda lock: lock.job.key).items():
            if key and group == "ordered":
                check_key_order(each)
        verdicts = Counter((lock.verdict, lock.counted) for lock in locks)
        print(f"{group}: {len(self.sender.jobs)} jobs; deliveries by verdict and confirmation: {verdicts}")
        assert all(verdicts[verdict, True] >= CRASHES for verdict in (ACCEPT, RELEASE, REJECT))

    def copies(self):
        """Each copied job, with the time of its copy."""
        topic = self.api.topic("copies")
        batches = [each for index in range(COPY_PARTITIONS) for each in self.api.batches(topic, index)]
        return [
            (self.sender.jobs[int(one.value)], each.max_timestamp) for each in batches for one in each.records
        ]

    def audit_route(self):
        routed = [job for job in self.sender.jobs if (job.key or b"").startswith(b"order.")]
        wait_until_equal(lambda: Counter(job for job, _ in self.copies()), Counter(routed))
        copies = self.copies()
        assert [job for job, at in copies if at < job.sent + job.delay] == []
        assert grouped((job for job, _ in copies if not job.delay), lambda job: job.key) == grouped(
            (job for job in routed if not job.delay), lambda job: job.key
        )


def test_no_job_is_lost_repeated_or_early_when_the_broker_is_killed(daftar, tmp_path):
    trial = Trial(daftar, tmp_path)
    for _ in range(CRASHES):
        trial.crash_under_load(cut_power=lambda just_before: just_before())
        trial.restart()
    trial.finish()


def test_nor_when_its_power_is_cut(daftar, volume, tmp_path):
    trial = Trial(daftar, tmp_path)
    for _ in range(CRASHES):
        trial.crash_under_load(volume.cut_power)
        volume.restore_power()
        trial.restart()
    trial.finish()
