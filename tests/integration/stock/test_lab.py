"""The shop that every Kafka course builds, under each stock client with its default settings."""

import pytest

from harness.drivers import ClientError, by_key, shares
from harness.waiting import now_ms, wait_until_equal

# Java and librdkafka give up on a silent member after 45 s, and the rest hear of it at their next heartbeat.
SESSION_TIMEOUT_AND_MORE = 90


def events(*steps, orders=("order-1", "order-2", "order-3")):
    return [{"key": order, "value": f"{order} {step}"} for step in steps for order in orders]


def expect_group_to_get(client, group, expected):
    worker = client.consume("orders", group)
    worker.wait_for_records(len(expected))
    assert by_key(worker.close()) == by_key(expected)
    assert client.lag("orders", group) == 0


@pytest.mark.long
def test_groups_read_resume_rewind_and_outlive_a_restart(client, broker):
    client.create("orders", partitions=3)
    first = events("created", "paid", "shipped")
    client.produce("orders", first)
    expect_group_to_get(client, "email", first)

    between = now_ms()
    later = events("delivered", orders=("order-1", "order-2"))
    client.produce("orders", later)
    assert client.lag("orders", "email") == 2
    expect_group_to_get(client, "email", later)
    expect_group_to_get(client, "analytics", first + later)

    client.rewind("orders", "email")
    assert client.lag("orders", "email") == 11
    expect_group_to_get(client, "email", first + later)

    client.rewind("orders", "email", timestamp=between)
    broker.restart()
    assert client.lag("orders", "analytics") == 0
    assert client.lag("orders", "email") == 2
    expect_group_to_get(client, "email", later)
    expect_group_to_get(client, "audit", first + later)


@pytest.mark.long
def test_the_idle_worker_takes_over_from_one_that_dies(client, broker):
    client.create("orders", partitions=3)
    workers = [client.consume("orders", "email") for _ in range(4)]
    wait_until_equal(lambda: shares(workers), [0, 1, 1, 1], within=60)
    idle, victim, *others = sorted(workers, key=lambda worker: len(worker.partitions()))

    victim.process.kill()
    survivors = [idle, *others]
    wait_until_equal(lambda: shares(survivors), [1, 1, 1], within=SESSION_TIMEOUT_AND_MORE)

    sent = events("created", orders=[f"order-{number}" for number in range(30)])
    client.produce("orders", sent)
    wait_until_equal(lambda: by_key([each for one in survivors for each in one.all("record")]), by_key(sent))
    assert idle.all("record")

    wait_until_equal(lambda: client.lag("orders", "email"), 0)
    with pytest.raises(ClientError, match=r"(?i)unknown_?member|no running instances"):
        client.rewind("orders", "email")
    assert client.lag("orders", "email") == 0
