"""Holds what was measured, and prints it as Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median


@dataclass(frozen=True)
class Round:
    """What one run of a load measured, as daftar-load prints it."""

    rate: float
    unit: str
    work: float
    seconds: float
    broker_cpu_seconds: float
    load_cpu_seconds: float
    median_latency_seconds: float | None
    p99_latency_seconds: float | None = None

    @property
    def latency_seconds(self) -> float | None:
        """What the round is judged by, if not its rate."""
        return self.median_latency_seconds or self.p99_latency_seconds

    @property
    def figure(self) -> float:
        return self.rate if self.latency_seconds is None else self.latency_seconds * 1e6

    @property
    def figure_unit(self) -> str:
        return f"{self.unit}/s" if self.latency_seconds is None else "µs"

    @property
    def cpu_microseconds_each(self) -> float:
        return self.broker_cpu_seconds / self.work * 1e6

    def __str__(self) -> str:
        broker, load = self.broker_cpu_seconds / self.seconds, self.load_cpu_seconds / self.seconds
        return f"{number(self.figure)} {self.figure_unit}; cores busy: broker {broker:.2f}, load {load:.2f}"


# The rounds of one row, by the broker's name, with Daftar first.
Rounds = Mapping[str, Sequence[Round]]


@dataclass
class Footprint:
    start_ms: list[float] = field(default_factory=list)
    idle_mb: float = 0
    peak_mb: float = 0


@dataclass(frozen=True)
class Figure:
    """One of the things that a round on Daftar alone finds."""

    label: str
    value: float
    unit: str

    def __str__(self) -> str:
        return f"{self.label}: {number(self.value)} {self.unit}"


def number(value: float) -> str:
    """Three significant digits, never in scientific notation."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}\N{MULTIPLICATION SIGN}"


def advantage(values: Sequence[float], *, less_is_better: bool) -> float:
    """How many times better the first of two values is."""
    ours, theirs = values
    return theirs / ours if less_is_better else ours / theirs


def gain(values: Sequence[float], *, less_is_better: bool) -> list[str]:
    """The cell that gives the advantage. A lone value has no such cell."""
    return [times(advantage(values, less_is_better=less_is_better))] if len(values) == 2 else []


def heading(brokers: Sequence[str], column: str, ratio: str) -> list[str]:
    return [column.format(name) for name in brokers] + ([ratio] if len(brokers) == 2 else [])


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, ["---"] * len(head), *rows])


def medians(rounds: Rounds, measure: Callable[[Round], float]) -> list[float]:
    return [median(map(measure, each)) for each in rounds.values()]


def first_round(rounds: Rounds) -> Round:
    return next(iter(rounds.values()))[0]


def speed_ratio(rounds: Rounds) -> float:
    timed = first_round(rounds).latency_seconds is not None
    return advantage(medians(rounds, lambda one: one.figure), less_is_better=timed)


def speed_row(label: str, rounds: Rounds) -> list[str]:
    sample = first_round(rounds)
    figures = medians(rounds, lambda one: one.figure)
    costs = medians(rounds, lambda one: one.cpu_microseconds_each)
    return [
        label,
        *(f"{number(figure)} {sample.figure_unit}" for figure in figures),
        *([times(speed_ratio(rounds))] if len(rounds) == 2 else []),
        *(f"{number(cost)} µs/{sample.unit.removesuffix('s')}" for cost in costs),
        *gain(costs, less_is_better=True),
    ]


def speed_table(brokers: Sequence[str], results: Mapping[str, Rounds]) -> str:
    head = ["Workload", *heading(brokers, "{}", "Ratio"), *heading(brokers, "{} CPU", "CPU ratio")]
    return table(head, (speed_row(label, rounds) for label, rounds in results.items()))


def queue_table(figures: Sequence[Figure]) -> str:
    values: dict[tuple[str, str], list[float]] = {}
    for figure in figures:
        values.setdefault((figure.label, figure.unit), []).append(figure.value)
    rows = ([label, f"{number(median(each))} {unit}"] for (label, unit), each in values.items())
    return table(["Queues", "Daftar"], rows)


def footprint_table(footprints: Mapping[str, Footprint]) -> str:
    def row(label: str, unit: str, measure: Callable[[Footprint], float]) -> list[str]:
        values = [measure(footprint) for footprint in footprints.values()]
        return [label, *(f"{number(value)} {unit}" for value in values), *gain(values, less_is_better=True)]

    return table(
        ["Footprint", *heading(list(footprints), "{}", "Ratio")],
        [
            row("exec to first Metadata reply", "ms", lambda one: median(one.start_ms)),
            row("memory when idle", "MB", lambda one: one.idle_mb),
            row("peak memory", "MB", lambda one: one.peak_mb),
        ],
    )
