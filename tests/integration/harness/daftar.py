"""The broker under test, as a process."""

import os
import re
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from harness import ROOT
from harness.api import Api
from harness.processes import Process, Processes
from harness.sanitizers import SANITIZED
from harness.waiting import wait_for
from harness.web import Web

BINARY = Path(os.environ.get("TEST_BINARY", ROOT / "build/daftar")).resolve()

# Each pytest worker has a loopback address to itself, so nobody takes a broker's port while it restarts.
HOST = f"127.0.1.{1 + int(os.environ.get('PYTEST_XDIST_WORKER', 'gw0').removeprefix('gw'))}"

LISTENING = re.compile(r"listening on (\S+) \((.+?)\)")
SERVING = re.compile(r"the console at (https?://\S+/)")

RELOAD_OUTCOME = r"reloaded|nothing to reload"

# Under a sanitizer nearly every connection has a loop to itself, whatever the cores, so that races show.
MANY_LOOPS = {"DAFTAR_NUM_NETWORK_THREADS": "8"} if SANITIZED else {}

# Makes expiry and compaction show within seconds.
QUICK_SWEEPS = {
    "log.retention.check.interval.ms": 200,
    "log.cleaner.backoff.ms": 200,
    "offsets.retention.check.interval.ms": 200,
}


class Daftar:
    """One data directory, and the brokers that run on it in turn. Change attributes between runs."""

    process: Process

    def __init__(self, processes: Processes, data_dir: Path, settings: Mapping[str, object]):
        self._processes = processes
        self.data_dir = data_dir
        self.settings = dict(settings)
        self.address = f"{HOST}:0"
        self.http: str | None = f"{HOST}:0"  # None leaves it to the file, or to the default.
        self.config: Path | None = None  # When set, the file names the listeners.
        self.env: dict[str, str] = {}
        self.wrapper: Sequence[str] = ()  # A command that execs its arguments, such as prlimit.
        self.listeners: dict[str, str] = {}
        self.should_be_running = False

    def spawn(self) -> Process:
        """Starts a broker and does not wait for it."""
        command = [*self.wrapper, BINARY, "serve", "--data-dir", self.data_dir]
        command += ["--config", self.config] if self.config else ["--listen", self.address]
        command += ["--http", self.http] if self.http else []
        for key, value in self.settings.items():
            command += ["--set", f"{key}={value}"]
        self.process = self._processes.start("daftar", command, MANY_LOOPS | self.env)
        return self.process

    def start(self) -> "Daftar":
        self.spawn()
        wait_for("the broker to be ready", self._is_ready)
        found = filter(None, map(LISTENING.search, self.process.log()))
        self.listeners = {match[2]: match[1] for match in found}
        self.address = next(iter(self.listeners.values()))
        self.should_be_running = True
        return self

    def _is_ready(self) -> bool:
        assert self.process.running, f"the broker exited with {self.process.wait()}"
        return bool(self.logged(r"\bready\b"))

    def stop(self) -> None:
        self.should_be_running = False
        assert self.process.running, f"the broker died by itself, with {self.process.wait()}"
        assert self.process.stop() == 0

    def kill(self) -> None:
        self.should_be_running = False
        self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def crash_and_restart(self) -> None:
        assert self.process.running
        self.kill()
        self.start()

    def reload(self) -> str:
        """Returns what was logged."""
        lines, outcomes = len(self.process.log()), len(self.logged(RELOAD_OUTCOME))
        self.process.send(signal.SIGHUP)
        wait_for("the reload", lambda: len(self.logged(RELOAD_OUTCOME)) > outcomes)
        return "\n".join(self.process.log()[lines:])

    def connect(self) -> Api:
        return Api(self.address)

    def web(self) -> Web:
        """As soon as this run has said where it serves HTTP, which it does before it is ready."""
        return Web(SERVING.search(wait_for("its HTTP address", lambda: self.logged(SERVING.pattern))[0])[1])

    def logged(self, pattern: str) -> list[str]:
        return [line for line in self.process.log() if re.search(pattern, line)]

    def memory(self, field: str) -> int:
        """As `raw_memory`, to hold against a bound. Under a sanitizer it skips the rest of the test."""
        if SANITIZED:
            pytest.skip("a sanitizer has memory of its own")
        return self.raw_memory(field)

    def raw_memory(self, field: str) -> int:
        """Bytes, by a field of /proc/PID/status such as VmRSS or VmHWM."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"^{field}:\s+(\d+) kB", status, re.MULTILINE)[1])

    def open_descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def holds_its_directory(self) -> bool:
        return any(
            row.split()[4] == str(self.process.pid) for row in Path("/proc/locks").read_text().splitlines()
        )

    def segments(self, topic: str, partition: int | str = 0) -> list[Path]:
        return sorted(self.data_dir.glob(f"{topic}-{partition}/*.log"))
