"""Gives a job to one of Kafka's tools, to librdkafka or to kafkajs, and reads what came of it."""

import json
import os
import re
import select
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from basics import BenchError
from brokers import PATIENCE_SECONDS, ROOT, cpu_seconds_of

PROGRAMS = ROOT / "bench/stock"
JAVA_SOURCES = (ROOT / "tests/integration/clients/java/Tools.java", PROGRAMS / "Stopwatch.java")
PACED_RECORDS_PER_SECOND = 1000


@dataclass(frozen=True)
class Job:
    """To write `count` records to an empty topic, or to read as a new group a topic that has that many."""

    address: str
    topic: str
    group: str
    count: int
    record_bytes: int = 200
    # A fetch of partitions that have run dry holds up the others, by default for much of a round.
    fetch_wait_ms: int = 10


@dataclass(frozen=True)
class Outcome:
    records: int
    rate: float  # By the client's own clock, which leaves out joining a group.
    latencies: Sequence[float] = ()  # In seconds, for each record, if the job was to time them.


def output_of(*command: object) -> str:
    words = list(map(str, command))
    try:
        done = subprocess.run(words, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise BenchError(str(error)) from error
    return done.stdout


def find(pattern: str, printed: str) -> tuple[str, ...]:
    if found := re.search(pattern, printed, re.MULTILINE):
        return found.groups()
    raise BenchError(f"a tool did not print its results:\n{printed[-2000:]}")


def summary(printed: str) -> dict[str, str]:
    """A consumer tool's last line, by the names in its first."""
    names, *_, values = (line.split(", ") for line in printed.splitlines())
    if len(names) != len(values):
        raise BenchError(f"a tool did not print its results:\n{printed[-2000:]}")
    return dict(zip(names, values, strict=True))


def stopwatch_times(printed: str) -> list[float]:
    return [float(each) for each in find(r"^latencies: \[(.*)\]$", printed)[0].split(",")]


@dataclass(frozen=True)
class Clients:
    """Kafka's tools all run in one JVM, which stays warm. The others get a process for each job."""

    jvm: subprocess.Popen[str]
    folder: Path

    def cpu_seconds(self) -> float:
        spent = os.times()
        return cpu_seconds_of(self.jvm.pid) + spent.children_user + spent.children_system

    def librdkafka(self, mode: str, job: Job) -> Outcome:
        return self._program(ROOT / ".cache/venv/bin/python", "librdkafka.py", mode, job)

    def kafkajs(self, mode: str, job: Job) -> Outcome:
        return self._program("node", "kafkajs.mjs", mode, job)

    def java_produce(self, job: Job) -> Outcome:
        return Outcome(*self._sent(self._producer_tool(job, "--throughput", -1)))

    def java_ack(self, job: Job) -> Outcome:
        settings = ("--command-property", "linger.ms=0", "interceptor.classes=Stopwatch$ToAck")
        printed = self._producer_tool(job, "--throughput", PACED_RECORDS_PER_SECOND, *settings)
        return Outcome(*self._sent(printed), stopwatch_times(printed))

    def java_end_to_end(self, job: Job) -> Outcome:
        settings = self.folder / "end-to-end.properties"
        settings.write_text("interceptor.classes=Stopwatch$ToPoll\n")
        options = ("--record-size", job.record_bytes, "--producer-acks", "all", "--command-config", settings)
        latencies = stopwatch_times(self._tool("EndToEndLatency", job, *options))
        return Outcome(len(latencies), len(latencies) / sum(latencies), latencies)

    def java_consume(self, job: Job) -> Outcome:
        total = summary(self._consumer_tool("ConsumerPerformance", job))
        return Outcome(int(total["data.consumed.in.nMsg"]), float(total["fetch.nMsg.sec"]))

    def java_share(self, job: Job) -> Outcome:
        """This tool's total includes joining, so the rate is taken from its first progress line on."""
        progress = ("--show-detailed-stats", "--reporting-interval", 20)
        printed = self._consumer_tool("ShareConsumerPerformance", job, *progress)
        early_records, early_ms = map(int, find(r"(\d+), (\d+) for share consumer", printed))
        total = summary(printed)
        records, ms = int(total["data.consumed.in.nMsg"]), int(total["fetch.time.ms"])
        return Outcome(records, (records - early_records) / max(1, ms - early_ms) * 1000)

    @staticmethod
    def _program(interpreter: object, name: str, mode: str, job: Job) -> Outcome:
        return Outcome(**json.loads(output_of(interpreter, PROGRAMS / name, mode, json.dumps(asdict(job)))))

    @staticmethod
    def _sent(printed: str) -> tuple[int, float]:
        records, rate = find(r"^(\d+) records sent, ([\d.]+) records/sec.* 99th", printed)
        return int(records), float(rate)

    def _producer_tool(self, job: Job, *options: object) -> str:
        return self._tool("ProducerPerformance", job, "--record-size", job.record_bytes, *options)

    def _consumer_tool(self, name: str, job: Job, *options: object) -> str:
        wait = ("--command-property", f"fetch.max.wait.ms={job.fetch_wait_ms}")
        return self._tool(
            name, job, "--group", job.group, "--timeout", PATIENCE_SECONDS * 1000, *wait, *options
        )

    def _tool(self, name: str, job: Job, *options: object) -> str:
        assert self.jvm.stdout is not None
        words = ("--bootstrap-server", job.address, "--topic", job.topic, "--num-records", job.count)
        command = [f"org.apache.kafka.tools.{name}", *map(str, (*words, *options))]
        print(json.dumps(command), file=self.jvm.stdin, flush=True)
        ready, _, _ = select.select([self.jvm.stdout], [], [], PATIENCE_SECONDS)
        if not ready or not (line := self.jvm.stdout.readline()):
            raise BenchError(f"{name} did not finish")
        answer = json.loads(line)
        if answer["status"] != 0:
            raise BenchError(f"{name} failed:\n{answer['err']}")
        return str(answer["out"])


@contextmanager
def stock_clients(folder: Path) -> Iterator[Clients]:
    # With no time limit, since the first use installs Kafka.
    asked = subprocess.run(
        [ROOT / "scripts/kafka", "classpath"], stdout=subprocess.PIPE, text=True, check=False
    )
    if asked.returncode != 0:
        raise BenchError("Kafka could not be installed")
    class_path = f"{asked.stdout.strip()}:{folder / 'classes'}"
    output_of("javac", "-proc:none", "-cp", class_path, "-d", folder / "classes", *JAVA_SOURCES)
    # The heap is that of Kafka's kafka-producer-perf-test.sh, and the locale fixes how numbers are printed.
    command = ["java", "-Xmx512M", "-Duser.language=en", "-Duser.country=US", "-cp", class_path, "Tools"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:
        try:
            yield Clients(jvm, folder)
        finally:
            jvm.kill()
