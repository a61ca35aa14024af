"""A small ext4 volume whose power can be cut. Needs root."""

import ctypes
import errno
import fcntl
import os
import struct
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

EXT4_IOC_SHUTDOWN = 0x8004587D
WITHOUT_FLUSHING = 2
CLONE_NEWNS = 0x20000


@cache
def _keep_mounts_to_ourselves() -> None:
    """A container that started elsewhere would otherwise inherit the mount, and keep it dead after a cut."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "cannot make a mount namespace")
    subprocess.run(["mount", "--make-rslave", "/"], check=True)


class Volume:
    def __init__(self, folder: Path, size: int):
        _keep_mounts_to_ourselves()
        self._image = (folder / "volume.img").resolve()
        self.path = folder / "volume"
        self._ballast = self.path / "ballast"
        self.path.mkdir()
        with self._image.open("wb") as image:
            image.truncate(size)
        subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-m", "0", self._image], check=True)
        self.mount()

    def mount(self) -> None:
        # These options stop ext4 from saving, unasked, what a program forgot to sync.
        subprocess.run(["mount", "-o", "loop,commit=600,noauto_da_alloc", self._image, self.path], check=True)

    def unmount(self) -> None:
        subprocess.run(["umount", self.path], check=True)

    def cut_power(self, just_before: Callable[[], None] = lambda: None) -> None:
        """Drops whatever was not synced, and fails all I/O until the volume is mounted again."""
        descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            # On any other file system this call would be a real outage, so ask the descriptor itself.
            backing = _device(os.fstat(descriptor)) / "loop/backing_file"
            if not backing.exists() or Path(backing.read_text().strip()) != self._image:
                raise RuntimeError(f"{self.path} is not a mount of {self._image}")
            just_before()
            fcntl.ioctl(descriptor, EXT4_IOC_SHUTDOWN, struct.pack("I", WITHOUT_FLUSHING))
        finally:
            os.close(descriptor)

    def restore_power(self) -> None:
        self.unmount()
        self.mount()

    def flushes(self) -> int:
        """How many cache flushes the device has completed."""
        return int((_device(self.path.stat()) / "stat").read_text().split()[15])

    def fill(self) -> None:
        """Takes every free block, as another program on the same disk might."""
        with self._ballast.open("ab") as ballast:
            step = 1 << 26
            while step >= 4096:
                try:
                    os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, step)
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    step //= 2
            os.fsync(ballast.fileno())

    def unfill(self) -> None:
        self._ballast.unlink()
        subprocess.run(["sync", "--file-system", self.path], check=True)


def _device(status: os.stat_result) -> Path:
    return Path(f"/sys/dev/block/{os.major(status.st_dev)}:{os.minor(status.st_dev)}")
