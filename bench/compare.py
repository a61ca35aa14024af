"""Runs the workloads of docs/benchmarks.md on Daftar and Apache Kafka, interleaved, and prints medians."""

import argparse
import itertools
import json
import mmap
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from basics import HOST, BenchError
from brokers import PATIENCE_SECONDS, ROOT, Broker, Daftar, Kafka
from lockdown import Security
from options import parse_comparison
from queues import QUEUE_WORKLOADS
from report import Figure, Footprint, Round, footprint_table, queue_table, speed_table
from results import Results

THROUGHPUT_WORKLOADS = ("bulk", "mid", "lz4", "zstd", "single", "wide", "commit", "txn", "share", "replay")
LATENCY_WORKLOADS = ("lone", "tail")
WORKLOADS = (*THROUGHPUT_WORKLOADS, *LATENCY_WORKLOADS, *QUEUE_WORKLOADS)
FRANZ_WORKLOADS = ("txn", "share")
SECURED_WORKLOADS = ("single", "bulk", "replay")

# What Kafka's JIT needs: some load of any kind, and then some of each workload just before it is measured.
GENERAL_WARM_UP_SECONDS = 30
WORKLOAD_WARM_UP_SECONDS = 15
LONGER_WARM_UP_SECONDS = {"share": 45}

IDLE_SECONDS = 2
QUIET_CPU_SHARE = 0.1
MOST_TOUCHED_BYTES = 6 * 2**30
DISK_BYTES_PER_SECOND = 4e9  # An upper estimate for `bulk`.


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    label: str
    workload: str
    topic_config: Mapping[str, str] = field(default_factory=dict)  # By the broker's name.
    warm_up_seconds: float = WORKLOAD_WARM_UP_SECONDS  # Kafka's.
    touched_bytes: int = 0  # The memory to touch before each round.


def cases_of(workload: str) -> list[Case]:
    if workload in THROUGHPUT_WORKLOADS:
        warm_up = LONGER_WARM_UP_SECONDS.get(workload, WORKLOAD_WARM_UP_SECONDS)
        return [Case(f"`{workload}`", workload, warm_up_seconds=warm_up, touched_bytes=MOST_TOUCHED_BYTES)]
    return [
        Case(f"`{workload}`, both syncing", workload, {Kafka.name: "flush.messages=1"}),
        Case(f"`{workload}`, neither syncing", workload, {Daftar.name: "daftar.durability=os"}),
    ]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def touch_memory(most_bytes: int = MOST_TOUCHED_BYTES) -> None:
    """A virtual machine's first write to a page is ten times slower, which must not fall on either broker."""
    free = os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE
    size = min(most_bytes, free * 3 // 4)
    mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


@dataclass(frozen=True)
class Comparison:
    brokers: Sequence[Broker]
    binaries: Path
    rounds: int
    seconds: float
    warm_up_scale: float

    def run_queues(self, broker: Daftar, workloads: Sequence[str]) -> str:
        def load(step: str) -> Any:
            return self._run_load("daftar-load-franz", step, broker)

        broker.config = ROOT / "bench/queues.yaml"
        figures: list[Figure] = []
        for workload, _ in itertools.product(workloads, range(self.rounds)):
            touch_memory()
            found = QUEUE_WORKLOADS[workload](broker, load)
            say("\n".join(map(str, found)))
            figures += found
        return queue_table(figures)

    def run(self, cases: Sequence[Case], results: Results) -> str:
        footprints = {broker.name: self._start(broker) for broker in self.brokers}
        self.warm_up_kafka(("mid", "single", "commit"), GENERAL_WARM_UP_SECONDS)
        for case in cases:
            results.add(case.label, self._measure(case))
        for broker in self.brokers:
            footprints[broker.name].peak_mb = broker.megabytes("VmHWM")
        return f"{speed_table(list(footprints), results.rows)}\n\n{footprint_table(footprints)}"

    def warm_up_kafka(self, workloads: Sequence[str], seconds: float) -> None:
        for broker in self.brokers:
            if isinstance(broker, Kafka):
                self._warm_up(broker, [case for name in workloads for case in cases_of(name)], seconds)

    def _start(self, broker: Broker) -> Footprint:
        say(f"starting {broker.name}")
        footprint = Footprint()
        for _ in range(self.rounds):
            footprint.start_ms.append(broker.start() * 1000)
        time.sleep(IDLE_SECONDS)
        footprint.idle_mb = broker.megabytes("VmRSS")
        if broker.security:
            broker.security.grant(broker.port)
        return footprint

    def _measure(self, case: Case) -> dict[str, list[Round]]:
        for broker in self.brokers:
            self._warm_up(broker, [case], case.warm_up_seconds if isinstance(broker, Kafka) else self.seconds)
        rounds: dict[str, list[Round]] = {broker.name: [] for broker in self.brokers}
        for index in range(self.rounds):
            for broker in reversed(self.brokers) if index % 2 else self.brokers:
                self._settle()
                if case.touched_bytes:
                    touch_memory(case.touched_bytes)
                one = self._load(broker, case)
                rounds[broker.name].append(one)
                say(f"{case.label} on {broker.name}: {one}")
        return rounds

    def _warm_up(self, broker: Broker, cases: Sequence[Case], seconds: float) -> None:
        """Goes by ordinary rounds, which bounds the disk space and warms the making of topics too."""
        left = seconds * self.warm_up_scale
        if left > 0:
            say(f"warming up {broker.name} on {', '.join(case.label for case in cases)}")
        turns = itertools.cycle(cases)
        while left > 0:
            self._settle()
            left -= max(self.seconds, self._load(broker, next(turns)).seconds)

    def _settle(self) -> None:
        """Waits out what the last round left: deletion, writeback, compilation and garbage collection."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            deleted = not any(broker.holds_load_topics() for broker in self.brokers)
            os.sync()
            if self._brokers_are_quiet() and deleted:
                return
        raise BenchError(f"the brokers were still busy {PATIENCE_SECONDS} s after a round")

    def _brokers_are_quiet(self) -> bool:
        window = 0.3
        before = sum(broker.cpu_seconds() for broker in self.brokers)
        time.sleep(window)
        return sum(broker.cpu_seconds() for broker in self.brokers) - before < QUIET_CPU_SHARE * window

    def _load(self, broker: Broker, case: Case) -> Round:
        program = "daftar-load-franz" if case.workload in FRANZ_WORKLOADS else "daftar-load"
        config = case.topic_config.get(broker.name)
        return Round(**self._run_load(program, case.workload, broker, ["--config", config] if config else []))

    def _run_load(self, program: str, workload: str, broker: Broker, options: Sequence[str] = ()) -> Any:
        command = [str(self.binaries / program), workload, "--host", HOST, "--port", str(broker.port)]
        command += ["--seconds", str(self.seconds), "--broker-pid", str(broker.pid), *options]
        command += broker.security.client_options("load") if broker.security else []
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise BenchError(f"`{workload}` failed on {broker.name}")
        return json.loads(done.stdout)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    secured = ", ".join(SECURED_WORKLOADS)
    parser.add_argument("--secure", action="store_true", help=f"with TLS and ACLs; {secured} by default")
    arguments = parse_comparison(parser, WORKLOADS, seconds=3)
    if arguments.only == "kafka" and (ours := QUEUE_WORKLOADS.keys() & set(arguments.workloads)):
        parser.error(f"only Daftar runs {', '.join(sorted(ours))}")
    kept = arguments.save or arguments.chart
    if kept and arguments.workloads and QUEUE_WORKLOADS.keys() >= set(arguments.workloads):
        parser.error("--save and --chart do not apply to the queue workloads")
    if arguments.secure and (plain := {*FRANZ_WORKLOADS, *QUEUE_WORKLOADS} & set(arguments.workloads)):
        parser.error(f"--secure does not apply to {', '.join(sorted(plain))}")
    return arguments


@contextmanager
def entrants(only: str | None, *both: Broker) -> Iterator[list[Broker]]:
    """The brokers that --only leaves. Stops them afterwards, and shows their logs if the run failed."""
    brokers = [broker for broker in both if only in (None, broker.name.lower())]
    try:
        yield brokers
    except BenchError:
        for broker in brokers:
            if tail := broker.log_tail():
                say(f"{broker.name}'s log ends:\n{tail}")
        raise
    finally:
        for broker in brokers:
            broker.stop()


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    workloads = arguments.workloads or (SECURED_WORKLOADS if arguments.secure else WORKLOADS)
    needed = DISK_BYTES_PER_SECOND * arguments.seconds
    if "bulk" in workloads and shutil.disk_usage(folder).free < needed:
        raise BenchError(f"a round of `bulk` needs {needed / 1e9:.0f} GB free in {arguments.scratch}")

    daftar = Daftar(folder, arguments.set, arguments.binaries / "daftar")
    security = Security(folder, arguments.binaries / "daftar") if arguments.secure else None
    cases = [case for workload in workloads if workload not in QUEUE_WORKLOADS for case in cases_of(workload)]
    queues = [workload for workload in workloads if workload in QUEUE_WORKLOADS]
    with entrants(arguments.only, daftar, Kafka(folder, arguments.kafka_set)) as brokers:
        for broker in brokers:
            broker.security = security
        comparison = Comparison(
            brokers, arguments.binaries, arguments.rounds, arguments.seconds, arguments.warm_up
        )
        if cases:
            print(comparison.run(cases, Results(arguments.save, arguments.chart)), end="\n\n", flush=True)
        for broker in brokers:
            broker.stop()
        if queues and daftar in brokers:
            print(comparison.run_queues(daftar, queues))


def in_scratch(scratch: Path, measure: Callable[[Path], object]) -> None:
    """Gives `measure` a folder that is then removed, and exits with a message if it fails."""
    # So that SIGTERM, like Ctrl-C, stops the brokers and removes their data.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="bench-", dir=scratch) as folder:
            measure(Path(folder))
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")


def main() -> None:
    arguments = parse_arguments()
    in_scratch(arguments.scratch, lambda folder: compare(arguments, folder))


if __name__ == "__main__":
    main()
