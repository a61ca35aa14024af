"""A bad or greedy client pays for it alone."""

import struct

import pytest

from harness.api import MIB, fetch_request, only_partition, produce_request, succeeded
from harness.batches import Record, batch
from harness.codec import codec
from harness.errors import Error
from harness.waiting import wait_for, wait_until_equal


def framed(body):
    return struct.pack(">i", len(body)) + body


def header(key, version):
    return struct.pack(">hhih", key, version, 1, -1)


# Each with a pattern for the reason that the log must give.
BAD_FRAMES = {
    "a negative size": (struct.pack(">i", -5), r"-5|4294967291"),
    "over the size limit": (struct.pack(">i", 200 * MIB), rf"{200 * MIB}"),
    "an HTTP request": (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", r"1195725856|HTTP"),
    "an empty frame": (framed(b""), r"(?i)header|short|\b0 bytes"),
    "half a header": (framed(header(3, 1)[:5]), r"(?i)header|short|\b5 bytes"),
    "an unknown API": (framed(header(4321, 0)), r"4321"),
    "an unknown version": (framed(header(3, 77) + b"\0" * 8), r"\bv?77\b"),
    "no body": (framed(header(3, 1)), r"Metadata"),
    "an array longer than its frame": (framed(header(3, 1) + struct.pack(">i", 2**31 - 1)), r"Metadata"),
    "a string longer than its frame": (framed(header(3, 1) + struct.pack(">ih", 1, 30_000)), r"Metadata"),
    "an endless varint": (framed(header(3, 12) + b"\0" + b"\xff" * 12), r"Metadata"),
}


@pytest.mark.parametrize("kind", BAD_FRAMES)
def test_a_bad_frame_costs_its_sender_the_connection_and_is_logged(daftar, api, orders, kind):
    frame, reason = BAD_FRAMES[kind]
    sender = daftar.connect()
    peer = "{}:{}".format(*sender.socket.getsockname())
    sender.socket.sendall(frame)

    assert sender.is_closed_without_reply()
    lines = wait_for("a log line that names the sender", lambda: daftar.logged(peer))
    assert set(lines) & set(daftar.logged(reason)), lines
    assert api.append(orders, batch([b"still serving"])) == 0


def test_no_cut_or_changed_byte_of_a_request_harms_the_broker(daftar, api, orders):
    for name, fields in (
        ("Produce", produce_request(orders, {0: batch([b"event"], "lz4")})),
        ("Fetch", fetch_request(orders, {0: 0})),
        ("OffsetCommit", {"Group": "email", "Topics": [orders.entry([{"Offset": 1}])]}),
    ):
        body = codec().request(name, 10, 1, fields)[4:]
        for index in range(len(body)):
            for changed in (body[:index], body[:index] + b"\xff" + body[index + 1 :]):
                daftar.connect().socket.sendall(framed(changed))
    api.append(orders, batch([b"still serving"]))
    assert set(api.values(orders)) <= {b"event", b"still serving"}


def test_a_request_that_arrives_a_byte_at_a_time_is_served(api):
    for byte in codec().request("Metadata", 12, 9, {}):
        api.socket.sendall(bytes([byte]))
    assert codec().response("Metadata", 12, 9, api.read_frame()).Brokers


def test_text_from_a_client_cannot_forge_a_log_line(daftar, api):
    name = "x\nforged line"
    api.try_create(name, factor=3)
    api.socket.sendall(framed(struct.pack(f">hhih{len(name)}s", 3, 1, 1, len(name), name.encode())))
    assert api.is_closed_without_reply()
    wait_for("the log line", lambda: daftar.logged("Metadata"))
    assert daftar.logged("^forged") == []


def test_text_that_ends_inside_a_character_is_quoted_safely(daftar, api, orders):
    cut = b"150\xd0"
    delayed = Record(b"job", headers=[(b"daftar-delay-ms", cut)])
    assert api.produce(orders, batch([delayed])).ErrorCode == Error.INVALID_RECORD
    api.socket.sendall(framed(struct.pack(">hhih", 3, 1, 1, len(cut)) + cut))
    assert api.is_closed_without_reply()
    wait_for("the log line", lambda: daftar.logged(r'from client "150\\xd0"'))


def test_an_announced_size_is_not_allocated_before_its_bytes_arrive(daftar, api):
    api.call("Metadata")
    before = {field: daftar.raw_memory(field) for field in ("VmRSS", "VmData")}
    senders = [daftar.connect() for _ in range(20)]
    for sender in senders:
        sender.socket.sendall(struct.pack(">i", 100_000_000) + header(0, 9))
    for sender in senders:
        wait_until_equal(sender.unread_by_peer, 0)
    api.call("Metadata")

    assert not any(sender.has_input() for sender in senders)
    assert daftar.memory("VmRSS") - before["VmRSS"] < 20 * MIB
    assert daftar.memory("VmData") - before["VmData"] < 100 * MIB  # Untouched pages count here.


def test_a_slow_reader_holds_bounded_memory(daftar, api, orders):
    for _ in range(8):
        api.append(orders, batch([b"x" * 1_000_000]))
    before = daftar.raw_memory("VmRSS")

    slow = daftar.connect()
    for _ in range(200):  # 1.6 GB of replies.
        slow.send("Fetch", **fetch_request(orders, {0: 0}))
    wait_for("the first reply", slow.has_input)
    for _ in range(20):  # Other readers are served meanwhile, which gives the broker time to go wrong.
        assert len(api.fetch(orders, 0).RecordBatches) > 8_000_000

    assert succeeded(only_partition(slow.receive())).HighWatermark == 8
    assert all(len(slow.read_frame()) > 8_000_000 for _ in range(199))
    assert daftar.memory("VmHWM") - before < 100 * MIB


def test_a_batch_that_inflates_past_the_limit_is_refused_in_little_memory(daftar, api):
    topic = api.create_topic("orders", config={"max.decompressed.message.bytes": MIB})
    before = daftar.raw_memory("VmRSS")
    assert api.produce(topic, batch([bytes(200 * MIB)], "zstd")).ErrorCode == Error.INVALID_RECORD
    assert daftar.memory("VmHWM") - before < 50 * MIB


def test_connections_that_vanish_leave_nothing_behind(daftar, api, orders):
    before = daftar.open_descriptors()
    for _ in range(100):
        daftar.connect().send("Fetch", **fetch_request(orders, {0: 0}, MaxWaitMillis=600_000))
    api.call("Metadata")
    wait_for("their descriptors to close", lambda: daftar.open_descriptors() <= before + 2)
