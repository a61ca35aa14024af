"""What docs/queues.md promises an operator: the file, reloads, retention, bad headers and redrives."""

import pytest
from confluent_kafka import KafkaError, Producer

from harness.api import only
from harness.batches import Record, batch
from harness.cli import Cli
from harness.daftar import QUICK_SWEEPS
from harness.errors import Error
from harness.shares import ACCEPT, REJECT, Sharer, acquired, delivered
from harness.waiting import PATIENCE, now_ms, wait_for, wait_until_equal

DAY = 86_400_000
DELAY, TTL = b"daftar-delay-ms", b"daftar-ttl-ms"


@pytest.fixture
def declare(daftar, tmp_path):
    """Writes the broker's file, and has a running broker reload it."""

    def write(text):
        daftar.config = tmp_path / "daftar.yaml"
        daftar.config.write_text(text)
        daftar.env["DAFTAR_LISTEN"] = daftar.address
        if daftar.should_be_running:
            daftar.reload()
        return daftar

    return write


def values(api, name):
    return api.values(api.topic(name)) if name in api.topic_names() else []


# Headers


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (DELAY, b"5s"),
        (DELAY, b"1500.0"),
        (DELAY, b"31536000001"),
        (DELAY, None),
        (TTL, b"-1"),
        (TTL, b"\n\xff"),
    ],
)
def test_a_bad_header_fails_its_whole_batch_by_name(daftar, api, orders, name, text):
    reply = api.produce(orders, batch([b"fine", Record(b"job", headers=[(name, text)])], "lz4"))
    assert reply.ErrorCode == Error.INVALID_RECORD
    assert f"the header {name.decode()} is " in reply.ErrorMessage
    assert api.end(orders) == 0
    wait_for(
        "the log's line", lambda: daftar.logged(f"orders-0.*{name.decode()}.*whole number of milliseconds")
    )


def test_the_log_says_what_a_stock_producer_hides(daftar, api, orders):
    producer = Producer({"bootstrap.servers": daftar.address, "client.id": "checkout"})
    errors = []
    for delay in ("soon", "31536000000"):
        headers = {"daftar-delay-ms": delay}
        producer.produce("orders", delay, headers=headers, on_delivery=lambda error, _: errors.append(error))
        assert producer.flush(PATIENCE) == 0
    assert [error and error.code() for error in errors] == [KafkaError.INVALID_RECORD, None]
    assert api.values(orders) == [b"31536000000"]
    wait_for("the log's line", lambda: daftar.logged('client "checkout".*daftar-delay-ms is "soon"'))


# The file


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("routes:\n- {from: a, to: a}\n", ["yaml:2", "a -> a"]),
        (
            "routes:\n- {from: a, to: b}\n- {from: b, to: c}\n- {from: c, to: a}\n",
            ["yaml:4", "c -> a -> b -> c"],
        ),
        ("routes:\n- {from: a, to: b}\n- {from: dlq.a-b, to: a}\n", ["yaml:3", "cycle"]),
        ("routes:\n- {from: a, to: b, key: x}\n- {from: a, to: b, key: y}\n", ["yaml:3", "`name`"]),
        ("routes:\n- {from: a}\n", ["yaml:2", "`to`"]),
        ("routes:\n- {from: a, to: b, header: {x: y}}\n", ["yaml:2", "headers"]),
        ("routes:\n- from: a\n  to: b\n  key: #.sms\n", ["yaml:4", "quotes"]),
        ("routes:\n- {from: a, to: __consumer_offsets}\n", ["yaml:2", "__consumer_offsets"]),
        ("groups:\n  billing:\n    daftar.retry.backof.ms: 2s\n", ["yaml:3", "daftar.retry.backoff.ms"]),
        (
            "groups:\n  billing:\n    share.delivery.count.limit: 0\n",
            ["yaml:3", "share.delivery.count.limit"],
        ),
    ],
)
def test_a_mistake_in_a_route_or_a_group_stops_the_start(declare, text, words):
    process = declare(text).spawn()
    assert process.wait() == 1
    assert [word for word in words if word not in "\n".join(process.log())] == []


def test_config_check_shows_groups_and_routes(declare, processes):
    daftar = declare(
        "groups:\n  billing: {daftar.prefetch: 5}\n"
        "routes:\n- {from: a, to: b}\n- {name: sms, from: a, to: c, key: '*.sms', headers: {land: DE}}\n"
    )
    cli = Cli(processes, daftar.address)
    assert cli("config check", daftar.config).lines[-4:-1] == [
        "group     billing daftar.prefetch=5 daftar.queue=true",
        "route     a-b from a to b",
        'route     sms from a to c, key "*.sms", header land "DE"',
    ]
    config = cli.json("config check", daftar.config)["config"]
    assert config["groups"] == [
        {"name": "billing", "config": {"daftar.prefetch": "5", "daftar.queue": "true"}}
    ]
    assert config["routes"] == [
        {"name": "a-b", "from": "a", "to": "b", "key": None, "headers": {}},
        {"name": "sms", "from": "a", "to": "c", "key": "*.sms", "headers": {"land": "DE"}},
    ]


def test_routes_come_and_go_on_reload_and_keep_their_place(declare):
    email, audit = "- {from: orders, to: email}\n", "- {from: orders, to: audit}\n"
    daftar = declare("routes:\n").start()
    api = daftar.connect()
    orders = api.create_topic("orders")
    api.append(orders, batch([b"1"]))
    declare(f"routes:\n{email}")
    wait_until_equal(lambda: values(api, "email"), [b"1"])

    declare(f"routes:\n{audit}")
    api.append(orders, batch([b"2"]))
    wait_until_equal(lambda: values(api, "audit"), [b"1", b"2"])
    declare(f"routes:\n{audit}{email}- {{from: audit, to: orders}}\n")
    assert daftar.logged("closes a cycle")
    api.append(orders, batch([b"3"]))
    wait_until_equal(lambda: values(api, "audit"), [b"1", b"2", b"3"])
    assert values(api, "email") == [b"1"]

    declare(f"routes:\n{audit}{email}")
    wait_until_equal(lambda: values(api, "email"), [b"1", b"2", b"3"])


# Retention


def stale(value, headers=()):
    return batch([Record(value, timestamp=now_ms() - 30 * DAY, headers=list(headers))])


def wait_for_a_whole_sweep(api):
    for _ in range(2):
        witness = api.create_topic(f"witness-{len(api.topic_names())}")
        api.append(witness, stale(b"nobody waits for this"))
        wait_until_equal(lambda witness=witness: api.start(witness), 1)


@pytest.mark.settings(QUICK_SWEEPS)
def test_retention_waits_for_a_queue_whose_workers_are_away(declare):
    daftar = declare("topics: {jobs: {}}\ngroups: {billing: {}}\n").start()
    jobs = daftar.connect().topic("jobs")
    Sharer(daftar.connect(), "billing", jobs).join().leave()
    daftar.connect().append(jobs, stale(b"invoice"))
    daftar.crash_and_restart()
    api = daftar.connect()
    wait_for_a_whole_sweep(api)

    worker = Sharer(daftar.connect(), "billing", jobs).join()
    assert delivered(worker.await_reply()) == [b"invoice"]
    assert worker.ack((0, 0, ACCEPT)) == Error.NONE
    wait_until_equal(lambda: api.start(jobs), 1)


@pytest.mark.settings(QUICK_SWEEPS)
def test_retention_waits_for_a_delayed_job_of_any_share_group(daftar, api, orders):
    worker = Sharer(daftar.connect(), "not-a-queue", orders).join()
    assert worker.finds_nothing()
    worker.close()
    assert worker.leave() == Error.NONE
    api.append(orders, stale(b"next month", [(DELAY, b"%d" % (60 * DAY))]))
    wait_for_a_whole_sweep(api)
    assert api.values(orders) == [b"next month"]

    assert api.delete_group("not-a-queue") == Error.NONE
    wait_until_equal(lambda: api.start(orders), 1)


@pytest.mark.settings(QUICK_SWEEPS)
def test_retention_waits_for_a_route_until_it_is_removed(declare):
    api = declare("topics: {later: {}}\nroutes:\n- {from: later, to: now}\n").start().connect()
    later = api.topic("later")
    api.append(later, stale(b"next month", [(DELAY, b"%d" % (60 * DAY))]))
    wait_for_a_whole_sweep(api)
    assert api.values(later) == [b"next month"]

    declare("topics: {later: {}}\n")
    wait_until_equal(lambda: api.start(later), 1)


# Dead letters


def test_a_redrive_reaches_only_its_own_group_though_the_letters_share_a_topic(declare, processes):
    shared = "{errors.deadletterqueue.topic.name: dlq.all}"
    daftar = declare(f"topics: {{jobs: {{}}}}\ngroups: {{billing: {shared}, audit: {shared}}}\n").start()
    api = daftar.connect()
    jobs = api.topic("jobs")
    api.append(jobs, batch([b"invoice"]))
    billing, audit = (Sharer(daftar.connect(), group, jobs).join() for group in ("billing", "audit"))
    for worker in (audit, billing):
        assert worker.take() == {0: 1}
        assert worker.ack((0, 0, REJECT)) == Error.NONE
    wait_until_equal(lambda: values(api, "dlq.all"), [b"invoice"] * 2)
    api.delete_records(jobs, 1)

    cli = Cli(processes, daftar.address)
    cli("queue redrive billing")
    again = billing.await_reply()
    assert (acquired(again), delivered(again)) == ({0: 1}, [b"invoice"])
    assert billing.ack((0, 0, ACCEPT)) == Error.NONE
    cli("queue redrive billing")
    assert billing.finds_nothing()
    assert audit.finds_nothing()
    assert api.end(jobs) == 1


def test_a_job_that_nobody_took_in_time_is_dead_lettered_without_its_expiry(declare):
    daftar = declare("topics: {jobs: {}}\ngroups: {sms: {}}\n").start()
    api = daftar.connect()
    jobs = api.topic("jobs")
    worker = Sharer(daftar.connect(), "sms", jobs).join()
    api.append(jobs, batch([Record(b"code 1234", headers=[(TTL, b"100")]), b"receipt"]))
    wait_until_equal(lambda: values(api, "dlq.sms"), [b"code 1234"])
    headers = dict(only(api.records(api.topic("dlq.sms"))).headers)
    assert TTL not in headers
    assert headers[b"__dlq.errors.message"].startswith(b"expired")
    assert delivered(worker.await_reply()) == [b"receipt"]
