"""The HTTP server itself: where it listens, health checks, limits, and whom it will talk to."""

import contextlib
import fcntl
import random
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from harness.api import only
from harness.batches import batch
from harness.daftar import HOST, Daftar
from harness.waiting import PATIENCE, wait_for, wait_until_equal

BROWSER = {"User-Agent": "Mozilla/5.0", "Accept-Language": "en"}


def exchange(web, data):
    """All that comes back until the broker hangs up."""
    with socket.create_connection(web.address, PATIENCE) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()


def statuses(data):
    return [int(code) for code in re.findall(rb"HTTP/1.1 (\d+)", data)]


def readiness(web):
    reply = web.get("/readyz")
    return reply.status, reply.text.strip()


@contextlib.contextmanager
def leased(path):
    """Whoever opens the file for writing meanwhile has to wait."""
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with path.open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        yield
    signal.signal(signal.SIGIO, before)


def test_it_is_ready_only_between_recovery_and_the_stop(daftar, api, orders):
    api.append(orders, batch([b"event"]))
    daftar.stop()
    with leased(daftar.data_dir / "checkpoint.0"):
        daftar.spawn()
        web = daftar.web()
        assert readiness(web) == (503, "the broker is starting")
        assert [web.get(path).status for path in ("/healthz", "/metrics", "/api/topics")] == [200, 503, 503]
    wait_until_equal(lambda: readiness(web), (200, "ready"))

    with leased(only(daftar.segments("orders"))):  # The last checkpoint needs it.
        daftar.connect().append(orders, batch([b"event"]))
        daftar.process.send(signal.SIGTERM)
        wait_until_equal(lambda: readiness(web), (503, "the broker is stopping"))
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


@pytest.mark.long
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


def test_mangled_requests_harm_nothing(web, api, orders):
    chance = random.Random(1)
    whole = (
        b"GET /api/messages?topic=orders&key=%41+b&to=1,2 HTTP/1.1\r\nHost: [::1]:80\r\nA: b\r\n c\r\n\r\n"
    )
    pieces = [
        b"%",
        b"%0",
        b"\0",
        b"\xff",
        b"&",
        b"=",
        b"?",
        b"#",
        b"//",
        b":",
        b"[",
        b"\r\n",
        b"\r\n " + b"x" * 5000,
    ]
    for _ in range(400):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(4)] = chance.choice(pieces)
        answers = statuses(exchange(web, data + b"\r\n\r\nGET / HTTP/1.0\r\n\r\n"))
        assert answers, data
        assert max(answers) < 500, data
