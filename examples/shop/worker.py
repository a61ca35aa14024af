"""Works through one of the shop's queues. Start as many as you like: they share its jobs."""

import argparse
import json
import os
import signal
import threading
import time
from datetime import UTC, datetime
from typing import Any

from confluent_kafka import AcknowledgeType, Message, ShareConsumer

Order = dict[str, Any]
VAT_PERCENT = {"DE": 19, "EG": 14, "FR": 20}


def email(order: Order) -> str:
    time.sleep(0.1)  # The mail server is slow.
    return "emailed"


def text(order: Order) -> str:
    return "texted"


def invoice(order: Order) -> str:
    if order["country"] not in VAT_PERCENT:
        raise LookupError(f"no VAT rate for {order['country']}")
    return f"invoiced with {order['cents'] * VAT_PERCENT[order['country']] // 100} cents of VAT"


def pack(order: Order) -> str:
    time.sleep(0.2)
    return "packed"


# Each group of daftar.yaml, with its topics and its work.
QUEUES = {
    "email": (["email"], email),
    "sms": (["sms"], text),
    "invoices": (["invoices"], invoice),
    "packing": (["express", "parcels"], pack),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("queue", choices=QUEUES)
group = parser.parse_args().queue
topics, work = QUEUES[group]


def say(*words: object) -> None:
    print(datetime.now(UTC).isoformat(timespec="milliseconds"), *words, flush=True)


def attempt(job: Message) -> AcknowledgeType:
    try:
        order = json.loads(job.value() or b"")
        name = order["id"]
    except (ValueError, LookupError, TypeError):
        say(f"offset {job.offset()} is not an order")
        return AcknowledgeType.REJECT  # Another attempt would not help.
    try:
        say(name, work(order))
        return AcknowledgeType.ACCEPT
    except Exception as error:
        say(name, f"failed on attempt {job.delivery_count()}: {error}")
        return AcknowledgeType.RELEASE


stopping = threading.Event()
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: stopping.set())

brokers = os.environ.get("DAFTAR_BROKERS", "127.0.0.1:9092")
config = {"bootstrap.servers": brokers, "group.id": group, "share.acknowledgement.mode": "explicit"}
with ShareConsumer(config) as consumer:
    consumer.subscribe(topics)
    while not stopping.is_set():
        for job in consumer.poll(0.5):
            if stopping.is_set():
                break  # Closing gives the rest back, and costs them no attempt.
            if job.error():
                say(job.error())
                continue
            consumer.acknowledge(job, attempt(job))
            consumer.commit_sync()
