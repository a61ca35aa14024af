"""The transaction APIs, each at every advertised version."""

import uuid

import pytest

from harness.api import only, only_partition, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.transactions import READ_COMMITTED, Transactor, stable_end
from harness.versions import every_version
from harness.waiting import wait_until_equal

ORDERS = [{"Topic": "orders", "Partitions": [0]}]


@pytest.fixture
def shop(api, orders):
    return Transactor(api, f"shop-{uuid.uuid4()}")  # A reference broker keeps earlier tests' ids.


def identity(shop):
    return {"TransactionalID": shop.name, "ProducerID": shop.id, "ProducerEpoch": shop.epoch}


def described(api, name, version=None):
    return only(api.call("DescribeTransactions", version, TransactionalIDs=[name]).TransactionStates)


def enlisted(api, shop):
    return [(each.Topic, each.Partitions) for each in succeeded(described(api, shop.name)).Topics]


@every_version("AddPartitionsToTxn")
def test_add_partitions_to_txn(api, shop, version):
    wanted = identity(shop) | {"Topics": ORDERS}
    reply = api.call("AddPartitionsToTxn", version, Transactions=[wanted], **wanted)
    succeeded(only_partition(only(reply.Transactions) if version >= 4 else reply))
    assert enlisted(api, shop) == [("orders", [0])]


@every_version("AddOffsetsToTxn")
def test_add_offsets_to_txn(api, shop, version):
    succeeded(api.call("AddOffsetsToTxn", version, Group="email", **identity(shop)))
    assert [topic for topic, _ in enlisted(api, shop)] == ["__consumer_offsets"]


@every_version("TxnOffsetCommit")
def test_txn_offset_commit(api, orders, shop, version):
    succeeded(api.call("AddOffsetsToTxn", Group="email", **identity(shop)))
    topics = [orders.entry([{"Offset": 7}])]
    succeeded(
        only_partition(api.call("TxnOffsetCommit", version, Group="email", Topics=topics, **identity(shop)))
    )
    assert api.committed("email", orders) == -1
    shop.commit()
    assert api.committed("email", orders) == 7


@every_version("EndTxn")
def test_end_txn(api, orders, shop, version):
    shop.send(orders, b"event")
    reply = succeeded(api.call("EndTxn", version, Commit=True, **identity(shop)))
    assert version < 5 or (reply.ProducerID, reply.ProducerEpoch) == (shop.id, shop.epoch + 1)
    wait_until_equal(lambda: stable_end(api, orders), 2)


@every_version("WriteTxnMarkers")
def test_write_txn_markers(api, orders, shop, version):
    shop.send(orders, b"hanging")
    marker = {"ProducerID": shop.id, "ProducerEpoch": shop.epoch, "Committed": False, "Topics": ORDERS}
    succeeded(only_partition(only(api.call("WriteTxnMarkers", version, Markers=[marker]).Markers)))
    aborted = only(api.fetch(orders, 0, IsolationLevel=READ_COMMITTED).AbortedTransactions)
    assert (aborted.ProducerID, aborted.FirstOffset) == (shop.id, 0)


@every_version("DescribeProducers")
def test_describe_producers(api, orders, shop, version):
    api.append(orders, batch([b"plain"]))
    shop.send(orders, b"event")
    shown = only(
        succeeded(only_partition(api.call("DescribeProducers", version, Topics=ORDERS))).ActiveProducers
    )
    assert (shown.ProducerID, shown.LastSequence, shown.CurrentTxnStartOffset) == (shop.id, 0, 1)


@every_version("DescribeTransactions")
def test_describe_transactions(api, orders, shop, version):
    shop.send(orders, b"event")
    shown = succeeded(described(api, shop.name, version))
    assert (shown.State, shown.ProducerID, shown.ProducerEpoch) == ("Ongoing", shop.id, shop.epoch)
    assert described(api, "unknown", version).ErrorCode == Error.TRANSACTIONAL_ID_NOT_FOUND


@every_version("ListTransactions")
def test_list_transactions(api, orders, shop, version):
    shop.send(orders, b"event")
    filters = {"ProducerIDFilters": [shop.id], "StateFilters": ["Ongoing", "Pondering"]}
    reply = succeeded(api.call("ListTransactions", version, **filters))
    assert [each.TransactionalID for each in reply.TransactionStates] == [shop.name]
    assert reply.UnknownStateFilters == ["Pondering"]
