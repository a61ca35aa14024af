"""Tests wait for a condition, never for a length of time."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from harness.sanitizers import SLOWDOWN

T = TypeVar("T")

# Generous, since it is only ever spent on a failure and the machine may be busy.
PATIENCE = 30.0 * SLOWDOWN


def _attempts(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    pause = 0.005
    while time.monotonic() < deadline:
        yield
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    yield


def wait_for(what: str, probe: Callable[[], T | None], within: float = PATIENCE) -> T:
    """Returns the first true value that `probe` gives."""
    for _ in _attempts(within):
        if value := probe():
            return value
    raise AssertionError(f"waited {within} s for {what}")


def wait_until_equal(probe: Callable[[], T], expected: T, within: float = PATIENCE) -> None:
    for _ in _attempts(within):
        if (value := probe()) == expected:
            return
    assert value == expected, f"still so after {within} s"


def now_ms() -> int:
    return time.time_ns() // 1_000_000
