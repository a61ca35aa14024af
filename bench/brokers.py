"""Starts, watches and stops the brokers that the benchmarks measure."""

import json
import os
import shutil
import socket
import struct
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from basics import HOST, BenchError
from lockdown import Security

ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 120

LOAD_TOPIC_PREFIX = "daftar-load-"
# How Daftar and Kafka end the name of what they are about to remove.
DELETED = (".deleted", "-delete")

# Metadata version 1, with correlation id 0, no client id and no topics.
METADATA_REQUEST = struct.pack(">ihhihi", 14, 3, 1, 0, -1, 0)


def free_ports(count: int) -> list[int]:
    holders = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [holder.getsockname()[1] for holder in holders]
    for holder in holders:
        holder.close()
    return ports


def cpu_seconds_of(pid: int) -> float:
    """Of all its threads, by the clock that clock_getcpuclockid(3) names. /proc counts in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)


def set_options(settings: Sequence[str]) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


class Broker(ABC):
    name: str

    def __init__(self, folder: Path, settings: Sequence[str]) -> None:
        self.data_dir = folder / self.name
        self.port = 0
        self.security: Security | None = None
        self._log = folder / f"{self.name}.log"
        self._set_options = set_options(settings)
        self._command: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _prepare(self) -> list[str]:
        """Chooses a port, makes the data directory fit to start on, and returns the command that serves."""

    @property
    def pid(self) -> int:
        if self._process is None or self._process.poll() is not None:
            raise BenchError(f"{self.name} has exited")
        return self._process.pid

    def start(self) -> float:
        """Starts on an empty directory. Returns the seconds from exec to the first Metadata reply."""
        self.stop()
        shutil.rmtree(self.data_dir, ignore_errors=True)
        self._command = self._prepare()
        os.sync()
        return self.resume()

    def resume(self) -> float:
        """Starts on what the last run left."""
        with self._log.open("wb") as log:
            began = time.perf_counter()
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while not self._answers():
            waited = time.perf_counter() - began
            if self._process.poll() is not None or waited > PATIENCE_SECONDS:
                raise BenchError(f"{self.name} did not start")
            time.sleep(waited / 100)  # Exact to a hundredth, without taking a core from a slow starter.
        return time.perf_counter() - began

    def stop(self) -> None:
        """Kills it: a clean stop would take longer, and spare the next start its recovery."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def stop_cleanly(self) -> None:
        if self._process is not None:
            self._process.terminate()
            if self._process.wait(PATIENCE_SECONDS) != 0:
                raise BenchError(f"{self.name} did not stop cleanly")
        self._process = None

    def log_tail(self) -> str:
        return (
            "\n".join(self._log.read_text(errors="replace").splitlines()[-20:]) if self._log.exists() else ""
        )

    def megabytes(self, field: str) -> float:
        """Reads a size, such as VmRSS, from the process's status."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        kibibytes = next(line.split()[1] for line in lines if line.startswith(f"{field}:"))
        return int(kibibytes) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self.pid)

    def holds_load_topics(self) -> bool:
        names = os.listdir(self.data_dir)
        return any(name.startswith(LOAD_TOPIC_PREFIX) or name.endswith(DELETED) for name in names)

    def _answers(self) -> bool:
        try:
            plain = socket.create_connection((HOST, self.port), PATIENCE_SECONDS)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or TLS would wait for an ACK.
            with self.security.wrap(plain) if self.security else plain as connection:
                connection.sendall(METADATA_REQUEST)
                with connection.makefile("rb") as reply:
                    return reply.read(8)[4:] == bytes(4)
        except OSError:
            return False


class Daftar(Broker):
    name = "Daftar"

    def __init__(self, folder: Path, settings: Sequence[str], binary: Path) -> None:
        super().__init__(folder, settings)
        self.http_port = 0
        self.config: Path | None = None
        self._binary = binary

    def command(self, *words: str) -> list[str]:
        """Its own command line, aimed at it."""
        return [str(self._binary), *words, "--brokers", f"{HOST}:{self.port}"]

    def run(self, *words: str, given: bytes = b"") -> bytes:
        done = subprocess.run(self.command(*words), input=given, capture_output=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"daftar {' '.join(words[:2])} failed: {done.stderr.decode()}")
        return done.stdout

    def drop_from_page_cache(self, pattern: str) -> None:
        for path in filter(Path.is_file, self.data_dir.glob(pattern)):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def _prepare(self) -> list[str]:
        self.port, self.http_port = free_ports(2)
        place = ["--data-dir", str(self.data_dir), "--http", f"{HOST}:{self.http_port}"]
        if self.security:
            self.config = self.data_dir.with_suffix(".yaml")
            self.config.write_text(json.dumps(self.security.daftar_file(self.port)))
        else:
            place += ["--listen", f"{HOST}:{self.port}"]
        place += ["--config", str(self.config)] if self.config else []
        return [str(self._binary), "serve", *place, *self._set_options]


class Kafka(Broker):
    name = "Kafka"

    # By default a deleted topic's files stay for a minute, in which a few rounds would fill the disk.
    PROMPT_DELETION = ("log.segment.delete.delay.ms=200", "log.initial.task.delay.ms=200")

    def __init__(self, folder: Path, settings: Sequence[str]) -> None:
        super().__init__(folder, [*self.PROMPT_DELETION, *settings])

    def _prepare(self) -> list[str]:
        self.port, controller_port = free_ports(2)
        script = str(ROOT / "scripts/kafka")
        secured = self.security.kafka_settings(self.port, controller_port) if self.security else []
        options = ["--data-dir", str(self.data_dir), *set_options(secured), *self._set_options]
        options += ["--port", str(self.port), "--controller-port", str(controller_port)]
        if subprocess.run([script, "format", *options], check=False).returncode != 0:
            raise BenchError("Kafka could not format its directory")
        return [script, "serve", *options]
