"""The memory budget holds, and clients that sit on it do not keep others waiting for long."""

import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import MIB, fetch_request
from harness.batches import batch
from harness.errors import Error
from harness.shares import Sharer, new_group
from harness.waiting import wait_for

# Requests and replies each get 4 MiB of it, and nothing may be larger than 8 MiB.
pytestmark = pytest.mark.settings({"daftar.memory.bytes": "32MiB"})

LARGE = b"x" * 900_000


def never_read(daftar, topic, count):
    readers = [daftar.connect() for _ in range(count)]
    for reader in readers:
        for _ in range(20):
            reader.send("Fetch", **fetch_request(topic, {0: 0}))
    return readers


def send_halves(daftar, count):
    senders = [daftar.connect() for _ in range(count)]
    for sender in senders:
        sender.socket.sendall(struct.pack(">i", 1_000_000) + bytes(20_000))
    return senders


def test_requests_that_together_pass_the_budget_are_all_served(daftar, api, orders):
    data = batch([LARGE])

    def produce(_):
        own = daftar.connect()
        return [own.append(orders, data) for _ in range(2)]

    with ThreadPoolExecutor(16) as pool:
        assert sorted(offset for each in pool.map(produce, range(16)) for offset in each) == list(range(32))


def test_clients_that_send_half_a_request_make_way(daftar, api, orders):
    api.append(orders, batch([LARGE]))
    senders = send_halves(daftar, 100)
    assert api.append(orders, batch([LARGE])) == 1
    wait_for("one to be closed", lambda: daftar.logged("its request has stalled"))
    assert not all(sender.has_input() for sender in senders)


def test_clients_that_never_read_make_way_and_hold_little(daftar, api, orders):
    for _ in range(8):
        api.append(orders, batch([LARGE]))
    before = daftar.raw_memory("VmRSS")
    readers = never_read(daftar, orders, 12)
    wait_for("one to be closed", lambda: daftar.logged("not reading its replies"))

    assert api.values(orders) == [LARGE] * 8
    assert Sharer(api, new_group(api), orders).join().take()
    assert daftar.memory("VmHWM") - before < 32 * MIB, f"{len(readers)} readers asked for 7 MB each"


def test_a_fetch_shrinks_to_the_budget(daftar, api, orders):
    for _ in range(4):
        api.append(orders, batch([LARGE]))
    assert len(LARGE) < len(api.fetch(orders, 0).RecordBatches) <= MIB


def test_a_request_or_batch_over_a_quarter_of_the_budget_is_refused(daftar, api):
    topic = api.create_topic("orders", config={"max.message.bytes": 16 * MIB})
    assert api.append(topic, batch([bytes(7 * MIB)])) == 0
    assert api.append(topic, batch([bytes(7 * MIB)], "zstd")) == 1
    assert api.produce(topic, batch([bytes(9 * MIB)], "zstd")).ErrorCode == Error.INVALID_RECORD
    api.socket.sendall(struct.pack(">i", 9 * MIB))
    assert api.is_closed_without_reply()
    wait_for("the log to say why", lambda: daftar.logged("a quarter of daftar.memory.bytes"))
