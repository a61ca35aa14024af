"""What is past a stated limit is refused, and what was there before the limit is still served."""

import struct

import pytest

from harness.api import GROUP_RESOURCE, only, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.members import Member
from harness.shares import Sharer
from harness.transactions import Transactor
from harness.waiting import wait_for

REFUSED = Error.POLICY_VIOLATION


def join_consumer_group(api, group, member="ann"):
    fields = {"RebalanceTimeoutMillis": 60_000, "SubscribedTopicNames": ["orders"], "Topics": []}
    return api.call("ConsumerGroupHeartbeat", Group=group, MemberID=member, **fields)


def try_configure(api, group):
    configs = [{"Name": "daftar.prefetch", "Value": "5"}]
    resources = [{"ResourceType": GROUP_RESOURCE, "ResourceName": group, "Configs": configs}]
    return only(api.call("IncrementalAlterConfigs", Resources=resources).Resources)


def try_init(api, name):
    return api.call("InitProducerID", TransactionalID=name, TransactionTimeoutMillis=60_000).ErrorCode


@pytest.mark.settings({"daftar.max.groups": 3})
def test_groups_of_all_kinds_share_one_limit(daftar, api, orders):
    assert api.commit("offsets", orders, 0) == Error.NONE
    succeeded(join_consumer_group(api, "consumer"))
    Sharer(api, "share", orders).join()

    assert api.commit("more", orders, 0) == REFUSED
    assert Member(api, "more").join().ErrorCode == REFUSED
    assert Sharer(api, "more", orders).heartbeat().ErrorCode == REFUSED
    assert "daftar.max.groups" in join_consumer_group(api, "more").ErrorMessage
    assert api.group_names() == ["consumer", "offsets", "share"]
    wait_for("the log to say why", lambda: daftar.logged("more is refused.*daftar.max.groups"))

    assert api.delete_group("offsets") == Error.NONE
    assert api.commit("more", orders, 0) == Error.NONE


@pytest.mark.settings({"daftar.max.groups": 1})
def test_groups_with_settings_are_limited(api, daftar):
    succeeded(try_configure(api, "first"))
    refusal = try_configure(api, "second")
    assert refusal.ErrorCode == REFUSED
    assert "daftar.max.groups" in refusal.ErrorMessage
    api.configure_group("first", {"daftar.prefetch": 6})


@pytest.mark.settings({"group.max.size": 1, "group.consumer.max.size": 1, "group.share.max.size": 1})
def test_members_are_limited_in_each_kind_of_group(daftar, api, orders):
    full = Error.GROUP_MAX_SIZE_REACHED
    Member(api).settle()
    assert Member(api).join().ErrorCode == full
    succeeded(join_consumer_group(api, "consumer"))
    assert join_consumer_group(api, "consumer", "bob").ErrorCode == full
    Sharer(api, "share", orders).join()
    assert Sharer(api, "share", orders).heartbeat().ErrorCode == full


@pytest.mark.settings({"group.max.size": 1})
def test_member_ids_that_are_never_used_are_limited(daftar, api):
    def ask():
        Member(api).send_join()
        return api.receive().ErrorCode

    assert {ask() for _ in range(1000)} == {Error.MEMBER_ID_REQUIRED}
    assert ask() == Error.GROUP_MAX_SIZE_REACHED


@pytest.mark.settings(
    {
        "daftar.max.transactional.ids": 1,
        "transactional.id.expiration.ms": 1,
        "transaction.remove.expired.transaction.cleanup.interval.ms": 2000,
    }
)
def test_a_transactional_id_that_expires_makes_room(daftar, api):
    assert try_init(api, "first") == Error.NONE
    wait_for("room for another", lambda: try_init(api, "second") == Error.NONE)


def test_a_directory_that_is_past_the_limits_serves_what_it_has_and_takes_no_more(daftar, api, orders):
    names = ["a", "b", "c"]
    producers = [api.new_producer_id() for _ in names]
    for name, producer in zip(names, producers, strict=True):
        assert api.commit(name, orders, 1) == try_init(api, name) == Error.NONE
        succeeded(try_configure(api, name))
        api.append(orders, batch([b"first"], producer=(producer, 0, 0)))
    other = api.create_topic("other", partitions=2)

    limits = ("groups", "transactional.ids", "producers.per.partition", "partitions")
    daftar.settings |= {f"daftar.max.{limit}": 2 for limit in limits}
    daftar.restart()
    api = daftar.connect()
    for name, producer in zip(names, producers, strict=True):
        assert api.committed(name, orders) == 1
        assert api.commit(name, orders, 2) == Error.NONE
        assert api.configs(name, GROUP_RESOURCE)["daftar.prefetch"].Value == "5"
        api.append(orders, batch([b"second"], producer=(producer, 0, 1)))
        Transactor(api, name)
    api.append(orders, batch([b"with no producer id"]))
    assert len(api.values(orders)) == 7

    assert api.commit("d", orders, 1) == try_init(api, "d") == try_configure(api, "d").ErrorCode == REFUSED
    assert api.try_create("more").ErrorCode == REFUSED
    newcomer = batch([b"new"], producer=(api.new_producer_id(), 0, 0))
    assert api.produce(orders, newcomer).ErrorCode == REFUSED
    assert api.append(other, newcomer) == 0
    for limit in limits[:3]:
        wait_for(f"the log to name {limit}", lambda limit=limit: daftar.logged(f"daftar.max.{limit} allows"))


def test_a_request_with_too_many_elements_costs_its_sender_the_connection(daftar, api):
    count = 1_000_001
    body = struct.pack(">hhihi", 3, 1, 1, -1, count) + bytes(2 * count)
    api.socket.sendall(struct.pack(">i", len(body)) + body)
    assert api.is_closed_without_reply()
    wait_for("the log to say why", lambda: daftar.logged("Metadata.*1000000"))
