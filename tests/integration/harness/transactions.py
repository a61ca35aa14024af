"""A transactional producer that takes each step of the protocol only when a test says so."""

from collections import Counter
from typing import Any

from harness.api import TIMEOUT, Api, Topic, only, only_partition, succeeded
from harness.batches import TRANSACTIONAL, Record, batch
from harness.codec import Message
from harness.waiting import wait_for

READ_UNCOMMITTED, READ_COMMITTED = 0, 1

# A request's version chooses between KIP-98's transactions and KIP-890's.
GENERATIONS = {
    "kip-98": {"Produce": 11, "TxnOffsetCommit": 4, "EndTxn": 4},
    "kip-890": {"Produce": 12, "TxnOffsetCommit": 5, "EndTxn": 5},
}

# What Kafka answers while its coordinator loads, or writes the last transaction's markers.
_NOT_YET = (14, 15, 16, 51)


def stable_end(api: Api, topic: Topic, partition: int = 0) -> int:
    """What ListOffsets tells a read_committed consumer."""
    topics = [{"Topic": topic.name, "Partitions": [{"Partition": partition, "Timestamp": -1}]}]
    reply = api.call("ListOffsets", Topics=topics, IsolationLevel=READ_COMMITTED, **TIMEOUT)
    return succeeded(only_partition(reply)).Offset


class Transactor:
    def __init__(self, api: Api, name: str = "shop", generation: str = "kip-890"):
        self.api = api
        self.name = name
        self._versions = GENERATIONS[generation]
        self._is_kip_98 = generation == "kip-98"
        self._sequences: Counter[tuple[Topic, int]] = Counter()
        api.call("FindCoordinator", 3, CoordinatorKey=name, CoordinatorType=1)
        reply = self._call("InitProducerID", 5, TransactionalID=name, TransactionTimeoutMillis=600_000)
        self.id, self.epoch = reply.ProducerID, reply.ProducerEpoch

    def _identity(self) -> dict[str, Any]:
        return {"TransactionalID": self.name, "ProducerID": self.id, "ProducerEpoch": self.epoch}

    def _call(self, api: str, version: int, **fields: Any) -> Message:
        """Insists on success, of the request or of its one partition."""

        def answered() -> Message | None:
            reply = self.api.call(api, version, **fields)
            outcome = only_partition(reply) if hasattr(reply, "Topics") else reply
            return None if outcome.ErrorCode in _NOT_YET else outcome

        return succeeded(wait_for(f"an answer to {api}", answered))

    def send(self, topic: Topic, *records: Record | bytes, partition: int = 0) -> "Transactor":
        place = (topic, partition)
        if self._is_kip_98:
            topics = [{"Topic": topic.name, "Partitions": [partition]}]
            self._call("AddPartitionsToTxn", 3, Topics=topics, **self._identity())
        data = batch(
            records, producer=(self.id, self.epoch, self._sequences[place]), attributes=TRANSACTIONAL
        )
        topics = [topic.entry([{"Partition": partition, "Records": data}])]
        self._call(
            "Produce", self._versions["Produce"], TransactionID=self.name, Acks=-1, Topics=topics, **TIMEOUT
        )
        self._sequences[place] += len(records)
        return self

    def send_offset(self, group: str, topic: Topic, offset: int, partition: int = 0) -> "Transactor":
        if self._is_kip_98:
            self._call("AddOffsetsToTxn", 3, Group=group, **self._identity())
        topics = [topic.entry([{"Partition": partition, "Offset": offset}])]
        version = self._versions["TxnOffsetCommit"]
        self._call("TxnOffsetCommit", version, Group=group, Topics=topics, **self._identity())
        return self

    def commit(self) -> None:
        self._end(commit=True)

    def abort(self) -> None:
        self._end(commit=False)

    def _end(self, commit: bool) -> None:
        reply = self._call("EndTxn", self._versions["EndTxn"], Commit=commit, **self._identity())
        if not self._is_kip_98:
            self.id, self.epoch = reply.ProducerID, reply.ProducerEpoch
            self._sequences.clear()
        self._await_markers()

    def _await_markers(self) -> None:
        """Kafka writes them after its reply."""

        def state() -> str:
            reply = self.api.call("DescribeTransactions", 0, TransactionalIDs=[self.name])
            return only(reply.TransactionStates).State

        wait_for("the markers", lambda: state().startswith("Complete"))
