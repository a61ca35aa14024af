"""Programs that a test starts. Their output goes to files, which a failed test's report shows."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.sanitizers import expect_no_report
from harness.waiting import PATIENCE, wait_for


def environment_with(env: Mapping[str, str]) -> dict[str, str]:
    """Leaves out the settings of whoever runs the tests."""
    return {name: value for name, value in os.environ.items() if not name.startswith("DAFTAR_")} | dict(env)


class Process:
    def __init__(self, command: Sequence[object], stem: Path, env: Mapping[str, str], stdin: bytes):
        self.name = stem.name
        self._out, self._err, given = (stem.with_suffix(suffix) for suffix in (".out", ".err", ".in"))
        given.write_bytes(stdin)
        with given.open("rb") as source, self._out.open("wb") as out, self._err.open("wb") as err:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                stdin=source,
                stdout=out,
                stderr=err,
                cwd=stem.parent,
                env=environment_with(env),
            )
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def output(self) -> list[str]:
        return _whole_lines(self._out)

    def log(self) -> list[str]:
        return _whole_lines(self._err)

    def wait(self, within: float = PATIENCE) -> int:
        wait_for(f"{self.name} to exit", lambda: not self.running, within)
        return self._child.returncode

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.send(how)
        return self.wait()

    def send(self, what: signal.Signals) -> None:
        self._child.send_signal(what)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)


def _whole_lines(path: Path) -> list[str]:
    return path.read_text(errors="replace").split("\n")[:-1]


class Processes:
    """Owns every process of one test, and kills those that outlive it."""

    def __init__(self, folder: Path):
        self._folder = folder
        self.started: list[Process] = []

    def start(
        self, name: str, command: Sequence[object], env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> Process:
        process = Process(command, self._folder / f"{len(self.started):03}-{name}", env or {}, stdin)
        self.started.append(process)
        return process

    def kill_all(self) -> None:
        for process in self.started:
            process.kill()

    def expect_no_sanitizer_reports(self) -> None:
        """Once all have ended."""
        for process in self.started:
            expect_no_report(process.name, process.wait(), "\n".join(process.log()))

    def report(self) -> str:
        tails = ((process.name, process.log()[-25:]) for process in self.started[-10:])
        return "\n".join(f"--- {name}\n" + "\n".join(lines) for name, lines in tails if lines)
