"""`daftar.disk.max.bytes`. power/test_full_disk.py fills a real volume."""

import subprocess

import pytest

from harness.api import BROKER_RESOURCE, MIB, only, succeeded
from harness.batches import batch
from harness.daftar import QUICK_SWEEPS, Daftar
from harness.errors import Error
from harness.waiting import wait_until_equal

LIMIT = 32 * MIB
pytestmark = pytest.mark.settings(QUICK_SWEEPS | {"daftar.disk.max.bytes": "32MiB"})

RECORD = b"x" * 100_000


def fill(api, topic):
    """Returns how many records were taken."""
    for count in range(4 * LIMIT // len(RECORD)):
        if error := api.produce(topic, batch([RECORD])).ErrorCode:
            assert error == Error.KAFKA_STORAGE_ERROR
            return count
    raise AssertionError("the limit was never met")


def await_room(api, topic):
    wait_until_equal(lambda: api.produce(topic, batch([RECORD])).ErrorCode, Error.NONE)


def size_of(daftar):
    return int(subprocess.check_output(["du", "--summarize", "--block-size=1", daftar.data_dir]).split()[0])


@pytest.mark.parametrize("restart", [Daftar.restart, Daftar.crash_and_restart])
def test_the_limit_refuses_only_records_until_a_topic_is_deleted(daftar, restart):
    api = daftar.start().connect()
    hog, orders = api.create_topic("hog"), api.create_topic("orders")
    api.append(orders, batch([b"before"]))
    taken = fill(api, hog)
    assert daftar.logged("refused until there is room.*daftar.disk.max.bytes")
    restart(daftar)

    api = daftar.connect()
    assert fill(api, hog) <= 1
    assert (api.start(hog), api.values(hog, offset=taken - 1)[0]) == (0, RECORD)
    assert api.commit("email", orders, 1) == Error.NONE
    wait_until_equal(lambda: 0.7 * LIMIT < size_of(daftar) <= LIMIT, True)

    succeeded(api.delete_topic("hog"))
    await_room(api, orders)
    assert api.values(orders) == [b"before", RECORD]
    assert len(daftar.logged("room for records again")) == 1


def test_retention_makes_room_unaided(daftar):
    api = daftar.start().connect()
    hog = api.create_topic("hog")
    api.commit("email", hog, 0)
    taken = fill(api, hog)
    configs = [{"Name": "retention.ms", "Value": "1"}]
    api.call(
        "IncrementalAlterConfigs", Resources=[{"ResourceType": 2, "ResourceName": "hog", "Configs": configs}]
    )
    await_room(api, hog)
    assert daftar.logged(f"email.* loses {taken} unread")


def test_a_client_can_raise_the_limit(daftar):
    api = daftar.start().connect()
    hog = api.create_topic("hog")
    first = fill(api, hog)
    configs = [{"Name": "daftar.disk.max.bytes", "Value": str(2 * LIMIT)}]
    resources = [{"ResourceType": BROKER_RESOURCE, "ResourceName": "1", "Configs": configs}]
    succeeded(only(api.call("IncrementalAlterConfigs", Resources=resources).Resources))
    assert fill(api, hog) >= first
    daftar.restart()
    assert size_of(daftar) <= 2 * LIMIT
