"""Does one job with librdkafka. bench/stock_clients.py says what a job and its outcome are."""

import json
import sys
import time
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

RECORDS_AT_A_TIME = 500

mode, job = sys.argv[1], json.loads(sys.argv[2])
topic, count, value = job["topic"], job["count"], b"x" * job["record_bytes"]


def check_delivery(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)


def new_producer(settings: dict[str, Any]) -> Producer:
    common = {"bootstrap.servers": job["address"], "enable.idempotence": True, "on_delivery": check_delivery}
    producer = Producer(common | settings)
    producer.list_topics(topic)  # Or the first record would wait for a timer to look the topic up.
    return producer


def produce() -> dict[str, Any]:
    producer = new_producer({"delivery.report.only.error": True})

    def send(index: int) -> None:
        while True:
            try:
                return producer.produce(topic, value, b"%d" % index)
            except BufferError:
                producer.poll(0.001)

    # The first record waits for a connection and a producer id.
    send(0)
    producer.flush()
    began = time.perf_counter()
    for index in range(1, count):
        send(index)
    producer.flush()
    return {"records": count, "rate": (count - 1) / (time.perf_counter() - began)}


def ack() -> dict[str, Any]:
    producer = new_producer({"linger.ms": 0})
    latencies = []
    for _ in range(count):
        began = time.perf_counter()
        producer.produce(topic, value)
        producer.flush()
        latencies.append(time.perf_counter() - began)
    return {"records": count, "rate": count / sum(latencies), "latencies": latencies}


def consume() -> dict[str, Any]:
    consumer = Consumer(
        {
            "bootstrap.servers": job["address"],
            "group.id": job["group"],
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": job["fetch_wait_ms"],
            # By default it stops fetching for a second whenever its queue is full.
            "fetch.queue.backoff.ms": job["fetch_wait_ms"],
        }
    )
    assigned: list[float] = []
    consumer.subscribe([topic], on_assign=lambda *_: assigned.append(time.perf_counter()))
    records = 0
    while records < count:
        for message in consumer.consume(min(RECORDS_AT_A_TIME, count - records), timeout=1):
            if message.error():
                raise KafkaException(message.error())
            records += 1
    seconds = time.perf_counter() - assigned[0]
    read = sum(max(0, each.offset) for each in consumer.position(consumer.assignment()))
    consumer.close()
    return {"records": read, "rate": records / seconds}


print(json.dumps({"produce": produce, "ack": ack, "consume": consume}[mode]()))
