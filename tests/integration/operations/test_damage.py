"""Damage on a real disk, as stock clients and `daftar log` meet it. Unit tests have every case."""

import json
import os
import shutil

import pytest

from harness.api import only
from harness.batches import Record, batch
from harness.cli import Cli
from harness.drivers import Client, Kcat
from harness.shares import Sharer, delivered, new_group
from harness.waiting import wait_for

VALUES = [f"value-{n}" for n in range(6)]
SOUND = VALUES[:2] + VALUES[3:5]


@pytest.fixture
def cli(processes, daftar):
    return Cli(processes, daftar.address)


@pytest.fixture
def filled(api, orders):
    for value in VALUES:
        api.append(orders, batch([Record(value.encode(), b"key")]))
    return orders


def flip(path, text):
    data = bytearray(path.read_bytes())
    data[data.index(text.encode())] ^= 1
    path.write_bytes(data)


@pytest.fixture
def damaged(daftar, filled):
    """The broker is stopped, and offsets 2 and 5, the last, have a flipped bit."""
    daftar.stop()
    for value in ("value-2", "value-5"):
        flip(only(daftar.segments("orders")), value)
    return filled


def lost(report):
    return [(each["partition"], each["first_lost"], each["last_lost"]) for each in only(report)["findings"]]


def kcat_values(processes, daftar, *arguments):
    kcat = Kcat(processes, daftar.address).run("-C", "-t", "orders", "-e", *arguments)
    return kcat.wait(), kcat.output()


def test_kcat_gets_all_before_it_then_an_error_and_can_go_on(daftar, processes, damaged):
    daftar.start()
    status, values = kcat_values(processes, daftar)
    assert (status != 0, values) == (True, VALUES[:2])
    assert kcat_values(processes, daftar, "-o", 3, "-c", 2) == (0, VALUES[3:5])
    assert daftar.logged(r"orders-0/0+\.log is damaged at byte \d+ \(offsets 2 to 2\)")


def test_kafkajs_is_never_served_it_and_reads_across_once_it_is_repaired(daftar, processes, cli, damaged):
    daftar.start()
    client = Client("kafkajs", processes, daftar.address)
    worker = client.consume("orders", "email")
    worker.wait_for_records(2)
    wait_for("the error", lambda: any("CRC" in line for line in worker.process.log()))
    worker.process.kill()
    assert {each["value"] for each in worker.all("record")} == set(VALUES[:2])

    daftar.stop()
    cli("log repair", daftar.data_dir)
    daftar.start()
    assert kcat_values(processes, daftar) == (0, SOUND)
    worker = client.consume("orders", "audit")
    worker.wait_for_records(4)
    assert daftar.connect().append(damaged, batch([b"new"])) == 6
    assert [each["value"] for each in worker.wait_for_records(5)] == [*SOUND, "new"]


def test_a_queue_passes_over_it_and_says_so(daftar, damaged):
    api = daftar.start().connect()
    worker = Sharer(api, new_group(api), damaged).join()
    got = []
    wait_for("the sound jobs", lambda: got.extend(delivered(worker.await_reply())) or len(got) >= len(SOUND))
    assert got == [value.encode() for value in SOUND]
    assert daftar.logged("passes over offsets 2 to 2 of orders-0")


def test_verify_and_repair_say_which_offsets_are_gone(daftar, cli, damaged):
    segment = only(daftar.segments("orders"))
    original = segment.read_bytes()
    expected = [("orders-0", 2, 2), ("orders-0", 5, 5)]
    assert lost(cli.json("log verify", daftar.data_dir, status=1)) == expected
    assert "fails its CRC" in cli("log verify", daftar.data_dir, status=1).raw.decode()
    assert lost(cli.json("log repair", daftar.data_dir)) == expected
    assert (daftar.data_dir / "damaged/1/orders-0" / segment.name).read_bytes() == original
    assert only(cli.json("log verify", daftar.data_dir))["status"] == "sound"
    assert only(cli.json("log repair", daftar.data_dir))["status"] == "sound"


def test_dump_shows_batches_records_and_damage(daftar, cli, damaged):
    segment = only(daftar.segments("orders"))
    lines = [json.loads(line) for line in cli("log dump --records --json", segment, status=1).lines]
    assert [each["value"] for each in lines if each["type"] == "record"] == SOUND
    assert [(each["first"], each["last"]) for each in lines if each["type"] == "damage"] == [(2, 2), (5, 5)]
    shown = cli("log dump", segment.parent, status=1).rows
    assert [row[0] for row in shown] == ["segment", *["batch", "batch", "damage"] * 2]
    assert cli("log dump", daftar.data_dir / "__daftar_catalog-0", "--records").lines


def test_a_damaged_journal_stops_the_start_until_it_is_repaired(daftar, processes, cli, filled):
    daftar.kill()
    flip(
        only([path for path in daftar.data_dir.glob("journal.*") if b"value-2" in path.read_bytes()]),
        "value-2",
    )
    assert daftar.spawn().wait() == 1
    assert daftar.logged(r"journal\.\d is damaged at byte.*daftar log repair")
    assert "retention.hold" in cli("log repair", daftar.data_dir).err
    daftar.start()
    assert kcat_values(processes, daftar) == (0, VALUES[:2] + VALUES[3:])
    assert daftar.logged("remove retention.hold")


def test_the_commands_keep_off_a_running_broker_and_what_is_not_its_own(daftar, cli, filled, tmp_path):
    for verb in ("verify", "repair"):
        assert "broker is using" in cli.fails(f"log {verb}", daftar.data_dir)
    (other := tmp_path / "other").mkdir()
    (other / "orders-0").mkdir()
    for words in (["verify"], ["repair"], ["backup", tmp_path / "copy"]):
        assert "not a data directory" in cli.fails("log", words[0], other, *words[1:])
        assert "No such file" in cli.fails("log", words[0], tmp_path / "absent", *words[1:])
    assert "not empty" in cli.fails("log backup", daftar.data_dir, other)
    assert "inside" in cli.fails("log backup", daftar.data_dir, daftar.data_dir / "copy-1")
    assert os.listdir(other) == ["orders-0"]
    assert not any((tmp_path / name).exists() for name in ("copy", "absent"))


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")
def test_root_does_not_repair_another_users_directory(daftar, cli, damaged):
    shutil.chown(daftar.data_dir, 12345)
    assert "as that user" in cli.fails("log repair", daftar.data_dir)
