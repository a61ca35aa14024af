"""A thousand strangers at once do not stop a producer that has logged in."""

import base64
import contextlib
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import succeeded
from harness.batches import batch
from harness.connection import Connection
from harness.daftar import HOST
from harness.errors import Error
from harness.sanitizers import SLOWDOWN
from harness.sasl import PLAIN, SHA_256, Scram, attributes, authenticate, plain

# However busy the machine, nobody is dropped for being slow.
pytestmark = pytest.mark.settings({"daftar.handshake.timeout.ms": 150_000 * SLOWDOWN})

STRANGERS = 1000
LONGEST_PAUSE_SECONDS = 2 * SLOWDOWN
HANDSHAKE_RECORD = b"\x16"


class HalfTls:
    """Has made the broker do its costly part of the handshake."""

    def __init__(self, secured, context):
        self.connection = Connection(secured.address("sasl_tls"))
        hello = ssl.MemoryBIO()
        with pytest.raises(ssl.SSLWantReadError):
            context.wrap_bio(ssl.MemoryBIO(), hello, server_hostname=HOST).do_handshake()
        self._hello = hello.read()

    def begin(self):
        self.connection.socket.sendall(self._hello)

    def await_turn(self):
        assert self.connection.socket.recv(1) == HANDSHAKE_RECORD

    def fail(self):
        self.connection.socket.sendall(b"\x17\x03\x03\x00\x20" + bytes(32))

    def await_refusal(self):
        with contextlib.suppress(ConnectionResetError):
            while self.connection.socket.recv(1 << 16):
                pass


class HalfPlain:
    """Has chosen its mechanism."""

    mechanism = PLAIN

    def __init__(self, secured, _context):
        self.connection = secured.connect("sasl")

    def begin(self):
        self.connection.send("SASLHandshake", Mechanism=self.mechanism)

    def await_turn(self):
        succeeded(self.connection.receive())

    def wrong_token(self):
        return plain("admin", "wrong")

    def fail(self):
        self.connection.send("SASLAuthenticate", SASLAuthBytes=self.wrong_token())

    def await_refusal(self):
        assert self.connection.receive().ErrorCode == Error.SASL_AUTHENTICATION_FAILED


class HalfScram(HalfPlain):
    """Has been challenged."""

    mechanism = SHA_256

    def await_turn(self):
        super().await_turn()
        reply = succeeded(authenticate(self.connection, Scram(SHA_256, "admin", "wrong").first))
        self._nonce = attributes(reply.SASLAuthBytes)["r"]

    def wrong_token(self):
        return f"c=biws,r={self._nonce},p=".encode() + base64.b64encode(bytes(32))


@pytest.mark.usefixtures("all_descriptors")
@pytest.mark.parametrize("kind", [HalfTls, HalfPlain, HalfScram])
def test_stalled_and_then_failing_logins(secured, kind):
    """They use the producer's name and address too."""
    producer = secured.start().connect_as("admin", "sasl_tls")
    orders, context = producer.create_topic("orders"), secured.authority.client_context()

    def produce_during(*steps):
        """Each step is taken by all strangers before the next, so that their work comes at once."""
        waits = []
        with ThreadPoolExecutor(1) as pool:
            flood = pool.submit(lambda: [step(each) for step in steps for each in strangers])
            while not (waits and flood.done()):
                began = time.monotonic()
                producer.append(orders, batch([b"order"]))
                waits.append(time.monotonic() - began)
            flood.result()
        assert max(waits) < LONGEST_PAUSE_SECONDS

    strangers = [kind(secured, context) for _ in range(STRANGERS)]
    produce_during(kind.begin, kind.await_turn)
    assert secured.daftar.open_descriptors() > STRANGERS
    producer.append(orders, batch([b"while they stall"]))
    assert secured.connect_as("alice", "sasl_tls").topic_names() == []

    produce_during(kind.fail, kind.await_refusal)
    assert secured.connect_as("admin", "sasl_tls").topic_names() == ["orders"]
    for each in strangers:
        each.connection.socket.close()
