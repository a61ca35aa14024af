"""Runs transactions with librdkafka until it is killed. Arguments: brokers, name, first number, seed.

Each writes its number to both partitions of the topic, and as the group's offset. It prints `committing`,
`committed` and `aborted`, each with the number.
"""

import itertools
import random
import sys

from confluent_kafka import Consumer, Producer, TopicPartition

brokers, name, first, seed = sys.argv[1:]
chance = random.Random(seed)
consumer = Consumer({"group.id": name})
group = consumer.consumer_group_metadata()
producer = Producer({"bootstrap.servers": brokers, "transactional.id": name, "linger.ms": 0})
producer.init_transactions()
producer.list_topics(name)  # Otherwise the first transaction waits a second for metadata.

for number in itertools.count(int(first)):
    producer.begin_transaction()
    for partition in range(2):
        producer.produce(name, str(number), partition=partition)
    producer.send_offsets_to_transaction([TopicPartition(name, 0, number)], group)
    if chance.random() < 0.3:
        producer.flush()  # Otherwise the abort might leave nothing in the log.
        producer.abort_transaction()
        print("aborted", number, flush=True)
    else:
        print("committing", number, flush=True)
        producer.commit_transaction()
        print("committed", number, flush=True)
