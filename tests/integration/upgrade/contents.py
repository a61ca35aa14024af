"""What the kept data directories hold. `python -m upgrade.contents NAME` makes a new one, as NAME.tar.gz.

A kept directory is never made again. So what is here may be added to, under a new level, and not changed.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

from harness.api import Api, Topic, only, succeeded
from harness.batches import CODECS, Record, batch
from harness.daftar import QUICK_SWEEPS, Daftar
from harness.errors import Error
from harness.members import Member
from harness.processes import Processes
from harness.rights import Operation, Resource, acl, create_acls, set_password, set_quotas
from harness.secured import Secured
from harness.shares import ACCEPT, RECORD_LIMIT, REJECT, RELEASE, Sharer
from harness.transactions import Transactor
from harness.waiting import wait_for, wait_until_equal

# What a release could store.
LOG, QUEUES_AND_USERS = 1, 2

PAST = 1_700_000_000_000
YEAR_2200 = 7_258_118_400_000
NEVER = 2**31 - 1

# Nothing may expire, however long the directory has been kept.
TIMELESS = {
    "log.retention.ms": -1,
    "offsets.retention.minutes": NEVER,
    "producer.id.expiration.check.interval.ms": NEVER,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": NEVER,
    "transaction.remove.expired.transaction.cleanup.interval.ms": NEVER,
}
SMALL = {
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.num.partitions": 2,
    "group.initial.rebalance.delay.ms": 0,
}

IDEMPOTENT = batch([Record(b"once", timestamp=PAST)], producer=(900, 0, 0))
LATEST = [(2, b"b", b"1"), (5, b"a", b"4"), (6, b"c", b"0")]
RULE = acl("carol", Operation.READ, Resource.TOPIC, "orders")


def sample(label: str) -> list[Record]:
    return [Record(f"{label} {n}".encode() * 9, b"k%d" % n, PAST + n, [(b"h", b"%d" % n)]) for n in range(3)]


def serve(daftar: Daftar, level: int) -> Secured | None:
    daftar.settings = TIMELESS | SMALL | QUICK_SWEEPS
    if level == LOG:
        daftar.start()
        return None
    secured = Secured(daftar, daftar.data_dir.parent)
    secured.listeners = {"plain": {}, "sasl": secured.listeners["sasl"]}
    secured.file = {
        "settings": {"super.users": "User:ANONYMOUS"},
        "acls": [{"user": "carol", "allow": ["describe"], "topic": "none"}],
        "groups": {"invoices": {}},
        "routes": [{"name": "audit", "from": "orders", "to": "audit"}],
    }
    return secured.start()


def fill_topics(api: Api) -> Topic:
    for codec in CODECS:
        api.append(api.create_topic(codec), batch(sample(codec), codec))
    indexed = api.create_topic("indexed")
    for n in range(40):
        api.append(indexed, batch([Record(b"%20000d" % n, timestamp=PAST + n)]))
    succeeded(api.delete_records(indexed, 5))
    api.append(api.create_topic("deleted"), batch([b"gone"]))
    succeeded(api.delete_topic("deleted"))

    latest = api.create_topic("latest", config={"cleanup.policy": "compact", "segment.ms": 1000})
    for key, value in ["a0", "b0", "b1", "a2", "a3", "a4", "c0"]:
        api.append(latest, batch([Record(value.encode(), key.encode())]))
    wait_until_equal(lambda: [(each.offset, each.key, each.value) for each in api.records(latest)], LATEST)

    orders = api.create_topic("orders", 3, {"max.message.bytes": 123_456})
    api.append(orders, batch(sample("orders")))
    api.append(orders, IDEMPOTENT, partition=1)
    return orders


def fill_groups(api: Api, orders: Topic) -> None:
    assert Member(api, "classic", instance="one").settle().commit(orders, 1, metadata="kept") == Error.NONE
    first = {"RebalanceTimeoutMillis": 60_000, "SubscribedTopicNames": ["orders"], "Topics": []}
    joined = succeeded(api.call("ConsumerGroupHeartbeat", Group="modern", MemberID="ann", **first))
    assert api.commit("modern", orders, 2, MemberID="ann", Generation=joined.MemberEpoch) == Error.NONE
    api.configure_group("modern", {"consumer.session.timeout.ms": 59_000})

    ledger = api.create_topic("ledger")
    Transactor(api, "aborted", "kip-98").send(ledger, b"aborted").abort()
    Transactor(api, "committed").send(ledger, b"committed").send_offset("copier", orders, 1).commit()
    Transactor(api, "open").send(ledger, b"open").send_offset("copier", orders, 3)


def fill_queues(api: Api) -> None:
    jobs = api.create_topic("jobs", config={"message.timestamp.after.max.ms": 2**63 - 1})
    delayed = Record(b"delayed", timestamp=YEAR_2200, headers=[(b"daftar-delay-ms", b"1000")])
    api.append(jobs, batch([b"accepted", b"rejected", b"released", delayed, b"ready"]))
    worker = Sharer(api, "invoices", jobs).join()
    assert list(worker.take(MaxRecords=3, ShareAcquireMode=RECORD_LIMIT)) == [0, 1, 2]
    assert worker.ack((0, 2, ACCEPT, REJECT, RELEASE)) == Error.NONE
    await_records(api, "dlq.invoices", 1)


def await_records(api: Api, name: str, count: int) -> None:
    wait_for(f"the topic {name}", lambda: name in api.topic_names())
    wait_until_equal(lambda: api.end(api.topic(name)), count)


def fill_users(api: Api) -> None:
    assert set_password(api, "carol", "carols-own") == Error.NONE
    assert only(create_acls(api, RULE)) == Error.NONE
    assert set_quotas(api, {"user": "carol"}, {"producer_byte_rate": 5_000_000}) == Error.NONE


def fill(daftar: Daftar, level: int) -> None:
    serve(daftar, level)
    api = daftar.connect()
    orders = fill_topics(api)
    fill_groups(api, orders)
    if level >= QUEUES_AND_USERS:
        fill_queues(api)
        fill_users(api)
    daftar.restart()

    api = daftar.connect()
    api.append(orders, batch(sample("journal")))
    api.append(api.create_topic("young"), batch(sample("young")))
    assert api.commit("late", orders, 6) == Error.NONE
    if level >= QUEUES_AND_USERS:
        await_records(api, "audit", 7)
    daftar.kill()
    assert not daftar.segments("young"), "a checkpoint came too soon; try again"


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--level", type=int, default=QUEUES_AND_USERS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        processes = Processes(Path(folder))
        daftar = Daftar(processes, Path(folder) / "data", {})
        try:
            fill(daftar, arguments.level)
        finally:
            processes.kill_all()
        (daftar.data_dir / "reserve").unlink()
        with tarfile.open(Path(__file__).with_name(f"{arguments.name}.tar.gz"), "x:gz") as archive:
            archive.add(daftar.data_dir, "data", filter=anonymous)


if __name__ == "__main__":
    main()
