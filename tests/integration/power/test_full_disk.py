import pytest

from harness.batches import batch
from harness.daftar import Daftar
from harness.errors import Error
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.full


def produce_until_refused(api, topic, size):
    """Returns how many records were taken."""
    for count in range(100_000):
        reply = api.produce(topic, batch([b"x" * size]))
        if reply.ErrorCode:
            assert (reply.ErrorCode, reply.BaseOffset) == (Error.KAFKA_STORAGE_ERROR, -1)
            return count
    raise AssertionError("the volume never filled")


@pytest.mark.parametrize("volume", [128], indirect=True)
@pytest.mark.parametrize("restart", [Daftar.restart, Daftar.crash_and_restart])
def test_a_full_volume_refuses_records_until_a_topic_is_deleted(daftar, volume, restart):
    api = daftar.start().connect()
    hog, orders = api.create_topic("hog"), api.create_topic("orders")
    api.append(orders, batch([b"before"]))
    large, small = produce_until_refused(api, hog, 900_000), produce_until_refused(api, hog, 10_000)
    volume.fill()
    restart(daftar)

    api = daftar.connect()
    assert [len(value) for value in api.values(hog)] == [900_000] * large + [10_000] * small
    assert api.values(orders) == [b"before"]
    assert api.commit("email", orders, 1) == Error.NONE
    produce_until_refused(api, hog, 900_000)

    assert api.delete_topic("hog").ErrorCode == Error.NONE
    wait_until_equal(lambda: api.produce(orders, batch([b"x" * 900_000])).ErrorCode, Error.NONE)
    daftar.crash_and_restart()
    assert daftar.connect().values(orders) == [b"before", b"x" * 900_000]


@pytest.mark.parametrize("volume", [128], indirect=True)
def test_a_producers_second_batch_cannot_overtake_its_refused_first(daftar, volume):
    api = daftar.start().connect()
    hog, orders = api.create_topic("hog"), api.create_topic("orders")
    producer = api.new_producer_id()
    first, second = (batch([b"%d" % number * 900_000], producer=(producer, 0, number)) for number in (0, 1))
    produce_until_refused(api, hog, 900_000)
    assert api.produce(orders, first).ErrorCode == Error.KAFKA_STORAGE_ERROR

    api.delete_topic("hog")
    wait_until_equal(lambda: api.produce(orders, batch([b"x" * 900_000])).ErrorCode, Error.NONE)
    assert api.produce(orders, second).ErrorCode == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert [api.append(orders, each) for each in (first, second)] == [1, 2]
