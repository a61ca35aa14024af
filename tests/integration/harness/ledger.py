"""What a broker has promised about one partition, and the check that it kept its word."""

import itertools
import threading

from harness.api import Api, Topic, succeeded


def make_value(producer: int, sequence: int, size: int) -> bytes:
    label = b"%d:%d;" % (producer, sequence)
    return label * (1 + size // len(label))


def label_of(value: bytes) -> tuple[int, int]:
    """The producer and sequence that a value was made with. Fails unless all of it is intact."""
    label = value[: value.index(b";") + 1]
    assert value == label * (len(value) // len(label))
    producer, sequence = label[:-1].split(b":")
    return int(producer), int(sequence)


class Ledger:
    def __init__(self, topic: Topic, partition: int, durable: bool = True, retained_bytes: int | None = None):
        self.topic = topic
        self.partition = partition
        self.durable = durable
        self.start = 0
        self.end = 0  # Past the last offset that was acknowledged or shown.
        self._retained_bytes = retained_bytes
        self._promised: dict[int, tuple[int, int]] = {}
        self._survived = 0  # Records below this were read back after a cut, so they are on the disk.
        self._trimmed = 0
        self._lock = threading.Lock()

    def promise(self, offset: int, value: bytes) -> None:
        """Notes that an ack or a fetch placed this value at this offset."""
        label = label_of(value)
        with self._lock:
            assert self._promised.setdefault(offset, label) == label, (
                f"{self}: two records at offset {offset}"
            )
            self.end = max(self.end, offset + 1)

    def note_start(self, start: int) -> None:
        with self._lock:
            self.start = max(self.start, start)

    def trim(self, api: Api, keep: int) -> None:
        """Deletes all but the last records, so that a long trial neither fills its disk nor slows down."""
        self.start = self._trimmed = max(self.start, self.end - keep)
        succeeded(api.delete_records(self.topic, self._trimmed, self.partition))

    def audit(self, api: Api, power_was_cut: bool = True) -> None:
        """Reads the whole partition back after a cut or a kill."""
        start, records = self._read(api)
        end = start + len(records)
        assert start >= self.start, f"{self}: deleted records came back"
        assert [each.offset for each in records] == list(range(start, end)), f"{self}: offsets skip"
        owed = self._survived if power_was_cut and not self.durable else self.end
        assert end >= owed, f"{self}: acknowledged records are lost"
        if start > self._trimmed:
            kept = sum(len(each.value) + 100 for each in records)  # With room for the framing.
            assert self._retained_bytes, f"{self}: its first records are lost"
            assert kept >= self._retained_bytes, f"{self}: retention took too much"

        self._promised = {offset: label for offset, label in self._promised.items() if start <= offset < end}
        for record in records:
            self.promise(record.offset, record.value)
        self.start, self.end, self._survived = start, end, end
        self._check_sequences([self._promised[offset] for offset in range(start, end)])

    def _read(self, api: Api) -> tuple[int, list]:
        while True:
            start = api.start(self.topic, self.partition)
            try:
                return start, api.records(self.topic, self.partition, start)
            except AssertionError:
                if api.start(self.topic, self.partition) == start:  # Otherwise retention overtook the read.
                    raise

    def _check_sequences(self, labels: list[tuple[int, int]]) -> None:
        by_producer = sorted(labels, key=lambda label: label[0])
        for (producer, before), (same, after) in itertools.pairwise(by_producer):
            assert producer != same or after == before + 1, f"{self}: {producer} has {before}, then {after}"

    def __repr__(self) -> str:
        return f"{self.topic.name}-{self.partition}"
