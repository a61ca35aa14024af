"""The command-line options that several benchmarks take."""

import argparse
from collections.abc import Collection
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


def output_file(text: str) -> Path:
    """Refuses at once what would otherwise fail after minutes of measuring."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in a folder that exists")
    return path


def add_chart(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--chart", type=output_file, metavar="FILE", help="draw the ratios there, as SVG")


def parse_comparison(
    parser: argparse.ArgumentParser, workloads: Collection[str], seconds: float
) -> argparse.Namespace:
    """Adds what every comparison with Kafka takes, and reads the command line."""
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(workloads)}; all by default")
    add("--only", choices=("daftar", "kafka"), help="measure one broker")
    add("--rounds", type=int, default=3, help="for each workload and broker (default: %(default)s)")
    add("--seconds", type=float, default=seconds, help="the length of a round (default: %(default)s)")
    add("--warm-up", type=float, default=1, metavar="SCALE", help="scales every warm-up; 0 skips them")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for Daftar")
    add("--kafka-set", action="append", default=[], metavar="KEY=VALUE", help="a setting for Kafka")
    add("--save", type=output_file, metavar="FILE", help="keep the rounds there, for bench/results.py")
    add_chart(parser)
    add_places(parser, with_loads=True)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in workloads]:
        parser.error(f"no such workload: {unknown[0]} (choose from {', '.join(workloads)})")
    if not (arguments.rounds > 0 and arguments.seconds > 0 and arguments.warm_up >= 0):
        parser.error("--rounds and --seconds must be positive, and --warm-up not negative")
    if arguments.chart and arguments.only:
        parser.error("--chart needs both brokers")
    return arguments
