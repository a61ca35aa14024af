"""Many connections on one thread, each of which sends the same bytes over and over."""

import selectors
import socket
import threading
from collections import Counter
from dataclasses import dataclass

from harness.connection import split_address


@dataclass(frozen=True)
class Habit:
    name: str
    request: bytes
    reads: bool = True
    repeats: bool = True


@dataclass
class _Client:
    habit: Habit
    sent: int = 0


class Crowd:
    """A client that the broker closes connects again. It runs inside `with`."""

    def __init__(self, address: str, habits: list[Habit]):
        self.bytes_sent: Counter[str] = Counter()
        self._address = split_address(address)
        self._habits = habits
        self._selector = selectors.DefaultSelector()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> "Crowd":
        for habit in self._habits:
            self._connect(habit)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        survived = self._thread.is_alive()
        self._done.set()
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        assert survived, "the crowd stopped early"

    def _connect(self, habit: Habit) -> None:
        connection = socket.create_connection(self._address)
        connection.setblocking(False)
        events = selectors.EVENT_WRITE | (selectors.EVENT_READ if habit.reads else 0)
        self._selector.register(connection, events, _Client(habit))

    def _run(self) -> None:
        while not self._done.is_set():
            for key, events in self._selector.select(0.1):
                try:
                    self._serve(key.fileobj, key.data, events)
                except BlockingIOError:
                    pass
                except ConnectionError:
                    self._selector.unregister(key.fileobj).fileobj.close()
                    self._connect(key.data.habit)

    def _serve(self, connection: socket.socket, client: _Client, events: int) -> None:
        habit = client.habit
        if events & selectors.EVENT_READ and not connection.recv(1 << 16):
            raise ConnectionResetError
        if events & selectors.EVENT_WRITE:
            count = connection.send(memoryview(habit.request)[client.sent :])
            self.bytes_sent[habit.name] += count
            client.sent = (client.sent + count) % len(habit.request)
            if client.sent == 0 and not habit.repeats:
                self._selector.modify(connection, selectors.EVENT_READ, client)
