"""Runs a load on Daftar, and lets the caller act on the broker or look at it during just the timed part."""

import argparse
import json
import select
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from basics import HOST, BenchError
from brokers import Daftar
from options import add_places


class PausedLoad:
    """A load with --pause. It waits at the start of its timed part, and then at the end."""

    def __init__(self, process: subprocess.Popen[bytes], name: str) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._process, self._input, self._output = process, process.stdin, process.stdout
        self._failure = BenchError(f"`{name}` failed")

    def reaches_pause(self, within_seconds: float | None = None) -> bool:
        if not select.select([self._output], [], [], within_seconds)[0]:
            return False
        if self._output.read(1) != b"\n":
            raise self._failure
        return True

    def go_on(self) -> None:
        self._input.write(b"\n")

    def finish(self) -> Any:
        """From the second pause. Returns what it printed, once it has checked the broker's state."""
        printed, _ = self._process.communicate(b"\n")
        if self._process.returncode != 0:
            raise self._failure
        return json.loads(printed)


@contextmanager
def running(command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def ready_load(program: Path, words: Sequence[str], broker: Daftar, seconds: float) -> Iterator[PausedLoad]:
    """Gives the load at its first pause. `words` are a workload and its options."""
    command = [str(program), *words, "--host", HOST, "--port", str(broker.port), "--pause"]
    with running([*command, "--seconds", str(seconds), "--broker-pid", str(broker.pid)]) as process:
        load = PausedLoad(process, " ".join(words))
        load.reaches_pause()
        yield load


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def parse_with_shared_options(
    parser: argparse.ArgumentParser, *, rounds: int, seconds: float
) -> argparse.Namespace:
    add = parser.add_argument
    add("--rounds", type=int, default=rounds, help="for each figure (default: %(default)s)")
    add("--seconds", type=positive, default=seconds, help="the length of a round (default: %(default)s)")
    add_places(parser, with_loads=True)
    arguments = parser.parse_args()
    if arguments.rounds <= 0:
        parser.error("--rounds must be positive")
    return arguments
