"""A client of the broker's health checks, metrics and console."""

import base64
import http.client
import json
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from prometheus_client.parser import text_string_to_metric_families

from harness.waiting import PATIENCE


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Metrics:
    def __init__(self, text: str):
        self.samples = [each for family in text_string_to_metric_families(text) for each in family.samples]

    def values(self, name: str, **labels: str) -> list[float]:
        return [
            each.value for each in self.samples if each.name == name and labels.items() <= each.labels.items()
        ]

    def value(self, name: str, **labels: str) -> float:
        (value,) = self.values(name, **labels)
        return value

    def label_values(self, label: str) -> set[str]:
        return {each.labels[label] for each in self.samples if label in each.labels}


@dataclass
class Web:
    url: str
    login: tuple[str, str] | None = None
    tls: ssl.SSLContext | None = None

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        return parts.hostname, parts.port

    def connect(self) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection(*self.address, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection(*self.address, timeout=PATIENCE)

    def get(self, path: str, headers: dict[str, str] | None = None, method: str = "GET") -> Reply:
        proof = self.login and {
            "Authorization": "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
        }
        connection = self.connect()
        try:
            connection.request(method, path, headers=(proof or {}) | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def ask(self, resource: str, **query: object) -> Reply:
        given = {name: value for name, value in query.items() if value is not None}
        return self.get(f"/api/{resource}?{urlencode(given)}")

    def api(self, resource: str, **query: object) -> Any:
        reply = self.ask(resource, **query)
        assert reply.status == 200, reply.text
        return json.loads(reply.text)

    def names(self, resource: str, **query: object) -> list[str]:
        return [each["name"] for each in self.api(resource, **query)["items"] if not each.get("internal")]

    def metrics(self) -> Metrics:
        reply = self.get("/metrics")
        assert reply.status == 200, reply.text
        return Metrics(reply.text)
