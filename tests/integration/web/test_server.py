"""The HTTP server itself: where it listens, health checks, limits, and whom it will talk to."""

import contextlib
import itertools
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from harness.api import only, produce_request
from harness.batches import batch
from harness.daftar import HOST, Daftar
from harness.waiting import PATIENCE, wait_for

BROWSER = {"User-Agent": "Mozilla/5.0", "Accept-Language": "en"}
WIDE = 3000


def exchange(web, data):
    """All that comes back until the broker hangs up."""
    with socket.create_connection(web.address, PATIENCE) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()


def statuses(data):
    return [int(code) for code in re.findall(rb"HTTP/1.1 (\d+)", data)]


def readiness(connection):
    connection.request("GET", "/readyz")
    reply = connection.getresponse()
    return reply.status, reply.read().decode().strip()


def test_it_is_ready_only_between_recovery_and_the_stop(daftar):
    api = daftar.start().connect()
    wide = api.create_topic("wide", WIDE)
    request = produce_request(wide, {index: batch([b"event"]) for index in range(WIDE)})
    api.call("Produce", **request)
    daftar.kill()

    daftar.spawn()
    probe = daftar.web().connect()
    assert readiness(probe) == (503, "the broker is starting")
    assert daftar.web().get("/healthz").status == 200
    wait_for("readiness", lambda: readiness(probe) == (200, "ready"))
    daftar.connect().call("Produce", **request)  # Work for the last checkpoint.

    os.kill(daftar.process.pid, signal.SIGTERM)
    answers = (readiness(probe) for _ in itertools.count())
    assert next(each for each in answers if each[0] != 200) == (503, "the broker is stopping")
    assert daftar.process.wait() == 0


def test_a_taken_default_port_is_only_a_warning(daftar):
    daftar.http = None
    with contextlib.ExitStack() as holding:
        with contextlib.suppress(OSError):  # Then it is taken already.
            holding.enter_context(socket.create_server(("127.0.0.1", 9644)))
        daftar.start()
    assert re.search(r"(?i)warn.*127\.0\.0\.1:9644.*in use.*--http", only(daftar.logged("console")))
    daftar.connect().create_topic("orders")


def test_a_taken_port_that_was_asked_for_stops_the_start(processes, web, tmp_path):
    second = Daftar(processes, tmp_path / "second", {})
    second.http = "{}:{}".format(*web.address)
    assert second.spawn().wait() == 1
    assert "in use" in only(second.logged(f"HTTP.*{second.http}"))


def test_it_can_be_turned_off(daftar):
    daftar.http = "off"
    daftar.start()
    assert "daftar-http\n" not in [
        each.read_text() for each in Path(f"/proc/{daftar.process.pid}/task").glob("*/comm")
    ]
    assert not daftar.logged("console")


def test_it_sleeps_when_nobody_asks(daftar, web, api, orders):
    def wakings():
        threads = [each.read_text() for each in Path(f"/proc/{daftar.process.pid}/task").glob("*/status")]
        ours = [each for each in threads if re.match(r"Name:\tdaftar-(http|metrics|console)", each)]
        assert ours
        return [re.search(r"\nvoluntary_ctxt_switches:\t(\d+)", each)[1] for each in ours]

    def slept_through_a_step():
        before = wakings()
        time.sleep(5.5)
        return wakings() == before

    web.metrics()
    wait_for("the HTTP threads to sleep", slept_through_a_step)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"\0\0\0\x0e\0\x03\0\x01\0\0\0\0\xff\xff\r\n\r\n", 400),
        (b"GET /%zz HTTP/1.1\r\nHost: localhost\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nHost: elsewhere\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nCookie: " + b"x" * 100_000, 431),
        (b"POST /api/topics HTTP/1.1\r\nContent-Length: 9000000000\r\n\r\nGET / HTTP/1.1\r\n\r\n", 405),
        (b"GET /../../etc/passwd HTTP/1.0\r\n\r\n", 404),
        (b"GET /healthz HTTP/1.0\r\n\r\n", 200),
    ],
    ids=["kafka", "escape", "two hosts", "long head", "body", "traversal", "no host"],
)
def test_an_odd_request_gets_one_answer_and_a_hang_up(web, data, status):
    assert statuses(exchange(web, data)) == [status]


def test_requests_sent_together_are_answered_in_order(web):
    paths = [b"GET /metrics", b"HEAD /", b"GET /nothing", b"GET /api/topics"]
    data = b"".join(each + b" HTTP/1.1\r\n\r\n" for each in paths) + b"DELETE / HTTP/1.0\r\n\r\n"
    answers = exchange(web, data)
    assert statuses(answers) == [200, 200, 404, 200, 405]
    assert b"<html" not in answers


def test_a_crowd_of_stalled_clients_keeps_nobody_out(daftar, web):
    before = daftar.open_descriptors()
    with contextlib.ExitStack() as crowd:
        for _ in range(300):
            crowd.enter_context(socket.create_connection(web.address, PATIENCE)).sendall(b"GET / HT")
        assert web.get("/readyz").status == 200
        assert daftar.open_descriptors() <= before + 65


@pytest.mark.long
def test_a_request_that_trickles_in_is_cut_off(web):
    def cut_off():
        try:
            connection.sendall(b"x")
        except ConnectionError:
            return True
        return False

    with socket.create_connection(web.address, PATIENCE) as connection:
        connection.sendall(b"GET /")
        wait_for("a hang-up", cut_off)


def test_only_names_that_are_the_brokers_own_reach_the_console(daftar, tmp_path):
    daftar.config = tmp_path / "daftar.yaml"
    daftar.config.write_text(f"""
        listeners: [{{name: lab, bind: "{HOST}:0", advertise: "events.example.com:9092"}}]
        http: {{allowed_hosts: [broker, "*.ops.example.com"]}}
    """)
    web = daftar.start().web()

    def answers(host):
        return {web.get(path, {"Host": host, **BROWSER}).status for path in ("/", "/api/topics", "/metrics")}

    own = ["localhost:1", "[::1]:80", "10.1.2.3", "BROKER.:9644", "a.ops.example.com", "events.example.com"]
    assert {host: answers(host) for host in own} == {host: {200} for host in own}
    foreign = ["evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "xops.example.com", "notlocalhost"]
    assert {host: answers(host) for host in foreign} == {host: {403} for host in foreign}
    assert "allowed_hosts" in web.get("/", {"Host": "evil.test"}).text


def test_probes_and_scrapers_may_use_any_name(web):
    name = {"Host": "daftar.shop.svc:9644", "User-Agent": "Prometheus/2.42.0"}
    assert [web.get(path, name).status for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert web.get("/api/topics", name).status == 403
    assert web.get("/metrics", name | {"Accept-Language": ""}).status == 403


def test_another_origin_is_given_nothing(web):
    assert web.get("/api/topics", {"Sec-Fetch-Site": "same-site"}).status == 403
    headers = web.get("/api/topics", {"Origin": "http://evil.test"}).headers
    assert "Access-Control-Allow-Origin" not in headers
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert headers["X-Content-Type-Options"] == "nosniff"
