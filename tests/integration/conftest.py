import ipaddress
import itertools
import resource
import socket

import pytest

from harness.connection import split_address
from harness.daftar import Daftar
from harness.drivers import stock_client
from harness.processes import Processes
from harness.reference import Reference
from harness.sanitizers import SANITIZED, SLOWDOWN, set_exit_status
from harness.secured import Secured


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")
    parser.addoption(
        "--reference",
        metavar="HOST:PORT",
        help="test this Apache Kafka in Daftar's place, deleting all its topics and groups; needs -n0",
    )


def pytest_configure(config):
    if SANITIZED:
        set_exit_status()
    if reference := config.getoption("reference"):
        if config.getoption("numprocesses"):
            raise pytest.UsageError("--reference needs -n0, since each test empties the broker")
        if not ipaddress.ip_address(socket.gethostbyname(split_address(reference)[0])).is_loopback:
            raise pytest.UsageError("--reference deletes topics, so it takes only a loopback address")


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        if item.get_closest_marker("full") and not config.getoption("full"):
            return False
        own_process = "daftar" in item.fixturenames or "broker" not in item.fixturenames
        return not (config.getoption("reference") and (own_process or item.get_closest_marker("differs")))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    long = [item for item in items if wanted(item) and item.get_closest_marker("long")]
    short = [item for item in items if wanted(item) and not item.get_closest_marker("long")]
    # xdist deals tests two at a time; alternating keeps two long ones from queueing on one worker.
    items[:] = [item for pair in itertools.zip_longest(long, short) for item in pair if item]


def pytest_itemcollected(item):
    if SANITIZED:
        own = item.get_closest_marker("timeout")
        seconds = own.args[0] if own else float(item.config.getini("timeout"))
        item.add_marker(pytest.mark.timeout(seconds * SLOWDOWN), append=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (logs := getattr(item, "logs", None)):
        report.sections.append(("Logs", logs()))
    return report


@pytest.fixture
def processes(request, tmp_path):
    processes = Processes(tmp_path)
    request.node.logs = processes.report
    yield processes
    processes.kill_all()
    last_logs = processes.report()  # The folder is gone by the time that a failed teardown is reported.
    request.node.logs = lambda: last_logs
    processes.expect_no_sanitizer_reports()


@pytest.fixture
def all_descriptors():
    """Raises `ulimit -n` as far as it goes, for the test and the brokers that it then starts."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture
def daftar(request, processes, tmp_path):
    """A broker that has yet to start. If a test leaves it running, it must be alive and stop cleanly."""
    marker = request.node.get_closest_marker("settings")
    daftar = Daftar(processes, tmp_path / "data", marker.args[0] if marker else {})
    yield daftar
    if daftar.should_be_running:
        daftar.stop()


@pytest.fixture
def secured(daftar, tmp_path):
    """A broker with TLS, logins and access rules, which has yet to start."""
    return Secured(daftar, tmp_path)


@pytest.fixture
def broker(request):
    """A running broker with no topics or groups: Daftar, or the Kafka that --reference names."""
    if address := request.config.getoption("reference"):
        reference = Reference(address)
        reference.empty()
        return reference
    return request.getfixturevalue("daftar").start()


@pytest.fixture
def api(broker):
    return broker.connect()


@pytest.fixture
def orders(api):
    return api.create_topic("orders")


@pytest.fixture(
    params=["kafkajs", "confluent", "kcat"]
    + [pytest.param(name, marks=pytest.mark.full) for name in ("java", "franz")]
)
def client_name(request):
    return request.param


@pytest.fixture
def client(client_name, processes, broker):
    return stock_client(client_name, processes, broker.address)
