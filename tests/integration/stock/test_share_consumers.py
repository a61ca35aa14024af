"""Stock share consumers (KIP-932)."""

from collections import Counter

import pytest

from harness.batches import Record, batch
from harness.shares import QUICK_SHARES, new_group, wait_until_finished
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SHARES)

QUEUE = {"daftar.queue": "true"}


@pytest.fixture(
    params=["confluent"] + [pytest.param(name, marks=pytest.mark.full) for name in ("java", "franz")]
)
def client_name(request):
    return request.param


def members(api, group):
    return len(api.describe_share_group(group).Members)


def attempts(jobs):
    return sorted((job["value"], job["attempt"]) for job in jobs)


def test_jobs_are_accepted_retried_and_rejected_one_by_one(client, api, orders):
    group = new_group(api, {"share.delivery.count.limit": 3})
    records = [Record(value, b"order", headers=[(b"from", b"shop")]) for value in (b"bad", b"flaky", b"good")]
    api.append(orders, batch(records, "lz4"))
    worker = client.work("orders", group, verdicts={"bad": "reject", "flaky": "release"})

    done = worker.wait_for_done(5)
    assert attempts(done) == [("bad", 1), ("flaky", 1), ("flaky", 2), ("flaky", 3), ("good", 1)]
    assert (done[0]["key"], done[0]["headers"]) == ("order", {"from": "shop"})
    wait_until_finished(api, group, orders)
    worker.close()
    assert members(api, group) == 0


def test_workers_share_one_partition_and_each_job_runs_once(client, api, orders):
    group = new_group(api)
    workers = [client.work("orders", group, batch=1, seconds=0.02) for _ in range(2)]
    sent = 0

    def both_have_worked():
        nonlocal sent
        api.append(orders, batch([b"%d" % sent]))
        sent += 1
        return all(worker.all("done") for worker in workers)

    wait_for("both workers to get a job", both_have_worked)
    once = Counter(range(sent))
    wait_until_equal(lambda: Counter(job["offset"] for each in workers for job in each.all("done")), once)


def test_a_killed_workers_job_goes_to_another_before_its_lock_ends(client, api, orders):
    group = new_group(api, {"share.record.lock.duration.ms": 60_000})
    api.append(orders, batch([b"job"]))
    stuck = client.work("orders", group, seconds=600)
    wait_for("the first attempt", lambda: stuck.all("job"))
    stuck.process.kill()
    assert attempts(client.work("orders", group).wait_for_done(1)) == [("job", 2)]


@pytest.mark.differs
def test_a_new_worker_needs_no_second_heartbeat_to_get_a_job(client, api, orders):
    slow = {"share.heartbeat.interval.ms": 15_000}
    api.append(orders, batch([b"job"]))
    worker = client.work("orders", new_group(api, QUEUE | slow))
    assert worker.wait_for_done(1)[0]["at"] - worker.all("started")[0] < 15_000


@pytest.mark.differs
def test_a_worker_that_starts_before_its_topic_gets_the_first_job(client, api):
    group = new_group(api, QUEUE)
    worker = client.work("orders", group)
    joins_at_once = client.name != "franz"  # That one first waits for the topic.
    wait_for("the worker", lambda: members(api, group) if joins_at_once else worker.all("started"))
    client.produce("orders", [{"key": "order", "value": "job"}])
    assert attempts(worker.wait_for_done(1)) == [("job", 1)]


@pytest.mark.differs
def test_a_clean_close_costs_a_queues_untouched_jobs_no_attempt(client, api, orders):
    group = new_group(api, QUEUE)
    api.append(orders, batch([b"a", b"b", b"c", b"d"]))
    done = []
    for limit in (1, 1, 2):
        worker = client.work("orders", group, limit=limit)
        done += worker.wait_for_done(limit)
        assert worker.process.wait() == 0
    assert attempts(done) == [("a", 1), ("b", 1), ("c", 1), ("d", 1)]


def test_a_worker_carries_on_after_the_broker_is_killed(daftar, client, api, orders):
    group = new_group(api)
    api.append(orders, batch([b"before"]))
    worker = client.work("orders", group)
    worker.wait_for_done(1)
    daftar.crash_and_restart()
    daftar.connect().append(orders, batch([b"after"]))
    assert [job["value"] for job in worker.wait_for_done(2)] == ["before", "after"]
