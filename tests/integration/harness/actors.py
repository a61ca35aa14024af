"""Clients that load a broker until its power is cut, remember what it promised them, and check afterwards."""

import random
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from harness.api import Api, Topic, only_partition, produce_request, succeeded
from harness.batches import batch, parse, records_in
from harness.errors import Error
from harness.ledger import Ledger, make_value
from harness.waiting import PATIENCE, wait_for

# (records, bytes in each), weighted so that small appends and large ones share journal rounds.
BATCH_SHAPES = [(1, 60)] * 24 + [(20, 200)] * 12 + [(4, 16_000)] * 3 + [(8, 100_000)]
IN_FLIGHT = 5
NO_ROOM = (Error.KAFKA_STORAGE_ERROR, Error.COORDINATOR_NOT_AVAILABLE)


class Line(Api):
    """A connection that goes deaf at the cut: a later reply says nothing of what is on the disk."""

    def __init__(self, address: str, cut: threading.Event):
        super().__init__(address)
        self._address = address
        self._cut = cut

    def redial(self) -> None:
        """Hangs up without a word, as a client that dies does, and connects again."""
        self.socket.close()
        super().__init__(self._address)

    def read_frame(self) -> bytes:
        frame = super().read_frame()
        self.insist_on_power()
        return frame

    def insist_on_power(self) -> None:
        if self._cut.is_set():
            raise ConnectionError("the power is cut")


class Actor:
    steps = 0
    refusals = 0

    def step(self, api: Api) -> None:
        raise NotImplementedError

    def rest(self) -> None:
        """Runs when the load ends. After it the actor sends nothing until its next step."""

    def audit(self, api: Api) -> None:
        """Runs after each cut, and after the ledgers' audits."""

    def had_room(self, error: int) -> bool:
        assert error == Error.NONE or error in NO_ROOM, f"error {error}"
        self.refusals += error in NO_ROOM
        return error == Error.NONE


@dataclass
class Unacknowledged:
    ledger: Ledger
    values: list[bytes]
    data: bytes


class Writer(Actor):
    """An idempotent producer. It sends each batch again, across cuts, until it hears an ack."""

    def __init__(self, api: Api, ledgers: list[Ledger], seed: float):
        self._ledgers = ledgers
        self._random = random.Random(seed)
        self._id = api.new_producer_id()
        self._sequences: Counter[Ledger] = Counter()
        self._unacknowledged: deque[Unacknowledged] = deque()
        self._sent = 0
        self.retries = 0

    def step(self, api: Api) -> None:
        while len(self._unacknowledged) < IN_FLIGHT:
            self._unacknowledged.append(self._next_batch())
        for each in list(self._unacknowledged)[self._sent :]:
            self._sent += 1
            api.send("Produce", **produce_request(each.ledger.topic, {each.ledger.partition: each.data}))

        reply = only_partition(api.receive())
        self._sent -= 1
        if self.had_room(reply.ErrorCode):
            oldest = self._unacknowledged.popleft()
            oldest.ledger.note_start(reply.LogStartOffset)
            for offset, value in enumerate(oldest.values, reply.BaseOffset):
                oldest.ledger.promise(offset, value)
        while self._sent and reply.ErrorCode:  # Start again from the refused one.
            api.receive()
            self._sent -= 1

    def _next_batch(self) -> Unacknowledged:
        ledger = self._random.choice(self._ledgers)
        count, size = self._random.choice(BATCH_SHAPES)
        first = self._sequences[ledger]
        self._sequences[ledger] += count
        values = [make_value(self._id, sequence, size) for sequence in range(first, first + count)]
        return Unacknowledged(ledger, values, batch(values, producer=(self._id, 0, first)))

    def audit(self, api: Api) -> None:
        self.retries += self._sent
        self._sent = 0
        if not all(ledger.durable for ledger in self._ledgers):
            # Acknowledged batches may be gone, so its sequence would have a gap. Clients take a new id then.
            previous, self._id = self._id, api.new_producer_id()
            assert self._id > previous, "a producer id was given twice"
            self._sequences.clear()
            self._unacknowledged.clear()


class Follower(Actor):
    """Reads at the log's end. What it is shown counts as promised."""

    def __init__(self, ledger: Ledger):
        self._ledger = ledger
        self._next = 0

    def step(self, api: Api) -> None:
        self._next = max(self._next, self._ledger.start)
        reply = succeeded(
            api.fetch(self._ledger.topic, self._next, self._ledger.partition, MaxWaitMillis=100)
        )
        for record in records_in(parse(reply.RecordBatches)):
            self._ledger.promise(record.offset, record.value)
            self._next = record.offset + 1


class Committer(Actor):
    """Commits the end of a partition, as a consumer that keeps up would."""

    def __init__(self, group: str, ledger: Ledger):
        self._group = group
        self._ledger = ledger
        self._acknowledged = self._attempted = -1

    def step(self, api: Api) -> None:
        self._attempted = self._ledger.end
        error = api.commit(
            self._group, self._ledger.topic, self._attempted, self._ledger.partition, metadata="m" * 2000
        )
        if self.had_room(error):
            self._acknowledged = self._attempted

    def audit(self, api: Api) -> None:
        stored = api.committed(self._group, self._ledger.topic, self._ledger.partition)
        assert stored <= self._ledger.end, f"{self._group}: a commit lies beyond the log's end"
        assert min(self._acknowledged, self._ledger.end) <= stored, f"{self._group}: a commit is lost"
        assert stored <= self._attempted
        self._acknowledged = self._attempted = stored


class Recreator(Actor):
    """Creates a topic, writes and commits to it, deletes it, and starts over under the same name."""

    NAME = "scratch"

    def __init__(self) -> None:
        self._topic: Topic | None = None
        self._changing = False  # A create or delete is unanswered, so either outcome is right.
        self._written = 0
        self.deleted: set[bytes] = set()

    def step(self, api: Api) -> None:
        if self._topic and self._written < 3:
            if self.had_room(api.produce(self._topic, batch([self._topic.id])).ErrorCode):
                self._written += 1
                self.had_room(
                    api.commit(self.NAME, self._topic, self._written, metadata=self._topic.id.hex())
                )
            return
        self._changing = True
        reply = api.delete_topic(self.NAME) if self._topic else api.try_create(self.NAME)
        if self.had_room(reply.ErrorCode):
            self._become(None if self._topic else Topic(self.NAME, reply.TopicID))
        self._changing = False

    def _become(self, topic: Topic | None) -> None:
        if self._topic:
            self.deleted.add(self._topic.id)
        self._topic, self._written = topic, 0

    def audit(self, api: Api) -> None:
        found = api.topic(self.NAME) if self.NAME in api.topic_names() else None
        if found != self._topic:
            assert self._changing, f"expected {self._topic}, found {found}"
            self._become(found)
        self._changing = False
        if found:
            assert found.id not in self.deleted, "a deleted topic came back"
            values = api.values(found)
            assert len(values) >= self._written, "acknowledged records are lost"
            assert set(values) <= {found.id}, "a deleted topic's records came back"
            assert api.fetch_offset(self.NAME, found).Metadata in ("", found.id.hex()), (
                "an old commit came back"
            )


class Load:
    def __init__(self, cut: threading.Event, running: list[Future[None]]):
        self.cut = cut
        self._running = running

    def raise_failures(self) -> None:
        for each in self._running:
            if each.done():
                each.result()

    def wait_until(self, is_time: Callable[[], object]) -> None:
        wait_for("the load to get far enough", lambda: self.raise_failures() or is_time(), 2 * PATIENCE)


@contextmanager
def loading(address: str, actors: list[Actor]) -> Iterator[Load]:
    """Runs each actor on a thread of its own. Set `cut` just before cutting the power."""
    cut = threading.Event()

    def run(actor: Actor) -> None:
        api = Line(address, cut)
        try:
            while not cut.is_set():
                actor.step(api)
                actor.steps += 1
        except ConnectionError:
            if not cut.is_set():
                raise
        finally:
            actor.rest()

    for actor in actors:
        actor.steps = actor.refusals = 0
    with ThreadPoolExecutor(len(actors)) as pool:
        load = Load(cut, [pool.submit(run, actor) for actor in actors])
        try:
            yield load
        finally:
            cut.set()
    load.raise_failures()
