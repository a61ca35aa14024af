"""The commands against two brokers of Apache Kafka, so that leaders and coordinators have to be found."""

import json
import subprocess
from functools import partial

import pytest

from harness import ROOT
from harness.cli import Cli
from harness.reference import free_ports, listens
from harness.waiting import wait_for, wait_until_equal

pytestmark = [pytest.mark.full, pytest.mark.long, pytest.mark.timeout(600)]

SETTINGS = [
    "group.initial.rebalance.delay.ms=0",
    "offsets.topic.num.partitions=4",
    "share.coordinator.state.topic.num.partitions=2",
]


@pytest.fixture
def on_kafka(processes, tmp_path):
    kafka = ROOT / "scripts/kafka"
    subprocess.run([kafka, "classpath"], check=True, stdout=subprocess.DEVNULL)  # Installs it.
    first, second, controller = free_ports(3)
    mere_broker = ["node.id=2", "process.roles=broker", f"listeners=PLAINTEXT://127.0.0.1:{second}"]
    brokers = {}
    for port, own in ((first, []), (second, mere_broker)):
        command = [
            kafka,
            "serve",
            "--port",
            port,
            "--controller-port",
            controller,
            "--data-dir",
            tmp_path / str(port),
        ]
        brokers[port] = processes.start(
            "kafka", command + [word for setting in SETTINGS + own for word in ("--set", setting)]
        )
    for port, process in brokers.items():
        wait_for("Kafka to listen", partial(listens, process, port), within=180)
        Cli(processes, f"127.0.0.1:{port}")("health --wait 50s")
    return Cli(processes, f"127.0.0.1:{first}")


def test_all_but_the_extensions_works_on_kafka(on_kafka):
    cli = on_kafka
    cli("topic create orders -p 4 -c retention.ms=7d")
    assert {each["leader"] for each in cli.json("topic describe orders")[0]["partitions"]} == {1, 2}
    sent = [f"k{n % 50} {n}" for n in range(100_000)]
    cli(r"topic produce orders -f '%k %v\n' -z zstd -o ''", stdin="\n".join(sent))
    assert sorted(cli(r"topic consume orders -o :end -f '%k %v\n'").lines) == sorted(sent)

    groups = ["a", "b", "c", "d"]
    for group in groups:
        assert len(cli(r"topic consume orders -n 9 -f '%v\n' -g", group).lines) == 9
        assert cli.json("group describe", group)[0]["total_lag"] > 0
        cli("group seek --to -1", group)
        assert cli.json("group describe", group)[0]["total_lag"] == 4
    assert {each["broker"] for each in cli.json("group list")} == {1, 2}
    for extension in ("group pause a", "group seek a --to start --live", "queue describe a"):
        assert "only Daftar" in cli.fails(extension)
    cli("group delete --yes", *groups)

    assert all(each["new_start_offset"] > 0 for each in cli.json("topic trim orders -o -2 --yes"))
    cli("group alter invoices --set share.auto.offset.reset=earliest")
    done = cli("queue work invoices --topic orders --concurrency 2 -n 8 --json -- true")
    assert sorted((job["partition"], job["outcome"]) for job in map(json.loads, done.lines)) == [
        (n // 2, "accepted") for n in range(8)
    ]
    assert "not Daftar" in done.err
    assert cli.json("group describe invoices")[0]["type"] == "share"

    cli("topic alter orders --set retention.bytes=1GiB")
    cli("topic add-partitions orders -n 1")
    cli("topic produce orders -p 4", stdin="new\n")
    cli("topic produce fresh --allow-auto-topic-creation", stdin="new\n")
    assert cli.json("bench consume -n 10000")["records"] == 10_000
    cli("user create shop -p secret")
    wait_until_equal(lambda: [each["user"] for each in cli.json("user list")], ["shop"])
    assert "SECURITY_DISABLED" in cli.fails("acl list")
    cli("topic delete orders fresh --yes")
    wait_until_equal(lambda: cli.json("topic list"), [])
