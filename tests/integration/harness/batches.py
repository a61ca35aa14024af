"""Record batches (magic 2), built and read without the broker's code, and wrong on request."""

import gzip
import io
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import cramjam
import lz4.frame
from crc32c import crc32c

from harness.waiting import now_ms

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]  # In the order of their attribute bits.
LOG_APPEND_TIME, TRANSACTIONAL, CONTROL = 0x08, 0x10, 0x20

_UNCHECKED = struct.Struct(">qiibI")  # base offset, length, leader epoch, magic, CRC
_CHECKED = struct.Struct(">hiqqqhii")  # attributes, last delta, times, producer, sequence, count
_XERIAL = b"\x82SNAPPY\0" + struct.pack(">ii", 1, 1)


@dataclass
class Record:
    value: bytes | None
    key: bytes | None = None
    timestamp: int = field(default_factory=now_ms)
    headers: list[tuple[bytes, bytes | None]] = field(default_factory=list)
    offset: int | None = field(
        default=None, compare=False
    )  # When building: the delta, if not the natural one.


@dataclass
class Batch:
    base_offset: int
    next_offset: int
    leader_epoch: int
    attributes: int
    max_timestamp: int
    producer_id: int
    producer_epoch: int
    base_sequence: int
    records: list[Record]

    @property
    def codec(self) -> str:
        return CODECS[self.attributes & 7]


def snappy_xerial(data: bytes) -> bytes:
    block = bytes(cramjam.snappy.compress_raw(data))
    return _XERIAL + struct.pack(">i", len(block)) + block


def _unsnappy(data: bytes) -> bytes:
    if not data.startswith(_XERIAL):
        return bytes(cramjam.snappy.decompress_raw(data))
    source, result = io.BytesIO(data[len(_XERIAL) :]), b""
    while size := source.read(4):
        result += bytes(cramjam.snappy.decompress_raw(source.read(int.from_bytes(size))))
    return result


_COMPRESS = {
    "none": bytes,
    "gzip": gzip.compress,
    "snappy": cramjam.snappy.compress_raw,
    "lz4": lambda data: lz4.frame.compress(data, block_linked=False, store_size=False),
    "zstd": cramjam.zstd.compress,
}
_DECOMPRESS = {
    "none": bytes,
    "gzip": gzip.decompress,
    "snappy": _unsnappy,
    "lz4": lz4.frame.decompress,
    "zstd": cramjam.zstd.decompress,
}


def _varint(number: int) -> bytes:
    rest, result = (number << 1) ^ (number >> 63), bytearray()
    while rest > 0x7F:
        result.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*result, rest])


def _read_varint(source: io.BytesIO) -> int:
    number = shift = 0
    while True:
        (byte,) = source.read(1)
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return (number >> 1) ^ -(number & 1)


def _sized(data: bytes | None) -> bytes:
    return _varint(-1) if data is None else _varint(len(data)) + data


def _read_sized(source: io.BytesIO) -> bytes | None:
    size = _read_varint(source)
    return None if size < 0 else source.read(size)


def _encode(record: Record, index: int, base_time: int) -> bytes:
    delta = index if record.offset is None else record.offset
    parts = [b"\0", _varint(record.timestamp - base_time), _varint(delta)]
    parts += [_sized(record.key), _sized(record.value), _varint(len(record.headers))]
    parts += [_sized(name) + _sized(value) for name, value in record.headers]
    return _sized(b"".join(parts))


def _decode(source: io.BytesIO, base_offset: int, base_time: int) -> Record:
    body = io.BytesIO(_read_sized(source)[1:])
    timestamp, offset = base_time + _read_varint(body), base_offset + _read_varint(body)
    key, value = _read_sized(body), _read_sized(body)
    headers = [(_read_sized(body), _read_sized(body)) for _ in range(_read_varint(body))]
    assert body.read() == b""
    return Record(value, key, timestamp, headers, offset)


def batch(
    records: Iterable[Record | bytes],
    codec: str = "none",
    *,
    producer: tuple[int, int, int] = (-1, -1, -1),  # id, epoch, first sequence
    leader_epoch: int = -1,
    attributes: int = 0,
    max_timestamp: int | None = None,
    count: int | None = None,
    compress: Callable[[bytes], bytes] | None = None,
) -> bytes:
    """A batch with a right length and CRC, whatever else the arguments make wrong."""
    given = [each if isinstance(each, Record) else Record(each) for each in records]
    base_time = given[0].timestamp
    count = len(given) if count is None else count
    latest = max(each.timestamp for each in given) if max_timestamp is None else max_timestamp
    body = b"".join(_encode(record, index, base_time) for index, record in enumerate(given))
    checked = _CHECKED.pack(attributes | CODECS.index(codec), count - 1, base_time, latest, *producer, count)
    checked += bytes((compress or _COMPRESS[codec])(body))
    return _UNCHECKED.pack(0, len(checked) + 9, leader_epoch, 2, crc32c(checked)) + checked


def parse(data: bytes) -> list[Batch]:
    """Checks each batch's CRC. A batch cut short at the end is dropped, as clients drop it."""
    batches, start = [], 0
    while start + _UNCHECKED.size <= len(data):
        base_offset, length, leader_epoch, magic, crc = _UNCHECKED.unpack_from(data, start)
        end = start + 12 + length
        if end > len(data):
            break
        checked = data[start + _UNCHECKED.size : end]
        assert (magic, crc) == (2, crc32c(checked)), f"the batch at offset {base_offset} is damaged"
        attributes, last_delta, base_time, max_time, *producer, count = _CHECKED.unpack_from(checked)
        source = io.BytesIO(_DECOMPRESS[CODECS[attributes & 7]](checked[_CHECKED.size :]))
        records = [_decode(source, base_offset, base_time) for _ in range(count)]
        next_offset = base_offset + last_delta + 1
        batches.append(
            Batch(base_offset, next_offset, leader_epoch, attributes, max_time, *producer, records)
        )
        start = end
    return batches


def records_in(batches: Sequence[Batch]) -> list[Record]:
    return [record for each in batches for record in each.records]
