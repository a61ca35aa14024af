"""Times `daftar topic produce` and `topic consume` against kcat on one Daftar, and some one-shot commands."""

import argparse
import os
import random
import shlex
import signal
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from basics import HOST, BenchError
from brokers import PATIENCE_SECONDS, Daftar
from compare import in_scratch, say, touch_memory
from options import add_places
from report import gain, number, table

ONE_SHOTS = ("health", "topic list", "topic describe lines", "group describe readers", "group list")
ONE_SHOT_RUNS = 51

# kcat gets the same guarantees, and a queue so long that it never pauses for a second to let it drain.
KCAT_PRODUCE = "-P -t lines -K ' ' -X enable.idempotence=true -X partitioner=murmur2_random"
KCAT_CONSUME = (
    "-C -q -t lines -c {count} -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2000000"
)


@dataclass(frozen=True)
class Race:
    label: str
    daftar: str
    kcat: str


PRODUCERS = (
    Race("produce", r"topic produce lines -f '%k %v\n' -o ''", KCAT_PRODUCE),
    Race("produce, with daftar printing each offset", r"topic produce lines -f '%k %v\n'", KCAT_PRODUCE),
)
CONSUMERS = (
    Race("consume", r"topic consume lines -n {count} -f '%k %v\n'", KCAT_CONSUME + r" -f '%k %s\n'"),
    Race("consume as JSON", "topic consume lines -n {count} --json", KCAT_CONSUME + " -J"),
)


def sample_lines(count: int) -> list[str]:
    """Keyed JSON, of about 100 bytes each."""
    chance = random.Random(1)
    return [
        f'customer-{chance.randrange(10**6):06} {{"order":{order},"type":"order.paid",'
        f'"cents":{chance.randrange(20_000)},"trace":"{chance.getrandbits(96):024x}"}}'
        for order in range(count)
    ]


class Track:
    """One broker, a file of lines to read from, and a file to write to."""

    def __init__(self, binary: Path, address: str, folder: Path, count: int) -> None:
        self._programs = {"daftar": [str(binary)], "kcat": ["kcat", "-b", address]}
        self._env = {"PATH": os.environ["PATH"], "DAFTAR_BROKERS": address}
        self._lines = sample_lines(count)
        self._input, self._output = folder / "input", folder / "output"
        self._input.write_text("\n".join(self._lines) + "\n")
        self._lines.sort()

    def run(self, program: str, line: str) -> float:
        """Returns the seconds from exec to exit."""
        command = [*self._programs[program], *shlex.split(line.format(count=len(self._lines)))]
        with self._input.open("rb") as source, self._output.open("wb") as sink:
            began = time.perf_counter()
            # Waiting with a timeout would poll, which is too coarse for a one-shot command.
            signal.alarm(PATIENCE_SECONDS)
            status = subprocess.call(command, stdin=source, stdout=sink, env=self._env)
            taken = time.perf_counter() - began
            signal.alarm(0)
        if status != 0:
            raise BenchError(f"{program} {line} failed")
        return taken

    def produce(self, program: str, line: str) -> float:
        self.run("daftar", "topic delete lines --yes")
        self.run("daftar", "topic create lines -p 3")
        os.sync()
        taken = self.run(program, line)
        self.consume("daftar", r"topic consume lines -o :end -f '%k %v\n'")
        return taken

    def consume(self, program: str, line: str) -> float:
        taken = self.run(program, line)
        read = self._output.read_text().splitlines()
        if len(read) != len(self._lines) or ("%k" in line and sorted(read) != self._lines):
            raise BenchError(f"{program} {line} did not print the lines that were sent")
        return taken


def race_table(track: Track, rounds: int) -> str:
    rows = []
    for race in (*PRODUCERS, *CONSUMERS):
        times: dict[str, list[float]] = defaultdict(list)
        runners = [("daftar", race.daftar), ("kcat", race.kcat)]
        for index in range(rounds):
            for program, line in reversed(runners) if index % 2 else runners:
                times[program].append((track.produce if race in PRODUCERS else track.consume)(program, line))
                say(f"{race.label} by {program}: {times[program][-1]:.3f} s")
        medians = [median(times[program]) for program, _ in runners]
        rows.append(
            [race.label, *(f"{number(each)} s" for each in medians), *gain(medians, less_is_better=True)]
        )
    return table(["Lines", "daftar", "kcat", "Ratio"], rows)


def one_shot_table(track: Track) -> str:
    track.run("daftar", "topic consume lines -g readers -n 1")
    rows = []
    for line in ONE_SHOTS:
        times = [track.run("daftar", line) * 1000 for _ in range(ONE_SHOT_RUNS)]
        rows.append([f"`{line}`", f"{number(median(times))} ms", f"{number(max(times))} ms"])
    return table(["One-shot command", "Median", "Slowest"], rows)


def measure(binary: Path, folder: Path, count: int, rounds: int) -> str:
    broker = Daftar(folder, [], binary)
    try:
        broker.start()
        track = Track(binary, f"{HOST}:{broker.port}", folder, count)
        track.run("daftar", "topic create lines")
        touch_memory()
        return f"{race_table(track, rounds)}\n\n{one_shot_table(track)}"
    finally:
        broker.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--lines", type=int, default=1_000_000, help="(default: %(default)s)")
    add("--rounds", type=int, default=5, help="for each program (default: %(default)s)")
    add_places(parser)
    arguments = parser.parse_args()
    if arguments.lines <= 0 or arguments.rounds <= 0:
        parser.error("--lines and --rounds must be positive")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    binary = arguments.binary.resolve()
    in_scratch(
        arguments.scratch, lambda folder: print(measure(binary, folder, arguments.lines, arguments.rounds))
    )


if __name__ == "__main__":
    main()
