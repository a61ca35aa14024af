"""The group configs that pause a group, move it and show its lag."""

import json
import struct

import pytest

from harness.api import GROUP_RESOURCE, only, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.members import Member

pytestmark = pytest.mark.differs

NOTHING = struct.pack(">hii", 0, 0, -1)


def described(api, version, *keys):
    resources = [{"ResourceType": GROUP_RESOURCE, "ResourceName": "email", "ConfigNames": list(keys)}]
    return succeeded(only(api.call("DescribeConfigs", version, Resources=resources).Resources)).Configs


def test_a_paused_group_is_assigned_nothing_across_a_restart(daftar):
    member = Member(daftar.start().connect()).settle()
    member.api.configure_group("email", {"daftar.paused": "true"})
    assert member.heartbeat() == Error.REBALANCE_IN_PROGRESS
    succeeded(member.join())
    assert member.sync({member.id: b"everything"}).MemberAssignment == NOTHING

    daftar.crash_and_restart()
    member.api = daftar.connect()
    assert member.heartbeat() == Error.NONE
    member.api.configure_group("email", {"daftar.paused": "false"})
    assert member.heartbeat() == Error.REBALANCE_IN_PROGRESS
    succeeded(member.join())
    assert member.sync({member.id: b"everything"}).MemberAssignment == b"everything"


def test_neither_a_seek_nor_the_lag_is_among_a_groups_configs(api, orders):
    api.configure_group("email", {"daftar.seek": '{"orders": {"0": 0}}'})
    assert not {"daftar.seek", "daftar.lag"} & api.configs("email", GROUP_RESOURCE).keys()
    assert api.committed("email", orders) == 0


def test_a_seek_must_come_alone(api, orders):
    configs = [
        {"Name": "daftar.seek", "Value": '{"orders": {"0": 0}}'},
        {"Name": "daftar.paused", "Value": "true"},
    ]
    resources = [{"ResourceType": GROUP_RESOURCE, "ResourceName": "email", "Configs": configs}]
    reply = only(api.call("IncrementalAlterConfigs", Resources=resources).Resources)
    assert (reply.ErrorCode, api.committed("email", orders)) == (Error.INVALID_REQUEST, -1)


@pytest.mark.parametrize("version", [1, 4])
def test_long_values_travel_in_pieces(api, version):
    orders = api.create_topic("orders", partitions=600)
    api.append(orders, batch([b"a", b"b", b"c"]), 599)
    seek = json.dumps({"orders": {str(index): 0 for index in range(599)} | {"599": 1}})
    api.configure_group("email", {"daftar.seek.2": seek[1000:], "daftar.seek": seek[:1000]})

    pieces = described(api, version, "daftar.lag")
    assert [each.Name for each in pieces] == ["daftar.lag", "daftar.lag.2", "daftar.lag.3"]
    lag = json.loads("".join(each.Value for each in pieces))
    assert (lag["records"], lag["lost"], len(lag["partitions"])) == (2, 0, 600)
    last = lag["partitions"][-1]
    assert (last["topic"], last["partition"], last["committed"], last["end"]) == ("orders", 599, 1, 3)
