"""What a real consumer, librdkafka's, makes of a partition."""

from contextlib import closing
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, TopicPartition

from harness.batches import Record
from harness.waiting import PATIENCE


class Reading(NamedTuple):
    records: list[Record]
    end: int

    @property
    def values(self) -> list[bytes | None]:
        return [record.value for record in self.records]


def read_to_end(
    address: str, topic: str, partition: int = 0, offset: int = 0, committed: bool = True
) -> Reading:
    config = {
        "bootstrap.servers": address,
        "group.id": "never-joined",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "error",
        "check.crcs": True,
        "fetch.wait.max.ms": 10,
        "isolation.level": "read_committed" if committed else "read_uncommitted",
    }
    records = []
    with closing(Consumer(config)) as consumer:
        consumer.assign([TopicPartition(topic, partition, offset)])
        while (message := consumer.poll(PATIENCE)) is not None:
            if error := message.error():
                assert error.code() == KafkaError._PARTITION_EOF, error.str()
                return Reading(records, message.offset())
            records.append(
                Record(message.value(), message.key(), message.timestamp()[1], offset=message.offset())
            )
    raise AssertionError(f"the consumer is stuck after {len(records)} records")
