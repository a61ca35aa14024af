"""The aiokafka driver, which only consumes. harness/drivers.py says what a driver does."""

import asyncio
import json
import signal
import sys

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener

job = json.loads(sys.argv[1])


def emit(**event):
    print(json.dumps(event), flush=True)


class Reporter(ConsumerRebalanceListener):
    def on_partitions_assigned(self, assigned):
        emit(assigned=[each.partition for each in assigned])

    def on_partitions_revoked(self, revoked):
        emit(revoked=[each.partition for each in revoked])


async def consume():
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    consumer = AIOKafkaConsumer(
        bootstrap_servers=job["brokers"], group_id=job["group"], auto_offset_reset="earliest"
    )
    consumer.subscribe([job["topic"]], listener=Reporter())
    async with consumer:
        while not stopping.is_set():
            for messages in (await consumer.getmany(timeout_ms=100)).values():
                for each in messages:
                    headers = {name: value.decode() for name, value in each.headers}
                    emit(record={"key": each.key.decode(), "value": each.value.decode(), "headers": headers})


asyncio.run({"consume": consume}[job["op"]]())
