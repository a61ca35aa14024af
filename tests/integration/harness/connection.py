"""One connection to a broker, at the level of frames."""

import select
import socket
import ssl
import sys
from collections import deque
from pathlib import Path
from typing import Any

from harness.codec import Message, codec
from harness.versions import SERVED
from harness.waiting import PATIENCE


def split_address(address: str) -> tuple[str, int]:
    host, port = address.rsplit(":", 1)
    return host, int(port)


def _as_in_proc(host: str, port: int) -> str:
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"


class Connection:
    def __init__(self, address: str, tls: ssl.SSLContext | None = None):
        self.socket = socket.create_connection(split_address(address), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=split_address(address)[0])
        self._correlation = 0
        self._awaited: deque[tuple[str, int, int]] = deque()

    def call(self, api: str, version: int | None = None, **fields: Any) -> Message:
        """Sends a request, at the newest version unless told otherwise, and returns the reply."""
        self.send(api, version, **fields)
        return self.receive()

    def send(self, api: str, version: int | None = None, **fields: Any) -> None:
        version = SERVED[api].newest if version is None else version
        self._correlation += 1
        self.socket.sendall(codec().request(api, version, self._correlation, fields))
        if fields.get("Acks") != 0:
            self._awaited.append((api, version, self._correlation))

    def receive(self) -> Message:
        """The reply to the oldest unanswered request."""
        return codec().response(*self._awaited.popleft(), self.read_frame())

    def read_frame(self) -> bytes:
        return self._read(int.from_bytes(self._read(4)))

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            piece = self.socket.recv(min(size - len(data), 1 << 20))
            if not piece:
                raise ConnectionError("the broker closed the connection")
            data += piece
        return bytes(data)

    def has_input(self) -> bool:
        return bool(select.select([self.socket], [], [], 0)[0])

    def unread_by_peer(self) -> int:
        """Bytes that the broker has yet to take from its end of this connection."""
        ends = [_as_in_proc(*address) for address in (self.socket.getpeername(), self.socket.getsockname())]
        rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
        return next(int(row[4].split(":")[1], 16) for row in rows if row[1:3] == ends)

    def is_closed_without_reply(self) -> bool:
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True
