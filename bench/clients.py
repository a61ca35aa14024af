"""Runs Kafka's own tools, librdkafka and kafkajs on Daftar and Kafka, interleaved, and prints medians."""

import argparse
import json
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from basics import HOST, BenchError
from brokers import LOAD_TOPIC_PREFIX, Broker, Daftar, Kafka
from compare import GENERAL_WARM_UP_SECONDS, Case, Comparison, entrants, in_scratch
from options import parse_comparison
from report import Round, speed_table
from results import Results
from stock_clients import PACED_RECORDS_PER_SECOND, Clients, Job, Outcome, output_of, stock_clients

PARTITIONS = 12
FEWEST_RECORDS = 100
TOUCHED_BYTES = 2**30
# The part of a latency round that is not counted, since the client is connecting and then catching up.
LEAD_IN = 0.2

# A stock client sends too few requests to warm Kafka's JIT in good time, so the load generators go first.
PRIMERS = ("mid", "single", "replay", "tail")
PRIMER_ROUND_SECONDS = 3
SHARE_PRIMER_SECONDS = 15
CLIENT_WARM_UP_SECONDS = 3

# For both brokers. By default Kafka keeps a new group waiting for 3 s, and a new share group for 5 s.
PROMPT_GROUPS = (
    "group.initial.rebalance.delay.ms=0",
    "group.share.min.heartbeat.interval.ms=200",
    "group.share.heartbeat.interval.ms=200",
    "group.share.assignment.interval.ms=0",
)


@dataclass(frozen=True)
class Workload:
    run: Callable[[Clients, Job], Outcome]
    records: int  # For each second of --seconds.
    reads: bool = False
    timed: bool = False


WORKLOADS = {
    "java-produce": Workload(Clients.java_produce, 600_000),
    "java-consume": Workload(Clients.java_consume, 2_000_000, reads=True),
    "java-share": Workload(Clients.java_share, 200_000, reads=True),
    "librdkafka-produce": Workload(lambda clients, job: clients.librdkafka("produce", job), 600_000),
    "librdkafka-consume": Workload(
        lambda clients, job: clients.librdkafka("consume", job), 700_000, reads=True
    ),
    "kafkajs-produce": Workload(lambda clients, job: clients.kafkajs("produce", job), 60_000),
    "kafkajs-consume": Workload(lambda clients, job: clients.kafkajs("consume", job), 200_000, reads=True),
    "java-ack": Workload(Clients.java_ack, PACED_RECORDS_PER_SECOND, timed=True),
    "java-end-to-end": Workload(Clients.java_end_to_end, 1000, timed=True),
    "librdkafka-ack": Workload(lambda clients, job: clients.librdkafka("ack", job), 1500, timed=True),
    "kafkajs-ack": Workload(lambda clients, job: clients.kafkajs("ack", job), 1000, timed=True),
}


def case_of(name: str) -> Case:
    workload = WORKLOADS[name]
    if workload.timed:
        return Case(
            f"`{name}`, p99, both syncing", name, {Kafka.name: "flush.messages=1"}, CLIENT_WARM_UP_SECONDS
        )
    return Case(f"`{name}`", name, {}, CLIENT_WARM_UP_SECONDS, 0 if workload.reads else TOUCHED_BYTES)


@dataclass(frozen=True)
class Topic:
    """Managed by the `daftar` command, which works on both brokers."""

    binary: Path
    address: str
    name: str

    def command(self, *words: object) -> str:
        return output_of(self.binary, *words, "--brokers", self.address)

    def job(self, count: int) -> Job:
        return Job(self.address, self.name, f"readers-{uuid.uuid4().hex}", count)

    def require_records(self, count: int) -> None:
        (described,) = json.loads(self.command("topic", "describe", self.name, "-p", "--json"))
        stored = sum(partition["high_watermark"] for partition in described["partitions"])
        if stored != count:
            raise BenchError(f"{self.name} holds {stored} records, and should hold {count}")


@dataclass(frozen=True)
class ClientComparison(Comparison):
    clients: Clients
    backlogs: dict[str, Topic]  # What the workload in hand reads, by the broker's name.

    def run(self, cases: Sequence[Case], results: Results) -> str:
        for case in cases:
            with ExitStack() as topics:
                if WORKLOADS[case.workload].reads:
                    for broker in self.brokers:
                        self.backlogs[broker.name] = topics.enter_context(self._backlog(broker, case))
                results.add(case.label, self._measure(case))
        return speed_table([broker.name for broker in self.brokers], results.rows)

    def _count(self, case: Case) -> int:
        return max(FEWEST_RECORDS, round(WORKLOADS[case.workload].records * self.seconds))

    @contextmanager
    def _topic(self, broker: Broker, case: Case, prefix: str) -> Iterator[Topic]:
        """A new topic, which must hold a round's records by the end."""
        topic = Topic(self.binaries / "daftar", f"{HOST}:{broker.port}", prefix + uuid.uuid4().hex)
        partitions = 1 if WORKLOADS[case.workload].timed else PARTITIONS
        config = case.topic_config.get(broker.name)
        topic.command("topic", "create", topic.name, "-p", partitions, *(["-c", config] if config else []))
        topic.require_records(0)  # Which also waits until every partition has its leader.
        yield topic
        topic.require_records(self._count(case))
        topic.command("topic", "delete", topic.name, "--yes")

    @contextmanager
    def _backlog(self, broker: Broker, case: Case) -> Iterator[Topic]:
        with self._topic(broker, case, "backlog-") as topic:
            self.clients.java_produce(topic.job(self._count(case)))
            yield topic

    def _load(self, broker: Broker, case: Case) -> Round:
        if WORKLOADS[case.workload].reads:
            return self._round(broker, case, self.backlogs[broker.name])
        with self._topic(broker, case, LOAD_TOPIC_PREFIX) as topic:
            return self._round(broker, case, topic)

    def _round(self, broker: Broker, case: Case, topic: Topic) -> Round:
        def clocks() -> tuple[float, ...]:
            return time.perf_counter(), broker.cpu_seconds(), self.clients.cpu_seconds()

        workload, job = WORKLOADS[case.workload], topic.job(self._count(case))
        if case.workload == "java-share":
            topic.command("group", "alter", job.group, "--set", "share.auto.offset.reset=earliest")
        before = clocks()
        outcome = workload.run(self.clients, job)
        seconds, broker_cpu, client_cpu = (now - then for now, then in zip(clocks(), before, strict=True))
        if outcome.records != job.count or (workload.timed and len(outcome.latencies) != job.count):
            raise BenchError(f"{case.label} on {broker.name} did not handle exactly {job.count} records")
        counted = outcome.latencies[round(job.count * LEAD_IN) :]
        p99 = quantiles(counted, n=100, method="inclusive")[-1] if workload.timed else None
        return Round(outcome.rate, "records", job.count, seconds, broker_cpu, client_cpu, None, p99)


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    names = arguments.workloads or WORKLOADS
    binaries, rounds, warm_up = arguments.binaries.resolve(), arguments.rounds, arguments.warm_up
    daftar = Daftar(folder, [*PROMPT_GROUPS, *arguments.set], binaries / "daftar")
    kafka = Kafka(folder, [*PROMPT_GROUPS, *arguments.kafka_set])
    with stock_clients(folder) as clients, entrants(arguments.only, daftar, kafka) as brokers:
        for broker in brokers:
            broker.start()
        primer = Comparison(brokers, binaries, rounds, PRIMER_ROUND_SECONDS, warm_up)
        primer.warm_up_kafka(PRIMERS, GENERAL_WARM_UP_SECONDS)
        if "java-share" in names:
            primer.warm_up_kafka(["share"], SHARE_PRIMER_SECONDS)
        comparison = ClientComparison(brokers, binaries, rounds, arguments.seconds, warm_up, clients, {})
        print(comparison.run(list(map(case_of, names)), Results(arguments.save, arguments.chart)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench clients", description=__doc__)
    arguments = parse_comparison(parser, WORKLOADS, seconds=1.5)
    in_scratch(arguments.scratch, lambda folder: compare(arguments, folder))


if __name__ == "__main__":
    main()
