"""What the commands do for a person: prompts, progress, completion and benchmarks."""

import signal
import subprocess

import pytest

from harness.daftar import BINARY


def test_a_typed_line_is_sent_at_once(cli, api, orders):
    with cli.on_terminal("topic produce orders") as terminal:
        terminal.shows("Ctrl-D")
        terminal.type("hello\n")
        terminal.shows("at offset 0")
        assert api.values(orders) == [b"hello"]
        terminal.type("\x04")
        assert terminal.child.wait() == 0


def test_deleting_asks_first(cli, api, orders):
    with cli.on_terminal("topic delete orders") as terminal:
        terminal.shows("[y/N]")
        assert api.topic_names() == ["orders"]
        terminal.type("y\n")
        assert terminal.child.wait() == 0
    assert api.topic_names() == []


def test_long_work_shows_progress_and_cleans_up_when_interrupted(cli, api):
    with cli.on_terminal("bench latency -n 1000000") as terminal:
        terminal.shows("of 1000000 read")
        terminal.child.send_signal(signal.SIGINT)
        assert terminal.child.wait() == 1
    assert api.topic_names() == []


@pytest.mark.parametrize("kind", ["produce", "consume"])
def test_bench_rates_agree_with_their_time(cli, api, kind):
    result = cli.json(f"bench {kind} -n 20000 --size 1KB -z lz4")
    assert 20_000 / result["records_per_second"] == pytest.approx(result["seconds"], abs=0.001)
    assert result["mb_per_second"] == pytest.approx(result["records_per_second"] / 1000, rel=0.001)
    assert api.topic_names() == []


def test_bench_latency(cli):
    outcome = cli("bench latency -n 20")
    result = {name: float(value) for name, value in outcome.rows}
    assert 0 < result["ACK-P50-MS"] <= result["DELIVERY-P50-MS"] <= result["DELIVERY-MAX-MS"]
    assert outcome.err == ""
    assert "--size" in cli.fails("bench produce --size 10", status=2)


def test_bash_completes_commands_options_and_names(cli, api, orders, broker):
    api.commit("e$(date) now", orders, 0)
    script = """source <("$1" completion bash)
        COMP_LINE=$2 COMP_POINT=${#2}
        _daftar "$1" "${2##*[ :=]}"
        for word in "${COMPREPLY[@]}"; do echo "$word"; done"""

    def complete(line):
        command = ["bash", "-c", script, "bash", BINARY, line]
        return subprocess.check_output(command, env=cli.whole_env(), text=True).strip().splitlines()

    assert complete("daftar gr") == ["group"]
    assert complete("daftar topic de") == ["describe", "delete"]
    assert complete("daftar group seek email --to") == ["--to", "--to-group", "--to-file", "--topics"]
    assert complete("daftar topic produce orders -z s") == ["snappy"]
    assert complete(f"daftar topic consume -n 1 --brokers {broker.address} o") == ["orders"]
    assert complete("daftar topic consume orders -g ") == [r"e\$\(date\)\ now"]
    api.commit("shop:email:eu", orders, 0)
    assert (
        complete("daftar group describe shop:em") == complete("daftar group describe shop:") == ["email:eu"]
    )
    assert complete("daftar topic trim orders ") == []
    assert complete("daftar queue work g -t orders -- ") == []
