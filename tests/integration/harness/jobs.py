"""Actors that send jobs and work on them until the broker dies, and note all that they were told."""

import math
import random
import time
from dataclasses import dataclass
from typing import NamedTuple

from harness.actors import Actor, Line
from harness.api import Api, Topic, only_partition
from harness.batches import Record, batch, parse, records_in
from harness.errors import Error
from harness.shares import ACCEPT, REJECT, RELEASE, Sharer, acquired
from harness.waiting import now_ms

PARTITIONS = 2
LOCK_MS = 1000
KEYS = [None, *(b"%s.%d" % (kind, number) for kind in (b"order", b"refund") for number in range(4))]

# What workers answer on each attempt; the last answer stands for all that follow.
FATES = [(ACCEPT,)] * 12 + [(RELEASE, ACCEPT)] * 3 + [(REJECT,), (RELEASE, REJECT), (RELEASE,)]


class Job(NamedTuple):
    serial: int
    partition: int
    key: bytes | None
    sent: int
    delay: int
    fate: tuple[int, ...]

    @property
    def value(self) -> bytes:
        return b"%d" % self.serial

    def record(self) -> Record:
        delay = [(b"daftar-delay-ms", b"%d" % self.delay)] if self.delay else []
        return Record(self.value, self.key, self.sent, [(b"fate", bytes(self.fate)), *delay])


@dataclass
class Lock:
    """One delivery. The job was surely this worker's from `since` to `until`, in milliseconds."""

    job: Job
    attempt: int
    asked: float
    since: float
    until: float
    verdict: int | None = None  # Sent at `until`.
    confirmed_at: float = math.inf
    refused: bool = False

    @property
    def counted(self) -> bool:
        """A late answer may be confirmed only because the job had been finished some other way."""
        return self.confirmed_at < self.asked + LOCK_MS


def clock_ms() -> float:
    return time.time() * 1000


class Sender(Actor):
    """An idempotent producer. It sends a batch again, across crashes, until it hears an ack."""

    def __init__(self, api: Api, topic: Topic, seed: float):
        self.jobs: list[Job] = []
        self._topic = topic
        self._random = random.Random(seed)
        self._id = api.new_producer_id()
        self._unacknowledged: list[Job] = []
        self._sequences = [0] * PARTITIONS

    def step(self, api: Api) -> None:
        time.sleep(0.04)  # The pace of the load.
        self._unacknowledged = self._unacknowledged or self._make_jobs()
        self.audit(api)

    def audit(self, api: Api) -> None:
        if jobs := self._unacknowledged:
            partition = jobs[0].partition
            sequence = self._sequences[partition]
            data = batch((job.record() for job in jobs), producer=(self._id, 0, sequence))
            assert api.append(self._topic, data, partition) == sequence
            self._sequences[partition] += len(jobs)
            self._unacknowledged = []

    def _make_jobs(self) -> list[Job]:
        partition, first = self._random.randrange(PARTITIONS), len(self.jobs)
        for serial in range(first, first + self._random.randint(1, 5)):
            key = self._random.choice(KEYS)
            delay = self._random.randint(1, 1500) if self._random.random() < 0.2 else 0
            key = key and b"%s%d" % (key, partition)  # A key keeps to one partition.
            self.jobs.append(Job(serial, partition, key, now_ms(), delay, self._random.choice(FATES)))
        return self.jobs[first:]


class Labourer(Actor):
    """A worker on one partition. Now and then it dies with jobs in hand, or overruns their lock."""

    def __init__(self, group: str, topic: Topic, partition: int, jobs: list[Job], seed: float):
        self.group = group
        self.locks: list[Lock] = []
        self.deaths = 0
        self.is_reliable = False
        self._topic, self._partition, self._jobs = topic, partition, jobs
        self._random = random.Random(seed)
        self._member: Sharer | None = None

    def step(self, api: Line) -> None:
        if not self._member or self._member.api is not api:
            self._member = Sharer(api, self.group, self._topic).join()
        held = self._fetch()
        if not held:
            return
        luck = 1 if self.is_reliable else self._random.random()
        if luck < 0.04:
            self.deaths += 1
            self._end(list(held.values()))
            self._member = None
            api.redial()
            return
        if luck < 0.05:
            time.sleep(1.2 * LOCK_MS / 1000)
        else:
            time.sleep(self._random.uniform(0, 0.02))  # The work, during which a second lock would show.
        self._answer(held)

    def _fetch(self) -> dict[int, Lock]:
        asked = clock_ms()
        reply = self._member.fetch(partition=self._partition, MaxRecords=self._random.randint(1, 8))
        since, attempts = clock_ms(), acquired(reply)
        # A reply that took a whole lock's time proves nothing, not even who had the job first.
        if not attempts or since >= asked + LOCK_MS:
            return {}
        values = {each.offset: each.value for each in records_in(parse(only_partition(reply).Records))}
        held = {
            offset: Lock(self._jobs[int(values[offset])], attempt, asked, since, asked + LOCK_MS)
            for offset, attempt in sorted(attempts.items())
        }
        self.locks += held.values()
        return held

    @staticmethod
    def _end(locks: list[Lock]) -> None:
        for lock in locks:
            lock.until = min(lock.until, clock_ms())

    def _answer(self, held: dict[int, Lock]) -> None:
        self._end(list(held.values()))
        for lock in held.values():
            lock.verdict = lock.job.fate[min(lock.attempt, len(lock.job.fate)) - 1]
        acks = [(offset, offset, lock.verdict) for offset, lock in held.items()]
        error = self._member.ack(*acks, partition=self._partition)
        assert error in (Error.NONE, Error.INVALID_RECORD_STATE)
        for lock in held.values():
            lock.refused = error != Error.NONE
            lock.confirmed_at = math.inf if lock.refused else clock_ms()
