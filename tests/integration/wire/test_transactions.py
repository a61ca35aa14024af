"""What transactions of both generations leave in a log, and what readers are shown of it."""

import struct

import pytest

from harness.api import succeeded
from harness.batches import CONTROL, TRANSACTIONAL, batch, parse
from harness.reading import read_to_end
from harness.transactions import GENERATIONS, READ_COMMITTED, READ_UNCOMMITTED, Transactor, stable_end


@pytest.fixture(params=GENERATIONS)
def producer(request, api):
    return Transactor(api, generation=request.param)


def fetched(api, topic, offset, isolation):
    """The batches' offsets, the last stable offset, the high watermark and the aborted list."""
    reply = succeeded(api.fetch(topic, offset, IsolationLevel=isolation))
    offsets = [each.base_offset for each in parse(reply.RecordBatches)]
    aborted = [(each.ProducerID, each.FirstOffset) for each in reply.AbortedTransactions]
    return offsets, reply.LastStableOffset, reply.HighWatermark, aborted


def test_markers_are_as_clients_parse_them(api, orders, producer):
    producer.send(orders, b"kept").commit()
    commit_epoch = producer.epoch
    producer.send(orders, b"dropped").abort()

    batches = api.batches(orders)
    assert [each.base_offset for each in batches] == [0, 1, 2, 3]
    assert [each.attributes for each in batches] == [TRANSACTIONAL, TRANSACTIONAL | CONTROL] * 2
    for marker, epoch, kind in ((batches[1], commit_epoch, 1), (batches[3], producer.epoch, 0)):
        assert (marker.producer_id, marker.producer_epoch, marker.base_sequence) == (producer.id, epoch, -1)
        (record,) = marker.records
        assert record.key == struct.pack(">hh", 0, kind)
        assert record.value == struct.pack(">hi", 0, 0)  # A lone node's coordinator is never re-elected.


@pytest.mark.parametrize("first", [0, 2])
def test_an_open_transaction_holds_back_later_records_until_it_is_aborted(
    broker, api, orders, producer, first
):
    for _ in range(first):
        api.append(orders, batch([b"before"]))
    producer.send(orders, b"undecided")
    api.append(orders, batch([b"after"]))

    assert fetched(api, orders, 0, READ_COMMITTED) == (list(range(first)), first, first + 2, [])
    assert fetched(api, orders, first, READ_COMMITTED) == ([], first, first + 2, [])
    assert (stable_end(api, orders), api.end(orders)) == (first, first + 2)

    producer.abort()
    end = first + 3
    assert fetched(api, orders, 0, READ_COMMITTED) == (list(range(end)), end, end, [(producer.id, first)])
    reading = read_to_end(broker.address, "orders")
    assert (reading.values, reading.end) == ([b"before"] * first + [b"after"], end)


def test_only_read_uncommitted_sees_an_aborted_record(broker, api, orders, producer):
    producer.send(orders, b"dropped")
    assert fetched(api, orders, 0, READ_UNCOMMITTED) == ([0], 0, 1, [])
    assert read_to_end(broker.address, "orders", committed=False).values == [b"dropped"]

    producer.abort()
    assert fetched(api, orders, 0, READ_UNCOMMITTED) == ([0, 1], 2, 2, [])
    for committed, values in ((False, [b"dropped"]), (True, [])):
        reading = read_to_end(broker.address, "orders", committed=committed)
        assert (reading.values, reading.end) == (values, 2)


def test_the_aborted_list_has_what_overlaps_the_fetch(api, orders, producer):
    other = Transactor(api, "warehouse")
    producer.send(orders, b"long")
    other.send(orders, b"short").abort()
    producer.abort()

    assert set(fetched(api, orders, 0, READ_COMMITTED)[3]) == {(producer.id, 0), (other.id, 1)}
    assert fetched(api, orders, 3, READ_COMMITTED)[3] == [(producer.id, 0)]
    assert fetched(api, orders, 4, READ_COMMITTED)[3] == []


@pytest.mark.differs
def test_the_aborted_list_is_in_order_of_first_offset_as_kafkajs_assumes(api, orders, producer):
    producer.send(orders, b"long")
    Transactor(api, "warehouse").send(orders, b"short").abort()
    producer.abort()
    assert [first for _, first in fetched(api, orders, 0, READ_COMMITTED)[3]] == [0, 1]


def test_a_crash_keeps_what_was_decided_and_leaves_the_rest_open(daftar, api, orders, producer):
    producer.send(orders, b"kept").send_offset("email", orders, 1).commit()
    producer.send(orders, b"dropped").send_offset("email", orders, 2).abort()
    producer.send(orders, b"open").send_offset("email", orders, 3)
    daftar.crash_and_restart()

    api = producer.api = daftar.connect()
    assert (read_to_end(daftar.address, "orders").values, api.committed("email", orders)) == ([b"kept"], 1)
    producer.commit()
    assert read_to_end(daftar.address, "orders").values == [b"kept", b"open"]
    assert api.committed("email", orders) == 3
