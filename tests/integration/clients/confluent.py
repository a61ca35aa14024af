"""The confluent-kafka driver. harness/drivers.py says what a driver does."""

import json
import signal
import sys
import threading
import time

from confluent_kafka import (
    AcknowledgeType,
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaException,
    Producer,
    ShareConsumer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

job = json.loads(sys.argv[1])
topic, group = job["topic"], job.get("group")
base = {"bootstrap.servers": job["brokers"]} | job.get("properties", {})


def emit(**event):
    print(json.dumps(event), flush=True)


def create():
    admin = AdminClient(base)
    admin.create_topics([NewTopic(topic, job["partitions"], job["replication"])])[topic].result()


def produce():
    config = base | {"enable.idempotence": job.get("idempotent", False)}
    producer = Producer(config | {"compression.type": job.get("codec", "none")})

    def delivered(error, _message):
        if error:
            raise KafkaException(error)

    for record in job["records"]:
        producer.produce(topic, on_delivery=delivered, **record)
    producer.flush()


def stop_signal():
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    return stopping


def contents(message):
    def text(data):
        return (data or b"").decode()

    headers = {name: text(value) for name, value in message.headers() or []}
    return {"key": text(message.key()), "value": text(message.value()), "headers": headers}


def consume():
    config = base | {"group.id": group, "auto.offset.reset": "earliest"}
    if job.get("cooperative"):
        config["partition.assignment.strategy"] = "cooperative-sticky"
    if "assignor" in job:
        config |= {"group.protocol": "consumer", "group.remote.assignor": job["assignor"]}
    if "instance" in job:
        config["group.instance.id"] = job["instance"]
    stopping = stop_signal()

    def report(change):
        return lambda _consumer, partitions: emit(**{change: [each.partition for each in partitions]})

    consumer = Consumer(config)
    subscription = f"^{topic}" if job.get("regex") else topic
    consumer.subscribe([subscription], on_assign=report("assigned"), on_revoke=report("revoked"))
    while not stopping.is_set():
        message = consumer.poll(0.1)
        if message is None:
            continue
        if message.error():
            print(message.error(), file=sys.stderr)
            continue
        emit(record=contents(message))
    consumer.close()


def now():
    return time.time_ns() // 1_000_000


def take_job(consumer, message):
    place = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
    taken = contents(message) | place | {"attempt": message.delivery_count(), "at": now()}
    emit(job=taken)
    time.sleep(job.get("seconds", 0))
    verdict = job.get("verdicts", {}).get(taken["value"], "accept")
    consumer.acknowledge(message, AcknowledgeType[verdict.upper()])
    outcomes = list(consumer.commit_sync().values())
    if outcomes and not any(outcomes):
        emit(done=taken | {"verdict": verdict})
    else:
        print("not confirmed:", outcomes, file=sys.stderr)


def work():
    config = base | {"group.id": group, "share.acknowledgement.mode": "explicit"}
    if "batch" in job:
        config["max.poll.records"] = job["batch"]
    stopping, left = stop_signal(), job.get("limit", sys.maxsize)
    consumer = ShareConsumer(config)
    emit(started=now())
    consumer.subscribe(topic.split(","))
    while left and not stopping.is_set():
        for message in consumer.poll(0.1):
            if message.error():
                print(message.error(), file=sys.stderr)
            elif left and not stopping.is_set():
                take_job(consumer, message)
                left -= 1
    consumer.close()


def list_offsets(admin, spec):
    partitions = admin.list_topics(topic).topics[topic].partitions
    found = admin.list_offsets({TopicPartition(topic, index): spec for index in partitions})
    return {each.partition: future.result().offset for each, future in found.items()}


def lag():
    admin = AdminClient(base)
    committed = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group].result()
    done = sum(max(each.offset, 0) for each in committed.topic_partitions if each.topic == topic)
    emit(lag=sum(list_offsets(admin, OffsetSpec.latest()).values()) - done)


def rewind():
    admin = AdminClient(base)
    spec = OffsetSpec.for_timestamp(job["timestamp"]) if "timestamp" in job else OffsetSpec.earliest()
    ends = list_offsets(admin, OffsetSpec.latest())
    targets = [
        TopicPartition(topic, index, offset if offset >= 0 else ends[index])
        for index, offset in list_offsets(admin, spec).items()
    ]
    altered = admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, targets)])
    for each in altered[group].result().topic_partitions:
        if each.error:
            raise KafkaException(each.error)


def transactional_producer():
    producer = Producer(base | {"transactional.id": "shop"})
    producer.init_transactions()
    return producer


def end_transaction(producer, how):
    {"commit": producer.commit_transaction, "abort": producer.abort_transaction}[how]()


def send_all(producer, to, records):
    for record in records:
        producer.produce(to, **record)
    producer.flush()


def transact():
    producers, begun = {}, set()
    for name, action in job["steps"]:
        if name not in producers:
            producers[name] = transactional_producer()
        if name not in begun:
            producers[name].begin_transaction()
            begun.add(name)
        if isinstance(action, list):
            send_all(producers[name], topic, action)
        else:
            end_transaction(producers[name], action)
            begun.remove(name)


def copy():
    producer = transactional_producer()
    consumer = Consumer(
        base | {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    )
    consumer.subscribe([topic])
    messages = consumer.consume(job["count"])
    producer.begin_transaction()
    send_all(producer, job["to"], [{"key": each.key(), "value": each.value().upper()} for each in messages])
    positions = consumer.position(consumer.assignment())
    producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
    end_transaction(producer, job["end"])
    consumer.close()


{op.__name__: op for op in (create, produce, consume, work, lag, rewind, transact, copy)}[job["op"]]()
