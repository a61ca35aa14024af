"""The calls that manage access rules, users and quotas, each at every advertised version."""

import pytest

from harness.api import only, succeeded
from harness.errors import Error
from harness.rights import (
    ALLOW,
    ANY,
    DENY,
    EVERY_ACL,
    LITERAL,
    MATCH,
    PREFIXED,
    Operation,
    Resource,
    acl,
    create_acls,
    delete_acls,
    delete_password,
    set_password,
    set_quotas,
    upsertion,
)
from harness.sasl import PLAIN, SHA_256, SHA_512, LoginError, log_in, salted
from harness.secured import password_of
from harness.versions import every_version

READ_ORDERS = acl("alice", Operation.READ, Resource.TOPIC, "orders")
READ_PREFIX = acl("bob", Operation.READ, Resource.TOPIC, "ord", ResourcePatternType=PREFIXED)
DENY_GROUP = acl("*", Operation.ALL, Resource.GROUP, "orders", PermissionType=DENY, Host="10.0.0.0/8")
EXACT, DEFAULT, SPECIFIED = range(3)


@pytest.fixture
def admin(secured):
    return secured.start().connect_as("admin")


def rules(api, version=None, **matching):
    reply = succeeded(api.call("DescribeACLs", version, **EVERY_ACL | matching))
    found = [vars(resource) | vars(entry) for resource in reply.Resources for entry in resource.ACLs]
    return [{key: each[key] for key in READ_ORDERS} for each in found]


def users(api, *names):
    reply = succeeded(
        api.call("DescribeUserSCRAMCredentials", Users=[{"Name": name} for name in names] or None)
    )
    return {
        each.User: each.ErrorCode or [(c.Mechanism, c.Iterations) for c in each.CredentialInfos]
        for each in reply.Results
    }


def quotas(api, *components, version=None, strict=False):
    asked = [dict(zip(("EntityType", "MatchType", "Match"), each, strict=False)) for each in components]
    reply = succeeded(api.call("DescribeClientQuotas", version, Components=asked, Strict=strict))
    return {
        tuple((p.Type, p.Name) for p in each.Entity): {v.Key: v.Value for v in each.Values}
        for each in reply.Entries
    }


@every_version("CreateACLs")
def test_create_acls(admin, version):
    faulty = [
        {"Operation": ANY},
        {"ResourcePatternType": MATCH},
        {"Principal": "alice"},
        {"ResourceName": ""},
        {"Host": "10.0.0.0/33"},
        {"ResourceType": Resource.CLUSTER},
        {"PermissionType": 9},
    ]
    codes = create_acls(
        admin, READ_ORDERS, READ_ORDERS, *(READ_ORDERS | each for each in faulty), version=version
    )
    assert codes == [Error.NONE] * 2 + [Error.INVALID_REQUEST] * len(faulty)
    assert rules(admin) == [READ_ORDERS]


@every_version("DescribeACLs")
def test_describe_acls(admin, version):
    create_acls(admin, READ_ORDERS, READ_PREFIX, DENY_GROUP)
    assert rules(admin, version) == [READ_ORDERS, READ_PREFIX, DENY_GROUP]
    assert rules(admin, version, ResourceName="orders") == [READ_ORDERS, DENY_GROUP]
    assert rules(admin, version, ResourceName="ordinal", ResourcePatternType=MATCH) == [READ_PREFIX]
    assert rules(admin, version, PermissionType=ALLOW, ResourcePatternType=LITERAL) == [READ_ORDERS]
    assert rules(admin, version, **DENY_GROUP) == [DENY_GROUP]


@every_version("DeleteACLs")
def test_delete_acls(admin, version):
    create_acls(admin, READ_ORDERS, READ_PREFIX, DENY_GROUP)
    deleted = succeeded(
        delete_acls(admin, EVERY_ACL | {"ResourceType": Resource.TOPIC}, version)
    ).MatchingACLs
    assert [(each.ErrorCode, each.Principal) for each in deleted] == [(0, "User:alice"), (0, "User:bob")]
    assert rules(admin) == [DENY_GROUP]
    assert succeeded(delete_acls(admin, READ_ORDERS, version)).MatchingACLs == []


def test_rules_cannot_be_managed_while_nothing_would_enforce_them(api):
    assert create_acls(api, READ_ORDERS) == [Error.SECURITY_DISABLED]
    assert delete_acls(api, EVERY_ACL).ErrorCode == Error.SECURITY_DISABLED
    assert api.call("DescribeACLs", **EVERY_ACL).ErrorCode == Error.SECURITY_DISABLED


@every_version("AlterUserSCRAMCredentials")
def test_alter_credentials(secured, admin, version):
    upsertions = [
        upsertion("carol", "secret", SHA_512),
        upsertion("few", "x", iterations=4095),
        upsertion("", "x"),
        upsertion("many", "x", iterations=16385),
        upsertion("odd", "x") | {"Mechanism": 3},
        upsertion("twice", "x"),
        upsertion("twice", "x", SHA_512),
    ]
    reply = admin.call(
        "AlterUserSCRAMCredentials",
        version,
        Upsertions=upsertions,
        Deletions=[{"Name": "gone", "Mechanism": 1}],
    )
    assert {each.User: each.ErrorCode for each in reply.Results} == {
        "carol": Error.NONE,
        "few": Error.UNACCEPTABLE_CREDENTIAL,
        "": Error.UNACCEPTABLE_CREDENTIAL,
        "many": Error.UNACCEPTABLE_CREDENTIAL,
        "odd": Error.UNSUPPORTED_SASL_MECHANISM,
        "twice": Error.DUPLICATE_RESOURCE,
        "gone": Error.RESOURCE_NOT_FOUND,
    }
    for mechanism in (SHA_512, PLAIN):
        log_in(secured.connect(), "carol", "secret", mechanism)
    with pytest.raises(LoginError):
        log_in(secured.connect(), "carol", "secret", SHA_256)


@every_version("DescribeUserSCRAMCredentials")
def test_describe_credentials(admin, version):
    assert version == 0
    set_password(admin, "carol", "secret", SHA_512, iterations=8192)
    both = [(1, 4096), (2, 4096)]
    assert users(admin) == {"admin": both, "alice": both, "bob": both, "carol": [(2, 8192)]}
    assert users(admin, "bob", "bob", "dan", "carol") == {
        "bob": Error.DUPLICATE_RESOURCE,
        "dan": Error.RESOURCE_NOT_FOUND,
        "carol": [(2, 8192)],
    }


@every_version("AlterClientQuotas")
def test_alter_quotas(admin, version):
    alice, rate = {"user": "alice"}, "producer_byte_rate"
    assert set_quotas(admin, alice, {rate: 1000, "request_percentage": 12.5}, version) == Error.NONE
    assert set_quotas(admin, alice, {rate: 5}, version, ValidateOnly=True) == Error.NONE
    for entity, values in (
        (alice, {rate: 0}),
        (alice, {rate: 1.5}),
        (alice, {rate: 7, "speed": 1}),
        ({}, {rate: 1}),
        ({"user": ""}, {rate: 1}),
        ({"team": "a"}, {rate: 1}),
        ({"ip": "10.0.0.1"}, {rate: 1}),
        (alice | {"ip": None}, {rate: 1}),
    ):
        assert set_quotas(admin, entity, values, version) == Error.INVALID_REQUEST
    assert quotas(admin) == {(("user", "alice"),): {rate: 1000, "request_percentage": 12.5}}
    assert set_quotas(admin, alice, {rate: None, "request_percentage": None}, version) == Error.NONE
    assert quotas(admin) == {}


@every_version("DescribeClientQuotas")
def test_describe_quotas(admin, version):
    alice, anyone, app = ("user", "alice"), ("user", None), ("client-id", "app")
    for entity in ((alice,), (anyone,), (alice, app), (app,)):
        set_quotas(admin, dict(entity), {"consumer_byte_rate": 1000})

    def found(*components, strict=False):
        return set(quotas(admin, *components, version=version, strict=strict))

    assert found(("user", EXACT, "alice")) == {(alice,), (alice, app)}
    assert found(("user", EXACT, "alice"), strict=True) == {(alice,)}
    assert found(("user", DEFAULT)) == {(anyone,)}
    assert found(("client-id", SPECIFIED)) == {(alice, app), (app,)}
    assert found(strict=True) == set()
    assert (
        admin.call("DescribeClientQuotas", version, Components=[{"EntityType": "user"}]).ErrorCode
        == Error.INVALID_REQUEST
    )


def test_what_admins_set_survives_a_crash_and_no_secret_is_stored(secured, admin):
    create_acls(admin, READ_ORDERS, READ_PREFIX)
    delete_acls(admin, READ_PREFIX)
    set_password(admin, "carol", "carols-own", salt=b"pepper")
    set_quotas(admin, {"user": None}, {"producer_byte_rate": 1000})
    secured.daftar.crash_and_restart()

    admin = secured.connect_as("admin")
    assert rules(admin) == [READ_ORDERS]
    assert quotas(admin) == {(("user", None),): {"producer_byte_rate": 1000}}
    log_in(secured.connect(), "carol", "carols-own")
    secured.daftar.stop()
    stored = b"".join(path.read_bytes() for path in secured.daftar.data_dir.rglob("*") if path.is_file())
    assert b"pepper" in stored
    for secret in (
        b"carols-own",
        password_of("admin").encode(),
        salted(SHA_256, "carols-own", b"pepper", 4096),
    ):
        assert secret not in stored


def test_what_the_file_declares_is_shown_and_cannot_be_changed(secured):
    secured.allow("alice", "read", topic="orders")
    secured.file["quotas"] = [{"user": "*", "producer_byte_rate": "1KiB"}]
    admin = secured.start().connect_as("admin")
    assert only(delete_acls(admin, EVERY_ACL).MatchingACLs).ErrorCode == Error.POLICY_VIOLATION
    assert (
        set_password(admin, "alice", "another") == delete_password(admin, "alice") == Error.POLICY_VIOLATION
    )
    assert set_quotas(admin, {"user": None}, {"producer_byte_rate": None}) == Error.POLICY_VIOLATION
    assert rules(admin) == [READ_ORDERS]
    assert quotas(admin) == {(("user", None),): {"producer_byte_rate": 1024}}
