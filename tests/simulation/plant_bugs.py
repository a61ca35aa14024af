"""Links the simulation with one bug of bugs.toml at a time, and fails unless it catches each."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build"


@dataclass(frozen=True)
class Bug:
    name: str
    file: str
    text: str
    bug: str

    def planted(self) -> str:
        source = (ROOT / self.file).read_text()
        if (count := source.count(self.text)) != 1:
            sys.exit(f"{self.name} no longer applies: {self.file} has its text {count} times")
        return source.replace(self.text, self.bug)


def with_value(command: list[str], option: str, value: Path) -> list[str]:
    at = command.index(option) + 1
    return [*command[:at], str(value), *command[at + 1 :]]


def compile_with(bug: Bug, scratch: Path) -> Path:
    original = ROOT / bug.file
    copy, output = scratch / original.name, scratch / "bug.o"
    copy.write_text(bug.planted())
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    command = shlex.split(next(each["command"] for each in entries if Path(each["file"]) == original))
    command = with_value(with_value(command, "-c", copy), "-o", output)
    subprocess.run([*command, "-w", "-iquote", original.parent], cwd=BUILD, check=True)
    return output


def link_with(buggy: Path) -> Path:
    """The object comes before the libraries, so the linker never takes the sound one from them."""
    line = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", "daftar-sim"], text=True)
    linker, *rest = shlex.split(next(step for step in line.split("&&") if " -o " in step))
    program = buggy.with_name("daftar-sim")
    subprocess.run([linker, buggy, *with_value(rest, "-o", program)], cwd=BUILD, check=True)
    return program


def simulate(program: Path, first: int, seeds: int) -> subprocess.CompletedProcess[str]:
    command = [str(program), "--seed", str(first), "--seeds", str(seeds)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def is_caught(bug: Bug, seeds: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        complaint = simulate(link_with(compile_with(bug, Path(scratch))), 1, seeds).stderr
    if not (failed := re.search(r"--seed (\d+)", complaint)):
        print(f"{bug.name}: SURVIVED {seeds} seeds", flush=True)
        return False
    if simulate(BUILD / "daftar-sim", int(failed[1]), 1).returncode != 0:
        sys.exit(f"seed {failed[1]} fails with no bug planted")
    print(f"{bug.name}: caught by seed {failed[1]}: {complaint.splitlines()[0]}", flush=True)
    return True


def main() -> None:
    listed = tomllib.loads((HERE / "bugs.toml").read_text())
    parser = argparse.ArgumentParser(prog="scripts/plant-bugs", description=__doc__)
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="all by default")
    parser.add_argument("--seeds", type=int, default=1000, help="the most for a bug (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.bugs if name not in listed]:
        parser.error(f"no such bug: {unknown[0]} (choose from {', '.join(listed)})")
    bugs = [Bug(name, **listed[name]) for name in arguments.bugs or listed]
    for bug in bugs:
        bug.planted()  # So that one which no longer applies is reported at once.
    caught = sum(is_caught(bug, arguments.seeds) for bug in bugs)
    print(f"{caught} of {len(bugs)} caught")
    sys.exit(caught < len(bugs))


if __name__ == "__main__":
    main()
