"""Limits on connections, on the time that a stranger may take, and on what it may send."""

import socket

import pytest

from harness.api import BROKER_RESOURCE, only, succeeded
from harness.batches import batch
from harness.connection import Connection, split_address
from harness.sasl import PLAIN
from harness.waiting import wait_for


def is_served(daftar):
    try:
        api = daftar.connect()
        succeeded(api.call("ApiVersions", 0))
    except ConnectionError:
        return None
    return api


@pytest.mark.parametrize("key", ["max.connections", "max.connections.per.ip"])
def test_connections_past_the_limit_are_closed_until_one_leaves(daftar, key):
    daftar.settings[key] = 2
    first, second = is_served(daftar.start()), is_served(daftar)
    assert first
    assert not is_served(daftar)
    assert daftar.logged(f"all that {key} allows")
    second.socket.close()
    wait_for("room", lambda: is_served(daftar))


@pytest.mark.settings(
    {"max.connections.per.ip": 0, "max.connections.per.ip.overrides": "10.0.0.1:9,127.0.0.0/8:1"}
)
def test_an_address_may_have_a_limit_of_its_own_which_a_client_may_change(daftar):
    api = is_served(daftar.start())
    assert not is_served(daftar)
    configs = [{"Name": "max.connections.per.ip.overrides", "Value": "127.0.0.0/8:2"}]
    resource = {"ResourceType": BROKER_RESOURCE, "ResourceName": "", "Configs": configs}
    succeeded(only(api.call("IncrementalAlterConfigs", Resources=[resource]).Resources))
    assert is_served(daftar)


@pytest.mark.parametrize("key", ["max.connections", "max.connections.per.ip"])
def test_no_client_can_lock_the_brokers_own_machine_out(daftar, key):
    resource = {"ResourceType": BROKER_RESOURCE, "ResourceName": "", "Configs": [{"Name": key, "Value": "0"}]}
    succeeded(only(is_served(daftar.start()).call("IncrementalAlterConfigs", Resources=[resource]).Resources))
    served = [is_served(daftar) for _ in range(12)]
    assert served[0]
    assert not served[-1]


def test_a_stranger_may_ask_for_versions_only_a_few_times(secured):
    stranger = secured.start().connect("sasl")
    for _ in range(4):
        succeeded(stranger.call("ApiVersions", 0))
    stranger.send("ApiVersions", 0)
    assert stranger.is_closed_without_reply()


@pytest.mark.settings({"daftar.handshake.timeout.ms": 1500})
def test_a_stranger_has_little_time_and_a_user_has_all(secured):
    secured.start()
    welcome = [secured.connect_as("admin"), secured.connect_as("admin", "sasl_tls"), secured.connect("tls")]
    silent = [Connection(secured.address(name)) for name in ("sasl", "tls")]
    half_way = Connection(secured.address("tls"))
    half_way.socket.sendall(b"\x16\x03\x01\x02\x00")
    busy = secured.connect("sasl_tls")
    succeeded(busy.call("ApiVersions", 0))
    assert all(each.is_closed_without_reply() for each in [*silent, half_way, busy])
    assert [each.topic_names() for each in welcome] == [[], [], []]
    assert len(secured.daftar.logged("daftar.handshake.timeout.ms")) == 4


@pytest.mark.settings({"connections.max.idle.ms": 200})
def test_a_user_who_has_logged_in_may_not_idle_for_ever(secured):
    assert secured.start().connect_as("admin", "sasl_tls").is_closed_without_reply()
    assert not secured.daftar.logged("daftar.handshake.timeout.ms")


@pytest.mark.parametrize("listener", ["sasl", "sasl_tls"])
def test_only_a_user_may_send_a_large_request(secured, listener):
    stranger = secured.start().connect(listener)
    succeeded(stranger.call("SASLHandshake", Mechanism=PLAIN))
    stranger.socket.sendall((20_000).to_bytes(4))
    assert stranger.is_closed_without_reply()
    assert secured.daftar.logged("sasl.server.max.receive.size")

    admin = secured.connect_as("admin", listener)
    admin.append(admin.create_topic("orders"), batch([b"x" * 900_000]))


def test_bytes_that_are_not_tls_after_a_handshake_cost_only_that_connection(secured):
    api = secured.start().connect("tls")
    assert api.topic_names() == []
    with socket.socket(fileno=api.socket.detach()) as under:
        assert under.getpeername() == split_address(secured.address("tls"))
        under.sendall(b"\x17\x03\x03\x00\x20" + bytes(32))
        wait_for("the complaint", lambda: secured.daftar.logged("TLS failed"))
    assert secured.connect("tls").topic_names() == []
