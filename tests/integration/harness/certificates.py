"""Certificates for one test, made by the openssl command."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.daftar import HOST

ELLIPTIC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("rsa:2048",)


@dataclass(frozen=True)
class Certificate:
    cert: Path
    key: Path

    def as_config(self) -> dict[str, str]:
        return {"cert": str(self.cert), "key": str(self.key)}


def _make(stem: Path, subject: str, kind: tuple[str, ...], *options: object) -> Certificate:
    made = Certificate(stem.with_suffix(".pem"), stem.with_suffix(".key"))
    command = ["openssl", "req", "-x509", "-utf8", "-newkey", *kind, "-noenc", "-days", 2, "-subj", subject]
    command += ["-out", made.cert, "-keyout", made.key, *options]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return made


class Authority:
    def __init__(self, folder: Path, name: str = "authority"):
        self._folder = folder / name
        self._folder.mkdir()
        self._own = _make(self._folder / "ca", f"/CN={name}", ELLIPTIC)
        self.cert = self._own.cert

    def issue(self, name: str, subject: str | None = None, kind: tuple[str, ...] = ELLIPTIC) -> Certificate:
        """Fit for a client, and for a broker on this worker's loopback address."""
        signed = ["-CA", self._own.cert, "-CAkey", self._own.key]
        names = f"subjectAltName=IP:{HOST},IP:127.0.0.1,DNS:localhost"
        extensions = ["-addext", "basicConstraints=CA:FALSE", "-addext", names]
        return _make(self._folder / name, subject or f"/CN={name}", kind, *signed, *extensions)

    def client_context(self, certificate: Certificate | None = None) -> ssl.SSLContext:
        """Trusts this authority alone."""
        context = ssl.create_default_context(cafile=self.cert)
        if certificate:
            context.load_cert_chain(certificate.cert, certificate.key)
        return context
