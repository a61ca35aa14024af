"""Takes orders. Each is one event, which the broker routes, and one reminder for later."""

import argparse
import json
import os
import uuid

from confluent_kafka import KafkaError, KafkaException, Message, Producer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--orders", type=int, default=1, help="how many")
parser.add_argument("--country", default="DE", help="invoices fail unless worker.py knows its VAT")
parser.add_argument("--shipping", choices=["standard", "express"], default="standard")
parser.add_argument("--sms", action="store_true", help="the customer wants a text too")
parser.add_argument("--remind-ms", type=int, default=5000, help="when to ask for a review")
options = parser.parse_args()


def check(error: KafkaError | None, _message: Message) -> None:
    if error:
        raise KafkaException(error)


brokers = os.environ.get("DAFTAR_BROKERS", "127.0.0.1:9092")
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True, "on_delivery": check})
for _ in range(options.orders):
    name = f"order-{uuid.uuid4().hex[:8]}"
    order = json.dumps({"id": name, "cents": 1999, "country": options.country})
    event = "order.paid.sms" if options.sms else "order.paid"
    producer.produce("orders", order, key=event, headers={"shipping": options.shipping})
    producer.produce("later", order, key=name, headers={"daftar-delay-ms": str(options.remind_ms)})
    print(name)
producer.flush()
