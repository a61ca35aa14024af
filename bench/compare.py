"""Runs the workloads of docs/benchmarks.md on Daftar and Apache Kafka, interleaved, and prints medians."""

import argparse
import itertools
import json
import math
import mmap
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from brokers import HOST, PATIENCE_SECONDS, ROOT, BenchError, Broker, Daftar, Kafka
from report import Footprint, Round, footprint_table, speed_table

THROUGHPUT_WORKLOADS = ("bulk", "mid", "lz4", "zstd", "single", "wide", "commit", "txn", "replay")
LATENCY_WORKLOADS = ("lone", "tail")
WORKLOADS = THROUGHPUT_WORKLOADS + LATENCY_WORKLOADS

# What Kafka's JIT needs: some load of any kind, and then some of each workload just before it is measured.
GENERAL_WARM_UP_SECONDS = 30
WORKLOAD_WARM_UP_SECONDS = 15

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


def cases_of(workload: str) -> list[Case]:
    if workload in THROUGHPUT_WORKLOADS:
        return [Case(f"`{workload}`", workload)]
    return [
        Case(f"`{workload}`, both syncing", workload, {Kafka.name: "flush.messages=1"}),
        Case(f"`{workload}`, neither syncing", workload, {Daftar.name: "daftar.durability=os"}),
    ]


def load_command(binaries: Path, workload: str) -> list[str]:
    if workload == "txn":
        return [str(binaries / "daftar-load-txn")]
    return [str(binaries / "daftar-load"), workload]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def touch_memory() -> None:
    """A virtual machine's first write to a page is ten times slower, which must not fall on either broker."""
    free = os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE
    size = min(MOST_TOUCHED_BYTES, free * 3 // 4)
    mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


@dataclass(frozen=True)
class Comparison:
    brokers: Sequence[Broker]
    binaries: Path
    rounds: int
    seconds: float
    warm_up_scale: float

    def run(self, cases: Sequence[Case]) -> str:
        footprints = {broker.name: self._start(broker) for broker in self.brokers}
        general = [case for workload in ("mid", "single", "commit") for case in cases_of(workload)]
        for broker in self.brokers:
            if isinstance(broker, Kafka):
                self._warm_up(broker, general, GENERAL_WARM_UP_SECONDS)
        results = {case.label: self._measure(case) for case in cases}
        for broker in self.brokers:
            footprints[broker.name].peak_mb = broker.megabytes("VmHWM")
        return f"{speed_table(list(footprints), results)}\n\n{footprint_table(footprints)}"

    def _start(self, broker: Broker) -> Footprint:
        say(f"starting {broker.name}")
        footprint = Footprint()
        for _ in range(self.rounds):
            broker.stop()
            footprint.start_ms.append(broker.start() * 1000)
        time.sleep(IDLE_SECONDS)
        footprint.idle_mb = broker.megabytes("VmRSS")
        return footprint

    def _measure(self, case: Case) -> dict[str, list[Round]]:
        for broker in self.brokers:
            self._warm_up(
                broker, [case], WORKLOAD_WARM_UP_SECONDS if isinstance(broker, Kafka) else self.seconds
            )
        rounds: dict[str, list[Round]] = {broker.name: [] for broker in self.brokers}
        for index in range(self.rounds):
            for broker in reversed(self.brokers) if index % 2 else self.brokers:
                self._settle()
                if case.workload in THROUGHPUT_WORKLOADS:
                    touch_memory()
                one = self._load(broker, case)
                rounds[broker.name].append(one)
                say(f"{case.label} on {broker.name}: {one}")
        return rounds

    def _warm_up(self, broker: Broker, cases: Sequence[Case], seconds: float) -> None:
        """Goes by ordinary rounds, which bounds the disk space and warms the making of topics too."""
        count = math.ceil(seconds * self.warm_up_scale / self.seconds)
        if count > 0:
            say(f"warming up {broker.name} on {', '.join(case.label for case in cases)}")
        for case in itertools.islice(itertools.cycle(cases), count):
            self._settle()
            self._load(broker, case)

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
        command = [*load_command(self.binaries, case.workload), "--host", HOST, "--port", str(broker.port)]
        command += ["--seconds", str(self.seconds), "--broker-pid", str(broker.pid)]
        if config := case.topic_config.get(broker.name):
            command += ["--config", config]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise BenchError(f"{case.label} failed on {broker.name}")
        return Round(**json.loads(done.stdout))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(WORKLOADS)}; all by default")
    add("--only", choices=("daftar", "kafka"), help="measure one broker")
    add("--rounds", type=int, default=3, help="for each workload and broker (default: %(default)s)")
    add("--seconds", type=float, default=3, help="the length of a round (default: %(default)s)")
    add("--warm-up", type=float, default=1, metavar="SCALE", help="scales every warm-up; 0 skips them")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for Daftar")
    add("--kafka-set", action="append", default=[], metavar="KEY=VALUE", help="a setting for Kafka")
    add(
        "--scratch", type=Path, default=ROOT / ".cache", metavar="DIR", help="a folder on the disk to measure"
    )
    add("--binaries", type=Path, default=ROOT / "build", metavar="DIR", help="holds daftar and the loads")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS]:
        parser.error(f"no such workload: {unknown[0]} (choose from {', '.join(WORKLOADS)})")
    if not (arguments.rounds > 0 and arguments.seconds > 0 and arguments.warm_up >= 0):
        parser.error("--rounds and --seconds must be positive, and --warm-up not negative")
    return arguments


def compare(arguments: argparse.Namespace, folder: Path) -> str:
    workloads = arguments.workloads or WORKLOADS
    needed = DISK_BYTES_PER_SECOND * arguments.seconds
    if "bulk" in workloads and shutil.disk_usage(folder).free < needed:
        raise BenchError(f"a round of `bulk` needs {needed / 1e9:.0f} GB free in {arguments.scratch}")

    both = [Daftar(folder, arguments.set, arguments.binaries / "daftar"), Kafka(folder, arguments.kafka_set)]
    brokers = [broker for broker in both if arguments.only in (None, broker.name.lower())]
    comparison = Comparison(
        brokers, arguments.binaries, arguments.rounds, arguments.seconds, arguments.warm_up
    )
    try:
        return comparison.run([case for workload in workloads for case in cases_of(workload)])
    except BenchError:
        for broker in brokers:
            if tail := broker.log_tail():
                say(f"{broker.name}'s log ends:\n{tail}")
        raise
    finally:
        for broker in brokers:
            broker.stop()


def main() -> None:
    arguments = parse_arguments()
    # So that SIGTERM, like Ctrl-C, stops the brokers and removes their data.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        arguments.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.scratch) as folder:
            print(compare(arguments, Path(folder)))
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")


if __name__ == "__main__":
    main()
