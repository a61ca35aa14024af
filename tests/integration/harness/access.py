"""What a stock client needs to be let in, in each client's own terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.certificates import Certificate
from harness.sasl import PLAIN


@dataclass(frozen=True)
class Login:
    mechanism: str
    user: str
    password: str


@dataclass(frozen=True)
class Access:
    ca: Path | None = None  # Turns TLS on.
    certificate: Certificate | None = None
    login: Login | None = None

    def for_driver(self, name: str) -> dict[str, Any]:
        """The part of a driver's job."""
        if name in ("confluent", "java"):
            return {"properties": self.java() if name == "java" else self.librdkafka()}
        return {"tls": self.ca and self._pems(), "login": self.login and vars(self.login)}

    def librdkafka(self) -> dict[str, str]:
        found = self._protocol()
        if self.ca:
            found["ssl.ca.location"] = str(self.ca)
        if own := self.certificate:
            found |= {"ssl.certificate.location": str(own.cert), "ssl.key.location": str(own.key)}
        if self.login:
            found |= {"sasl.username": self.login.user, "sasl.password": self.login.password}
        return found

    def java(self) -> dict[str, str]:
        found = self._protocol()
        if self.ca:
            found |= {"ssl.truststore.type": "PEM", "ssl.truststore.location": str(self.ca)}
        if self.certificate:
            pems = self._pems()
            found["ssl.keystore.type"] = "PEM"
            found |= {"ssl.keystore.certificate.chain": pems["cert"], "ssl.keystore.key": pems["key"]}
        if login := self.login:
            module = "plain.PlainLoginModule" if login.mechanism == PLAIN else "scram.ScramLoginModule"
            options = f'username="{login.user}" password="{login.password}"'
            found["sasl.jaas.config"] = f"org.apache.kafka.common.security.{module} required {options};"
        return found

    def _protocol(self) -> dict[str, str]:
        channel = "SSL" if self.ca else "PLAINTEXT"
        if self.login:
            return {"security.protocol": f"SASL_{channel}", "sasl.mechanism": self.login.mechanism}
        return {"security.protocol": channel}

    def _pems(self) -> dict[str, str]:
        files = {"ca": self.ca} | (vars(self.certificate) if self.certificate else {})
        return {name: path.read_text() for name, path in files.items()}


OPEN = Access()
