"""Kafka's command-line tools, used as an operator uses them."""

import json
import re

import pytest

from harness.api import only
from harness.batches import Record, batch
from harness.kafka_tools import ToolError, expect_sound_dump, run_tool, table
from harness.members import Member
from harness.reading import read_to_end
from harness.tools import java
from harness.transactions import Transactor, stable_end
from harness.waiting import now_ms, wait_until_equal

pytestmark = pytest.mark.full


@pytest.fixture
def tool(broker):
    """Takes a tool's class, its command line as one string, and then any words that may hold a space."""
    return lambda name, line, *more: run_tool(
        name, "--bootstrap-server", broker.address, *line.split(), *more
    )


def columns(rows, *names):
    return sorted(tuple(row[name] for name in names) for row in rows)


def test_topics(tool, api):
    def topics(line):
        return tool("TopicCommand", line)

    topics("--create --topic orders --partitions 2 --config retention.ms=60000")
    node = api.call("Metadata").ControllerID
    topics(f"--create --topic placed --replica-assignment {node},{node},{node}")
    with pytest.raises(ToolError, match="already exists"):
        topics("--create --topic orders")
    assert topics("--list --exclude-internal").split() == ["orders", "placed"]
    assert api.partition_count("placed") == 3

    topics("--alter --topic orders --partitions 3")
    described = topics("--describe --topic orders")
    assert re.search(r"PartitionCount: 3\tReplicationFactor: 1\tConfigs: .*retention.ms=60000", described)
    assert re.findall(rf"Partition: (\d)\tLeader: {node}\tReplicas: {node}\tIsr: {node}", described) == [
        *"012"
    ]
    for trouble in ("under-replicated", "unavailable", "under-min-isr"):
        assert topics(f"--describe --{trouble}-partitions") == ""
    paged = topics("--describe --exclude-internal --partition-size-limit-per-response 2")
    assert len(re.findall(r"\tPartition: ", paged)) == 6

    topics("--delete --topic placed")
    wait_until_equal(api.topic_names, ["orders"])


def test_consumer_groups(tool, api, orders):
    def groups(line):
        return tool("consumer.group.ConsumerGroupCommand", line)

    def lag():
        rows = table(groups("--describe --group email"), "GROUP")
        return columns(rows, "TOPIC", "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG")

    api.append(orders, batch([b"event"] * 10))
    api.commit("email", orders, 3)
    assert groups("--list").split() == ["email"]
    assert columns(table(groups("--list --state --type"), "GROUP"), "TYPE", "STATE") == [("Classic", "Empty")]
    assert lag() == [("orders", "3", "10", "7")]

    for target, offset in (
        ("to-latest", 10),
        ("shift-by -4", 6),
        ("by-duration PT1H", 0),
        ("to-offset 5", 5),
    ):
        groups(f"--reset-offsets --group email --topic orders --{target} --execute")
        assert api.committed("email", orders) == offset

    groups("--delete-offsets --group email --topic orders")
    assert api.committed("email", orders) == -1
    api.commit("email", orders, 1)
    assert "successful" in groups("--delete --group email")
    assert api.group_names() == []


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_the_console_producer_and_consumer_and_their_live_group(tool, processes, broker, api, protocol):
    def console(name, line, stdin=b""):
        command = [*java(f"org.apache.kafka.tools.{name}"), "--bootstrap-server", broker.address]
        return processes.start("console", [*command, "--topic", "orders", *line.split()], stdin=stdin)

    def described(view):
        return tool("consumer.group.ConsumerGroupCommand", f"--describe --group email {view}")

    orders = api.create_topic("orders")
    consumer = console(
        "consumer.ConsoleConsumer",
        "--group email --from-beginning --formatter-property print.key=true "
        f"--command-property group.protocol={protocol}",
    )
    lines = ["ada\tfirst", "omar\tطلب", "ada\tlast"]
    stdin = "".join(f"{line}\n" for line in lines).encode()
    assert console("ConsoleProducer", "--reader-property parse.key=true", stdin).wait(90) == 0
    wait_until_equal(consumer.output, lines, 90)

    assert columns(table(described("--members"), "GROUP"), "CLIENT-ID", "#PARTITIONS") == [
        ("console-consumer", "1")
    ]
    assert re.search(r"\bStable +1\b", described("--state"))
    listed = table(tool("GroupsCommand", "--list"), "GROUP")
    assert columns(listed, "GROUP", "TYPE", "PROTOCOL") == [("email", protocol.title(), "consumer")]

    consumer.stop()
    assert api.committed("email", orders) == 3


def test_configs(tool, api, orders):
    def own(entity):
        described = tool("ConfigCommand", f"--describe {entity}")
        return dict(re.findall(r"^  (\S+?)=(\S*) sensitive=false", described, re.MULTILINE))

    def alter(entity, change):
        tool("ConfigCommand", f"--alter {entity} {change}")

    alter("--topic orders", "--add-config retention.ms=60000,cleanup.policy=[compact,delete]")
    wait_until_equal(
        lambda: own("--topic orders"), {"retention.ms": "60000", "cleanup.policy": "compact,delete"}
    )
    alter("--topic orders", "--delete-config cleanup.policy")
    wait_until_equal(lambda: own("--topic orders"), {"retention.ms": "60000"})
    with pytest.raises(ToolError, match=r"retention\.ms"):
        alter("--topic orders", "--add-config retention.ms=soon")
    assert own("--topic orders --all")["cleanup.policy"] == "delete"

    node = api.call("Metadata").ControllerID
    for entity, key, value in (
        (f"--broker {node}", "message.max.bytes", "2000000"),
        ("--broker-defaults", "log.retention.bytes", "3000000"),
        ("--group email", "consumer.session.timeout.ms", "50000"),
    ):
        alter(entity, f"--add-config {key}={value}")
        wait_until_equal(lambda entity=entity, key=key: own(entity).get(key), value)
        alter(entity, f"--delete-config {key}")
        wait_until_equal(lambda entity=entity, key=key: own(entity).get(key), None)


def test_offsets_and_delete_records(tool, api, tmp_path):
    def offsets(time):
        return tool("GetOffsetShell", f"--topic orders --time {time}").split()

    orders, start = api.create_topic("orders", partitions=2), now_ms()
    api.append(orders, batch(Record(b"event", timestamp=start + later) for later in (0, 10, 30, 20)))
    assert offsets("latest") == ["orders:0:4", "orders:1:0"]
    assert offsets("max-timestamp") == ["orders:0:2"]
    assert offsets(start + 5) == ["orders:0:1"]

    plan = tmp_path / "plan.json"
    plan.write_text(
        json.dumps({"version": 1, "partitions": [{"topic": "orders", "partition": 0, "offset": 3}]})
    )
    assert "orders-0\tlow_watermark: 3" in tool("DeleteRecordsCommand", "--offset-json-file", plan)
    assert offsets("earliest") == ["orders:0:3", "orders:1:0"]


def test_log_dirs(tool, api):
    orders, data = api.create_topic("orders", partitions=2), batch([b"x" * 1000])
    api.append(orders, data)
    report = json.loads(tool("LogDirsCommand", "--describe --topic-list orders").splitlines()[-1])
    folder = only(only(report["brokers"])["logDirs"])
    assert folder["error"] is None
    assert columns(folder["partitions"], "partition", "size") == [("orders-0", len(data)), ("orders-1", 0)]


def test_transactions(tool, broker, api, orders):
    def rows(line, first_column):
        return table(tool("TransactionsCommand", line), first_column)

    Transactor(api, "done").send(orders, b"kept").commit()
    stuck = Transactor(api, "stuck").send(orders, Record(b"dropped", timestamp=now_ms() - 3_600_000))

    listed = columns(rows("list", "TransactionalId"), "TransactionalId", "TransactionState")
    assert {("done", "CompleteCommit"), ("stuck", "Ongoing")} <= set(listed)
    described = rows("describe --transactional-id stuck", "CoordinatorId")
    assert columns(described, "ProducerId", "TopicPartitions") == [(str(stuck.id), "orders-0")]
    producers = rows("describe-producers --topic orders --partition 0", "ProducerId")
    assert columns(producers, "CurrentTransactionStartOffset") == [("2",), ("None",)]
    # Old enough to be suspected, and then cleared by its coordinator, which knows of it.
    assert rows("find-hanging --topic orders", "Topic") == []

    tool("TransactionsCommand", "abort --topic orders --partition 0 --start-offset 2")
    assert stable_end(api, orders) == 4
    assert read_to_end(broker.address, "orders").values == [b"kept"]

    forgotten = Transactor(api, "forgotten").send(orders, b"dropped")
    tool("TransactionsCommand", "forceTerminateTransaction --transactionalId", forgotten.name)
    assert stable_end(api, orders) == 6


def test_the_tools_that_look_at_the_cluster(tool, broker, api, orders):
    metadata = api.call("Metadata")
    node = metadata.ControllerID
    assert run_tool("ClusterTool", "cluster-id", "-b", broker.address).split()[-1] == metadata.ClusterID
    assert re.search(r"Produce\(0\): 0 to 13", tool("BrokerApiVersionsCommand", ""))
    assert re.search(r"transaction\.version.*FinalizedVersionLevel: 2", tool("FeatureCommand", "describe"))
    assert re.search(rf"LeaderId: +{node}\n", tool("MetadataQuorumCommand", "describe --status"))
    assert "No partition reassignments" in tool("reassign.ReassignPartitionsCommand", "--list")
    election = tool("LeaderElectionCommand", "--election-type preferred --topic orders --partition 0")
    assert "Valid replica already elected" in election


def dump(daftar, topic, decoder):
    """Each record's key and value, as the decoder prints them."""
    files = ",".join(map(str, daftar.segments(topic, "*")))
    text = run_tool("DumpLogSegments", "--files", files, decoder)
    expect_sound_dump(text)
    pairs = re.findall(r" key: (\{.*\}) payload: (\{.*\})$", text, re.MULTILINE)
    return [(json.loads(key)["data"], json.loads(value)["data"]) for key, value in pairs], text


def test_dump_log_segments_decodes_what_transactions_store(daftar, api, orders):
    Member(api).settle().commit(orders, 1)
    producer = Transactor(api)
    producer.send(orders, b"a").send_offset("email", orders, 2).commit()
    producer.send(orders, b"b").send_offset("email", orders, 3).abort()
    producer.send(orders, b"c")
    daftar.stop()

    records, text = dump(daftar, "__consumer_offsets", "--offsets-decoder")
    offsets = [(key["group"], key["topic"], value["offset"]) for key, value in records if "topic" in key]
    assert offsets == [("email", "orders", offset) for offset in (1, 2)]
    # Until its transaction commits, an offset is in a record of Daftar's own (see docs/storage.md).
    assert set(re.findall(r"Unknown record type (\d+)", text)) == {"16000"}

    records, text = dump(daftar, "__transaction_state", "--transaction-log-decoder")
    assert "Unknown record type" not in text
    assert {(key["transactionalId"], value["producerId"]) for key, value in records} == {
        ("shop", producer.id)
    }
    states = [value["transactionStatus"] for _, value in records]
    assert [state for state in states if state != "Ongoing"] == ["Empty", "CompleteCommit", "CompleteAbort"]
    last = records[-1][1]
    assert (last["transactionStatus"], last["producerEpoch"]) == ("Ongoing", producer.epoch)
    assert last["transactionPartitions"] == [{"topic": "orders", "partitionIds": [0]}]
