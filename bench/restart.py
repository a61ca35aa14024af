"""Times a start of Daftar on 1,000 filled partitions: after a clean stop, and after `kill -9` under load."""

import argparse
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from basics import BenchError
from brokers import Daftar
from compare import in_scratch, say
from options import add_places
from report import number, table

PARTITIONS = 1000
RECORD_BYTES = 1000
LOAD_SECONDS = 1.5
# A record for each partition.
SWEEP = b"".join(b"%d %s\n" % (partition, b"x" * RECORD_BYTES) for partition in range(PARTITIONS))
PRODUCE = ("topic", "produce", "wide", "-f", r"%p %v\n", "-o", "")


class Site:
    """One broker, and the topic that fills it."""

    def __init__(self, broker: Daftar) -> None:
        self._broker = broker
        self._ends: dict[int, int] = {}

    def fill(self, megabytes: int) -> None:
        self._broker.run("topic", "create", "wide", "-p", str(PARTITIONS))
        for done in range(0, megabytes, 100):
            self._broker.run(*PRODUCE, given=SWEEP * min(100, megabytes - done))
        self._ends = dict.fromkeys(range(PARTITIONS), megabytes)

    def stop_cleanly(self) -> None:
        self._broker.stop_cleanly()

    def kill_under_load(self) -> None:
        with subprocess.Popen(self._broker.command(*PRODUCE), bufsize=0, stdin=subprocess.PIPE) as producer:
            try:
                assert producer.stdin is not None
                deadline = time.monotonic() + LOAD_SECONDS
                while time.monotonic() < deadline:
                    producer.stdin.write(SWEEP)
                self._broker.stop()
            finally:
                producer.kill()

    def kill_and_empty_the_cache(self) -> None:
        self.kill_under_load()
        os.sync()
        self._broker.drop_from_page_cache("**/*")

    def restart(self) -> list[float]:
        """The seconds from exec to each column of the table."""
        began = time.perf_counter()
        answers = self._broker.resume()
        self._broker.run(*PRODUCE, given=SWEEP)
        writes = time.perf_counter() - began
        last = self._broker.run("topic", "consume", "wide", "-o", "-2:end", "-f", r"%p %o\n")
        reads = time.perf_counter() - began
        ends = {int(line.split()[0]): int(line.split()[1]) + 1 for line in last.splitlines()}
        if any(ends.get(partition, 0) <= end for partition, end in self._ends.items()):
            raise BenchError("a partition has lost records")
        self._ends = ends
        return [answers, writes, reads]


ENDINGS: dict[str, Callable[[Site], None]] = {
    "a clean stop": Site.stop_cleanly,
    "`kill -9` under load": Site.kill_under_load,
    "the same, with none of its files cached": Site.kill_and_empty_the_cache,
}


def measure(binary: Path, folder: Path, megabytes: int, rounds: int) -> str:
    broker = Daftar(folder, [], binary)
    times: dict[str, list[list[float]]] = defaultdict(list)
    try:
        broker.start()
        site = Site(broker)
        site.fill(megabytes)
        for _ in range(rounds):
            for label, end in ENDINGS.items():
                end(site)
                times[label].append(site.restart())
                say(f"after {label}: {', '.join(f'{each:.3f} s' for each in times[label][-1])}")
    finally:
        broker.stop()
    rows = [
        [label, *(f"{number(median(column) * 1000)} ms" for column in zip(*runs, strict=True))]
        for label, runs in times.items()
    ]
    return table(["After", "Exec to a reply", "To a write to each", "To a read of each"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--megabytes", type=int, default=2000, help="in all partitions together (default: %(default)s)")
    add("--rounds", type=int, default=5, help="(default: %(default)s)")
    add_places(parser)
    arguments = parser.parse_args()
    if arguments.megabytes <= 0 or arguments.rounds <= 0:
        parser.error("--megabytes and --rounds must be positive")
    binary = arguments.binary.resolve()
    in_scratch(
        arguments.scratch,
        lambda folder: print(measure(binary, folder, arguments.megabytes, arguments.rounds)),
    )


if __name__ == "__main__":
    main()
