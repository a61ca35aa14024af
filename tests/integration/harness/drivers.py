"""Stock clients behind one interface, so that each scenario is written once.

A driver is a small program. Its one argument is a job in JSON, with `op`, `brokers` and `topic`. It prints
events as lines of JSON, and exits with 0 unless the client reported an error. It leaves the client's settings
at their defaults, except that groups start at the earliest offset, and except for what the job asks.

| op      | more of the job                   | events                                                    |
| ------- | --------------------------------- | --------------------------------------------------------- |
| create  | partitions, replication           |                                                           |
| produce | records, [codec], [idempotent]    |                                                           |
| consume | group, [cooperative], [instance]  | assigned, revoked, record; on SIGTERM it closes the client |
| work    | group, and see below              | started, job, done; on SIGTERM it closes the client       |
| lag     | group                             | lag                                                       |
| rewind  | group, [timestamp]                |                                                           |

A job for a secured listener has `properties`, for confluent-kafka and Java. For kafkajs and franz-go it has
`tls`, with the PEM texts `ca`, `cert` and `key`, and `login`, with `mechanism`, `user` and `password`.

With `assignor`, a consumer speaks KIP-848 and asks the broker for that one. With `regex` as well, its `topic`
is a regular expression.

`work` is a share consumer, which kafkajs and kcat lack. Its `topic` may be several, separated by commas. It
takes one job at a time: it reports `job` (topic, partition, offset, key, value, headers, attempt, and `at` in
milliseconds), spends `seconds` on it, and acknowledges it. Once the broker has confirmed that, it reports the
same as `done`, with the `verdict`. That is "accept", unless `verdicts` maps the job's value to "release" or
"reject". `batch` is the most jobs that it asks for. After `limit` jobs it closes, and leaves the rest of its
batch untouched. `started` is the time just before it subscribed.

The kafkajs and confluent-kafka drivers also do transactions, all under one transactional id:

- `transact` takes `steps`, each `[producer, action]`. A producer starts when it is first named. An action is
  "commit", "abort", or records to send, which begin a transaction if none is open.
- `copy` takes `group`, `count`, `to` and `end`. It consumes that many records, and in one transaction sends
  them on in upper case and commits their offsets. `end` is "commit" or "abort".
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from harness import TESTS
from harness.access import OPEN, Access
from harness.processes import Process, Processes
from harness.tools import go_program, java
from harness.waiting import PATIENCE, wait_for

Event = dict[str, Any]

COMMANDS: dict[str, Callable[[], list[Any]]] = {
    "kafkajs": lambda: ["node", TESTS / "clients/kafkajs/driver.js"],
    "confluent": lambda: [sys.executable, TESTS / "clients/confluent.py"],
    "aiokafka": lambda: [sys.executable, TESTS / "clients/aio.py"],
    "java": lambda: java("Driver"),
    "franz": lambda: [go_program("franz")],
}


class ClientError(Exception):
    """Carries the client's log."""


class Worker:
    """A running consumer."""

    def __init__(self, process: Process):
        self.process = process

    def events(self) -> Iterator[Event]:
        return map(json.loads, self.process.output())

    def all(self, kind: str) -> list[Any]:
        return [event[kind] for event in self.events() if kind in event]

    def has_joined(self) -> bool:
        return bool(self.all("assigned"))

    def partitions(self) -> set[int]:
        held: set[int] = set()
        for event in self.events():
            held = held - set(event.get("revoked", ())) | set(event.get("assigned", ()))
        return held

    def wait_for_records(self, count: int, within: float = PATIENCE) -> list[Event]:
        def arrived() -> bool:
            assert self.process.running, "the consumer gave up"
            return len(self.all("record")) >= count

        wait_for(f"{count} records", arrived, within)
        return self.all("record")

    def wait_for_done(self, count: int, within: float = PATIENCE) -> list[Event]:
        """The jobs whose acknowledgement the broker has confirmed to a share consumer."""
        wait_for(f"{count} jobs", lambda: len(self.all("done")) >= count or not self.process.running, within)
        assert len(self.all("done")) >= count, "the worker gave up"
        return self.all("done")

    def close(self) -> list[Event]:
        """Returns every record that it got."""
        self.process.stop()
        return self.all("record")


class Client:
    def __init__(self, name: str, processes: Processes, brokers: str, access: Access = OPEN):
        self.name = name
        self._access = access
        self._processes = processes
        self._brokers = brokers

    def create(self, topic: str, partitions: int, replication: int = 1) -> None:
        self._run("create", topic=topic, partitions=partitions, replication=replication)

    def produce(self, topic: str, records: list[Event], **options: Any) -> None:
        self._run("produce", topic=topic, records=records, **options)

    def consume(self, topic: str, group: str, **options: Any) -> Worker:
        return Worker(self._start("consume", topic=topic, group=group, **options))

    def work(self, topic: str, group: str, **options: Any) -> Worker:
        return Worker(self._start("work", topic=topic, group=group, **options))

    def lag(self, topic: str, group: str) -> int:
        return json.loads(self._run("lag", topic=topic, group=group)[-1])["lag"]

    def rewind(self, topic: str, group: str, **target: int) -> None:
        self._run("rewind", topic=topic, group=group, **target)

    def transact(self, topic: str, *steps: tuple[str, str | list[Event]]) -> None:
        self._run("transact", topic=topic, steps=steps)

    def copy(self, topic: str, to: str, group: str, count: int, end: str) -> None:
        self._run("copy", topic=topic, to=to, group=group, count=count, end=end)

    def _start(self, op: str, **job: Any) -> Process:
        argument = json.dumps({"op": op, "brokers": self._brokers} | self._access.for_driver(self.name) | job)
        return self._processes.start(f"{self.name}-{op}", [*COMMANDS[self.name](), argument])

    def _run(self, op: str, **job: Any) -> list[str]:
        return _finish(self._start(op, **job))


def _finish(process: Process) -> list[str]:
    if process.wait() != 0:
        raise ClientError("\n".join(process.log()))
    return process.output()


class KcatWorker(Worker):
    """kcat prints records as JSON of its own, and logs each rebalance."""

    def events(self) -> Iterator[Event]:
        for line in self.process.log():
            if change := re.search(r"rebalanced.*?(assign|revoke)", line):
                partitions = [int(index) for index in re.findall(r" \[(\d+)\]", line)]
                yield {"assigned" if change[1] == "assign" else "revoked": partitions}
        for message in map(json.loads, self.process.output()):
            flat = message.get("headers", [])
            headers = dict(zip(flat[::2], flat[1::2], strict=True))
            yield {"record": {"key": message["key"], "value": message["payload"], "headers": headers}}


class Kcat(Client):
    """kcat only produces and consumes; confluent-kafka does the rest."""

    def __init__(self, processes: Processes, brokers: str, access: Access = OPEN):
        super().__init__("confluent", processes, brokers, access)

    def run(self, *arguments: object, stdin: bytes = b"") -> Process:
        properties = [f"-X{key}={value}" for key, value in self._access.librdkafka().items()]
        command = ["kcat", "-b", self._brokers, *properties, *arguments]
        return self._processes.start("kcat", command, stdin=stdin)

    def produce(
        self, topic: str, records: list[Event], codec: str = "none", idempotent: bool = False
    ) -> None:
        arguments = ["-P", "-t", topic, "-K", "\t", "-X", f"compression.codec={codec}"]
        arguments += ["-X", f"enable.idempotence={str(idempotent).lower()}"]
        for name, value in records[0].get("headers", {}).items():
            arguments += ["-H", f"{name}={value}"]
        lines = "".join(f"{record['key']}\t{record['value']}\n" for record in records)
        _finish(self.run(*arguments, stdin=lines.encode()))

    def consume(self, topic: str, group: str, cooperative: bool = False, instance: str = "") -> Worker:
        arguments = ["-G", group, "-J", "-u", "-X", "auto.offset.reset=earliest"]
        if cooperative:
            arguments += ["-X", "partition.assignment.strategy=cooperative-sticky"]
        if instance:
            arguments += ["-X", f"group.instance.id={instance}"]
        return KcatWorker(self.run(*arguments, topic))


def stock_client(name: str, processes: Processes, brokers: str, access: Access = OPEN) -> Client:
    return Kcat(processes, brokers, access) if name == "kcat" else Client(name, processes, brokers, access)


def shares(workers: list[Worker]) -> list[int] | None:
    """How many partitions each holds, fewest first; None while one has yet to join or two hold the same."""
    held = [worker.partitions() for worker in workers]
    if not all(worker.has_joined() for worker in workers) or sum(map(len, held)) != len(set().union(*held)):
        return None
    return sorted(map(len, held))


def by_key(records: list[Event]) -> dict[str, list[str]]:
    """Each key's values, in order: the only order that a topic promises."""
    values: dict[str, list[str]] = {}
    for record in records:
        values.setdefault(record["key"], []).append(record["value"])
    return values
