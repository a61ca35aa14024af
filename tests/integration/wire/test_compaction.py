"""Compaction, as readers meet it."""

import time

import pytest

from harness.batches import CONTROL, Record, batch, records_in
from harness.daftar import QUICK_SWEEPS
from harness.reading import read_to_end
from harness.transactions import GENERATIONS, Transactor
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SWEEPS)

EAGER = {
    "cleanup.policy": "compact",
    "segment.ms": 100,
    "delete.retention.ms": 100,
    "min.cleanable.dirty.ratio": 0,
}


def outlast_segment():
    time.sleep(0.2)


def data_offsets(api, topic):
    data = [each for each in api.batches(topic) if not each.attributes & CONTROL]
    return [record.offset for record in records_in(data)]


@pytest.mark.parametrize("generation", GENERATIONS)
def test_compacted_transactions_keep_the_last_committed_values_and_strand_no_reader(broker, api, generation):
    topic = api.create_topic("table", config=EAGER)
    producer = Transactor(api, generation=generation)
    for value, end in ((b"old", producer.commit), (b"new", producer.commit), (b"x", producer.abort)):
        producer.send(topic, Record(value, b"k"))
        end()
        outlast_segment()
    producer.send(topic, Record(b"last", b"j"))
    outlast_segment()
    producer.commit()

    wait_until_equal(lambda: data_offsets(api, topic), [2, 6])
    for start in range(8):
        # One batch a fetch, each of which must move the reader on.
        assert api.batches(topic, offset=start, limit=1)[-1].next_offset == 8
        left = [(offset, value) for offset, value in ((2, b"new"), (6, b"last")) if offset >= start]
        for committed in (True, False):
            reading = read_to_end(broker.address, "table", offset=start, committed=committed)
            assert ([(each.offset, each.value) for each in reading.records], reading.end) == (left, 8)


def test_a_pass_that_workers_hand_on_many_times_keeps_every_survivor(api):
    """Each batch fills a segment that is rewritten by itself, so a pass changes threads once for each."""
    count, filling = 24, bytes(600_000)
    for name in ("first", "second", "third"):
        topic = api.create_topic(name, config=EAGER | {"segment.bytes": 1 << 20})
        for index in range(count):
            api.append(topic, batch([Record(filling, b"%d" % index), Record(b"stale", b"shared")]))
        survivors = [*range(0, 2 * count, 2), 2 * count - 1]
        wait_until_equal(lambda topic=topic: data_offsets(api, topic), survivors)
        api.delete_topic(name)
