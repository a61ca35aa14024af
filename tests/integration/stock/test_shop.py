"""examples/shop, run as its README says."""

import json
import sys
import threading
from collections import Counter
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import NamedTuple

import pytest

from harness import ROOT
from harness.api import only
from harness.batches import Record, batch
from harness.daftar import HOST
from harness.shares import wait_until_finished
from harness.waiting import now_ms, wait_for, wait_until_equal

SHOP = ROOT / "examples/shop"

# How late a busy machine may make something, in milliseconds.
SLACK = 1900


class Line(NamedTuple):
    at: int
    order: str
    what: str


def lines(*programs):
    assert all(program.running for program in programs)
    words = (line.split(" ", 2) for program in programs for line in program.output())
    return [Line(round(datetime.fromisoformat(at).timestamp() * 1000), *rest) for at, *rest in words]


def orders_of(*programs):
    return [line.order for line in lines(*programs)]


def gaps(times):
    return [after - before for before, after in pairwise(times)]


class Shop:
    def __init__(self, daftar, processes):
        daftar.config = SHOP / "daftar.yaml"
        daftar.env["DAFTAR_LISTEN"] = daftar.address
        self.api = daftar.start().connect()
        self._processes = processes
        self._env = {"DAFTAR_BROKERS": daftar.address}

    def run(self, file, *arguments):
        interpreter = sys.executable if file.endswith(".py") else "node"
        return self._processes.start(file.split(".")[0], [interpreter, SHOP / file, *arguments], self._env)

    def checkout(self, *options):
        program = self.run("checkout.py", *options)
        assert program.wait() == 0
        return program.output()

    def records(self, topic):
        return self.api.records(self.api.topic(topic)) if topic in self.api.topic_names() else []

    def wait_until_done(self, queue):
        wait_until_finished(self.api, queue, self.api.topic(queue))


@pytest.fixture
def shop(daftar, processes):
    return Shop(daftar, processes)


def test_an_order_fans_out_by_its_key(shop):
    workers = {queue: shop.run("worker.py", queue) for queue in ("email", "sms", "invoices", "packing")}
    shop.api.append(shop.api.topic("orders"), batch([Record(b'{"id": "ann"}', b"customer.joined.sms")]))
    plain, texted = shop.checkout(), shop.checkout("--sms")

    for queue, worker in workers.items():
        wait_until_equal(
            lambda worker=worker: orders_of(worker), texted if queue == "sms" else plain + texted
        )
    wait_until_equal(lambda: len(shop.records("webhooks")), 3)
    assert lines(workers["invoices"])[0].what == "invoiced with 379 cents of VAT"
    assert [worker.stop() for worker in workers.values()] == [0] * 4


def test_ten_workers_share_one_partition(shop):
    workers = [shop.run("worker.py", "email") for _ in range(10)]
    sent = []
    # Only a worker that has had a job is known to be polling.
    wait_for(
        "every worker to start", lambda: sent.extend(shop.checkout("--orders=10")) or all(map(lines, workers))
    )
    wait_until_equal(lambda: len(lines(*workers)), len(sent))
    shop.wait_until_done("email")

    rush = shop.checkout("--orders=100")
    wait_for("the emails", lambda: len(lines(*workers)) >= len(sent + rush))
    shop.wait_until_done("email")
    assert Counter(orders_of(*workers)) == Counter(sent + rush)
    shares = sorted(len(set(orders_of(worker)) & set(rush)) for worker in workers)
    assert shares[2] > 0, shares
    assert shares[-1] <= 25, shares


@pytest.mark.long
def test_a_failing_invoice_is_tried_three_times_and_lands_whole_among_the_dead_letters(shop):
    worker = shop.run("worker.py", "invoices")
    (bad,), (good,) = shop.checkout("--country=XX", "--sms"), shop.checkout()
    letter = only(wait_for("the dead letter", lambda: shop.records("dlq.invoices")))

    tries = [line for line in lines(worker) if line.order == bad]
    assert [line.what for line in tries] == [f"failed on attempt {n}: no VAT rate for XX" for n in (1, 2, 3)]
    first, second = gaps(line.at for line in tries)
    assert 2000 <= first < 2000 + SLACK
    assert 4000 <= second < 4000 + SLACK
    assert orders_of(worker).count(good) == 1
    assert orders_of(worker)[-1] == bad

    event = shop.records("orders")[0]
    assert (letter.key, letter.value) == (event.key, event.value)
    assert dict(letter.headers) == {
        b"shipping": b"standard",
        b"__dlq.errors.topic": b"invoices",
        b"__dlq.errors.partition": b"0",
        b"__dlq.errors.offset": b"0",
        b"__dlq.errors.group": b"invoices",
        b"__dlq.errors.delivery.count": b"3",
        b"__dlq.errors.message": b"out of attempts: the delivery count reached its limit at 3",
    }
    shop.wait_until_done("invoices")


def test_what_is_not_an_order_is_rejected_at_once(shop):
    worker = shop.run("worker.py", "email")
    shop.api.append(shop.api.topic("email"), batch([b"<html>"]))
    letter = only(wait_for("the dead letter", lambda: shop.records("dlq.email")))
    assert (letter.value, dict(letter.headers)[b"__dlq.errors.delivery.count"]) == (b"<html>", b"1")
    assert worker.running


def test_a_reminder_reaches_kafkajs_when_it_is_due(shop):
    consumer = shop.run("reminders.js")
    shop.checkout("--remind-ms=3600000")
    at_once = shop.checkout("--remind-ms=0")
    wait_until_equal(lambda: orders_of(consumer), at_once)

    soon = shop.checkout("--remind-ms=2000")
    wait_until_equal(lambda: orders_of(consumer), at_once + soon)
    assert 2000 <= lines(consumer)[-1].at - shop.records("later")[-1].timestamp < 2000 + SLACK


def test_an_express_parcel_overtakes_the_backlog(shop):
    backlog = shop.checkout("--orders=500")
    packer = shop.run("worker.py", "packing")
    wait_for("packing to begin", lambda: lines(packer))

    (urgent,) = shop.checkout("--shipping=express")
    wait_for("the route", lambda: shop.records("express"))
    packed_before = len(lines(packer))
    wait_for("the express parcel", lambda: urgent in orders_of(packer))
    overtaken_at = orders_of(packer).index(urgent)
    assert overtaken_at <= packed_before + 1  # The packer finishes the one in hand.
    assert orders_of(packer)[:overtaken_at] == backlog[:overtaken_at]


@pytest.fixture
def partner():
    """It refuses every order from XX, and one from FR the first time. `heard` has the posts' times."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            country = json.loads(self.rfile.read(int(self.headers["content-length"])))["country"]
            times = server.heard.setdefault(country, [])
            times.append(now_ms())
            self.send_response(503 if country == "XX" or (country, len(times)) == ("FR", 1) else 204)
            self.end_headers()

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.heard = {}
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.mark.long
def test_kafkajs_retries_through_a_delayed_route_and_then_dead_letters(shop, partner):
    for country in ("XX", "FR", "DE"):
        shop.checkout(f"--country={country}")
    shop.run("webhooks.js", f"http://{HOST}:{partner.server_port}/")
    letter = only(wait_for("the dead letter", lambda: shop.records("webhooks.dead")))

    assert {country: len(times) for country, times in partner.heard.items()} == {"XX": 3, "FR": 2, "DE": 1}
    first, second = gaps(partner.heard["XX"])
    assert 1000 <= first < 1000 + SLACK
    assert 2000 <= second < 2000 + SLACK
    assert partner.heard["DE"][0] < partner.heard["XX"][1]
    assert letter.value == shop.records("orders")[0].value
    assert dict(letter.headers) == {b"shipping": b"standard", b"attempt": b"3", b"error": b"Error: HTTP 503"}
