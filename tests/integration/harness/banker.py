"""A real transactional producer under a broker that may lose its power, and the check that none is torn."""

import sys
import time

from harness import TESTS
from harness.actors import Actor, Line
from harness.api import Api
from harness.processes import Process, Processes
from harness.reading import read_to_end

NAME = "bank"
NUMBERS_FOR_A_PROCESS = 1_000_000


class Banker(Actor):
    """Runs clients/banker.py while the load lasts. Each new one aborts what the last left open."""

    def __init__(self, api: Api, address: str, processes: Processes, seed: float):
        self._topic = api.create_topic(NAME, partitions=2)
        self._address = address
        self._processes = processes
        self._seed = seed
        self._process: Process | None = None
        self._first = 0
        self._in_doubt: set[int] = set()
        self.committed: set[int] = set()
        self.aborted = 0

    def _said(self, word: str) -> set[int]:
        return {int(number) for what, number in map(str.split, self._process.output()) if what == word}

    def step(self, api: Line) -> None:
        if self._process is None:
            self._first += NUMBERS_FOR_A_PROCESS
            arguments = [self._address, NAME, self._first, self._seed + self._first]
            self._process = self._processes.start(
                NAME, [sys.executable, TESTS / "clients/banker.py", *arguments]
            )
        time.sleep(0.01)
        confirmed, running = self._said("committed"), self._process.running
        api.insist_on_power()
        assert running, self._process.log()
        self.committed |= confirmed

    def rest(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._in_doubt = self._said("committing")
            self.aborted += len(self._said("aborted"))
            self._process = None

    def audit(self, api: Api) -> None:
        first, second = (
            [int(value) for value in read_to_end(self._address, NAME, partition).values]
            for partition in (0, 1)
        )
        assert first == second, "a transaction is torn"
        assert first == sorted(set(first)), "a transaction is doubled or out of order"
        assert self.committed <= set(first), "a committed transaction is lost"
        assert set(first) <= self.committed | self._in_doubt, "an aborted transaction is read"
        assert api.committed(NAME, self._topic) == max(first, default=-1), (
            "an offset is torn from its records"
        )
        self.committed, self._in_doubt = set(first), set()
