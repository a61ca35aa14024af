"""The `group` commands, and `topic consume` as a member."""

import pytest

from harness.batches import Record, batch
from harness.drivers import Client
from harness.members import Member
from harness.waiting import now_ms, wait_for, wait_until_equal

HOUR = 3_600_000


def described(cli, group="email"):
    return cli.json("group describe", group)[0]


def holdings(cli):
    if "email" not in [each["group"] for each in cli.json("group list")]:
        return []
    return sorted(member["partitions"] for member in described(cli)["members"])


@pytest.fixture
def history(api, orders):
    """Four records, of four hours to one hour ago, of which `email` has read three."""
    api.append(orders, batch(Record(b"v", timestamp=now_ms() - hours * HOUR) for hours in (4, 3, 2, 1)))
    api.commit("email", orders, 3)
    return orders


def test_a_count_commits_only_what_was_printed(cli, api):
    topic = api.create_topic("orders", 2)
    for partition in range(2):
        api.append(topic, batch([b"v"] * 5), partition)
    consume = r"topic consume orders -g email -f '%p/%o\n'"
    first = cli(consume, "-n", 3).lines
    assert [api.committed("email", topic, n) for n in range(2)] == [3, -1]
    rest = cli(consume, "-o", ":end").lines
    assert first + rest == [f"{partition}/{offset}" for partition in range(2) for offset in range(5)]


def test_a_commit_of_minus_two_is_the_start(cli, api, history):
    api.delete_records(history, 1)
    api.commit("email", history, -2)
    assert described(cli)["total_lag"] == 3
    assert cli("topic consume orders -g email -o end -n 1 -f %o").raw == b"1"


@pytest.mark.parametrize("other", ["kafkajs", "confluent"])
def test_a_member_shares_a_group_with_other_clients(cli, api, processes, broker, other):
    topic = api.create_topic("orders", 4)
    ours = cli.start(r"topic consume orders -g email -f '%v\n'")
    wait_until_equal(lambda: holdings(cli), [4])
    theirs = Client(other, processes, broker.address).consume("orders", "email")
    wait_until_equal(lambda: holdings(cli), [2, 2])
    for partition in range(4):
        api.append(topic, batch([b"%d" % partition]), partition)
    taken = [record["value"] for record in theirs.wait_for_records(2)]
    wait_until_equal(lambda: sorted(taken + ours.output()), ["0", "1", "2", "3"])
    assert ours.stop() == 0
    wait_until_equal(lambda: holdings(cli), [4])
    assert [api.committed("email", topic, int(partition)) for partition in ours.output()] == [1, 1]


def test_describe_shows_lag_in_records_and_in_time(cli, history):
    group = described(cli)
    (partition,) = group["partitions"]
    assert (partition["current_offset"], partition["log_end_offset"], partition["lag"]) == (3, 4, 1)
    assert group["lag_seconds"] == pytest.approx(3600, abs=60)
    assert partition["seconds_until_retention"] == pytest.approx(7 * 86400 - 3600, abs=60)
    assert ["BEHIND", "1h00m"] in cli("group describe email -s").rows


def test_a_partition_without_a_commit_is_unread_unless_the_group_assigns_itself(cli, api):
    topic = api.create_topic("orders", 2)
    for partition in range(2):
        api.append(topic, batch([Record(b"v", timestamp=now_ms() - HOUR)] * 3), partition)

    def standings(group):
        return [(each["current_offset"], each["lag"]) for each in described(cli, group)["partitions"]]

    member = Member(api).settle()
    assert standings("email") == [(None, 3), (None, 3)]
    assert described(cli)["lag_seconds"] == pytest.approx(3600, abs=60)
    member.commit(topic, 1)
    member.leave()
    assert standings("email") == [(1, 2), (None, 3)]
    api.commit("self-assigned", topic, 1)
    assert standings("self-assigned") == [(1, 2)]


def test_describe_knows_groups_that_the_broker_assigns(cli, processes, broker, orders):
    Client("confluent", processes, broker.address).consume("orders", "email", assignor="uniform")
    wait_until_equal(lambda: holdings(cli), [1])
    group = described(cli)
    assert group["partitions"][0]["lost"] == 0, "the broker measures a partition that has no commit"
    assert (group["type"], group["balancer"], group["partitions"][0]["client_id"]) == (
        "consumer",
        "uniform",
        "rdkafka",
    )
    assert "another group" in cli.fails("topic consume orders -g email")


def test_list_filters_and_keeps_names_from_moving_the_cursor(cli, api, orders):
    hostile = "a\x1b[2J\nb"
    api.commit(hostile, orders, 0)
    Member(api).settle()
    assert [row[1:] for row in cli("group list").rows[1:]] == [
        [r'"a\x1b[2J\nb"', "classic", "Empty"],
        ["email", "classic", "Stable"],
    ]
    assert [each["group"] for each in cli.json("group list --states empty")] == [hostile]
    assert described(cli)["member_count"] == 1


def test_seek(cli, api, history):
    ninety_minutes_ago = now_ms() // 1000 - 5400
    for place, offset in [
        ("start", 0),
        ("END", 4),
        ("2", 2),
        ("-210m", 1),
        (ninety_minutes_ago, 3),
        ("2001-01-01", 0),
        ("-1", 3),
        ("99", 4),
    ]:
        before = api.committed("email", history)
        planned = cli.json("group seek email --dry-run --to", place)
        assert api.committed("email", history) == before
        assert planned == [
            {"topic": "orders", "partition": 0, "prior_offset": before, "current_offset": offset}
        ]
        assert cli.json("group seek email --to", place) == planned
        assert api.committed("email", history) == offset


def test_seek_to_another_group_or_a_file(cli, api, history, tmp_path):
    cli("group seek copy --to-group email")
    assert api.committed("copy", history) == 3
    file = tmp_path / "offsets.txt"
    file.write_text("\ufeff# saved on Windows\r\n\r\norders\t0  1\r\n")
    cli("group seek copy --to-file", file)
    for text, cause in [
        ("orders 0", "offsets.txt:1"),
        ("orders 0 9", "ends at offset 4"),
        ("orders 0 2\norders 0 3", "offsets.txt:2"),
    ]:
        file.write_text(text)
        assert cause in cli.fails("group seek copy --to-file", file)
    assert api.committed("copy", history) == 1


@pytest.mark.parametrize("how", ["--to-group email", "--to-file offsets.txt", "--to-file offsets.txt --live"])
def test_seek_to_what_has_been_deleted_stops_at_the_start(cli, api, history, tmp_path, how):
    api.commit("email", history, 1)
    api.commit("copy", history, 4)
    api.delete_records(history, 2)
    (tmp_path / "offsets.txt").write_text("orders 0 1\n")
    outcome = cli("group seek copy", *how.replace("offsets.txt", str(tmp_path / "offsets.txt")).split())
    assert "no offset 1; the nearest is 2" in outcome.err
    assert (outcome.rows[1], api.committed("copy", history)) == (["orders", "0", "4", "2"], 2)


def test_seek_starts_a_topic_only_when_told_to(cli, api, history):
    payments = api.create_topic("payments")
    assert "--allow-new-topics" in cli.fails("group seek email --to end --topics payments")
    cli("group seek email --to end --topics payments --allow-new-topics")
    assert (api.committed("email", payments), api.committed("email", history)) == (0, 3)


def test_a_running_group_moves_only_with_live(cli, api, history):
    member = cli.start(r"topic consume orders -g email -f '%o\n'")
    wait_until_equal(lambda: api.committed("email", history), 4)
    assert "--live" in cli.fails("group seek email --to start")
    cli("group seek email --to 1 --live")
    wait_until_equal(member.output, ["3", "1", "2", "3"])
    assert member.stop() == 0


def test_a_live_seek_and_lag_of_more_partitions_than_one_config_holds(cli, api):
    names = [f"{'t' * 200}{n}" for n in range(170)]
    cli("topic create", *names)
    cli("group seek email --to start --allow-new-topics --topics", ",".join(names))
    api.append(api.topic(names[-1]), batch([b"v"]))
    assert described(cli)["total_lag"] == 1
    cli("group seek email --to end --live")
    assert [each["lost"] + each["lag"] for each in described(cli)["partitions"]] == [0] * 170


def test_pause_and_resume(cli, api, history):
    member = cli.start(r"topic consume orders -g email -f '%o\n'")
    wait_for("the unread record", member.output)
    cli("group pause email")
    wait_for("the member to hear", member.log)
    assert (described(cli)["paused"], holdings(cli)) == (True, [0])
    api.append(history, batch([b"v"]))
    cli("group resume email")
    wait_until_equal(member.output, ["3", "4"])


def test_a_range_waits_for_a_paused_group(cli, history):
    cli("group pause email")
    member = cli.start(r"topic consume orders -g email -o :end -f '%o\n'")
    wait_for("the member to hear", member.log)
    cli("group resume email")
    assert (member.wait(), member.output()) == (0, ["3"])


def test_alter(cli, history):
    cli("group alter email --set daftar.retention.hold=true")
    assert ["daftar.retention.hold", "true", "DYNAMIC_GROUP_CONFIG"] in cli(
        "group describe email --print-configs"
    ).rows


def test_delete_asks_and_spares_a_running_group(cli, api, history):
    assert "--yes" in cli.fails("group delete email")
    member = Member(api).settle()
    assert "Stop its members" in cli.fails("group delete email --yes")
    member.leave()
    cli("group delete email --yes")
    assert api.group_names() == []


def test_a_misspelt_group_is_an_error(cli, api, history):
    for command in ("describe", "seek --to start", "pause", "resume", "delete --yes"):
        assert "daftar group list" in cli.fails(f"group {command} emial")
    assert api.group_names() == ["email"]
