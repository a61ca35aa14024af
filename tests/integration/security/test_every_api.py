"""Every API before a login, without each right that it needs, and with just those. Kafka is tried too."""

import pytest

from harness.api import Api, Topic, succeeded
from harness.codec import Message
from harness.errors import Error
from harness.needs import NODE_ID, rows
from harness.reference import AUTHORIZER, Reference, start_kafka
from harness.rights import CLUSTER_NAME, DENY, EVERY_ACL, Operation, Resource, acl, create_acls, delete_acls
from harness.sasl import PLAIN, log_in
from harness.secured import password_of
from harness.versions import DROPPED_BY_KAFKA, SERVED
from harness.waiting import wait_for, wait_until_equal

# Admins connect without a login.
SETTINGS = {"node.id": NODE_ID, "super.users": "User:ANONYMOUS"}
ALICES = EVERY_ACL | {"Principal": "User:alice"}
ROWS = rows(Topic("any"))
# What Kafka answers while a coordinator loads.
LOADING = {14, 15, 16}


def errors_in(part):
    if isinstance(part, list):
        return set().union(*map(errors_in, part))
    if not isinstance(part, Message):
        return set()
    own = {value for name, value in vars(part).items() if name.endswith("ErrorCode")}
    return (own | errors_in(list(vars(part).values()))) - {Error.NONE}


class Trial:
    """Alice tries one row, on a topic, a group and a transactional id of its own."""

    def __init__(self, admin, address, index, skipped):
        self.admin, self.address, self.name = admin, address, f"row-{index:03}"
        self.row = rows(admin.create_topic(self.name))[index]
        served = SERVED[self.row.api]
        versions = self.row.versions or range(served.oldest, served.newest + 1)
        self.versions = [each for each in versions if (self.row.api, each) not in skipped]
        self.faults = []

    def rule(self, right, operation, **changes):
        name = CLUSTER_NAME if right.resource == Resource.CLUSTER else self.name
        return acl("alice", operation, right.resource, name, **changes)

    def give(self, rules):
        """Alice then has these and no others. Kafka applies them after its reply."""
        for wanted in ([], rules):
            create_acls(self.admin, *wanted) if wanted else delete_acls(self.admin, ALICES)
            wait_until_equal(self.count_rules, len(wanted))

    def count_rules(self):
        return sum(len(each.ACLs) for each in succeeded(self.admin.call("DescribeACLs", **ALICES)).Resources)

    def expect(self, when, error, versions, shown=None):
        alice = Api(self.address)
        log_in(alice, "alice", password_of("alice"), PLAIN)
        for version in versions:

            def ask(version=version):
                reply = alice.call(self.row.api, version, **self.row.fields)
                return not errors_in(reply) & LOADING and reply

            reply = wait_for(f"an answer to {self.row.api}", ask)
            if errors_in(reply) != {error} - {Error.NONE} or shown not in (None, self.name in repr(reply)):
                self.faults.append(f"{self.row.api} v{version} {when}: not {error.name}, but {reply}")
        alice.socket.close()

    def expect_refusal(self, when, right):
        self.expect(when, right.refusal, self.versions, False if right.refusal == Error.NONE else None)

    def run(self):
        rights = self.row.rights
        if self.row.prepare:
            self.row.prepare(self.admin)
        if rights:
            self.give([])
            self.expect_refusal("with no rights", rights[0])
        for right in rights:
            denials = [self.rule(right, each, PermissionType=DENY) for each in right.operations]
            self.give([self.rule(each, Operation.ALL) for each in rights] + denials)
            self.expect_refusal(
                f"with all but {right.operations[0].name} on the {right.resource.name}", right
            )
        self.give([self.rule(each, each.operations[0]) for each in rights])
        listed = any(each.refusal == Error.NONE for each in rights)
        self.expect("with its rights", self.row.answer, self.versions[-1:], listed or None)
        return self.faults


def answered_before_login(address):
    answered = set()
    for row in ROWS:
        stranger = Api(address)
        stranger.send(row.api, row.versions and row.versions[-1], **row.fields)
        if not stranger.is_closed_without_reply():
            answered.add(row.api)
        stranger.socket.close()
    return answered


def check_table(admin, address, skipped=()):
    assert answered_before_login(address) == {"ApiVersions", "SASLHandshake"}
    faults = [fault for index in range(len(ROWS)) for fault in Trial(admin, address, index, skipped).run()]
    assert not faults, "\n".join(faults)


def test_every_served_version_has_a_row(daftar):
    served = {each.ApiKey for each in daftar.start().connect().call("ApiVersions", 0).ApiKeys}
    assert {SERVED[row.api].key for row in ROWS} == served
    for name, (_, oldest, newest) in SERVED.items():
        every = range(oldest, newest + 1)
        assert {version for row in ROWS if row.api == name for version in row.versions or every} == set(every)


def test_daftar_keeps_to_the_table(secured):
    secured.file["settings"] = SETTINGS
    check_table(secured.start().connect("plain"), secured.address("sasl"))


@pytest.mark.full
@pytest.mark.long
@pytest.mark.timeout(900)
def test_kafka_keeps_to_the_table(processes, tmp_path):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    logins = {
        "sasl.enabled.mechanisms": PLAIN,
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            f'{module} required user_alice="{password_of("alice")}";'
        ),
    }
    settings = SETTINGS | AUTHORIZER | logins
    plain, address = start_kafka(processes, tmp_path / "kafka", settings, "SASL_PLAINTEXT")
    kafka = Reference(plain)
    kafka.empty()
    check_table(kafka.connect(), address, DROPPED_BY_KAFKA)
