"""Topics, groups, producers and connections come and go, and leave nothing behind."""

import contextlib
import os
import time

import pytest

from harness.api import MIB, succeeded
from harness.batches import batch
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.members import Member
from harness.shares import ACCEPT, QUICK_SHARES, Sharer
from harness.transactions import Transactor

# Whatever is meant to grow and then be cut back does so many times in a run.
SETTINGS = (
    QUICK_SWEEPS
    | QUICK_SHARES
    | {
        "daftar.journal.max.bytes": 4 * MIB,
        "log.cleaner.delete.retention.ms": 10_000,  # A deleted group's tombstones would stay for a day.
        "offsets.topic.num.partitions": 1,
        "offsets.topic.segment.bytes": MIB,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.segment.bytes": MIB,
        "transactional.id.expiration.ms": 10_000,
        "transaction.remove.expired.transaction.cleanup.interval.ms": 1000,
        "producer.id.expiration.ms": 10_000,
        "producer.id.expiration.check.interval.ms": 1000,
    }
)
TURN_SECONDS = 0.1
# How far the second half's peak may lie above the first half's. On disk, each of the broker's own four logs
# is compacted only when a segment is full.
SLACK = {"memory": 6 * MIB, "descriptors": 24, "disk": 8 * MIB}


def churn(api, lasting, name):
    topic = api.create_topic(name, partitions=3)
    api.append(lasting, batch([bytes(20_000)], producer=(api.new_producer_id(), 0, 0)))
    api.append(topic, batch([b"job"], "zstd"))
    Transactor(api, name).send(topic, b"paid", partition=1).commit()

    member = Member(api, f"{name}-classic", name).settle()
    assert member.commit(topic, 1) == member.leave() == Error.NONE

    consumer = {"Group": f"{name}-consumer", "MemberID": "ann"}
    joining = {"RebalanceTimeoutMillis": 60_000, "SubscribedTopicNames": [name], "Topics": []}
    succeeded(api.call("ConsumerGroupHeartbeat", **consumer, **joining))
    succeeded(api.call("ConsumerGroupHeartbeat", **consumer, MemberEpoch=-1))

    sharer = Sharer(api, f"{name}-share", topic).join()
    succeeded(sharer.fetch(MaxWaitMillis=0))
    offset = api.append(topic, batch([b"job"]))
    assert offset in sharer.take()
    assert sharer.ack((offset, offset, ACCEPT)) == Error.NONE
    sharer.close()
    assert sharer.leave() == Error.NONE

    for kind in ("classic", "consumer", "share"):  # The sweeper may have been quicker.
        assert api.delete_group(f"{name}-{kind}") in (Error.NONE, Error.GROUP_ID_NOT_FOUND)
    succeeded(api.delete_topic(name))


def disk_used(directory):
    total = 0
    for folder, _, names in os.walk(directory):
        for path in [folder, *(os.path.join(folder, name) for name in names)]:
            with contextlib.suppress(FileNotFoundError):
                total += 512 * os.stat(path).st_blocks
    return total


@pytest.mark.timeout(0)
@pytest.mark.settings(SETTINGS)
def test_churn_leaves_memory_descriptors_and_disk_flat(daftar, api):
    seconds = float(os.environ.get("SOAK_SECONDS", "60"))
    lasting = api.create_topic("lasting", config={"segment.bytes": MIB, "retention.bytes": MIB})
    halves = [dict.fromkeys(SLACK, 0), dict.fromkeys(SLACK, 0)]
    began, turns = time.monotonic(), 0
    while (elapsed := time.monotonic() - began) < seconds:
        own = daftar.connect()
        churn(own, lasting, f"turn-{turns}")
        own.socket.close()
        turns += 1
        now = {
            "memory": daftar.memory("VmRSS"),
            "descriptors": daftar.open_descriptors(),
            "disk": disk_used(daftar.data_dir),
        }
        peaks = halves[elapsed >= seconds / 2]
        peaks |= {what: max(peaks[what], now[what]) for what in SLACK}
        time.sleep(max(0, began + turns * TURN_SECONDS - time.monotonic()))

    print(f"\n{turns} turns; peaks in the first half {halves[0]}, in the second {halves[1]}")
    assert all(halves[1].values()), "the run was too short to judge"
    assert [what for what, slack in SLACK.items() if halves[1][what] > halves[0][what] + slack] == []
    api = daftar.connect()  # The first may have been closed for being idle.
    assert (api.topic_names(), api.group_names()) == (["lasting"], [])
