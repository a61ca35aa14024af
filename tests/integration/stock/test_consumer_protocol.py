"""Stock clients in groups whose partitions the broker assigns (KIP-848)."""

import pytest

from harness.api import succeeded
from harness.drivers import by_key, shares
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.settings(
    {
        "group.consumer.min.heartbeat.interval.ms": 200,
        "group.consumer.heartbeat.interval.ms": 200,
        "group.consumer.min.session.timeout.ms": 10_000,
        "group.consumer.session.timeout.ms": 10_000,
    }
)


@pytest.fixture(
    params=["confluent"] + [pytest.param(name, marks=pytest.mark.full) for name in ("java", "franz")]
)
def client_name(request):
    return request.param


def events(label, count=20):
    return [{"key": f"key-{n}", "value": f"{label} {n}"} for n in range(count)]


def consume(client, topic="orders", assignor="uniform", **options):
    return client.consume(topic, "email", assignor=assignor, **options)


def records_of(workers):
    return by_key([record for worker in workers for record in worker.all("record")])


@pytest.mark.parametrize("assignor", ["uniform", "range"])
def test_members_share_a_topic_and_hand_over_without_loss_or_repeats(client, api, assignor):
    api.create_topic("orders", partitions=4)
    first = consume(client, assignor=assignor)
    client.produce("orders", events("one"))
    first.wait_for_records(20)

    second = consume(client, assignor=assignor)
    wait_until_equal(lambda: shares([first, second]), [2, 2])
    assert {index for taken in first.all("revoked") for index in taken} == second.partitions()
    assert succeeded(api.describe_consumer_group("email")).AssignorName == assignor
    client.produce("orders", events("two"))
    wait_until_equal(lambda: records_of([first, second]), by_key(events("one") + events("two")))

    first.close()
    wait_until_equal(second.partitions, {0, 1, 2, 3})
    client.produce("orders", events("three"))
    everything = by_key(events("one") + events("two") + events("three"))
    wait_until_equal(lambda: records_of([first, second]), everything)


def test_a_topic_that_comes_and_grows_is_assigned_at_once(client, client_name, api):
    worker = consume(client)
    # Java creates the topic itself, and franz-go joins only once it is there.
    if client_name == "confluent":
        wait_for("the member to join", lambda: api.describe_consumer_group("email").Members)
    api.try_create("orders")
    wait_until_equal(worker.partitions, {0})
    succeeded(api.grow_topic("orders", 3))
    wait_until_equal(worker.partitions, {0, 1, 2})
    client.produce("orders", events("grown"))
    assert by_key(worker.wait_for_records(20)) == by_key(events("grown"))


def test_a_regex_finds_old_and_new_topics(client):
    client.produce("orders-east", events("east"))
    client.produce("refunds", events("refund"))
    worker = consume(client, "orders-.*", regex=True)
    worker.wait_for_records(20)
    client.produce("orders-west", events("west"))
    worker.wait_for_records(40)
    assert by_key(worker.close()) == by_key(events("east") + events("west"))


def test_a_static_member_comes_back_to_its_partitions(client, client_name, api):
    if client_name == "franz":
        pytest.skip("franz leaves without its instance id, which Kafka refuses too")
    api.create_topic("orders", partitions=4)
    steady, flaky = consume(client, instance="steady"), consume(client, instance="flaky")
    wait_until_equal(lambda: shares([steady, flaky]), [2, 2])
    held, epoch = flaky.partitions(), api.describe_consumer_group("email").Epoch

    flaky.close()
    wait_until_equal(consume(client, instance="flaky").partitions, held)
    assert api.describe_consumer_group("email").Epoch == epoch


@pytest.mark.long
def test_members_keep_their_partitions_through_a_crash_and_inherit_from_the_dead(client, daftar, api):
    api.create_topic("orders", partitions=4)
    workers = [consume(client), consume(client)]
    wait_until_equal(lambda: shares(workers), [2, 2])
    changes = [worker.all("revoked") for worker in workers]

    daftar.crash_and_restart()
    client.produce("orders", events("after"))
    wait_until_equal(lambda: records_of(workers), by_key(events("after")))
    assert [worker.all("revoked") for worker in workers] == changes

    workers[0].process.kill()
    wait_until_equal(workers[1].partitions, {0, 1, 2, 3})


def test_a_group_changes_protocol_both_ways_and_carries_on(client, api):
    api.create_topic("orders", partitions=2)
    for label, options in [("classic", {}), ("new", {"assignor": "uniform"}), ("classic again", {})]:
        client.produce("orders", events(label))
        worker = client.consume("orders", "email", **options)
        worker.wait_for_records(20)
        assert by_key(worker.close()) == by_key(events(label))
        assert client.lag("orders", "email") == 0
