"""Kafka's tools for share groups."""

import pytest

from harness.batches import batch
from harness.kafka_tools import run_tool, table
from harness.shares import ACCEPT, Sharer, new_group, progress, wait_until_finished
from harness.tools import java

pytestmark = pytest.mark.full


def test_share_groups(broker, api, orders):
    group = new_group(api)

    def tool(line):
        return run_tool(
            "consumer.group.ShareGroupCommand", "--bootstrap-server", broker.address, *line.split()
        )

    def shown(line, *names):
        return [tuple(row[name] for name in names) for row in table(tool(f"--group {group} {line}"), "GROUP")]

    api.append(orders, batch([b"job"] * 10))
    member = Sharer(broker.connect(), group, orders).join()
    member.take()
    member.ack((0, 9, ACCEPT))
    api.append(orders, batch([b"job"] * 2))
    assert tool("--list").split() == [group]
    assert table(tool("--list --state"), "GROUP") == [{"GROUP": group, "STATE": "Stable"}]
    assert shown("--describe", "TOPIC", "PARTITION", "LAG") == [("orders", "0", "2")]
    assert shown("--describe --members", "CONSUMER-ID", "ASSIGNMENT") == [(member.id, "orders:0")]

    member.close()
    member.leave()
    assert shown("--reset-offsets --topic orders --to-earliest --execute", "NEW-OFFSET") == [("0",)]
    assert progress(api, group, orders) == (0, 12)
    deleted = table(tool(f"--delete-offsets --group {group} --topic orders"), "TOPIC")
    assert deleted == [{"TOPIC": "orders", "STATUS": "Successful"}]
    assert progress(api, group, orders) == (-1, -1)
    assert "successful" in tool(f"--delete --group {group}")
    assert api.group_names() == []


def run(processes, broker, name, line):
    command = [*java(f"org.apache.kafka.tools.{name}"), "--bootstrap-server", broker.address, *line.split()]
    process = processes.start("tool", command)
    assert process.wait(within=90) == 0
    return process.output()


def test_console_share_consumer(processes, broker, api, orders):
    group = new_group(api)
    api.append(orders, batch([b"one", b"two"]))
    line = f"--topic orders --group {group} --max-messages 2 --formatter-property print.delivery=true"
    for flag, attempt in (("--release", 1), ("", 2)):
        printed = run(processes, broker, "consumer.ConsoleShareConsumer", f"{line} {flag}")
        assert printed == [f"Delivery:{attempt}\tone", f"Delivery:{attempt}\ttwo"]
    wait_until_finished(api, group, orders)


def test_share_consumer_performance(processes, broker, api, orders):
    group = new_group(api)
    for _ in range(50):
        api.append(orders, batch([bytes(100)] * 100))
    line = f"--topic orders --group {group} --num-records 5000 --threads 2 --timeout 30000"
    names, values = (row.split(", ") for row in run(processes, broker, "ShareConsumerPerformance", line)[-2:])
    assert dict(zip(names, values, strict=True))["data.consumed.in.nMsg"] == "5000"
    wait_until_finished(api, group, orders)
