"""The calls that manage access rules, users and quotas."""

import secrets
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from harness.api import Api, only
from harness.codec import Message
from harness.sasl import SHA_256, SHA_512, salted

ANY, MATCH, LITERAL, PREFIXED = 1, 2, 3, 4
DENY, ALLOW = 2, 3
CLUSTER_NAME = "kafka-cluster"
SCRAM_CODES = {SHA_256: 1, SHA_512: 2}

Resource = IntEnum("Resource", "TOPIC GROUP CLUSTER TRANSACTIONAL_ID", start=2)
Operation = IntEnum(
    "Operation",
    "ALL READ WRITE CREATE DELETE ALTER DESCRIBE "
    "CLUSTER_ACTION DESCRIBE_CONFIGS ALTER_CONFIGS IDEMPOTENT_WRITE",
    start=2,
)

EVERY_ACL = {"ResourceType": ANY, "ResourcePatternType": ANY, "Operation": ANY, "PermissionType": ANY}


def acl(user: str, operation: int, kind: int, name: str = CLUSTER_NAME, **changes: Any) -> dict[str, Any]:
    """A rule that allows it, which is also a filter that matches that rule alone."""
    resource = {"ResourceType": kind, "ResourceName": name, "ResourcePatternType": LITERAL}
    entry = {"Principal": f"User:{user}", "Host": "*", "Operation": operation, "PermissionType": ALLOW}
    return resource | entry | changes


def create_acls(api: Api, *rules: dict[str, Any], version: int | None = None) -> list[int]:
    return [each.ErrorCode for each in api.call("CreateACLs", version, Creations=rules).Results]


def delete_acls(api: Api, matching: dict[str, Any], version: int | None = None) -> Message:
    return only(api.call("DeleteACLs", version, Filters=[matching]).Results)


def upsertion(
    user: str, password: str, mechanism: str = SHA_256, iterations: int = 4096, salt: bytes = b""
) -> dict[str, Any]:
    salt = salt or secrets.token_bytes(24)
    secret = {"Salt": salt, "SaltedPassword": salted(mechanism, password, salt, iterations)}
    return {"Name": user, "Mechanism": SCRAM_CODES[mechanism], "Iterations": iterations} | secret


def set_password(api: Api, user: str, password: str, mechanism: str = SHA_256, **options: Any) -> int:
    reply = api.call(
        "AlterUserSCRAMCredentials", Upsertions=[upsertion(user, password, mechanism, **options)]
    )
    return only(reply.Results).ErrorCode


def delete_password(api: Api, user: str, mechanism: str = SHA_256) -> int:
    reply = api.call(
        "AlterUserSCRAMCredentials", Deletions=[{"Name": user, "Mechanism": SCRAM_CODES[mechanism]}]
    )
    return only(reply.Results).ErrorCode


def set_quotas(
    api: Api,
    entity: Mapping[str, str | None],
    values: Mapping[str, float | None],
    version: int | None = None,
    **fields: Any,
) -> int:
    """A name of None is the default, and a value of None removes the quota."""
    parts = [{"Type": kind, "Name": name} for kind, name in entity.items()]
    ops = [{"Key": key, "Value": value or 0, "Remove": value is None} for key, value in values.items()]
    return only(
        api.call("AlterClientQuotas", version, Entries=[{"Entity": parts, "Ops": ops}], **fields).Entries
    ).ErrorCode
