"""TLS and logins, and the `user` and `acl` commands."""

import json

import pytest

from harness.certificates import Authority
from harness.cli import Cli
from harness.sasl import MECHANISMS
from harness.secured import password_of
from harness.waiting import wait_until_equal


@pytest.fixture
def connect(processes, secured):
    """Gives the commands a listener and a user through the environment."""

    def cli_for(listener, user=None, **more):
        env = {"DAFTAR_USER": user, "DAFTAR_PASSWORD": password_of(user)} if user else {}
        if "tls" in listener:
            env["DAFTAR_TLS_CA"] = secured.authority.cert
        return Cli(processes, secured.address(listener), env | more)

    return cli_for


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_records_pass_over_tls_with_each_mechanism(secured, connect, mechanism):
    secured.start()
    cli = connect("sasl_tls", "admin", DAFTAR_SASL_MECHANISM=mechanism.lower())
    sent = [f"{number:0200}" for number in range(20_000)]
    cli("topic create orders")
    cli("topic produce orders -o ''", stdin="\n".join(sent))
    assert cli(r"topic consume orders -g email -o :end -f '%v\n'").lines == sent
    assert "SASL_AUTHENTICATION_FAILED" in cli.fails("topic list --password wrong")


def test_a_certificate_is_an_identity(secured, connect):
    secured.allow("CN=shop", "create describe", topic="orders")
    secured.start()
    shop = secured.authority.issue("shop")
    cli = connect("mutual", DAFTAR_TLS_CA=secured.authority.cert)
    assert "--tls-cert" in cli.fails("topic list")
    cli("topic create orders --tls-cert", shop.cert, "--tls-key", shop.key)
    assert "key" in cli.fails("topic list --tls-cert", shop.cert, "--tls-key", secured.certificate.key)


def test_a_broker_is_trusted_only_under_its_authority_and_its_name(secured, connect, tmp_path):
    secured.listeners["misnamed_tls"] = secured.listeners["tls"] | {"bind": "127.0.2.1:0"}
    secured.start()
    connect("tls")("health")
    assert "not trusted" in connect("tls").fails("health --tls-ca", Authority(tmp_path, "other").cert)
    assert "not trusted" in connect("tls", DAFTAR_TLS_CA="").fails("health --tls")
    assert "mismatch" in connect("misnamed_tls").fails("health")


def test_each_wrong_way_in_says_what_to_try(secured, connect, tmp_path):
    secured.listeners["only_512"] = {"sasl": ["SCRAM-SHA-512"]}
    secured.start()
    for cli, advice in [
        (connect("tls", DAFTAR_TLS_CA=""), "--tls-ca"),
        (connect("sasl"), "--user"),
        (connect("sasl_tls"), "--user"),
        (connect("plain", DAFTAR_TLS="true"), "listener uses TLS"),
        (connect("plain", "admin"), "Leave out --user"),
        (connect("only_512", "admin"), "offers only SCRAM-SHA-512"),
        (connect("tls", DAFTAR_TLS_CA=tmp_path / "absent.pem"), "No such file"),
        (connect("sasl", "alice"), "daftar acl create"),
    ]:
        said = cli.fails("topic create orders")
        assert advice in said
        assert "sesame" not in said
    assert "DAFTAR_PASSWORD" in connect("sasl").fails("health --user admin", status=2)
    assert "DAFTAR_TLS" in connect("plain", DAFTAR_TLS="maybe").fails("health", status=2)


def test_a_password_file_beats_the_variable(secured, connect, tmp_path):
    secured.start()
    file = tmp_path / "password"
    file.write_text(f"\ufeff{password_of('admin')}\r\n\r\n")
    cli = connect("sasl", "admin", DAFTAR_PASSWORD="wrong")
    cli("health --password-file", file)
    file.write_text("admin\nsecret\n")
    assert "one line" in cli.fails("health --password-file", file, status=2)


def test_long_commands_log_in_again_in_time(secured, connect):
    secured.file["settings"]["connections.max.reauth.ms"] = 2000
    secured.start()
    cli = connect("sasl", "admin")
    cli("topic create orders")
    worker = cli.start("queue work invoices --topic orders --json -- sleep 4")
    cli("topic produce orders", stdin="job\n")
    # A new connection would have lost the job's lock.
    wait_until_equal(lambda: [json.loads(line)["outcome"] for line in worker.output()], ["accepted"])


def test_least_rights_are_enough_to_produce_consume_and_work(secured, connect):
    secured.allow("alice", "write", topic="orders")
    secured.allow("bob", "read", topic="orders")
    secured.allow("bob", "read", group="*")
    secured.file |= {"topics": {"orders": {}}, "groups": {"invoices": {}}}
    secured.start()
    alice, bob = connect("sasl", "alice"), connect("sasl", "bob")
    alice("topic produce orders", stdin="one\n")
    assert bob("topic consume orders -g email -n 1 -f %v").raw == b"one"
    assert bob.json("group describe email")[0]["total_lag"] == 0
    assert bob("queue work invoices --topic orders -n 1 -- cat").raw == b"one"
    assert "TOPIC_AUTHORIZATION_FAILED" in alice.fails("topic consume orders")
    assert "AUTHORIZATION_FAILED" in bob.fails("topic produce orders", stdin="two\n")


def test_users(secured, connect):
    secured.start()
    admin, shop = connect("sasl", "admin"), connect("sasl", "shop")
    admin("user create shop", stdin=f"{password_of('shop')}\r\n")
    assert {"user": "shop", "mechanisms": ["SCRAM-SHA-256", "SCRAM-SHA-512"]} in admin.json("user list")
    for mechanism in MECHANISMS:
        shop("health --sasl-mechanism", mechanism)

    assert "--replace" in admin.fails("user create shop -p new")
    assert "empty" in admin.fails("user create other", status=2)
    admin("user create shop -p new --replace --mechanism scram-sha-512")
    shop.fails("health")
    shop("health --password new --sasl-mechanism SCRAM-SHA-512")

    assert "--yes" in admin.fails("user delete shop")
    admin("user delete shop --yes")
    shop.fails("health --password new --sasl-mechanism SCRAM-SHA-512")
    assert "daftar user list" in admin.fails("user delete shop --yes")


def test_a_typed_password_is_not_shown(secured, connect):
    secured.start()
    with connect("sasl", "admin").on_terminal("user create shop") as terminal:
        for prompt in ("New password: ", "Once more: "):
            terminal.shows(prompt)
            terminal.type(f"{password_of('shop')}\n")
        terminal.shows("OK")
        assert "sesame" not in terminal.screen
    connect("sasl", "shop")("health")


def test_acls(secured, connect):
    secured.start()
    admin, alice = connect("sasl", "admin"), connect("sasl", "alice")
    admin("topic create orders-eu orders-us")
    admin("acl create --allow-principal alice --operation read,WRITE --topic 'orders*'")
    admin("acl create --deny-principal User:alice --operation all --topic orders-us")
    by_certificate = "--allow-principal 'CN=a,O=b' --allow-host 10.0.0.0/8"
    admin(f"acl create {by_certificate} --operation describe-configs --cluster")
    alice("topic produce orders-eu", stdin="v\n")
    alice.fails("topic produce orders-us", stdin="v\n")

    assert admin("acl list --cluster").rows[1:] == [
        ["User:CN=a,O=b", "10.0.0.0/8", "cluster", "kafka-cluster", "literal", "describe_configs", "allow"]
    ]
    for options, count in [
        ("", 4),
        ("--topic 'orders*'", 2),
        ("--deny-principal alice", 1),
        ("--topic orders-us --resource-pattern-type match", 3),
    ]:
        assert len(admin.json(f"acl list {options}")) == count

    revoke = "acl delete --allow-principal alice --operation write"
    assert len(admin.json(revoke, "--dry-run")) == 1
    assert "--yes" in admin.fails(revoke)
    alice("topic produce orders-eu", stdin="v\n")
    admin(revoke, "--yes")
    alice.fails("topic produce orders-eu", stdin="v\n")
    assert "no rule matches" in admin.fails(revoke, "--yes")

    for command, named in [
        ("create --operation read --topic t", "--allow-principal"),
        ("create --allow-principal a --topic t", "--operation"),
        ("create --allow-principal a --operation read", "--topic"),
        ("create --allow-principal a --operation reed --topic t", "reed"),
        ("create --allow-principal a --operation read --topic '*t'", "only at its end"),
        ("delete --yes", "which rules"),
        ("delete --yes --topic ''", "empty"),
    ]:
        assert named in admin.fails(f"acl {command}", status=2)
    assert len(admin.json("acl list")) == 3


def test_a_rule_of_the_file_is_not_reported_as_deleted(secured, connect):
    secured.allow("alice", "read", topic="orders")
    secured.start()
    admin = connect("sasl", "admin")
    admin.fails("acl delete --topic orders --yes")
    admin.fails("user delete alice --yes")
    assert len(admin.json("acl list")) == 1
