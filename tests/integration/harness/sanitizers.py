"""What differs when the binary under test was built with a sanitizer, which TEST_SANITIZED says."""

import os
import re

SANITIZED = "TEST_SANITIZED" in os.environ

# Multiplies the limits that depend on how fast the binary is.
SLOWDOWN = 4 if SANITIZED else 1

# TSan's. The others would exit with 1, as does a command that fails in the way that its test expects.
_EXIT_STATUS = 66

_REPORT = re.compile(r"^.*((ERROR|WARNING|FATAL): \w+Sanitizer|:\d+: runtime error: )", re.MULTILINE)


def set_exit_status() -> None:
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        os.environ[name] = f"{os.environ.get(name, '')}:exitcode={_EXIT_STATUS}"


def expect_no_report(name: str, status: int, log: str = "") -> None:
    """A process that was killed while it reported has only its log to show for it."""
    if not SANITIZED:
        return
    if found := _REPORT.search(log):
        raise AssertionError(f"a sanitizer objects to {name}:\n{log[found.start() :]}")
    assert status != _EXIT_STATUS, f"a sanitizer ended {name}"
