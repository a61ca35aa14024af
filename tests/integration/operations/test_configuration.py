"""Settings, as an operator gives them."""

import pytest

from harness import ROOT
from harness.api import BROKER_RESOURCE, Api, only
from harness.batches import batch
from harness.connection import split_address
from harness.daftar import BINARY, HOST

LISTENER = f'listeners:\n  - {{name: main, bind: "{HOST}:0"}}\n'


@pytest.fixture
def configure(daftar, tmp_path):
    def write(text, listeners=LISTENER):
        daftar.config = tmp_path / "daftar.yaml"
        daftar.config.write_text(text + listeners)
        return daftar

    return write


def check(processes, path):
    return processes.start("check", [BINARY, "config", "check", path])


def told_address(api):
    node = only(api.call("Metadata").Brokers)
    return node.Host, node.Port


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("settings:\n  num.partitons: 3\n", ["daftar.yaml:2", "num.partitons", "num.partitions"]),
        (
            "settings:\n  node.id: 1\n  log.retention.ms: soon\n",
            ["daftar.yaml:3", "log.retention.ms", "soon"],
        ),
        ("settings:\n  num.partitions: 0\n", ["daftar.yaml:2", "num.partitions"]),
        ("setings: {}\n", ["daftar.yaml:1", "settings"]),
        ("topics:\n  orders:\n    config: {retension.ms: 1}\n", ["daftar.yaml:3", "retention.ms"]),
        ("topics:\n  two words: {partitions: 1}\n", ["daftar.yaml:2", "two words"]),
        ("settings: [unclosed\n", ["daftar.yaml:"]),
    ],
)
def test_a_mistake_in_the_file_is_pointed_at(processes, configure, text, words):
    daftar = configure(text)
    for process in (check(processes, daftar.config), daftar.spawn()):
        assert process.wait() > 0
        said = "\n".join(process.log())
        assert [word for word in words if word not in said] == [], said
    assert not daftar.data_dir.exists()


def test_a_mistake_in_a_flag_or_variable_is_pointed_at(daftar):
    daftar.settings = {"num.partitons": 3}
    assert daftar.spawn().wait() > 0
    assert daftar.logged("num.partitions")

    daftar.settings, daftar.env = {}, {"DAFTAR_NUM_PARTITIONS": "many"}
    assert daftar.spawn().wait() > 0
    assert daftar.logged("DAFTAR_NUM_PARTITIONS")


def test_the_examples_pass_the_check(processes):
    examples = [*ROOT.glob("config/*.yaml"), ROOT / "docker/daftar.yaml"]
    assert len(examples) > 1
    assert [path for path in examples if check(processes, path).wait() != 0] == []


def test_a_flag_beats_the_environment_which_beats_the_file(configure):
    daftar = configure("settings: {node.id: 5, num.partitions: 2, message.max.bytes: 2000}\n")
    daftar.env = {"DAFTAR_NUM_PARTITIONS": "3", "DAFTAR_MESSAGE_MAX_BYTES": "3000"}
    daftar.settings = {"message.max.bytes": 4000}
    shown = daftar.start().connect().configs("5", BROKER_RESOURCE)
    assert [shown[key].Value for key in ("node.id", "num.partitions", "message.max.bytes")] == [
        "5",
        "3",
        "4000",
    ]


def test_what_has_no_effect_is_accepted_and_logged(daftar):
    daftar.settings = {"offsets.topic.replication.factor": 3}
    daftar.env = {"DAFTAR_SERVICE_PORT": "9092"}  # As Kubernetes sets it.
    daftar.start()
    assert daftar.logged(r"offsets\.topic\.replication\.factor.*no effect")
    assert daftar.logged("DAFTAR_SERVICE_PORT")


def test_a_declared_topic_is_created_or_brought_up_but_never_shrunk_or_deleted(configure):
    daftar = configure("topics: {orders: {partitions: 2, config: {retention.ms: 7d}}}\n").start()
    api = daftar.connect()
    orders = api.topic("orders")
    assert (api.partition_count("orders"), api.configs("orders")["retention.ms"].Value) == (2, "604800000")
    api.append(orders, batch([b"event"]))
    api.create_topic("refunds", config={"segment.ms": 60_000})

    configure("topics: {orders: {partitions: 4}, refunds: {config: {retention.ms: 1h}}}\n").restart()
    api = daftar.connect()
    assert api.partition_count("orders") == 4
    assert [api.configs("refunds")[key].Value for key in ("segment.ms", "retention.ms")] == [
        "60000",
        "3600000",
    ]

    configure("topics: {orders: {partitions: 1}}\n").restart()
    api = daftar.connect()
    assert api.topic_names() == ["orders", "refunds"]
    assert (api.partition_count("orders"), api.values(orders)) == (4, [b"event"])


def test_without_advertise_a_client_is_told_the_address_that_it_reached(configure):
    daftar = configure("", listeners='listeners: [{name: any, bind: "0.0.0.0:0"}]\n').start()
    _, port = split_address(daftar.address)
    for host in ("127.0.0.1", "127.0.2.7"):
        assert told_address(Api(f"{host}:{port}")) == (host, port)


def test_each_listener_advertises_its_own_address(configure):
    listeners = LISTENER + "".join(
        f'  - {{name: {name}, bind: "{HOST}:0", advertise: "{name}.example:1"}}\n' for name in ("one", "two")
    )
    daftar = configure("", listeners)
    daftar.env = {"DAFTAR_LISTENER_TWO_ADVERTISE": "localhost:2"}
    daftar.start()
    assert {name: told_address(Api(address)) for name, address in daftar.listeners.items()} == {
        "main": split_address(daftar.listeners["main"]),
        "one": ("one.example", 1),
        "two": ("localhost", 2),
    }
