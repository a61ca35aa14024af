"""Kafka's command-line tools, run one after another in one JVM (see clients/java/Tools.java)."""

import json
import re
import subprocess
from functools import cache

from harness.tools import java


class ToolError(Exception):
    """Carries what the tool printed."""


@cache
def _jvm() -> subprocess.Popen[str]:
    return subprocess.Popen(java("Tools"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_tool(name: str, *arguments: object) -> str:
    """Returns the standard output of a class under org.apache.kafka.tools."""
    print(json.dumps([f"org.apache.kafka.tools.{name}", *map(str, arguments)]), file=_jvm().stdin, flush=True)
    answer = json.loads(_jvm().stdout.readline())
    if answer["status"] != 0:
        raise ToolError(answer["out"] + answer["err"])
    return answer["out"]


def expect_sound_dump(text: str) -> None:
    """Takes what DumpLogSegments printed."""
    assert "isvalid: true" in text
    assert not re.findall(r"(?i)(?:isvalid: false|invalid bytes|error|exception).*", text)


def table(text: str, first_column: str) -> list[dict[str, str]]:
    """The rows under the heading that starts with `first_column`. No cell may be empty or hold a space."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    start = next(index for index, cells in enumerate(lines) if cells[0] == first_column)
    return [dict(zip(lines[start], cells, strict=True)) for cells in lines[start + 1 :]]
