"""Mutual TLS and access rules, the same for both brokers."""

import shlex
import socket
import ssl
import subprocess
from pathlib import Path

from basics import HOST, BenchError

CIPHER = "TLS_AES_128_GCM_SHA256"

# The load has only what it needs, among the rules of other users.
RULES = (
    "--allow-principal CN=load --operation read,write,create,delete --topic 'daftar-load-*'",
    "--allow-principal CN=load --operation read,delete --group 'daftar-load-*'",
    "--deny-principal CN=load --operation all --topic 'daftar-load-secret*'",
    *(f"--allow-principal CN=team-{n} --operation read,write --topic 'team-{n}-*'" for n in range(20)),
    *(f"--allow-principal CN=team-{n} --operation read --topic events" for n in range(20)),
)


class Security:
    """Two identities that trust each other: `broker`, a super user, and `load`."""

    def __init__(self, folder: Path, cli: Path) -> None:
        self._folder = folder
        self._cli = cli
        self._trusted = folder / "trusted.pem"
        self._trusted.write_bytes(b"".join(map(self._make_identity, ("broker", "load"))))
        self._context = ssl.create_default_context(cafile=self._trusted)
        self._context.load_cert_chain(self._identity("broker"))

    def _identity(self, name: str) -> Path:
        """A key and its certificate, in one file as Kafka wants them."""
        return self._folder / f"{name}.pem"

    def _make_identity(self, name: str) -> bytes:
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-noenc", "-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{HOST}"]
        made = subprocess.run([*command, "-keyout", self._identity(name)], check=True, capture_output=True)
        with self._identity(name).open("ab") as identity:
            identity.write(made.stdout)
        return made.stdout

    def daftar_file(self, port: int) -> dict[str, object]:
        own = str(self._identity("broker"))
        tls = {"cert": own, "key": own, "client_ca": str(self._trusted)}
        return {
            "listeners": [{"name": "tls", "bind": f"{HOST}:{port}", "tls": tls}],
            "settings": {"daftar.acls.enable": True, "super.users": "User:CN=broker"},
        }

    def kafka_settings(self, port: int, controller_port: int) -> list[str]:
        """The node reaches its own controller without TLS, and so as ANONYMOUS."""
        return [
            f"listeners=SSL://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
            "listener.security.protocol.map=SSL:SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name=SSL",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={self._identity('broker')}",
            "ssl.truststore.type=PEM",
            f"ssl.truststore.location={self._trusted}",
            "ssl.client.auth=required",
            f"ssl.cipher.suites={CIPHER}",
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users=User:CN=broker;User:ANONYMOUS",
        ]

    def client_options(self, name: str) -> list[str]:
        return ["--tls-ca", str(self._trusted), "--tls-cert", str(self._identity(name))]

    def wrap(self, connection: socket.socket) -> socket.socket:
        secured = self._context.wrap_socket(connection, server_hostname=HOST)
        if (agreed := secured.cipher()) is None or agreed[0] != CIPHER:
            raise BenchError(f"a broker chose {agreed} in place of {CIPHER}")
        return secured

    def grant(self, port: int) -> None:
        """Creates the rules, and checks that they bind the load."""
        for rule in RULES:
            if complaint := self._run("broker", port, f"acl create {rule}"):
                raise BenchError(f"a rule was refused: {complaint}")
        if "TOPIC_AUTHORIZATION_FAILED" not in self._run("load", port, "topic create team-0-orders"):
            raise BenchError("the load is not denied what no rule allows")

    def _run(self, name: str, port: int, line: str) -> str:
        """Returns the command's complaint, if it failed."""
        command = [str(self._cli), *shlex.split(line), "--brokers", f"{HOST}:{port}"]
        done = subprocess.run(
            [*command, *self.client_options(name)], env={}, capture_output=True, text=True, check=False
        )
        return "" if done.returncode == 0 else done.stderr or f"exit status {done.returncode}"
