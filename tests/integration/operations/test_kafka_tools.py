"""Kafka's own tools on Daftar's files."""

import re

import pytest

from harness.api import MIB
from harness.batches import CODECS, Record, batch
from harness.daftar import QUICK_SWEEPS
from harness.kafka_tools import expect_sound_dump
from harness.members import Member
from harness.tools import java
from harness.waiting import wait_for

pytestmark = pytest.mark.full


def dump(processes, segments, *options):
    files = ",".join(map(str, segments))
    tool = processes.start(
        "dump", [*java("org.apache.kafka.tools.DumpLogSegments"), "--files", files, *options]
    )
    assert tool.wait() == 0
    text = "\n".join(tool.output() + tool.log())
    expect_sound_dump(text)
    return text


def test_dump_log_segments_reads_every_record(processes, daftar, api):
    topic = api.create_topic("orders", config={"segment.bytes": MIB})
    producer = api.new_producer_id()
    for number in range(100):
        records = [
            Record(b"x" * 40_000, b"key-%d" % (2 * number + n), headers=[(b"h", b"v")]) for n in (0, 1)
        ]
        api.append(topic, batch(records, CODECS[number % 5], producer=(producer, 0, 2 * number)))
    daftar.stop()

    assert len(daftar.segments("orders")) > 1
    text = dump(processes, daftar.segments("orders"), "--print-data-log")
    found = re.findall(r"^\| offset: (\d+) .* headerKeys: \[h\] key: key-(\d+) ", text, re.MULTILINE)
    assert found == [(str(offset), str(offset)) for offset in range(200)]
    assert set(re.findall(r"compresscodec: (\w+)", text)) == set(CODECS)


@pytest.mark.settings(QUICK_SWEEPS | {"offsets.topic.segment.bytes": MIB, "offsets.topic.num.partitions": 1})
def test_dump_log_segments_decodes_the_compacted_offsets_topic(processes, daftar, api, orders):
    member = Member(api).settle()
    for offset in range(1000):
        member.commit(orders, offset, metadata="x" * 4000)
    offsets = api.topic("__consumer_offsets")
    wait_for("compaction", lambda: len(api.records(offsets)) < 600)
    daftar.stop()

    text = dump(processes, daftar.segments("__consumer_offsets"), "--offsets-decoder")
    committed = [int(offset) for offset in re.findall(r'"offset":(\d+)', text)]
    assert committed[-1] == 999
    assert len(committed) < 600
    assert f'"leader":"{member.id}"' in text
