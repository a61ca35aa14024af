"""A small broker under a crowd. Its memory is judged by the peak resident size, so no cgroup is needed."""

import resource
import socket
import struct
import time

import pytest

from harness.api import MIB, fetch_request, only, produce_request
from harness.batches import batch
from harness.codec import codec
from harness.connection import split_address
from harness.crowd import Crowd, Habit
from harness.errors import Error
from harness.waiting import wait_for

CAP = 256_000_000
PARTITIONS = 10_000
SECONDS = 20


def framed(api, fields):
    return codec().request(api, 11, 1, fields)


def write_to_all(api, topic, value):
    request = produce_request(topic, dict.fromkeys(range(PARTITIONS), batch([value])))
    return {
        (each.ErrorCode, each.BaseOffset) for each in only(api.call("Produce", **request).Topics).Partitions
    }


def habits(wide, backlog):
    """500 that flood, to every partition; 100 that never read; and 20 that stop halfway through a request."""
    flooders = []
    for index in range(500):
        data = batch([bytes(40_000 if index % 10 == 0 else 2000)])
        request = produce_request(wide, dict.fromkeys(range(20 * index, 20 * index + 20), data))
        flooders.append(Habit("flood", framed("Produce", request)))
    deaf = Habit("deaf", framed("Fetch", fetch_request(backlog, {0: 0}, limit=50 * MIB)) * 100, reads=False)
    half = Habit("half", struct.pack(">i", 1_000_000) + bytes(100_000), repeats=False)
    return flooders + [deaf] * 100 + [half] * 20


def work(api, topic, offset):
    """What a well-behaved client does: small and large records in turn, each read back and committed."""
    value = b"%d" % offset * (100_000 if offset % 2 else 1)
    assert api.append(topic, batch([value])) == offset
    assert api.values(topic, offset=offset) == [value]
    assert api.commit("steady", topic, offset + 1) == Error.NONE


@pytest.mark.timeout(900)
@pytest.mark.settings({"daftar.memory.bytes": CAP // 2, "num.network.threads": 4})  # As under that cap.
def test_a_crowd_fits_in_256_mb_and_1024_descriptors(daftar):
    daftar.wrapper = ["prlimit", "--nofile=1024"]
    api = daftar.start().connect()
    wide = api.create_topic("wide", PARTITIONS)
    backlog, steady = api.create_topic("backlog"), api.create_topic("steady")
    assert write_to_all(api, wide, b"first") == {(Error.NONE, 0)}
    for _ in range(50):
        api.append(backlog, batch([bytes(1_000_000)]))
    bombs = [batch([bytes(200 * MIB)], name) for name in ("zstd", "gzip", "lz4")]
    bomber = daftar.connect()
    assert bomber.produce(steady, bombs[0]).ErrorCode == Error.INVALID_RECORD
    work(api, steady, 0)
    work(api, steady, 1)

    waits = []
    with Crowd(daftar.address, habits(wide, backlog)) as crowd:
        began = time.monotonic()
        while time.monotonic() < began + SECONDS or len(waits) < 6:
            start = time.monotonic()
            work(api, steady, 2 + len(waits))  # Each request has the harness's 30 s, as with most clients.
            waits.append(time.monotonic() - start)
            assert bomber.produce(steady, bombs[len(waits) % 3]).ErrorCode == Error.INVALID_RECORD

    peak = daftar.memory("VmHWM")
    print(
        f"\npeak {peak / 1e6:.0f} MB; {len(waits)} rounds of work, the slowest {max(waits):.1f} s; "
        f"{crowd.bytes_sent['flood'] / 1e6:.0f} MB flooded"
    )
    assert peak < CAP
    assert crowd.bytes_sent["flood"] > CAP
    assert daftar.logged("not reading its replies")
    assert not daftar.logged("refusing connections|Too many open files")
    assert all(api.values(wide, index)[0] == b"first" for index in range(0, PARTITIONS, 997))


@pytest.mark.timeout(900)
def test_it_holds_10000_connections(daftar):
    assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= 14_000, "this needs a higher `ulimit -Hn`"
    api = daftar.start().connect()
    before = daftar.open_descriptors()
    connections = [socket.create_connection(split_address(daftar.address), 30) for _ in range(10_000)]
    request = codec().request("Metadata", 12, 7, {})
    for connection in connections:
        connection.sendall(request)
    assert all(connection.recv(1024)[4:8] == (7).to_bytes(4) for connection in connections)

    assert api.append(api.create_topic("orders"), batch([b"served"])) == 0
    print(f"\npeak {daftar.memory('VmHWM') / 1e6:.0f} MB")
    assert daftar.memory("VmHWM") < CAP
    for connection in connections:
        connection.close()
    wait_for("their descriptors to close", lambda: daftar.open_descriptors() < before + 20)
