"""Measures produce latency at half of the top rate: undisturbed, and beside each kind of background work."""

import argparse
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from basics import BenchError
from brokers import PATIENCE_SECONDS, Daftar
from compare import in_scratch, say, touch_memory
from report import Round, gain, number, table
from watched import PausedLoad, parse_with_shared_options, positive, ready_load, running

BYTES_IN_A_UNIT = {"mid": 120, "single": 200, "bulk": 10**6}
PARTITIONS = 12
ROLLS_A_SECOND = 2  # In each partition.
LEAST_SEGMENT_BYTES = 2**20
# By default, neither would come within a round.
PROMPT_UPKEEP = ("log.retention.check.interval.ms=500", "log.cleaner.backoff.ms=100")

BACKLOG = "daftar-load-backlog"
BACKLOG_KEYS = 250_000
KEY_BYTES, RECORD_BYTES = 15, 200
LOOK_SECONDS = 0.2
SIP_SECONDS = 0.01


@dataclass(frozen=True)
class Evidence:
    """What happened to the broker's files during the timed part."""

    rolled: float
    removed: float
    shrunk_mb: float
    read_mb: float


@dataclass(frozen=True)
class Outcome:
    rate: float
    median_ms: float
    p99_ms: float
    evidence: Evidence


# Is called again and again during the timed part, and does what is due by then.
Step = Callable[[], object]


@dataclass(frozen=True)
class Site:
    broker: Daftar
    binaries: Path
    workload: str
    seconds: float
    replay_mb: float

    def load(self, *options: str) -> AbstractContextManager[PausedLoad]:
        return ready_load(self.binaries / "daftar-load", [self.workload, *options], self.broker, self.seconds)

    def settle(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.broker.holds_load_topics():
            if time.monotonic() > deadline:
                raise BenchError("a deleted topic's files are still there")
            time.sleep(SIP_SECONDS)
        os.sync()

    def load_segments(self) -> set[Path]:
        return {
            path
            for path in self.broker.data_dir.glob("daftar-load-*/*.log")
            if BACKLOG not in path.parent.name
        }

    def backlog_mb(self) -> float:
        return sum(path.stat().st_size for path in self.broker.data_dir.glob(f"{BACKLOG}-*/*.log")) / 1e6

    def disk_read_mb(self) -> float:
        fields = dict(
            line.split(": ") for line in Path(f"/proc/{self.broker.pid}/io").read_text().splitlines()
        )
        return int(fields["read_bytes"]) / 1e6


@contextmanager
def backlog(site: Site) -> Iterator[None]:
    """Another topic, with each key several times over. It holds half as much again as a replay takes."""
    value = b"x" * (RECORD_BYTES - KEY_BYTES)
    records = int(1.5 * site.seconds * site.replay_mb * 1e6 / RECORD_BYTES)
    keys = min(BACKLOG_KEYS, records // 4 + 1)
    lines = b"".join(b"%0*d %s\n" % (KEY_BYTES, key, value) for key in range(keys))
    site.broker.run("topic", "create", BACKLOG, "-p", str(PARTITIONS))
    for _ in range(0, records, keys):
        site.broker.run("topic", "produce", BACKLOG, "-f", r"%k %v\n", "-o", "", given=lines)
    os.sync()
    yield
    site.broker.run("topic", "delete", BACKLOG, "--yes")


def nothing(_: Site) -> AbstractContextManager[Step]:
    return nullcontext(lambda: None)


def compaction(site: Site) -> AbstractContextManager[Step]:
    site.broker.run(
        "topic", "alter", BACKLOG, "--set", "cleanup.policy=compact", "--set", "max.compaction.lag.ms=1"
    )
    return nothing(site)


@contextmanager
def cold_replay(site: Site) -> Iterator[Step]:
    """The consumer prints a byte for each record, and so goes no faster than its output is taken."""
    site.broker.drop_from_page_cache(f"{BACKLOG}-*/*.log")
    read_before = site.disk_read_mb()
    with running(site.broker.command("topic", "consume", BACKLOG, "-o", ":end", "-f", ".")) as consumer:
        began, taken = time.monotonic(), 0

        def take_what_is_due() -> None:
            nonlocal taken
            assert consumer.stdout is not None
            due = int((time.monotonic() - began) * site.replay_mb * 1e6 / RECORD_BYTES)
            taken += len(consumer.stdout.read(due - taken))

        yield take_what_is_due
        if consumer.poll():
            raise BenchError("the consumer failed")
    if site.disk_read_mb() - read_before < taken * RECORD_BYTES / 1e6 / 2:
        raise BenchError("most of the replay did not come from a disk")


@dataclass(frozen=True)
class Case:
    label: str
    # The field of Evidence that must not be zero.
    proof: str | None = None
    rolls: bool = False
    topic_config: Sequence[str] = ()
    # What is done to the backlog, from the start of the timed part.
    disturbance: Callable[[Site], AbstractContextManager[Step]] = nothing


CASES = (
    Case("undisturbed"),
    Case("segments roll", "rolled", rolls=True),
    Case("they roll, and retention deletes them", "removed", rolls=True, topic_config=["retention.bytes=1"]),
    Case("another topic is compacted", "shrunk_mb", disturbance=compaction),
    Case("a consumer replays from cold disk", "read_mb", disturbance=cold_replay),
)


def top_rate(site: Site) -> Round:
    site.settle()
    touch_memory()
    with site.load() as load:
        load.go_on()
        load.reaches_pause()
        one = Round(**load.finish())
    say(f"flat out: {one}")
    return one


def watch(site: Site, case: Case, load: PausedLoad) -> Evidence:
    first = site.load_segments()
    seen, size, read = set(first), site.backlog_mb(), site.disk_read_mb()
    with case.disturbance(site) as step:
        load.go_on()
        looked = time.monotonic()
        while not load.reaches_pause(SIP_SECONDS):
            step()
            if time.monotonic() > looked + LOOK_SECONDS:
                looked = time.monotonic()
                seen |= site.load_segments()
        last = site.load_segments()
        rolled = sum(int(path.stem) > 0 for path in (seen | last) - first)
        return Evidence(rolled, len(seen - last), size - site.backlog_mb(), site.disk_read_mb() - read)


def paced_round(site: Site, case: Case, rate: float) -> Outcome:
    config = list(case.topic_config)
    if case.rolls:
        segment = rate * BYTES_IN_A_UNIT[site.workload] / PARTITIONS / ROLLS_A_SECOND
        config.append(f"segment.bytes={max(LEAST_SEGMENT_BYTES, int(segment))}")
    site.settle()
    with (
        nullcontext() if case.disturbance is nothing else backlog(site),
        site.load("--rate", str(rate), *(f"--config={each}" for each in config)) as load,
    ):
        evidence = watch(site, case, load)
        found = load.finish()
    if case.proof and getattr(evidence, case.proof) <= 0:
        raise BenchError(f"a round has no sign that {case.label}; it may need more --seconds")
    one = Outcome(
        found["rate"], found["median_latency_seconds"] * 1000, found["p99_latency_seconds"] * 1000, evidence
    )
    say(f"{case.label}: {number(one.median_ms)} ms, and {number(one.p99_ms)} ms at the 99th percentile")
    return one


def row(label: str, rounds: Sequence[Outcome], calm: Sequence[Outcome]) -> list[str]:
    p99s = [median(one.p99_ms for one in each) for each in (rounds, calm)]
    evidence = zip(*(astuple(one.evidence) for one in rounds), strict=True)
    return [
        label,
        number(median(one.rate for one in rounds)),
        f"{number(median(one.median_ms for one in rounds))} ms",
        f"{number(p99s[0])} ms",
        *gain(p99s, less_is_better=False),
        *(number(max(0, median(column))) for column in evidence),
    ]


def measure(arguments: argparse.Namespace, folder: Path) -> str:
    broker = Daftar(folder, PROMPT_UPKEEP, arguments.binaries / "daftar")
    site = Site(broker, arguments.binaries, arguments.workload, arguments.seconds, arguments.replay_mb)
    outcomes: dict[str, list[Outcome]] = {case.label: [] for case in CASES}
    try:
        broker.start()
        tops = [top_rate(site) for _ in range(arguments.rounds)]
        top = median(one.rate for one in tops)
        for _ in range(arguments.rounds):
            for case in CASES:
                outcomes[case.label].append(paced_round(site, case, top / 2))
    finally:
        broker.stop()
    unit = tops[0].figure_unit
    head = [f"`{site.workload}` at half of {number(top)} {unit}", unit, "Median", "99th percentile", "Ratio"]
    head += ["Segments rolled", "Removed", "MB compacted away", "MB read from disk"]
    return table(head, (row(label, rounds, outcomes[CASES[0].label]) for label, rounds in outcomes.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workload", nargs="?", choices=list(BYTES_IN_A_UNIT), default="mid", help="(default: %(default)s)")
    add(
        "--replay-mb",
        type=positive,
        default=200,
        help="that the consumer takes a second (default: %(default)s)",
    )
    arguments = parse_with_shared_options(parser, rounds=3, seconds=3)
    in_scratch(arguments.scratch, lambda folder: print(measure(arguments, folder)))


if __name__ == "__main__":
    main()
