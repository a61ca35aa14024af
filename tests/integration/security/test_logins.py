"""SASL over the wire: each mechanism and handshake, what may precede a login, and what a failure shows."""

import base64
import time

import pytest

from harness.api import succeeded
from harness.errors import Error
from harness.rights import set_password
from harness.sasl import (
    MECHANISMS,
    PLAIN,
    SHA_256,
    SHA_512,
    LoginError,
    Scram,
    attributes,
    authenticate,
    log_in,
    log_in_with_bare_tokens,
    plain,
)
from harness.secured import password_of
from harness.versions import every_version
from harness.waiting import wait_for

each_mechanism = pytest.mark.parametrize("mechanism", MECHANISMS)


def begun(secured, mechanism):
    api = secured.connect()
    succeeded(api.call("SASLHandshake", Mechanism=mechanism))
    return api


def failure(secured, user, password, mechanism):
    api = secured.connect()
    with pytest.raises(LoginError) as failed:
        log_in(api, user, password, mechanism)
    assert api.is_closed_without_reply()
    return failed.value.reply.ErrorCode, failed.value.reply.ErrorMessage


def challenge_for(secured, user, mechanism=SHA_256):
    given = attributes(
        succeeded(authenticate(begun(secured, mechanism), Scram(mechanism, user, "").first)).SASLAuthBytes
    )
    return base64.b64decode(given["s"]), int(given["i"])


@every_version("SASLHandshake")
def test_a_mechanism_that_is_not_offered_is_refused_with_those_that_are(secured, version):
    secured.listeners["sasl"]["sasl"] = [SHA_512, PLAIN]
    secured.start()
    for mechanism in (SHA_256, "GSSAPI", "plain"):
        api = secured.connect()
        reply = api.call("SASLHandshake", version, Mechanism=mechanism)
        assert (reply.ErrorCode, reply.SupportedMechanisms) == (
            Error.UNSUPPORTED_SASL_MECHANISM,
            [SHA_512, PLAIN],
        )
        assert api.is_closed_without_reply()


@every_version("SASLAuthenticate")
def test_each_mechanism_logs_in(secured, version):
    secured.start()
    for listener in ("sasl", "sasl_tls"):
        for mechanism in MECHANISMS:
            api = secured.connect(listener)
            succeeded(api.call("ApiVersions", 0))
            assert log_in(api, "admin", password_of("admin"), mechanism, version).SessionLifetimeMillis == 0
            api.create_topic(f"{listener}-{mechanism}")


@each_mechanism
def test_after_the_first_handshake_version_tokens_are_bare(secured, mechanism):
    api = secured.start().connect()
    log_in_with_bare_tokens(api, "admin", password_of("admin"), mechanism)
    api.create_topic("orders")
    with pytest.raises(ConnectionError):
        log_in_with_bare_tokens(secured.connect(), "admin", "wrong", mechanism)


def test_the_clients_nonce_may_come_twice_and_in_no_other_way(secured):
    secured.start()

    def outcome(password, before_nonce):
        api, scram = begun(secured, SHA_256), Scram(SHA_256, "alice", password)
        challenge = authenticate(api, scram.first).SASLAuthBytes
        return authenticate(api, scram.prove(challenge, before_nonce(scram.nonce))).ErrorCode

    failed = Error.SASL_AUTHENTICATION_FAILED
    for accepted in (lambda _: "", lambda nonce: nonce):
        assert (outcome(password_of("alice"), accepted), outcome("wrong", accepted)) == (Error.NONE, failed)
    for refused in (lambda _: "x", lambda nonce: nonce * 2):
        assert outcome(password_of("alice"), refused) == failed


def test_names_and_passwords_are_any_text(secured):
    secured.file["users"]["é,a=b"] = {"password": " pâss: #word, "}
    secured.start()
    for mechanism in MECHANISMS:
        log_in(secured.connect(), "é,a=b", " pâss: #word, ", mechanism)


@each_mechanism
def test_a_failure_is_slow_logged_and_the_same_for_any_user(secured, mechanism):
    secured.start()
    began = time.monotonic()
    known = failure(secured, "alice", "a-wrong-guess", mechanism)
    assert time.monotonic() - began >= 0.1
    assert known == failure(secured, "typed-by-mistake", "a-wrong-guess", mechanism)
    assert known == (Error.SASL_AUTHENTICATION_FAILED, "Authentication failed: Invalid username or password")
    first, second = secured.daftar.logged("failed login")
    assert f'as "alice" with {mechanism}' in first
    assert "as an unknown user" in second
    assert not secured.daftar.logged("a-wrong-guess|typed-by-mistake|open-sesame")


def test_a_stranger_is_challenged_as_a_user_is(secured):
    secured.start()
    before = {user: challenge_for(secured, user) for user in ("alice", "nobody", "no-one")}
    assert len({salt for salt, _ in before.values()}) == 3
    assert len({(len(salt), iterations) for salt, iterations in before.values()}) == 1
    secured.daftar.crash_and_restart()
    assert {user: challenge_for(secured, user) for user in before} == before

    set_password(
        secured.connect_as("admin"), "carol", "secret", iterations=8192, salt=b"1a2b3c4d5e6f7g8h9i0j1k2l3m"
    )
    decoys = [challenge_for(secured, f"stranger-{n}") for n in range(40)]
    assert {(len(salt), iterations, salt.isalnum()) for salt, iterations in decoys} == {
        (32, 4096, False),
        (26, 8192, True),
    }


def test_before_a_login_only_versions_and_sasl_are_served(secured):
    secured.start()
    for api, name in (
        (secured.connect(), "Metadata"),
        (secured.connect(), "SASLAuthenticate"),
        (begun(secured, PLAIN), "Metadata"),
    ):
        api.send(name)
        assert api.is_closed_without_reply()
    assert len(secured.daftar.logged("before logging in")) == 3

    api = begun(secured, PLAIN)
    assert api.call("SASLHandshake", Mechanism=PLAIN).ErrorCode == Error.ILLEGAL_SASL_STATE
    assert api.is_closed_without_reply()


def test_requests_sent_behind_a_wrong_password_are_not_served(secured):
    api = begun(secured.start(), PLAIN)
    api.send("SASLAuthenticate", SASLAuthBytes=plain("admin", "wrong"))
    api.send("SASLAuthenticate", SASLAuthBytes=plain("admin", password_of("admin")))
    assert api.receive().ErrorCode == Error.SASL_AUTHENTICATION_FAILED
    assert api.is_closed_without_reply()


def test_sasl_out_of_place_is_refused_and_the_connection_kept(secured):
    secured.start()
    for api in (secured.connect("plain"), secured.connect_as("alice")):
        assert api.call("SASLHandshake", Mechanism=PLAIN).ErrorCode == Error.ILLEGAL_SASL_STATE
        assert authenticate(api, plain("admin", password_of("admin"))).ErrorCode == Error.ILLEGAL_SASL_STATE
        assert api.try_create("orders").ErrorCode == Error.TOPIC_AUTHORIZATION_FAILED


@pytest.mark.settings({"connections.max.reauth.ms": 1000})
def test_a_session_must_be_renewed_by_the_same_user(secured):
    secured.start()
    renewed, lapsed = secured.connect_as("alice"), secured.connect_as("alice")

    def has_lapsed():
        assert log_in(renewed, "alice", password_of("alice")).SessionLifetimeMillis == 1000
        try:
            lapsed.topic_names()
        except ConnectionError:
            return True
        return False

    wait_for("the session to end", has_lapsed)
    assert renewed.topic_names() == []
    with pytest.raises(LoginError, match="cannot change its user"):
        log_in(renewed, "admin", password_of("admin"))
    assert renewed.is_closed_without_reply()
