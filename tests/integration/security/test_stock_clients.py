"""Each stock client through each kind of listener, and what it tells a user who is not let in."""

import re
from dataclasses import replace

import pytest

from harness.access import Access, Login
from harness.certificates import Authority
from harness.drivers import by_key, stock_client
from harness.sasl import MECHANISMS, SHA_256
from harness.secured import password_of
from harness.waiting import wait_for

# Together they fill several TLS records.
RECORDS = [{"key": f"key-{n}", "value": str(n) * 9000} for n in range(6)]

UNTRUSTED_BROKER = {
    "kafkajs": "unable to verify the first certificate",
    "confluent": "certificate verify failed",
    "kcat": "certificate verify failed",
    "java": "unable to find valid certification path",
    "franz": "certificate signed by unknown authority",
}
# Some clients withhold a certificate from an authority that the broker has not asked for.
UNTRUSTED_CLIENT = "unknown.ca|certificate.required"


@pytest.fixture
def shop(secured):
    """One user for each way in may use `orders`, which exists."""
    for user in ("alice", "CN=alice"):
        secured.allow(user, "read write", topic="orders")
        secured.allow(user, "read", group="email")
    return secured


@pytest.fixture
def moves_records(shop, client_name, processes):
    def check(listener, access):
        shop.start().connect_as("admin").create_topic("orders")
        client = stock_client(client_name, processes, shop.address(listener), access)
        client.produce("orders", RECORDS)
        assert by_key(client.consume("orders", "email").wait_for_records(len(RECORDS))) == by_key(RECORDS)

    return check


@pytest.fixture
def is_told(shop, client_name, processes):
    def check(listener, access, cause):
        shop.start().connect_as("admin").create_topic("orders")
        client = stock_client(client_name, processes, shop.address(listener), access)
        worker = client.consume("orders", "email")
        wait_for(f"the client to say {cause}", lambda: re.search(cause, "\n".join(worker.process.log())))
        assert not worker.has_joined()

    return check


def as_alice(mechanism):
    return Login(mechanism, "alice", password_of("alice"))


def test_tls(shop, moves_records):
    shop.allow("ANONYMOUS", "read write", topic="orders", group="email")
    moves_records("tls", Access(shop.authority.cert))


def test_mutual_tls(shop, moves_records):
    moves_records("mutual", Access(shop.authority.cert, shop.authority.issue("alice")))


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_login_over_tls(shop, moves_records, mechanism):
    moves_records("sasl_tls", Access(shop.authority.cert, login=as_alice(mechanism)))


def test_a_login_without_tls(moves_records):
    moves_records("sasl", Access(login=as_alice(SHA_256)))


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_wrong_password(shop, is_told, mechanism):
    login = replace(as_alice(mechanism), password="wrong")
    is_told("sasl_tls", Access(shop.authority.cert, login=login), "Authentication failed")


def test_a_broker_from_another_authority(is_told, client_name, tmp_path):
    is_told("tls", Access(Authority(tmp_path, "other").cert), UNTRUSTED_BROKER[client_name])


def test_a_client_from_another_authority(shop, is_told, tmp_path):
    foreign = Authority(tmp_path, "other").issue("alice")
    is_told("mutual", Access(shop.authority.cert, foreign), UNTRUSTED_CLIENT)
