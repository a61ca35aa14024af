"""No config makes the broker read, write or delete for someone what they could not by hand."""

import json

import pytest

from harness.api import BROKER_RESOURCE, GROUP_RESOURCE, only, succeeded
from harness.batches import Record, batch
from harness.errors import Error
from harness.rights import Operation, Resource, acl, create_acls, delete_acls
from harness.shares import REJECT, Sharer
from harness.waiting import wait_for, wait_until_equal

NAME = "errors.deadletterqueue.topic.name"
MARK = "errors.deadletterqueue.group.enable"
NO_TOPIC, NO_GROUP = Error.TOPIC_AUTHORIZATION_FAILED, Error.GROUP_AUTHORIZATION_FAILED
STEERING = {
    "daftar.ttl.ms": 1,
    "share.delivery.count.limit": 2,
    "share.record.lock.duration.ms": 15_000,
    "errors.deadletterqueue.copy.record.enable": "false",
    NAME: "",
    "daftar.paused": "true",
}


@pytest.fixture
def admin(secured):
    secured.allow("alice", "alter_configs", group="*")
    secured.file["groups"] = {"jobs": {}}
    return secured.start().connect_as("admin")


@pytest.fixture
def alice(secured, admin):
    return secured.connect_as("alice")


@pytest.fixture
def payroll(admin):
    return admin.create_topic("payroll")


def grant(admin, operation, name, kind=Resource.TOPIC):
    rule = acl("alice", operation, kind, name)
    assert create_acls(admin, rule) == [Error.NONE]
    return rule


def alter(api, config, name="jobs", kind=GROUP_RESOURCE, call="IncrementalAlterConfigs"):
    configs = [{"Name": key, "Value": str(value)} for key, value in config.items()]
    resource = {"ResourceType": kind, "ResourceName": name, "Configs": configs}
    return only(api.call(call, Resources=[resource]).Resources).ErrorCode


def reject_a_job(secured, topic):
    worker = Sharer(secured.connect_as("admin"), "jobs", topic).join()
    offset = worker.api.append(topic, batch([b"salaries"]))
    assert offset in worker.take()
    assert worker.ack((offset, offset, REJECT)) == Error.NONE


def await_letters(admin, name, count=1):
    wait_for("the dead-letter topic", lambda: name in admin.topic_names())
    wait_until_equal(lambda: admin.end(admin.topic(name)), count)


def computed(api, group, key):
    resource = {"ResourceType": GROUP_RESOURCE, "ResourceName": group, "ConfigNames": [key]}
    return json.loads(
        only(succeeded(only(api.call("DescribeConfigs", Resources=[resource]).Resources)).Configs).Value
    )


def test_naming_a_dead_letter_topic_needs_leave_to_write_and_create_it(admin, alice, payroll):
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    assert alter(alice, {NAME: "payroll"}) == NO_TOPIC
    grant(admin, Operation.WRITE, "letters")
    assert alter(alice, {NAME: "letters"}) == NO_TOPIC
    grant(admin, Operation.CREATE, "letters")
    assert alter(alice, {NAME: "letters"}) == Error.NONE


def test_steering_jobs_needs_leave_to_read_the_group_and_its_topics(secured, admin, alice, payroll):
    Sharer(secured.connect_as("admin"), "jobs", payroll).join()

    def outcomes():
        return {alter(alice, {key: value}) for key, value in STEERING.items()}

    assert alter(alice, {"share.heartbeat.interval.ms": 6000}) == Error.NONE
    assert outcomes() == {NO_GROUP}
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    assert outcomes() == {NO_TOPIC}
    rule = grant(admin, Operation.READ, "payroll")
    assert outcomes() == {Error.NONE}

    delete_acls(admin, rule)
    assert outcomes() == {Error.NONE}, "a value that is there already may be set again"
    assert alter(alice, {}, call="AlterConfigs") == NO_TOPIC, "what it leaves out, it deletes"


def test_a_name_set_before_the_group_reads_a_topic_gets_none_of_its_records(secured, admin, alice, payroll):
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    grant(admin, Operation.ALL, "loot")
    loot = alice.create_topic("loot")
    assert alter(alice, {NAME: "loot"}) == Error.NONE
    secured.daftar.crash_and_restart()

    reject_a_job(secured, payroll)
    wait_for("the complaint", lambda: secured.daftar.logged('"User:alice", who may not read payroll'))
    admin = secured.connect_as("admin")
    assert admin.end(loot) == 0
    assert alter(admin, {NAME: "loot"}) == Error.NONE
    await_letters(admin, "loot")


def test_a_name_stops_writing_to_an_ordinary_topic_when_its_setter_no_longer_could(
    secured, admin, alice, payroll
):
    ledger = admin.create_topic("ledger")
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    grant(admin, Operation.READ, "payroll")
    rule = grant(admin, Operation.WRITE, "ledger")
    assert alter(alice, {NAME: "ledger"}) == Error.NONE
    delete_acls(admin, rule)
    reject_a_job(secured, payroll)
    wait_for("the complaint", lambda: secured.daftar.logged("who may not write ledger"))
    assert admin.end(ledger) == 0


def test_a_topic_that_merely_has_the_default_name_takes_no_dead_letters(secured, admin, payroll):
    bystander = admin.create_topic("dlq.jobs")
    reject_a_job(secured, payroll)
    wait_for("the complaint", lambda: secured.daftar.logged(f"needs {MARK}"))
    assert admin.end(bystander) == 0
    assert alter(admin, {MARK: "true"}, "dlq.jobs", Resource.TOPIC) == Error.NONE
    await_letters(admin, "dlq.jobs")


def test_a_subscriber_who_may_not_read_sets_no_job_expiring(admin, alice, payroll):
    admin.append(payroll, batch([Record(value=b"salaries", headers=[(b"daftar-ttl-ms", b"1")])]))
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    grant(admin, Operation.DESCRIBE, "payroll")
    worker = Sharer(alice, "jobs", payroll).join()
    assert only(only(worker.fetch().Topics).Partitions).ErrorCode == NO_TOPIC
    assert computed(admin, "jobs", "daftar.queue.status")["partitions"] == []
    assert admin.topic_names() == ["payroll"]


def test_redrive_and_purge_need_the_dead_letters_wherever_they_are(secured, admin, alice, payroll):
    reject_a_job(secured, payroll)
    await_letters(admin, "dlq.jobs")
    grant(admin, Operation.READ, "jobs", Resource.GROUP)
    grant(admin, Operation.READ, "payroll")
    grant(admin, Operation.ALL, "mine")
    assert alter(alice, {NAME: "mine"}) == Error.NONE

    assert alter(alice, {"daftar.redrive": "true"}) == alter(alice, {"daftar.purge": "true"}) == NO_TOPIC
    grant(admin, Operation.READ, "dlq.jobs")
    assert alter(alice, {"daftar.purge": "true"}) == NO_TOPIC
    assert computed(admin, "jobs", "daftar.queue.status")["dead"] == 1
    grant(admin, Operation.DELETE, "dlq.jobs")
    assert alter(alice, {"daftar.purge": "true"}) == alter(alice, {"daftar.redrive": "true"}) == Error.NONE
    assert computed(admin, "jobs", "daftar.queue.status")["dead"] == 0


def test_redriving_a_route_needs_leave_to_write_its_target(secured):
    secured.allow("alice", "all", group="copy", topic=["payroll", "dlq.copy"])
    secured.file["topics"] = {"payroll": {}}
    secured.file["routes"] = [{"name": "copy", "from": "payroll", "to": "archive"}]
    alice = secured.start().connect_as("alice")
    assert alter(alice, {"daftar.redrive": "true"}, "copy") == NO_TOPIC
    grant(secured.connect_as("admin"), Operation.WRITE, "archive")
    assert alter(alice, {"daftar.redrive": "true"}, "copy") == Error.NONE


def test_a_seek_needs_leave_to_read_what_it_names_and_reveals_no_topic(admin, alice, payroll):
    def seek(topic):
        return alter(alice, {"daftar.seek": json.dumps({topic: {"0": 0}})}, "readers")

    assert seek("payroll") == NO_GROUP
    grant(admin, Operation.READ, "readers", Resource.GROUP)
    assert seek("payroll") == seek("missing") == NO_TOPIC
    grant(admin, Operation.READ, "payroll")
    assert seek("payroll") == Error.NONE


def test_the_prefix_of_all_dead_letter_topics_is_for_those_who_may_alter_the_cluster(admin, alice):
    grant(admin, Operation.ALTER_CONFIGS, "kafka-cluster", Resource.CLUSTER)
    prefix = {f"{NAME}.prefix": "mine."}
    assert alter(alice, prefix, "", BROKER_RESOURCE) == Error.CLUSTER_AUTHORIZATION_FAILED
    grant(admin, Operation.ALTER, "kafka-cluster", Resource.CLUSTER)
    assert alter(alice, prefix, "", BROKER_RESOURCE) == Error.NONE


def test_lag_and_status_show_only_topics_that_the_asker_may_describe(secured, admin, alice, payroll):
    public = admin.create_topic("public")
    grant(admin, Operation.DESCRIBE, "public")
    for topic in (public, payroll):
        reject_a_job(secured, topic)
        admin.commit("readers", topic, 0)
    await_letters(admin, "dlq.jobs", 2)

    lag, status = computed(alice, "readers", "daftar.lag"), computed(alice, "jobs", "daftar.queue.status")
    assert [each["topic"] for each in lag["partitions"] + status["partitions"]] == ["public", "public"]
    assert (lag["records"], status["dead"], status["dead_letter_topic"]) == (1, 0, "")
    assert computed(admin, "readers", "daftar.lag")["records"] == 2
