"""Times a scrape of /metrics on a broker with many partitions and groups, and what it costs a producer."""

import argparse
import http.client
import json
import socket
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from basics import HOST, BenchError
from brokers import PATIENCE_SECONDS, Daftar
from compare import IDLE_SECONDS, in_scratch, say
from options import add_places
from report import number, table

SCRAPES = 15
SECONDS_BETWEEN_SCRAPES = 0.25  # Beside the producer, and sixty times as often as is usual.
PRODUCER_ROUNDS = 3
PRODUCED_RECORDS = 10_000


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


@dataclass(frozen=True)
class Estate:
    """Every partition has records, and each group is behind in all the partitions of one topic."""

    broker: Daftar
    topics: int
    width: int
    groups: int

    def fill(self) -> None:
        places = [(topic, index) for topic in range(self.topics) for index in range(self.width)]
        lines = "".join(f"topic-{topic} {index} event\n" * (SCRAPES + 2) for topic, index in places)
        self.broker.run("topic", "produce", "-f", r"%t %p %v\n", "-o", "", given=lines.encode())

    def commit_all(self, offset: int) -> None:
        """By OffsetCommit version 2, with no member."""
        partitions = b"".join(struct.pack(">iqh", index, offset, 0) for index in range(self.width))
        accepted = b"".join(struct.pack(">ih", index, 0) for index in range(self.width))
        with socket.create_connection((HOST, self.broker.port), PATIENCE_SECONDS) as connection:
            replies = connection.makefile("rb")
            for group in range(self.groups):
                request = struct.pack(">hhih", 8, 2, 0, -1) + string(f"group-{group}")
                request += struct.pack(">ihqi", -1, 0, -1, 1) + string(f"topic-{group % self.topics}")
                request += struct.pack(">i", self.width) + partitions
                connection.sendall(struct.pack(">i", len(request)) + request)
                if not replies.read(int.from_bytes(replies.read(4))).endswith(accepted):
                    raise BenchError("a commit was refused")

    def scrape(self) -> tuple[float, bytes]:
        """Returns the milliseconds from connecting to the last byte, and the text."""
        began = time.perf_counter()
        connection = http.client.HTTPConnection(HOST, self.broker.http_port, timeout=PATIENCE_SECONDS)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read()
        taken = time.perf_counter() - began
        connection.close()
        if text.count(b"\ndaftar_group_lag_records{") != self.groups:
            raise BenchError("a scrape left groups out")
        return taken * 1000, text

    def ack_times(self, scraped: bool) -> list[float]:
        """Of a lone producer, in milliseconds: the median, the 99th percentile and the longest."""
        command = self.broker.command("bench", "latency", "-n", str(PRODUCED_RECORDS), "--json")
        with subprocess.Popen(command, stdout=subprocess.PIPE) as producer:
            while scraped and producer.poll() is None:
                self.scrape()
                time.sleep(SECONDS_BETWEEN_SCRAPES)
            printed, _ = producer.communicate()
        if producer.returncode != 0:
            raise BenchError("the producer failed")
        return [json.loads(printed)[f"ack_{which}_ms"] for which in ("p50", "p99", "max")]


def scrape_table(estate: Estate) -> str:
    rows = []
    for label, moving in (("Groups stand still", False), ("Every group has moved since the last", True)):
        times, timed = [], []
        for index in range(SCRAPES):
            if moving:
                estate.commit_all(index + 1)
            taken, text = estate.scrape()
            times.append(taken)
            timed.append(text.count(b"\ndaftar_group_lag_seconds{"))
            time.sleep(SECONDS_BETWEEN_SCRAPES)
        sizes = [f"{number(len(text) / 1000)} kB", f"{median(timed):,.0f}"]
        rows.append([label, f"{number(median(times))} ms", f"{number(max(times))} ms", *sizes])
    return table(["Scrape", "Median", "Slowest", "Size", "Groups with lag in seconds"], rows)


def producer_table(estate: Estate) -> str:
    rounds = [
        (estate.ack_times(scraped=False), estate.ack_times(scraped=True)) for _ in range(PRODUCER_ROUNDS)
    ]
    rows = [
        [label, *(f"{number(median(each[side][column] for each in rounds))} ms" for column in range(3))]
        for side, label in enumerate(("No scrapes", f"Scraped, {SECONDS_BETWEEN_SCRAPES} s apart"))
    ]
    return table(["A lone producer's acks", "Median", "99th percentile", "Slowest"], rows)


def measure(arguments: argparse.Namespace, folder: Path) -> str:
    binary = arguments.binary.resolve()
    broker = Daftar(folder, [], binary)
    estate = Estate(broker, arguments.topics, arguments.partitions // arguments.topics, arguments.groups)
    broker.config = folder / "daftar.yaml"
    declared = {f"topic-{index}": {"partitions": estate.width} for index in range(estate.topics)}
    broker.config.write_text(json.dumps({"topics": declared}))
    try:
        broker.start()
        say(f"filling {estate.topics * estate.width} partitions")
        estate.fill()
        estate.commit_all(0)
        time.sleep(IDLE_SECONDS)
        return f"{scrape_table(estate)}\n\n{producer_table(estate)}"
    finally:
        broker.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--partitions", type=int, default=10_000, help="in all (default: %(default)s)")
    add("--topics", type=int, default=1000, help="(default: %(default)s)")
    add("--groups", type=int, default=1000, help="(default: %(default)s)")
    add_places(parser)
    arguments = parser.parse_args()
    if not 0 < arguments.topics <= arguments.partitions or arguments.groups <= 0:
        parser.error("there must be a group, a topic, and a partition for each topic")
    in_scratch(arguments.scratch, lambda folder: print(measure(arguments, folder)))


if __name__ == "__main__":
    main()
