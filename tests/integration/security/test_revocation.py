"""A user or rule that is taken away is gone at once, on connections that are already open too."""

import pytest

from harness.api import fetch_request, only, only_partition, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.rights import Operation, Resource, acl, create_acls, delete_acls, delete_password, set_password
from harness.sasl import MECHANISMS, PLAIN, LoginError, log_in
from harness.secured import password_of
from harness.shares import ACCEPT, Sharer, acquired, new_group
from harness.waiting import wait_for

DENIED = Error.TOPIC_AUTHORIZATION_FAILED
READ_ORDERS = acl("alice", Operation.READ, Resource.TOPIC, "orders")
LONG = {"MaxWaitMillis": 20_000}


@pytest.fixture
def admin(secured):
    secured.allow("alice", "read", group="*")
    return secured.start().connect_as("admin")


@pytest.fixture
def orders(admin):
    create_acls(admin, READ_ORDERS)
    return admin.create_topic("orders")


@pytest.fixture
def alice(secured, admin):
    return secured.connect_as("alice")


def park(api, name, **request):
    api.send(name, **request)
    wait_for("the broker to take the request", lambda: api.unread_by_peer() == 0)


def is_cut_off(api):
    api.send("Metadata")
    return api.is_closed_without_reply()


def test_a_reload_grants_and_revokes_rules(secured, orders, alice):
    assert alice.produce(orders, batch([b"a"])).ErrorCode == DENIED
    rule = secured.allow("alice", "write", topic="ord*")
    assert secured.reload()
    alice.append(orders, batch([b"b"]))
    secured.file["acls"].remove(rule)
    assert secured.reload()
    assert alice.produce(orders, batch([b"c"])).ErrorCode == DENIED
    assert secured.daftar.logged(r'removed the rule: allow "User:alice" from "\*" to write topic "ord"\*')
    assert secured.daftar.logged(r'denied: "User:alice" from \S+ may not write topic "orders"')


def test_a_reload_changes_super_users_and_the_default(secured, admin, orders, alice):
    secured.file["settings"] = {
        "super.users": ["User:alice", "User:CN=a,O=b"],
        "allow.everyone.if.no.acl.found": True,
    }
    assert secured.reload()
    alice.append(orders, batch([b"a"]))
    assert admin.produce(orders, batch([b"b"])).ErrorCode == DENIED
    admin.create_topic("unruled")


def test_deleting_the_whole_section_opens_nothing(secured, orders, alice):
    del secured.file["acls"]
    assert secured.reload()
    assert alice.produce(orders, batch([b"a"])).ErrorCode == DENIED
    assert secured.daftar.logged("access control stays on")


def test_a_reload_can_turn_access_control_on(secured):
    del secured.file["acls"]
    alice = secured.start().connect_as("alice")
    orders = alice.create_topic("orders")
    succeeded(alice.fetch(orders, 0))
    secured.file["acls"] = []
    assert secured.reload()
    assert alice.fetch(orders, 0).ErrorCode == DENIED


def test_a_bad_file_changes_nothing(secured, alice):
    del secured.file["users"]["alice"]
    secured.allow("bob", "fly", topic="*")
    assert not secured.reload()
    assert alice.topic_names() == []


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_reload_cuts_off_those_whose_password_has_gone_and_nobody_else(secured, mechanism):
    secured.start()
    admin, alice, bob = (secured.connect_as(user, mechanism=mechanism) for user in ("admin", "alice", "bob"))
    del secured.file["users"]["alice"]
    secured.file["users"]["bob"] = {"password": "another"}
    assert secured.reload()
    assert (is_cut_off(alice), is_cut_off(bob), admin.topic_names()) == (True, True, [])
    for user in ("alice", "bob"):
        with pytest.raises(LoginError):
            secured.connect_as(user, mechanism=mechanism)
    log_in(secured.connect(), "bob", "another", mechanism)
    assert not secured.daftar.logged(f"another|{password_of('bob')}")


def test_what_the_file_took_over_does_not_come_back(secured, admin, orders, alice):
    set_password(admin, "carol", "stored")
    secured.file["users"]["carol"] = {"password": "declared"}
    rule = secured.allow("alice", "read", topic="orders")
    assert secured.reload()
    del secured.file["users"]["carol"]
    secured.file["acls"].remove(rule)
    assert secured.reload()
    assert alice.fetch(orders, 0).ErrorCode == DENIED
    secured.daftar.crash_and_restart()
    assert secured.connect_as("alice").fetch(orders, 0).ErrorCode == DENIED
    for password in ("stored", "declared"):
        with pytest.raises(LoginError):
            log_in(secured.connect(), "carol", password, PLAIN)


def test_a_parked_fetch_gets_nothing_once_its_rule_has_gone(admin, orders, alice):
    park(alice, "Fetch", **fetch_request(orders, {0: 0}, **LONG))
    delete_acls(admin, READ_ORDERS)
    admin.append(orders, batch([b"secret"]))
    reply = only_partition(alice.receive())
    assert (reply.ErrorCode, reply.RecordBatches, reply.HighWatermark) == (DENIED, b"", -1)


def test_a_parked_fetch_gets_nothing_once_its_user_has_gone(secured, admin, orders):
    set_password(admin, "carol", password_of("carol"))
    create_acls(admin, READ_ORDERS | {"Principal": "User:carol"})
    carol = secured.connect_as("carol")
    park(carol, "Fetch", **fetch_request(orders, {0: 0}, **LONG))
    assert delete_password(admin, "carol") == Error.NONE
    admin.append(orders, batch([b"secret"]))
    assert carol.is_closed_without_reply()


def test_a_fetch_session_follows_the_rules_for_topics_that_it_no_longer_names(admin, orders, alice):
    session = succeeded(alice.call("Fetch", **fetch_request(orders, {0: 0}, SessionEpoch=0))).SessionID

    def go_on(epoch):
        return only_partition(alice.call("Fetch", SessionID=session, SessionEpoch=epoch, MaxBytes=1 << 20))

    delete_acls(admin, READ_ORDERS)
    assert go_on(1).ErrorCode == DENIED
    admin.append(orders, batch([b"secret"]))
    assert (go_on(2).ErrorCode, go_on(3).RecordBatches) == (DENIED, b"")
    create_acls(admin, READ_ORDERS)
    assert b"secret" in succeeded(go_on(4)).RecordBatches


def test_a_share_session_follows_the_rules_too(admin, orders, alice):
    worker = Sharer(alice, new_group(admin), orders).join()
    admin.append(orders, batch([b"first"]))
    assert worker.take() == {0: 1}
    worker.send_fetch(MaxWaitMillis=500, Topics=[])
    wait_for("the broker to take the request", lambda: alice.unread_by_peer() == 0)
    delete_acls(admin, READ_ORDERS)
    admin.append(orders, batch([b"secret"]))
    assert not any(each.AcquiredRecords for topic in worker.receive().Topics for each in topic.Partitions)

    assert only_partition(worker.fetch(Topics=[])).ErrorCode == DENIED
    assert worker.ack((0, 0, ACCEPT)) == DENIED
    create_acls(admin, READ_ORDERS)
    assert acquired(worker.await_reply(Topics=[])) == {1: 1}


def test_a_pattern_assigns_only_topics_that_the_member_may_see(admin, orders, alice):
    admin.create_topic("ordnance")
    join = {"Group": "g", "MemberID": "m", "RebalanceTimeoutMillis": 1000, "Topics": []}
    reply = succeeded(alice.call("ConsumerGroupHeartbeat", SubscribedTopicRegex="ord.*", **join))
    assert only(reply.Assignment.Topics).TopicID == orders.id
    described = only(succeeded(alice.describe_consumer_group("g")).Members)
    assert only(described.Assignment.TopicPartitions).Topic == "orders"

    owned = {"MemberEpoch": reply.MemberEpoch, "Topics": [{"TopicID": orders.id, "Partitions": [0]}]}
    succeeded(alice.call("ConsumerGroupHeartbeat", **join | owned))
    assert alice.describe_consumer_group("g").State == "Stable"
