"""The benchmarks of what Kafka has no match for: delayed jobs and routes. Each round has a new broker."""

import time
from collections.abc import Callable
from typing import Any

from brokers import Daftar
from report import Figure, Round

# A broker frees its caches within three of its 10 s ticks of the last write.
REST_SECONDS = 35

# Runs a workload of daftar-load-franz, and returns what it printed.
Load = Callable[[str], Any]


def due(broker: Daftar, load: Load) -> list[Figure]:
    broker.start()
    late = load("due")
    return [
        Figure(f"`due`: {what}, {name}", late[kind][f"{name}_seconds"] * 1000, "ms")
        for kind, what in (
            ("delayed", "from a delay's end to a worker"),
            ("plain", "from a send to a worker"),
        )
        for name in ("median", "p99")
    ]


def delayed(broker: Daftar, load: Load) -> list[Figure]:
    broker.start()
    without = Round(**load("drain")).rate
    broker.start()
    load("postpone")
    memory = broker.megabytes("VmRSS")
    time.sleep(REST_SECONDS)
    memory_at_rest = broker.megabytes("VmRSS")
    broker.stop()
    began = time.time()
    broker.resume()
    restart = load("first")["served_at"] - began
    memory_after = broker.megabytes("VmRSS")
    beside = Round(**load("drain")).rate
    return [
        Figure("`delayed`: memory straight after a million jobs came", memory, "MB"),
        Figure("`delayed`: memory at rest, while they wait", memory_at_rest, "MB"),
        Figure("`delayed`: exec after `kill -9` to a due job served", restart * 1000, "ms"),
        Figure("`delayed`: memory after that", memory_after, "MB"),
        Figure("`delayed`: due jobs beside the million", beside, "jobs/s"),
        Figure("`delayed`: due jobs without them", without, "jobs/s"),
    ]


def route(broker: Daftar, load: Load) -> list[Figure]:
    broker.start()
    one = Round(**load("route"))
    return [
        Figure("`route`: a backlog copied", one.rate, "records/s"),
        Figure("`route`: CPU", one.cpu_microseconds_each, "µs/record"),
    ]


QUEUE_WORKLOADS = {workload.__name__: workload for workload in (due, delayed, route)}
