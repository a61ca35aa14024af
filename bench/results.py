"""Prints the table, and draws the chart, of the rounds that `scripts/bench --save` kept."""

import argparse
import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from basics import BenchError
from chart import bar_chart
from options import add_chart
from report import Round, Rounds, speed_ratio, speed_table


@dataclass(frozen=True)
class Results:
    """The rows so far. The files are written after each, so a run that is cut off keeps what it finished."""

    save: Path | None
    chart: Path | None
    rows: dict[str, Rounds] = field(default_factory=dict)

    def add(self, label: str, rounds: Rounds) -> None:
        self.rows[label] = rounds
        if self.save:
            self.save.write_text(json.dumps(self.rows, default=asdict, indent=2) + "\n")
        if self.chart:
            ratios = {label: speed_ratio(rounds) for label, rounds in self.rows.items()}
            self.chart.write_text(bar_chart(ratios), encoding="utf-8")


def read(path: Path) -> dict[str, Rounds]:
    try:
        return {
            label: {broker: [Round(**one) for one in each] for broker, each in rounds.items()}
            for label, rounds in json.loads(path.read_text()).items()
        }
    except (ValueError, TypeError, AttributeError) as error:
        raise BenchError(f"{path} is not what --save writes: {error}") from error


def redraw(paths: list[Path], chart: Path | None) -> str:
    rows = {label: rounds for path in paths for label, rounds in read(path).items()}
    line_ups = {tuple(rounds) for rounds in rows.values()}
    if len(line_ups) != 1:
        raise BenchError("there must be rows, and all of the same brokers")
    brokers = line_ups.pop()
    if chart and len(brokers) != 2:
        raise BenchError("--chart needs both brokers")
    results = Results(None, chart)
    for label, rounds in rows.items():
        results.add(label, rounds)
    return speed_table(brokers, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a later file's rows win")
    add_chart(parser)
    arguments = parser.parse_args()
    try:
        print(redraw(arguments.files, arguments.chart))
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
