"""TLS, logins and access rules, as they bear on the console and on metrics."""

import ssl
import time
from dataclasses import replace

import pytest

from harness.batches import batch
from harness.certificates import Authority
from harness.cli import Cli
from harness.secured import password_of
from harness.shares import REJECT, Sharer, new_group
from harness.waiting import wait_for, wait_until_equal

GUARDED = ("/", "/main.js", "/metrics", "/api/topics", "/api/messages?topic=orders")


def statuses(web, paths=GUARDED):
    return {web.get(path).status for path in paths}


def as_user(web, user):
    return replace(web, login=(user, password_of(user)))


def with_tls(secured, **more):
    secured.file["http"] = {"tls": secured.certificate.as_config() | more}
    return replace(secured.start().daftar.web(), tls=secured.authority.client_context())


@pytest.fixture
def shop(secured):
    """Two topics, a group that is behind in both, and another group."""
    secured.start()
    admin = secured.connect_as("admin")
    for name, count in (("orders", 3), ("salaries", 40)):
        topic = admin.create_topic(name)
        admin.append(topic, batch([name.encode()] * count))
        admin.commit("email", topic, 0)
    admin.commit("payroll", topic, 0)
    return secured.daftar.web()


def test_once_users_exist_only_health_checks_are_open(shop):
    assert statuses(shop) == {401}
    assert shop.get("/").headers["WWW-Authenticate"].startswith("Basic ")
    assert statuses(shop, ["/healthz", "/readyz"]) == {200}
    assert statuses(as_user(shop, "admin")) == {200}
    for header in ("Basic", "Basic !!!", "Basic YWRtaW4=", "Bearer x"):
        assert shop.get("/", {"Authorization": header}).status == 401


def test_the_first_user_closes_an_open_console(processes, daftar, web):
    assert web.get("/").status == 200
    Cli(processes, daftar.address)("user create ops", stdin="pass:wörd\n")
    assert web.get("/").status == 401
    assert replace(web, login=("ops", "pass:wörd")).api("session") == {"user": "ops"}


def test_a_broker_that_is_closed_on_the_wire_is_closed_here_without_users(secured):
    secured.listeners = {"mutual": secured.listeners["mutual"]}
    secured.file = {}
    assert statuses(secured.start().daftar.web()) == {401}


def test_rules_bind_the_anonymous_too(secured):
    secured.file = {"acls": [], "topics": {"orders": {}, "salaries": {}}}
    secured.allow("ANONYMOUS", "describe", topic="orders")
    web = secured.start().daftar.web()
    assert web.names("topics") == ["orders"]
    assert web.ask("messages", topic="orders").status == 403


def test_metrics_can_be_opened_on_purpose(secured):
    secured.file["http"] = {"public_metrics": True}
    web = secured.start().daftar.web()
    assert web.metrics().value("process_open_fds") > 0
    assert statuses(web, ["/", "/api/topics", "/metrics/../api/topics"]) == {401}


def test_a_wrong_login_is_slow_logged_and_tells_nothing(secured):
    secured.file["settings"]["connection.failed.authentication.delay.ms"] = 300
    web = secured.start().daftar.web()
    began = time.monotonic()
    known, unknown = (replace(web, login=(user, "guessed")).get("/") for user in ("alice", "nobody"))
    assert time.monotonic() - began >= 0.6
    assert (known.status, known.text) == (401, unknown.text)
    assert len(secured.daftar.logged("failed login from")) == 2
    assert not secured.daftar.logged("guessed")
    assert as_user(web, "admin").metrics().value("daftar_failed_logins_total") == 2


def test_a_user_sees_only_what_the_rules_allow(secured, shop):
    alice = as_user(shop, "alice")
    assert (alice.api("topics")["total"], alice.api("groups")["total"]) == (0, 0)
    assert {each.name for each in alice.metrics().samples} == {"daftar_build_info"}

    secured.allow("alice", "describe", topic="orders", group="email")
    assert secured.reload()
    overview = alice.api("overview")
    assert (overview["topics"], overview["groups"], overview["broker"]) == (1, 1, None)
    assert alice.api("group", name="email")["lag"]["records"] == 3
    wait_until_equal(lambda: alice.api("history")["lag"][-1:], [3])
    assert round(sum(alice.api("history")["records_in"]) * 5) == 3
    metrics = alice.metrics()
    assert (metrics.label_values("topic"), metrics.label_values("group")) == ({"orders"}, {"email"})
    seen = [alice.ask(name, group="email").text for name in ("topics", "groups", "offsets", "members")]
    assert not any(secret in text for text in seen for secret in ("salaries", "payroll"))
    assert alice.names("groups", topic="salaries") == []

    assert alice.api("topic", name="orders")["cleanup"] is None
    for resource in ("messages", "message", "topic-settings"):
        assert alice.ask(resource, topic="orders", partition=0, offset=0).status == 403
    for resource in ("topic", "partitions", "group", "members", "offsets", "queue", "queue-partitions"):
        for name in ("salaries", "payroll", "missing"):
            assert alice.ask(resource, name=name, topic=name, group=name).status == 403
    assert secured.daftar.logged('denied: "User:alice".* may not read topic "orders"')


def test_a_reload_grants_and_revokes_at_once(secured, shop):
    alice = as_user(shop, "alice")
    rule = secured.allow("alice", "read", topic="orders")
    assert secured.reload()
    assert len(alice.api("messages", topic="orders")["messages"]) == 3
    rule["host"] = "10.0.0.0/8"
    assert secured.reload()
    assert alice.ask("messages", topic="orders").status == 403
    secured.file["users"]["alice"]["password"] = "another-password"
    assert secured.reload()
    assert alice.get("/").status == 401


def test_dead_letters_need_the_right_to_read_their_topic(secured):
    secured.allow("alice", "read", topic="jobs", group="jobs-*")
    web = secured.start().daftar.web()
    admin = secured.connect_as("admin")
    jobs, group = admin.create_topic("jobs"), new_group(admin, {"daftar.queue": "true"})
    admin.append(jobs, batch([b"poison"]))
    worker = Sharer(admin, group, jobs).join()
    worker.take()
    worker.ack((0, 0, REJECT))
    letters = wait_for(
        "a letter", lambda: as_user(web, "admin").api("queue", name=group)["dead_letter_topic"]
    )
    assert as_user(web, "alice").api("queue", name=group)["dead_letter_topic"] is None
    assert as_user(web, "alice").ask("messages", topic=letters).status == 403
    assert as_user(web, "bob").names("queues") == []


def test_tls_carries_long_requests_and_replies(secured):
    web = as_user(with_tls(secured), "admin")
    admin = secured.connect_as("admin")
    admin.append(admin.create_topic("orders"), batch([b"v" * 900_000]))
    assert web.url.startswith("https://")
    assert (
        web.api("message", topic="orders", partition=0, offset=0, padding="p" * 12_000)["value"]["text"]
        == "v" * 900_000
    )
    connection = web.connect()
    for _ in range(3):
        connection.request("GET", "/readyz")
        assert connection.getresponse().read() == b"ready\n"
    plain = replace(web, tls=None).get("/")
    assert (plain.status, plain.text) == (400, "this port speaks TLS; use https://\n")


def test_a_client_certificate_is_a_login_that_health_checks_do_without(secured, tmp_path):
    secured.allow("alice", "describe", cluster=True)
    web = with_tls(secured, client_ca=str(secured.authority.cert), identity="common_name")
    assert web.get("/readyz").status == 200
    assert statuses(as_user(web, "admin")) == {403}
    alice = replace(web, tls=secured.authority.client_context(secured.authority.issue("alice")))
    assert alice.api("session") == {"user": "alice"}
    assert alice.metrics().value("process_open_fds") > 0

    forged = Authority(tmp_path, "stranger").issue("admin")
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
        replace(web, tls=secured.authority.client_context(forged)).get("/")
    wait_for("a log line", lambda: secured.daftar.logged("HTTPS connection.*certificate is refused"))


def test_a_new_certificate_is_taken_on_reload_and_a_bad_one_is_not(secured, tmp_path):
    web = with_tls(secured)
    successor = Authority(tmp_path, "successor")
    renewed = successor.issue("broker").as_config()
    secured.file["http"]["tls"] = renewed | {"key": str(secured.certificate.key)}
    assert not secured.reload()
    assert web.get("/readyz").status == 200
    secured.file["http"]["tls"] = renewed
    assert secured.reload()
    assert replace(web, tls=successor.client_context()).get("/readyz").status == 200
