"""What each stock client can do beyond the lab."""

import pytest

from harness.api import only, succeeded
from harness.batches import CODECS, Record, batch
from harness.drivers import Kcat, by_key, shares
from harness.waiting import wait_for, wait_until_equal


def events(count, label="event", **more):
    return [{"key": f"key-{n}", "value": f"{label} {n} " + "padding " * 40} | more for n in range(count)]


def skip_for(client_name, lacking, reason):
    if client_name == lacking:
        pytest.skip(f"{lacking} {reason}")


def test_each_codec_is_stored_as_sent_and_read_back(client, client_name, api):
    codecs = ["gzip"] if client_name == "kafkajs" else CODECS[1:]
    orders = api.create_topic("orders")
    sent = []
    for codec in codecs:
        client.produce("orders", events(20, codec), codec=codec)
        assert {each.codec for each in api.batches(orders, offset=len(sent))} == {codec}
        sent += events(20, codec)

    got = client.consume("orders", "email").wait_for_records(len(sent))
    assert [each["value"] for each in got] == [each["value"] for each in sent]


def test_headers_arrive(client, orders):
    sent = events(3, headers={"trace-id": "4bf92f35", "source": "متجر"})
    client.produce("orders", sent)
    assert client.consume("orders", "email").wait_for_records(3) == sent


def test_an_idempotent_producer_stores_each_record_once(client, api, orders):
    sent = events(100)
    client.produce("orders", sent, idempotent=True)
    assert api.values(orders) == [each["value"].encode() for each in sent]
    assert only(list({each.producer_id for each in api.batches(orders)})) >= 0


def test_cooperative_members_give_up_only_what_moves(client, client_name, api):
    skip_for(client_name, "kafkajs", "rebalances only eagerly")
    api.create_topic("orders", partitions=4)
    first = client.consume("orders", "email", cooperative=True)
    wait_until_equal(first.partitions, {0, 1, 2, 3})

    second = client.consume("orders", "email", cooperative=True)
    wait_until_equal(lambda: shares([first, second]), [2, 2])
    assert {index for taken in first.all("revoked") for index in taken} == second.partitions()
    assert api.describe_group("email").Protocol == "cooperative-sticky"


def test_a_static_member_comes_back_without_a_rebalance(client, client_name, api):
    skip_for(client_name, "kafkajs", "has no static members")
    api.create_topic("orders", partitions=4)
    steady = client.consume("orders", "email", instance="steady")
    wait_for("the leader to join", steady.has_joined)
    flaky = client.consume("orders", "email", instance="flaky")
    wait_until_equal(lambda: shares([steady, flaky]), [2, 2])
    rebalances = steady.all("assigned")

    flaky.process.kill()
    returned = client.consume("orders", "email", instance="flaky")
    wait_until_equal(returned.partitions, flaky.partitions())
    assert steady.all("assigned") == rebalances
    assert sorted(each.InstanceID for each in api.describe_group("email").Members) == ["flaky", "steady"]


@pytest.mark.differs
def test_a_consumer_that_starts_before_its_topic_gets_the_records(client, client_name):
    skip_for(client_name, "kcat", "forbids creating the topic, and exits on hearing that it is missing")
    worker = client.consume("orders", "email")
    wait_for("a first look", lambda: worker.has_joined() or "orders" in "".join(worker.process.log()))
    client.produce("orders", events(3))
    # Left to their periodic refresh, clients take five minutes.
    assert by_key(worker.wait_for_records(3, within=20)) == by_key(events(3))


def test_producing_creates_the_topic(client, api):
    client.produce("fresh", events(3))
    assert api.values(api.topic("fresh")) == [each["value"].encode() for each in events(3)]


@pytest.mark.differs
def test_a_topic_that_asks_for_three_replicas_works(client, api):
    client.create("orders", partitions=2, replication=3)
    assert [len(each.Replicas) for each in succeeded(api.metadata("orders")).Partitions] == [1, 1]
    client.produce("orders", events(5))
    assert by_key(client.consume("orders", "email").wait_for_records(5)) == by_key(events(5))


@pytest.mark.long
def test_a_live_consumer_carries_on_after_the_broker_is_killed(client, client_name, daftar, orders):
    skip_for(client_name, "kcat", "exits when no broker is up")
    worker = client.consume("orders", "email")
    client.produce("orders", events(3, "before"))
    wait_until_equal(lambda: client.lag("orders", "email"), 0)

    daftar.crash_and_restart()
    client.produce("orders", events(3, "after"))
    assert by_key(worker.wait_for_records(6, within=60)) == by_key(events(3, "before") + events(3, "after"))


def test_kcat_follows_a_topic_whose_batches_exceed_its_fetch_limit(processes, broker, api, orders):
    api.append(orders, batch([Record(b"x" * 500_000)]))
    kcat = Kcat(processes, broker.address).run(
        "-C", "-t", "orders", "-u", "-q", "-f", "%o %S\n", "-X", "max.partition.fetch.bytes=1024"
    )
    expected = ["0 500000"]
    for offset in range(1, 5):
        wait_until_equal(kcat.output, expected)
        api.append(orders, batch([b"small"]))
        expected.append(f"{offset} 5")
    wait_until_equal(kcat.output, expected)
    assert kcat.log() == []
