"""The command-line options that several benchmarks take."""

import argparse
from pathlib import Path

from brokers import ROOT


def add_places(parser: argparse.ArgumentParser, *, with_loads: bool = False) -> None:
    """Adds --scratch, and --binary or, if the load generators are needed too, --binaries."""
    add = parser.add_argument
    if with_loads:
        add("--binaries", type=Path, default=ROOT / "build", metavar="DIR", help="holds daftar and the loads")
    else:
        add("--binary", type=Path, default=ROOT / "build/daftar", metavar="FILE", help="the daftar to run")
    add("--scratch", type=Path, default=ROOT / ".cache", metavar="DIR", help="a folder on the disk to use")
