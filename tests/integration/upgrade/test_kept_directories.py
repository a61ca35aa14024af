"""Every release must open the data directories of all earlier ones, and find them whole."""

import struct
import tarfile
from pathlib import Path

import pytest
from crc32c import crc32c

from harness.api import GROUP_RESOURCE, Api, only, succeeded
from harness.batches import CODECS, batch
from harness.cli import Cli
from harness.errors import Error
from harness.rights import EVERY_ACL
from harness.sasl import log_in
from harness.shares import ACCEPT, Sharer, acquired, delivered
from harness.transactions import READ_COMMITTED, stable_end
from harness.waiting import wait_until_equal
from upgrade.contents import IDEMPOTENT, LATEST, LOG, PAST, QUEUES_AND_USERS, await_records, sample, serve


def unpack(name, daftar):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.gz")) as archive:
        archive.extractall(daftar.data_dir.parent)


def check_topics(api):
    for codec in CODECS:
        stored = only(api.batches(api.topic(codec)))
        assert (stored.codec, stored.records) == (codec, sample(codec))
    indexed = api.topic("indexed")
    assert api.start(indexed) == 5
    assert api.values(indexed, offset=5) == [b"%20000d" % n for n in range(5, 40)]
    assert api.list_offset(indexed, PAST + 17).Offset == 17
    assert [(each.offset, each.key, each.value) for each in api.records(api.topic("latest"))] == LATEST
    assert "deleted" not in api.topic_names()
    assert api.records(api.topic("young")) == sample("young")

    orders = api.topic("orders")
    assert api.partition_count("orders") == 3
    assert api.configs("orders")["max.message.bytes"].Value == "123456"
    assert api.records(orders) == sample("orders") + sample("journal")
    assert (api.append(orders, IDEMPOTENT, partition=1), api.end(orders, 1)) == (0, 1)


def check_groups(api):
    orders = api.topic("orders")
    committed = {group: api.committed(group, orders) for group in ("classic", "modern", "copier", "late")}
    assert committed == {"classic": 1, "modern": 2, "copier": 1, "late": 6}
    assert api.fetch_offset("classic", orders).Metadata == "kept"
    classic = only(api.describe_group("classic").Members)
    assert (classic.InstanceID, classic.MemberAssignment) == ("one", b"everything")
    modern = only(api.describe_consumer_group("modern").Members)
    assert (modern.MemberID, only(modern.Assignment.TopicPartitions).Partitions) == ("ann", [0, 1, 2])
    assert api.configs("modern", GROUP_RESOURCE)["consumer.session.timeout.ms"].Value == "59000"


def check_transactions(api):
    ledger = api.topic("ledger")
    assert api.values(ledger)[::2] == [b"aborted", b"committed", b"open"]
    assert stable_end(api, ledger) == 4
    assert only(api.fetch(ledger, 0, IsolationLevel=READ_COMMITTED).AbortedTransactions).FirstOffset == 0
    state = only(api.call("DescribeTransactions", 0, TransactionalIDs=["open"]).TransactionStates)
    assert api.new_producer_id() > state.ProducerID
    producer = {"ProducerID": state.ProducerID, "ProducerEpoch": state.ProducerEpoch}
    succeeded(api.call("EndTxn", 5, TransactionalID="open", Commit=True, **producer))
    assert (stable_end(api, ledger), api.committed("copier", api.topic("orders"))) == (6, 3)


def check_queues(api, cli):
    assert len(api.describe_share_group("invoices").Members) == 1
    assert api.values(api.topic("dlq.invoices")) == [b"rejected"]
    worker = Sharer(api, "invoices", api.topic("jobs")).join()
    reply = worker.await_reply()
    assert (acquired(reply), delivered(reply)) == ({2: 2, 4: 1}, [b"released", b"ready"])
    assert worker.ack((2, 2, ACCEPT), (4, 4, ACCEPT)) == Error.NONE
    status = only(cli.json("queue describe invoices"))
    assert (status["ready"], status["waiting"], status["dead"]) == (0, 1, 1)
    cli("queue redrive invoices")
    assert delivered(worker.await_reply()) == [b"rejected"]

    api.append(api.topic("orders"), batch([b"new"]))
    wait_until_equal(lambda: api.values(api.topic("audit"))[-1], b"new")
    await_records(api, "audit", 8)


def check_users(api, secured):
    carol = Api(secured.address("sasl"))
    log_in(carol, "carol", "carols-own")
    assert carol.records(api.topic("orders"))[:3] == sample("orders")
    assert carol.fetch(api.topic("young"), 0).ErrorCode == Error.TOPIC_AUTHORIZATION_FAILED
    assert "orders" in [each.ResourceName for each in api.call("DescribeACLs", **EVERY_ACL).Resources]
    quota = only(only(api.call("DescribeClientQuotas", Components=[]).Entries).Values)
    assert (quota.Key, quota.Value) == ("producer_byte_rate", 5_000_000)


@pytest.mark.parametrize(
    ("name", "level", "rebuilt"),
    [("0.1.0-log-only", LOG, False), ("0.1.0", QUEUES_AND_USERS, False), ("0.1.0", QUEUES_AND_USERS, True)],
)
def test_it_opens_whole(daftar, processes, name, level, rebuilt):
    unpack(name, daftar)
    assert only(Cli(processes, "").json("log verify", daftar.data_dir))["findings"] == []
    if rebuilt:
        for copy in daftar.data_dir.glob("checkpoint.*"):
            copy.unlink()
        Cli(processes, "")("log repair", daftar.data_dir)
    secured = serve(daftar, level)
    api = daftar.connect()
    check_topics(api)
    check_groups(api)
    check_transactions(api)
    if level >= QUEUES_AND_USERS:
        check_queues(api, Cli(processes, daftar.address))
        check_users(api, secured)


def test_a_later_format_is_refused_untouched(daftar, processes, tmp_path):
    unpack("0.1.0", daftar)
    for copy in daftar.data_dir.glob("checkpoint.*"):
        envelope = b"DAFTARCP" + struct.pack(">II", 2, 9) + b"who knows"
        copy.write_bytes(envelope + struct.pack(">I", crc32c(envelope)))

    def everything():
        paths = [daftar.data_dir, *daftar.data_dir.rglob("*")]
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}

    before = everything()
    assert daftar.spawn().wait() == 1
    assert daftar.logged("has format 2")
    cli = Cli(processes, "")
    assert "has format 2" in cli.fails("log verify", daftar.data_dir)
    assert "has format 2" in cli.fails("log repair", daftar.data_dir)
    assert "has format 2" in cli.fails("log backup", daftar.data_dir, tmp_path / "copy")
    assert everything() == before
