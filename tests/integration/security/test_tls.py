"""TLS on the Kafka listeners: versions, identities, renewal, and records of every size."""

import random
import shutil
import ssl

import pytest

from harness.api import MIB, produce_request
from harness.batches import batch
from harness.certificates import RSA, Authority
from harness.errors import Error
from harness.sasl import log_in
from harness.secured import password_of
from harness.waiting import wait_for


@pytest.fixture
def unruled(secured):
    del secured.file["acls"]
    return secured


def served_name(secured, listener="tls"):
    return dict(part[0] for part in secured.connect(listener).socket.getpeercert()["subject"])["commonName"]


def may_create(api):
    return api.try_create("orders", validate_only=True).ErrorCode == Error.NONE


@pytest.mark.parametrize(
    ("version", "cipher"),
    [
        (ssl.TLSVersion.TLSv1_2, "ECDHE-RSA-AES128-GCM-SHA256"),
        (ssl.TLSVersion.TLSv1_3, "TLS_AES_128_GCM_SHA256"),
    ],
)
def test_both_versions_carry_records_of_any_size(unruled, version, cipher):
    unruled.listeners["tls"]["tls"] = unruled.authority.issue("rsa", kind=RSA).as_config()
    context = unruled.start().authority.client_context()
    context.maximum_version = version
    api = unruled.connect("tls", context)
    assert api.socket.cipher()[0] == cipher

    orders = api.create_topic("orders")
    sizes = [1, 4000, 16_300, 16_384, 16_500, 70_000, 300_000, 1_000_000] * 3
    values = [random.Random(size).randbytes(size) for size in sizes]
    for value in values:
        api.send("Produce", **produce_request(orders, {0: batch([value])}))
    assert [api.receive().Topics[0].Partitions[0].BaseOffset for _ in values] == list(range(len(values)))
    assert api.values(orders) == values


def test_what_was_sent_before_a_hang_up_is_stored(unruled):
    api = unruled.start().connect("tls")
    orders = api.create_topic("orders")
    for _ in range(20):
        api.send("Produce", **produce_request(orders, {0: batch([b"x" * (MIB // 10)])}, acks=0))
    api.socket.unwrap()
    reader = unruled.connect("plain")
    wait_for("the records", lambda: reader.end(orders) == 20)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_older_versions_and_plaintext_are_refused_with_the_cause(secured):
    context = secured.start().authority.client_context()
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        secured.connect("tls", context)

    secured.daftar.address = secured.address("tls")
    plaintext = secured.daftar.connect()
    plaintext.send("Metadata")
    wait_for("the complaint", lambda: secured.daftar.logged("does not speak TLS"))


def test_a_certificate_names_its_user(secured):
    secured.listeners["by_name"] = {"tls": secured.listeners["mutual"]["tls"] | {"identity": "common_name"}}
    secured.allow("CN=shop,O=Café\\, Inc.", "create", topic="*")
    secured.allow("till", "create", topic="*")
    secured.start()
    shop = secured.authority.client_context(secured.authority.issue("shop", "/O=Café, Inc./CN=shop"))
    till = secured.authority.client_context(secured.authority.issue("till"))
    assert [may_create(secured.connect("mutual", each)) for each in (shop, till)] == [True, False]
    assert [may_create(secured.connect("by_name", each)) for each in (shop, till)] == [False, True]

    twofold = secured.authority.client_context(secured.authority.issue("twofold", "/CN=till/CN=other"))
    assert secured.connect("by_name", twofold).is_closed_without_reply()


def test_a_missing_or_foreign_certificate_is_refused_with_an_alert(secured, tmp_path):
    secured.start()
    foreign = Authority(tmp_path, "foreign").issue("admin")
    for certificate, alert in ((None, "CERTIFICATE_REQUIRED"), (foreign, "UNKNOWN_CA")):
        with pytest.raises(ssl.SSLError, match=alert):
            secured.connect("mutual", secured.authority.client_context(certificate)).call("Metadata")
    assert secured.daftar.logged("its certificate is refused: unable to get local issuer")


def test_an_optional_certificate_leaves_the_rest_anonymous_and_a_login_beats_one(secured):
    mutual = secured.listeners["mutual"]["tls"]
    secured.listeners["either"] = {"tls": mutual | {"client_cert": "optional"}}
    secured.listeners["both"] = {"tls": mutual, "sasl": ["SCRAM-SHA-256"]}
    secured.allow("CN=shop", "create", topic="*")
    shop = secured.start().authority.client_context(secured.authority.issue("shop"))
    assert may_create(secured.connect("either", shop))
    assert not may_create(secured.connect("either"))
    both = secured.connect("both", shop)
    log_in(both, "alice", password_of("alice"))
    assert not may_create(both)


def test_a_renewed_certificate_is_served_without_a_signal(secured):
    old = secured.start().connect("tls")
    renewed = secured.authority.issue("renewed")
    shutil.copy(renewed.cert, secured.certificate.cert)
    assert [served_name(secured), served_name(secured)] == ["broker", "broker"]
    assert len(secured.daftar.logged("keeping the certificate that was loaded before")) == 1
    renewed.key.rename(secured.certificate.key)
    assert served_name(secured) == "renewed"
    assert old.topic_names() == []


def test_a_reload_follows_new_paths_and_refuses_bad_files(secured):
    secured.start()
    moved = secured.authority.issue("moved")
    secured.listeners["tls"]["tls"]["cert"] = str(moved.cert)
    assert not secured.reload()
    assert served_name(secured) == "broker"
    secured.listeners["tls"]["tls"] = moved.as_config()
    assert secured.reload()
    assert served_name(secured) == "moved"


def test_a_key_that_does_not_fit_stops_the_start(secured):
    other = secured.authority.issue("other")
    secured.listeners["tls"]["tls"]["key"] = str(other.key)
    secured.write_file()
    assert secured.daftar.spawn().wait() == 1
    assert secured.daftar.logged(f"cannot use the key {other.key}")


def test_one_file_may_hold_both_as_a_windows_editor_saves_it(secured, tmp_path):
    both = tmp_path / "both.pem"
    text = secured.certificate.key.read_text() + "\n" + secured.certificate.cert.read_text()
    both.write_text(text, encoding="utf-8-sig", newline="\r\n")
    secured.listeners["tls"]["tls"] = {"cert": both.name, "key": both.name}
    assert served_name(secured.start()) == "broker"
