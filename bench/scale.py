"""Measures how Daftar's costs grow: with ten times as much of each thing, and from one core to two."""

import argparse
import http.client
import os
import resource
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from basics import HOST, BenchError
from brokers import PATIENCE_SECONDS, Daftar
from compare import in_scratch, say, touch_memory
from report import Round, gain, number, table
from watched import parse_with_shared_options, positive, ready_load

# By default a KIP-848 group's rebalances are a second apart, whatever they cost.
SETTINGS = ("group.consumer.assignment.interval.ms=0",)
FRANZ_WORKLOADS = ("txn", "classic", "consumer")
# These fill gigabytes of page cache in a round.
HEAVY_WORKLOADS = ("bulk", "mid", "wide")
CORE_WORKLOADS = ("bulk", "mid", "single", "wide", "commit")
# So that the segments grow in number with the bytes.
SMALL_SEGMENTS = ("--config", f"segment.bytes={16 * 2**20}")


@dataclass(frozen=True)
class Growth:
    what: str
    usual: int
    # A workload and its options, the last of which takes the size.
    words: Sequence[str]


GROWTHS = {
    "partitions": [Growth("partitions", 1000, ["wide", "--partitions"])],
    "groups": [Growth("groups", 1000, ["commit", "--groups"])],
    "members": [
        Growth("members, classic", 100, ["classic", "--clients"]),
        Growth("members, KIP-848", 100, ["consumer", "--clients"]),
    ],
    "connections": [Growth("connections", 100, ["single", "--connections"])],
    "transactions": [Growth("transactions at a time", 8, ["txn", "--clients"])],
    "stored": [
        Growth("MB stored, writing", 400, ["single", *SMALL_SEGMENTS, "--backlog"]),
        Growth("MB stored, reading", 400, ["replay", *SMALL_SEGMENTS, "--backlog"]),
    ],
}
PARTS = (*GROWTHS, "cores")


@dataclass(frozen=True)
class Trial:
    load: Round
    memory_mb: float
    journal_cpu_seconds: float
    committing_seconds: float


def journal_cpu_seconds(broker: Daftar) -> float:
    for thread in Path(f"/proc/{broker.pid}/task").iterdir():
        if (thread / "comm").read_text() == "daftar-journal\n":
            return int((thread / "schedstat").read_text().split()[0]) / 1e9
    raise BenchError("the broker has no journal thread")


def committing_seconds(broker: Daftar) -> float:
    """How long rounds of the journal have taken, on whichever thread, with their waits for the disk."""
    with closing(http.client.HTTPConnection(HOST, broker.http_port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read()
    return float(text.split(b"\ndaftar_sync_duration_seconds_sum ")[1].split()[0])


@dataclass(frozen=True)
class Site:
    broker: Daftar
    binaries: Path
    rounds: int
    seconds: float

    def compare(self, *sides: tuple[Sequence[str], Sequence[int]]) -> list[list[Trial]]:
        """Each side is a load, and the cores that the broker may use. They take turns."""
        turns = [[self._trial(*side) for side in sides] for _ in range(self.rounds)]
        return [list(trials) for trials in zip(*turns, strict=True)]

    def _start_on(self, cores: Sequence[int]) -> None:
        """As taskset would, so the broker has an event loop for each."""
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores)
        try:
            self.broker.start()
        finally:
            os.sched_setaffinity(0, allowed)

    def _trial(self, words: Sequence[str], cores: Sequence[int]) -> Trial:
        self._start_on(cores)
        if words[0] in HEAVY_WORKLOADS:
            touch_memory()
        program = self.binaries / ("daftar-load-franz" if words[0] in FRANZ_WORKLOADS else "daftar-load")
        with ready_load(program, words, self.broker, self.seconds) as load:
            os.sync()
            journal, committing = journal_cpu_seconds(self.broker), committing_seconds(self.broker)
            load.go_on()
            load.reaches_pause()
            memory = self.broker.megabytes("VmRSS")
            journal = journal_cpu_seconds(self.broker) - journal
            committing = committing_seconds(self.broker) - committing
            one = Round(**load.finish())
        say(f"{' '.join(words)}, on {len(cores)} core(s): {one}")
        return Trial(one, memory, journal, committing)


def cells(sides: Sequence[Sequence[Trial]], figure: Callable[[Trial], float], unit: str) -> list[str]:
    """Both sides' medians, and how many times the first the second is."""
    values = [median(map(figure, trials)) for trials in sides]
    return [f"{' → '.join(map(number, values))} {unit}", *gain(values[::-1], less_is_better=False)]


def speed_cells(sides: Sequence[Sequence[Trial]]) -> list[str]:
    sample = sides[0][0].load
    return [
        *cells(sides, lambda one: one.load.rate, sample.figure_unit),
        *cells(sides, lambda one: one.load.cpu_microseconds_each, f"µs/{sample.unit.removesuffix('s')}"),
    ]


def growth_row(site: Site, growth: Growth, scale: float, cores: Sequence[int]) -> list[str]:
    usual = max(1, round(growth.usual * scale))
    sides = site.compare(*(([*growth.words, str(size)], cores) for size in (usual, usual * 10)))
    label = f"{usual:,} → {usual * 10:,} {growth.what}"
    return [
        label,
        f"`{growth.words[0]}`",
        *speed_cells(sides),
        *cells(sides, lambda one: one.memory_mb, "MB"),
    ]


def core_row(site: Site, workload: str, cores: Sequence[int]) -> list[str]:
    sides = site.compare(([workload], cores[:1]), ([workload], cores[:2]))
    share = median(one.journal_cpu_seconds / one.load.broker_cpu_seconds for one in sides[1])
    busy = median(one.committing_seconds / one.load.seconds for one in sides[1])
    return [f"`{workload}`", *speed_cells(sides), f"{share:.0%}", f"{busy:.0%}"]


def measure(arguments: argparse.Namespace, folder: Path) -> None:
    parts = arguments.parts or PARTS
    cores = sorted(os.sched_getaffinity(0))
    if "cores" in parts and len(cores) < 2:
        raise BenchError("`cores` needs two of them")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    broker = Daftar(folder, SETTINGS, arguments.binaries / "daftar")
    site = Site(broker, arguments.binaries, arguments.rounds, arguments.seconds)
    speed = ["Rate", "Ratio", "Broker CPU", "Ratio"]
    try:
        growths = [growth for part in parts for growth in GROWTHS.get(part, [])]
        if rows := [growth_row(site, growth, arguments.size, cores) for growth in growths]:
            print(table(["Ten times", "Load", *speed, "Memory", "Ratio"], rows), end="\n\n", flush=True)
        if "cores" in parts:
            rows = [core_row(site, workload, cores) for workload in CORE_WORKLOADS]
            serial = ["Journal thread's share of CPU", "Time spent committing"]
            print(table(["One core → two", *speed, *serial], rows))
    finally:
        broker.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    add("--size", type=positive, default=1, metavar="SCALE", help="scales every usual size")
    arguments = parse_with_shared_options(parser, rounds=1, seconds=2)
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no such part: {unknown[0]} (choose from {', '.join(PARTS)})")
    in_scratch(arguments.scratch, lambda folder: measure(arguments, folder))


if __name__ == "__main__":
    main()
