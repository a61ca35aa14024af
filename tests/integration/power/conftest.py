import os

import pytest

from harness.api import MIB
from harness.volume import Volume


@pytest.fixture
def volume(request, tmp_path, daftar, processes):
    """The broker's data directory is on this. A test may ask for a size in MiB as its parameter."""
    if os.geteuid() != 0 or not os.path.exists("/dev/loop-control"):
        pytest.skip("mounting a loop device needs root, and a kernel that offers them")
    volume = Volume(tmp_path, getattr(request, "param", 512) * MIB)
    daftar.data_dir = volume.path / "data"
    yield volume
    try:
        if daftar.should_be_running:
            daftar.stop()
    finally:
        processes.kill_all()
        volume.unmount()
