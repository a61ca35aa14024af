"""For programs that are driven over HTTP."""

import json
import socket
import urllib.error
import urllib.request
from http import HTTPStatus
from typing import Any

from harness.daftar import HOST
from harness.waiting import PATIENCE

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Rest:
    """A free port on this pytest worker's own loopback address, and a client of whatever takes it."""

    def __init__(self) -> None:
        with socket.create_server((HOST, 0)) as holder:
            self.address = f"{HOST}:{holder.getsockname()[1]}"

    def get(self, path: str) -> Any:
        """None while the server is not up, or has no such thing."""
        try:
            return self._call("GET", path, None)
        except (urllib.error.URLError, ConnectionError):
            return None

    def put(self, path: str, body: object) -> Any:
        """None at a conflict, which is how Kafka Connect says that it is rebalancing."""
        try:
            return self._call("PUT", path, json.dumps(body).encode())
        except urllib.error.HTTPError as refusal:
            if refusal.code != HTTPStatus.CONFLICT:
                raise
            return None

    def _call(self, method: str, path: str, data: bytes | None) -> Any:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://{self.address}{path}", data, headers, method=method)
        with _DIRECT.open(request, timeout=PATIENCE) as reply:
            return json.load(reply)
