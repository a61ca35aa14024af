"""Requests and replies, encoded and decoded by franz-go's kmsg (see go/codec)."""

import base64
import json
import subprocess
import threading
from functools import cache
from types import SimpleNamespace
from typing import Any

from harness.tools import go_program

Message = SimpleNamespace


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _revive(fields: dict[str, Any]) -> bytes | Message:
    return base64.b64decode(fields["$bytes"]) if "$bytes" in fields else Message(**fields)


class Codec:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._helper = subprocess.Popen([go_program("codec")], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lock = threading.Lock()

    def request(self, api: str, version: int, correlation: int, fields: dict[str, Any]) -> bytes:
        """A whole frame. Fields that `version` lacks are ignored, and those left out take their defaults."""
        return self._ask(Op="request", Name=api, Version=version, Correlation=correlation, Fields=fields)

    def response(self, api: str, version: int, correlation: int, frame: bytes) -> Message:
        """Fails unless the frame is that reply, with no byte over or short."""
        return self._ask(
            Op="response", Name=api, Version=version, Correlation=correlation, Bytes=_base64(frame)
        )

    def stored(self, kind: str, data: bytes) -> Message:
        """A key or value from __consumer_offsets."""
        return self._ask(Op="stored", Name=kind, Bytes=_base64(data))

    def _ask(self, **question: Any) -> Any:
        line = json.dumps(question, default=lambda data: {"$bytes": _base64(data)})
        with self._lock:
            self._helper.stdin.write(line.encode() + b"\n")
            self._helper.stdin.flush()
            reply = self._helper.stdout.readline()
        answer = json.loads(reply, object_hook=_revive)
        if hasattr(answer, "error"):
            raise AssertionError(answer.error)
        return answer.result


@cache
def codec() -> Codec:
    return Codec()
