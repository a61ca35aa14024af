"""The client commands, as a user runs them."""

import json
import os
import pty
import select
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from harness.daftar import BINARY
from harness.processes import Process, Processes, environment_with
from harness.sanitizers import expect_no_report
from harness.waiting import PATIENCE, wait_for


@dataclass
class Outcome:
    raw: bytes
    err: str

    @property
    def lines(self) -> list[str]:
        return self.raw.decode().splitlines()

    @property
    def rows(self) -> list[list[str]]:
        return [line.split() for line in self.lines]


class Terminal:
    """The user's side of a terminal that a command has for all three of its streams."""

    def __init__(self, descriptor: int, child: subprocess.Popen):
        self._descriptor = descriptor
        self.child = child
        self.screen = ""

    def type(self, text: str) -> None:
        os.write(self._descriptor, text.encode())

    def shows(self, text: str) -> None:
        def appeared() -> bool:
            while select.select([self._descriptor], [], [], 0)[0]:
                self.screen += os.read(self._descriptor, 1 << 16).decode()
            return text in self.screen

        wait_for(f"{text!r} on the terminal", appeared)


class Cli:
    """A command is given as it is typed after `daftar`, and then any words that need no quoting."""

    def __init__(self, processes: Processes, brokers: str, env: Mapping[str, object] | None = None):
        self._processes = processes
        self.env = {"DAFTAR_BROKERS": brokers} | {name: str(value) for name, value in (env or {}).items()}

    def _words(self, line: str, more: tuple[object, ...]) -> list[str]:
        return [str(BINARY), *shlex.split(line), *map(str, more)]

    def whole_env(self) -> dict[str, str]:
        return environment_with(self.env)

    def __call__(self, line: str, *more: object, stdin: bytes | str = b"", status: int = 0) -> Outcome:
        given = stdin.encode() if isinstance(stdin, str) else stdin
        words = self._words(line, more)
        done = subprocess.run(
            words, input=given, env=self.whole_env(), capture_output=True, timeout=2 * PATIENCE, check=False
        )
        assert done.returncode == status, done.stderr.decode(errors="replace")
        return Outcome(done.stdout, done.stderr.decode(errors="replace"))

    def json(self, line: str, *more: object, **options: Any) -> Any:
        return json.loads(self(line, *more, "--json", **options).raw)

    def fails(self, line: str, *more: object, status: int = 1, **options: Any) -> str:
        """Returns what it said."""
        return self(line, *more, status=status, **options).err

    def start(self, line: str, *more: object) -> Process:
        return self._processes.start("cli", self._words(line, more), self.env)

    @contextmanager
    def piped(self, line: str, **streams: Any) -> Iterator[subprocess.Popen]:
        with subprocess.Popen(self._words(line, ()), env=self.whole_env(), **streams) as child:
            try:
                yield child
            finally:
                child.kill()
        expect_no_report(line, child.returncode)

    @contextmanager
    def on_terminal(self, line: str) -> Iterator[Terminal]:
        ours, theirs = pty.openpty()
        try:
            with self.piped(line, stdin=theirs, stdout=theirs, stderr=theirs) as child:
                yield Terminal(ours, child)
        finally:
            os.close(ours)
            os.close(theirs)
