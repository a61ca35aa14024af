"""SIGHUP, and the log that reports on it."""

import json
import re

import pytest

from harness import ROOT
from harness.api import BROKER_RESOURCE, GROUP_RESOURCE
from harness.batches import batch
from harness.cli import Cli
from harness.daftar import HOST
from harness.waiting import wait_until_equal

LISTENER = f'listeners:\n  - {{name: main, bind: "{HOST}:0"}}\n'


@pytest.fixture
def start(daftar, tmp_path):
    def start_with(text):
        daftar.config = tmp_path / "daftar.yaml"
        daftar.config.write_text(text + LISTENER)
        return daftar.start().connect()

    return start_with


def reload(daftar, text=None, listeners=LISTENER):
    if text is not None:
        daftar.config.write_text(text + listeners)
    return daftar.reload()


def setting(api, key):
    return api.configs("1", BROKER_RESOURCE)[key].Value


def test_settings_topics_and_groups_follow_the_file(daftar, start):
    api = start("settings: {delete.topic.enable: false}\ntopics: {orders: {}, old: {}}\n")
    log = reload(
        daftar,
        "settings: {num.partitions: 4, log.retention.hours: 1}\n"
        "topics: {orders: {partitions: 2, config: {segment.ms: 1h}}, refunds: {}}\n"
        "groups: {invoices: {daftar.prefetch: 3}}\n",
    )
    assert (api.partition_count("orders"), api.partition_count("refunds")) == (2, 4)
    orders = api.configs("orders")
    assert (orders["retention.ms"].Value, orders["segment.ms"].Value) == ("3600000", "3600000")
    assert api.configs("invoices", GROUP_RESOURCE)["daftar.prefetch"].Value == "3"
    assert api.delete_topic("old").ErrorCode == 0
    for change in ("num.partitions changed", "delete.topic.enable changed", "orders grew", "daftar.prefetch"):
        assert change in log
    assert "no longer declared" in log


def test_a_route_starts_at_a_reload(daftar, start):
    topics = "topics: {orders: {}, copies: {}}\n"
    api = start(topics)
    api.append(api.topic("orders"), batch([b"placed"]))
    reload(daftar, topics + "routes: [{from: orders, to: copies}]\n")
    wait_until_equal(lambda: api.values(api.topic("copies")), [b"placed"])
    assert "has stopped" in reload(daftar, topics)


def test_flags_and_the_environment_still_beat_the_file(daftar, start):
    daftar.settings["num.partitions"] = 2
    daftar.env["DAFTAR_FETCH_MAX_BYTES"] = "5000"
    api = start("")
    assert "changed" not in reload(daftar, "settings: {num.partitions: 9, fetch.max.bytes: 9000}\n")
    assert (setting(api, "num.partitions"), setting(api, "fetch.max.bytes")) == ("2", "5000")


def test_what_needs_a_restart_is_named_and_the_rest_is_applied(daftar, start):
    api = start("")
    moved = LISTENER.replace("main", "other")
    for _ in range(2):
        log = reload(daftar, "settings: {node.id: 7, num.partitions: 3}\n", moved)
        assert "node.id needs a restart" in log
        assert "listeners needs a restart" in log
    assert (setting(api, "node.id"), setting(api, "num.partitions")) == ("1", "3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("settings: {num.partitions: 3, log.retention.ms: soon}\ntopics: {fresh: {}}\n", "daftar.yaml:1"),
        ("settings: {num.partitions: 3\n", "daftar.yaml:"),
        ("settings: {num.partitions: 3}\ntopics: {fresh: {}, my_orders: {}}\n", "my.orders"),
        (
            "settings: {num.partitions: 3, daftar.max.partitions: 6}\ntopics: {fresh: {}, more: {}}\n",
            "6 more partitions would pass daftar.max.partitions",
        ),
        (None, "daftar.yaml"),
    ],
)
def test_a_bad_file_changes_nothing_and_says_why(daftar, start, text, cause):
    api = start("")
    api.create_topic("my.orders")
    daftar.config.unlink()
    reason, *_, outcome = reload(daftar, text).splitlines()
    assert cause in reason
    assert "nothing has changed" in outcome
    assert (setting(api, "num.partitions"), api.topic_names()) == ("1", ["my.orders"])


def test_without_a_file_the_broker_says_so_and_carries_on(daftar):
    assert "--config" in reload(daftar.start())
    assert daftar.connect().topic_names() == []


def test_json_lines_keep_a_clients_text_as_text(daftar, start):
    api = start("settings: {daftar.log.format: json}\n")
    orders = api.create_topic("orders")
    name = 'a"}\n{"level":"error\\'
    api.commit(name, orders, 0)
    api.delete_group(name)
    lines = [json.loads(line) for line in daftar.process.log()]
    assert all(line.keys() == {"time", "level", "message"} for line in lines)
    assert (lines[-1]["level"], lines[-1]["message"]) == ("info", f"Group {name} is deleted")

    assert not reload(daftar, "").splitlines()[-1].startswith("{")


def test_the_services_reload_fails_for_a_missing_secret(processes, tmp_path):
    (check,) = re.findall(
        r"ExecReload=\S+ (config check .*) \S+", (ROOT / "packaging/daftar.service").read_text()
    )
    file = tmp_path / "daftar.yaml"
    file.write_text("users: {admin: {password_file: admin.password}}\n" + LISTENER)
    cli = Cli(processes, "")
    assert "password_file" in cli("config check", file).err
    assert "password_file" in cli.fails(check, file)
    (tmp_path / "admin.password").write_text("a long enough secret\n")
    cli(check, file)
