"""Programs that the tests build for themselves, once for all pytest workers."""

import fcntl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from harness import ROOT, TESTS

BUILT = ROOT / ".cache/test-tools"


@contextmanager
def _one_at_a_time(name: str) -> Iterator[None]:
    BUILT.mkdir(parents=True, exist_ok=True)
    with (BUILT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@cache
def go_program(name: str) -> Path:
    with _one_at_a_time(name):
        command = ["go", "build", "-buildvcs=false", "-o", BUILT / name, f"./{name}"]
        subprocess.run(command, cwd=TESTS / "go", check=True)
    return BUILT / name


@cache
def _class_path() -> str:
    sources = sorted((TESTS / "clients/java").glob("*.java"))
    built = BUILT / "Driver.class"
    with _one_at_a_time("java"):
        jars = subprocess.check_output([ROOT / "scripts/kafka", "classpath"], text=True).strip()
        if not built.exists() or built.stat().st_mtime < max(each.stat().st_mtime for each in sources):
            subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", BUILT, *sources], check=True)
    return f"{BUILT}:{jars}"


def java(main_class: str) -> list[str]:
    """The command that runs a class of clients/java or one of Kafka's tools, tuned to start quickly."""
    return ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", _class_path(), main_class]
