"""The client's side of SASL, one step at a time."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Callable

from harness.api import succeeded
from harness.codec import Message
from harness.connection import Connection
from harness.errors import Error

PLAIN, SHA_256, SHA_512 = MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
HASHES = {SHA_256: "sha256", SHA_512: "sha512"}


class LoginError(Exception):
    def __init__(self, reply: Message):
        super().__init__(reply.ErrorMessage)
        self.reply = reply


def salted(mechanism: str, password: str, salt: bytes, iterations: int) -> bytes:
    return hashlib.pbkdf2_hmac(HASHES[mechanism], password.encode(), salt, iterations)


def attributes(message: bytes) -> dict[str, str]:
    return dict(field.split("=", 1) for field in message.decode().split(","))


class Scram:
    def __init__(self, mechanism: str, user: str, password: str):
        self._mechanism = mechanism
        self._password = password
        self.nonce = secrets.token_hex(12)
        self._bare = f"n={user.replace('=', '=3D').replace(',', '=2C')},r={self.nonce}"
        self.first = f"n,,{self._bare}".encode()
        self.signature = b""  # What the server must answer the proof with.

    def prove(self, challenge: bytes, before_nonce: str = "") -> bytes:
        given, kind = attributes(challenge), HASHES[self._mechanism]
        secret = salted(self._mechanism, self._password, base64.b64decode(given["s"]), int(given["i"]))
        unproved = f"c=biws,r={before_nonce}{given['r']}"
        exchange = f"{self._bare},{challenge.decode()},{unproved}".encode()
        key = hmac.digest(secret, b"Client Key", kind)
        mask = hmac.digest(hashlib.new(kind, key).digest(), exchange, kind)
        self.signature = b"v=" + base64.b64encode(
            hmac.digest(hmac.digest(secret, b"Server Key", kind), exchange, kind)
        )
        return f"{unproved},p=".encode() + base64.b64encode(
            bytes(a ^ b for a, b in zip(key, mask, strict=True))
        )


def plain(user: str, password: str) -> bytes:
    return f"\0{user}\0{password}".encode()


def _converse(exchange: Callable[[bytes], bytes], user: str, password: str, mechanism: str) -> None:
    if mechanism == PLAIN:
        assert exchange(plain(user, password)) == b""
        return
    scram = Scram(mechanism, user, password)
    assert exchange(scram.prove(exchange(scram.first))) == scram.signature


def authenticate(connection: Connection, token: bytes, version: int | None = None) -> Message:
    return connection.call("SASLAuthenticate", version, SASLAuthBytes=token)


def log_in(
    connection: Connection, user: str, password: str, mechanism: str = SHA_256, version: int | None = None
) -> Message:
    """Returns the last reply, or raises LoginError."""
    succeeded(connection.call("SASLHandshake", Mechanism=mechanism))
    replies = []

    def exchange(token: bytes) -> bytes:
        replies.append(authenticate(connection, token, version))
        if replies[-1].ErrorCode != Error.NONE:
            raise LoginError(replies[-1])
        return replies[-1].SASLAuthBytes

    _converse(exchange, user, password, mechanism)
    return replies[-1]


def log_in_with_bare_tokens(connection: Connection, user: str, password: str, mechanism: str) -> None:
    """After version 0 of the handshake. A failure raises ConnectionError."""
    succeeded(connection.call("SASLHandshake", 0, Mechanism=mechanism))

    def exchange(token: bytes) -> bytes:
        connection.socket.sendall(len(token).to_bytes(4) + token)
        return connection.read_frame()

    _converse(exchange, user, password, mechanism)
