"""The `queue` commands."""

import base64
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from harness.batches import Record, batch
from harness.shares import QUICK_SHARES
from harness.transactions import Transactor
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SHARES)

WORK = "queue work invoices --topic orders"
EXIT_WITH_VALUE = ("--", "sh", "-c", 'exit "$(cat)"')
# Says its process id, and ends when there is a file named as the job's value.
AWAIT_FILE = ("--", "sh", "-c", 'echo $$; read -r name; until [ -e "$name" ]; do sleep 0.02; done')


def counts(cli):
    (queue,) = cli.json("queue describe invoices")
    return {name: queue[name] for name in ("ready", "in_flight", "waiting", "dead") if queue[name]}


def outcomes(lines):
    return [(each["offset"], each["attempt"], each["outcome"]) for each in map(json.loads, lines)]


def test_a_job_reaches_its_program_as_text(cli, api, orders, tmp_path):
    key = f"$(touch {tmp_path}/run); `x`\n'"
    value = bytes(range(256)) * 2000
    api.append(
        orders,
        batch([Record(value, key.encode(), 7, [(b"trace-id", b"a=b"), (b"PATH=x", b"\0")]), Record(None)]),
    )
    report = """import os, sys, json
print(json.dumps(dict(os.environ) | {"stdin": sys.stdin.buffer.read().hex(), "argv": sys.argv[1:]}))"""
    cli.env["DAFTAR_JOB_KEY"] = "of an outer worker"
    first, second = map(
        json.loads, cli(f"{WORK} -n 2 --", sys.executable, "-c", report, "[a,b]", "", "--help").lines
    )

    assert (bytes.fromhex(first["stdin"]), first["argv"]) == (value, ["[a,b]", "", "--help"])
    job = {
        name.removeprefix("DAFTAR_JOB_"): text
        for name, text in first.items()
        if name.startswith("DAFTAR_JOB_")
    }
    assert json.loads(job.pop("HEADERS")) == [
        {"key": "trace-id", "value": "a=b"},
        {"key": "PATH=x", "value": "\0"},
    ]
    assert job == {
        "GROUP": "invoices",
        "TOPIC": "orders",
        "PARTITION": "0",
        "OFFSET": "0",
        "TIMESTAMP": "7",
        "ATTEMPT": "1",
        "KEY": key,
        "HEADER_TRACE_ID": "a=b",
        "HEADER_PATH_X_BASE64": base64.b64encode(b"\0").decode(),
    }
    assert (second["stdin"], "DAFTAR_JOB_KEY" in second) == ("", False)
    assert not (tmp_path / "run").exists()
    assert counts(cli) == {}


def test_exit_codes_decide_and_dead_letters_are_redriven_once_or_purged(cli, api, orders):
    cli("group alter invoices --set share.delivery.count.limit=2")
    api.append(orders, batch([b"0", b"65", b"1"]))
    assert outcomes(cli(f"{WORK} -n 4 --json", *EXIT_WITH_VALUE).lines) == [
        (0, 1, "accepted"),
        (1, 1, "rejected"),
        (2, 1, "released"),
        (2, 2, "released"),
    ]
    wait_until_equal(lambda: counts(cli), {"dead": 2})

    assert (
        cli.json("queue redrive invoices --dry-run")
        == cli.json("queue redrive invoices")
        == {"queue": "invoices", "redriven": 2}
    )
    wait_until_equal(lambda: counts(cli), {"ready": 2})
    assert cli.json("queue redrive invoices")["redriven"] == 0
    assert outcomes(cli(f"{WORK} -n 2 --json -- sh -c 'exit 65'").lines) == [
        (1, 1, "rejected"),
        (2, 1, "rejected"),
    ]
    wait_until_equal(lambda: counts(cli), {"dead": 2})

    assert "--yes" in cli.fails("queue purge invoices")
    assert cli.json("queue purge invoices --yes")["purged"] == 2
    assert (counts(cli), api.end(orders)) == ({}, 3)


def test_a_killed_program_is_retried_and_one_that_cannot_start_costs_no_attempt(cli, api, orders):
    api.append(orders, batch([b"v"]))
    assert "no-such-program" in cli.fails(f"{WORK} -- no-such-program")
    assert "(attempt 1) was released: signal 9" in cli(f"{WORK} -n 1 -- sh -c 'kill -9 $$'").err
    assert outcomes(cli(f"{WORK} -n 1 --json -- true").lines) == [(0, 2, "accepted")]


def test_a_job_too_large_for_an_environment_is_rejected_and_stops_no_other(cli, api, orders):
    api.append(orders, batch([Record(b"0", b"k" * 200_000), b"0"]))
    assert outcomes(cli(f"{WORK} -n 2 --json", *EXIT_WITH_VALUE).lines) == [
        (0, 1, "rejected"),
        (1, 1, "accepted"),
    ]


def test_transactions_leave_no_job_behind(cli, api, orders):
    shop = Transactor(api)
    shop.send(orders, b"1").abort()
    shop.send(orders, b"0").commit()
    api.append(orders, batch([b"0"]))
    assert outcomes(cli(f"{WORK} -n 2 --json", *EXIT_WITH_VALUE).lines) == [
        (2, 1, "accepted"),
        (4, 1, "accepted"),
    ]
    assert counts(cli) == {}


@pytest.mark.parametrize(("option", "at_once"), [("", 1), ("--concurrency 3", 3)])
def test_sigterm_finishes_the_jobs_in_hand_and_takes_no_more(cli, api, orders, tmp_path, option, at_once):
    api.append(orders, batch([b"go"] * 5 + [Record(b"go", headers=[(b"daftar-delay-ms", b"600000")])]))
    worker = cli.start(f"{WORK} {option}", *AWAIT_FILE)
    wait_until_equal(lambda: len(worker.output()), at_once)
    assert counts(cli) == {"ready": 5 - at_once, "in_flight": at_once, "waiting": 1}
    assert cli.json("queue describe invoices")[0]["oldest_seconds"] > 0
    assert cli.json("group describe invoices")[0]["member_count"] == 1

    os.kill(worker.pid, signal.SIGTERM)
    wait_for("the worker to drain", worker.log)
    (tmp_path / "go").touch()
    assert worker.wait() == 0
    assert counts(cli) == {"ready": 5 - at_once, "waiting": 1}
    assert cli.json("group describe invoices")[0]["member_count"] == 0


@pytest.mark.parametrize("on_sigterm", ["touch told; exit", "touch told"])
def test_a_second_signal_ends_the_jobs_and_gives_them_back(cli, api, orders, tmp_path, on_sigterm):
    api.append(orders, batch([b"v"]))
    program = f"trap '{on_sigterm}' TERM; echo $$; while :; do sleep 0.02; done"
    worker = cli.start(WORK, "--", "sh", "-c", program)
    process = Path("/proc", wait_for("the job to start", worker.output)[0])
    os.kill(worker.pid, signal.SIGINT)
    wait_for("the worker to drain", worker.log)
    assert worker.stop(signal.SIGINT) == 1
    assert (tmp_path / "told").exists()
    assert not process.exists()
    assert counts(cli) == {"ready": 1}


def test_a_job_that_outlasts_its_lock_is_run_once(cli, api, orders):
    cli("group alter invoices --set share.record.lock.duration.ms=2s")
    api.append(orders, batch([b"v"]))
    worker = cli.start(f"{WORK} --concurrency 2 --json -- sleep 5")
    assert outcomes(wait_for("the job to end", worker.output)) == [(0, 1, "accepted")]
    assert counts(cli) == {}


def test_a_worker_outlives_its_broker(cli, daftar, api, orders, tmp_path):
    api.append(orders, batch([b"go"]))
    worker = cli.start(f"{WORK} --json", *AWAIT_FILE)
    wait_for("the job to start", worker.log)
    daftar.crash_and_restart()
    (tmp_path / "go").touch()
    wait_until_equal(
        lambda: [outcome for _, _, outcome in outcomes(worker.output())], ["unacknowledged", "accepted"]
    )
    assert worker.stop() == 0


def test_a_job_that_comes_again_while_it_runs_is_not_started_twice(cli, daftar, api, orders, tmp_path):
    api.append(orders, batch([b"go"]))
    worker = cli.start(f"{WORK} --concurrency 2 --json", *AWAIT_FILE)
    wait_for("the job to start", worker.log)
    daftar.crash_and_restart()
    wait_for("the job to come again", lambda: any("locked again" in line for line in worker.log()))
    (tmp_path / "go").touch()
    wait_for("the job to end", worker.output)
    assert worker.stop() == 0
    assert [outcome for _, _, outcome in outcomes(worker.output())] == ["accepted"]
    assert sum(line.isdigit() for line in worker.log()) == 1
    assert counts(cli) == {}


def test_a_worker_fails_if_an_outcome_was_not_taken(cli, daftar, api, orders, tmp_path):
    api.append(orders, batch([b"go"]))
    worker = cli.start(f"{WORK} -n 1", *AWAIT_FILE)
    wait_for("the job to start", worker.output)
    daftar.crash_and_restart()
    (tmp_path / "go").touch()
    assert worker.wait() == 1
    assert "the outcome of 1 job" in worker.log()[-1]


@pytest.mark.full
@pytest.mark.settings(
    QUICK_SHARES | {"connections.max.idle.ms": "34s", "group.share.max.record.lock.duration.ms": "1h"}
)
def test_a_long_lock_leaves_no_connection_idle(cli, api, orders):
    cli("group alter invoices --set share.record.lock.duration.ms=1h")
    api.append(orders, batch([b"v"]))
    worker = cli.start(f"{WORK} -n 1 --json -- sleep 40")
    assert worker.wait(within=90) == 0
    assert outcomes(worker.output()) == [(0, 1, "accepted")]


def test_pause_and_seek_work_on_a_queue(cli, api, orders):
    api.append(orders, batch([b"0", b"0"]))
    cli(f"{WORK} -n 1 -- true")
    cli("group pause invoices")
    worker = cli.start(f"{WORK} --json -- true")
    wait_until_equal(lambda: cli.json("group describe invoices")[0]["member_count"], 1)
    assert "Stop them first" in cli.fails("group seek invoices --to start --live")
    assert counts(cli) == {"ready": 1}
    cli("group resume invoices")
    wait_for("the second job", worker.output)
    assert worker.stop() == 0
    cli("group seek invoices --to start")
    assert cli.json("group describe invoices")[0]["total_lag"] == 2


def test_wrong_names_are_errors(cli, api, orders):
    api.commit("email", orders, 0)
    for command in ("describe", "redrive", "purge --yes"):
        assert "no queue" in cli.fails(f"queue {command} invoices")
    assert "consumer group" in cli.fails("queue work email --topic orders -- true")
    assert "does not exist" in cli.fails("queue work invoices --topic ordrs -- true")
    assert api.group_names() == ["email"]


def test_describe_shows_the_jobs_that_a_trim_took(cli, api, orders):
    api.append(orders, batch([b"v"] * 4))
    cli(f"{WORK} -n 1 -- true")
    api.delete_records(orders, 3)
    wait_until_equal(lambda: cli.json("queue describe invoices")[0]["lost"], 2)
    assert cli.json("queue describe invoices")[0]["partitions"][0]["lost"] == 2
