import pytest

from harness.cli import Cli


@pytest.fixture
def cli(processes, daftar, broker):
    return Cli(processes, broker.address)
