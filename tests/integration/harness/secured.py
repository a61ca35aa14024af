"""A broker with a listener of each kind, and users and rules from its file."""

import json
import ssl
from pathlib import Path
from typing import Any

from harness.api import Api
from harness.certificates import Authority
from harness.daftar import HOST, Daftar
from harness.sasl import MECHANISMS, SHA_256, log_in

USERS = ("admin", "alice", "bob")


def password_of(user: str) -> str:
    return f"{user}-open-sesame"


class Secured:
    """Only `admin`, a super user, may do anything until a test changes `file` or grants more."""

    def __init__(self, daftar: Daftar, folder: Path):
        self.daftar = daftar
        self.authority = Authority(folder)
        self.certificate = self.authority.issue("broker")
        tls = self.certificate.as_config()
        self.listeners: dict[str, dict[str, Any]] = {
            "sasl": {"sasl": MECHANISMS},
            "sasl_tls": {"sasl": MECHANISMS, "tls": dict(tls)},
            "tls": {"tls": dict(tls)},
            "mutual": {"tls": tls | {"client_ca": str(self.authority.cert)}},
            "plain": {},
        }
        self.file: dict[str, Any] = {
            "settings": {"super.users": "User:admin"},
            "users": {user: {"password": password_of(user)} for user in USERS},
            "acls": [],
        }
        daftar.config = folder / "daftar.yaml"

    def write_file(self) -> None:
        listeners = [{"name": name, "bind": f"{HOST}:0"} | more for name, more in self.listeners.items()]
        self.daftar.config.write_text(
            json.dumps({"listeners": listeners} | self.file, indent=1, ensure_ascii=False)
        )

    def allow(self, user: str, operations: str, **resources: Any) -> dict[str, Any]:
        """Adds an entry to the file's `acls`, as in `allow("alice", "read write", topic="orders")`."""
        self.file["acls"].append({"user": user, "allow": operations.split()} | resources)
        return self.file["acls"][-1]

    def start(self) -> "Secured":
        self.write_file()
        self.daftar.start()
        return self

    def reload(self) -> bool:
        """Whether the broker took the file as it now stands."""
        self.write_file()
        return "not reloaded" not in self.daftar.reload()

    def address(self, listener: str) -> str:
        return self.daftar.listeners[listener]

    def connect(self, listener: str = "sasl", tls: ssl.SSLContext | None = None) -> Api:
        """With TLS if the listener has it, and not logged in."""
        if "tls" in self.listeners[listener]:
            tls = tls or self.authority.client_context()
        return Api(self.address(listener), tls)

    def connect_as(self, user: str, listener: str = "sasl", mechanism: str = SHA_256) -> Api:
        api = self.connect(listener)
        log_in(api, user, password_of(user), mechanism)
        return api
