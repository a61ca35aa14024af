"""Reading, moving and forgetting a share group's place."""

import pytest

from harness.api import Topic, only, only_partition, succeeded
from harness.batches import batch
from harness.errors import Error
from harness.shares import (
    ACCEPT,
    QUICK_SHARES,
    REJECT,
    Sharer,
    alter_offset,
    delete_offsets,
    describe_offsets,
    new_group,
    progress,
)
from harness.versions import every_version
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.settings(QUICK_SHARES)


@pytest.fixture
def ann(broker, api, orders):
    """A member that has finished offsets 0, 1 and 3 of six, and holds the others."""
    api.append(orders, batch([b"job"] * 6))
    member = Sharer(broker.connect(), new_group(api), orders).join()
    member.take()
    assert member.ack((0, 1, ACCEPT), (3, 3, REJECT)) == Error.NONE
    return member


def stop(member):
    """As a client does. Kafka keeps its own copy of the place until the connection is gone."""
    assert member.ack((2, 2, ACCEPT), (4, 5, ACCEPT)) == Error.NONE
    member.close()
    assert member.leave() == Error.NONE
    member.api.socket.close()


@every_version("DescribeShareGroupOffsets")
def test_lag_leaves_out_what_is_finished_beyond_the_start(api, orders, ann, version):
    assert ann.ack((2, 2, ACCEPT), (5, 5, ACCEPT)) == Error.NONE
    api.append(orders, batch([b"job"]))
    assert ann.take() == {6: 1}
    assert ann.ack((6, 6, ACCEPT)) == Error.NONE
    for asked in (orders, None):
        topic = only(succeeded(describe_offsets(api, ann.group, asked, version)).Topics)
        shown = succeeded(only(topic.Partitions))
        assert (topic.Topic, topic.TopicID, shown.StartOffset) == ("orders", orders.id, 4)
        assert shown.Lag == (1 if version >= 1 else -1)


@pytest.mark.differs
def test_the_start_offset_moves_with_the_acknowledgement(api, orders, ann):
    assert progress(api, ann.group, orders) == (2, 3)


def test_what_a_group_has_never_read_has_no_offset(api, ann):
    assert progress(api, ann.group, api.create_topic("refunds")) == (-1, -1)
    assert progress(api, ann.group, Topic("missing")) == (-1, -1)


@every_version("AlterShareGroupOffsets")
def test_an_empty_group_can_be_sent_back(broker, api, orders, ann, version):
    assert alter_offset(api, ann.group, orders, 1).ErrorCode == Error.NON_EMPTY_GROUP
    stop(ann)
    reply = succeeded(alter_offset(api, ann.group, orders, 1))
    assert (reply.Version, only(reply.Topics).TopicID, only_partition(reply).ErrorCode) == (
        version,
        orders.id,
        Error.NONE,
    )
    assert progress(api, ann.group, orders) == (1, 5)
    assert Sharer(broker.connect(), ann.group, orders).join().take() == dict.fromkeys(range(1, 6), 1)


def test_altering_makes_a_missing_group_but_takes_no_other_kind(api, orders):
    api.append(orders, batch([b"job"] * 3))
    succeeded(alter_offset(api, "jobs", orders, 2))
    assert api.describe_share_group("jobs").GroupState == "Empty"
    assert progress(api, "jobs", orders) == (2, 1)
    for topic, partition in ((orders, 1), (Topic("missing"), 0)):
        refused = only_partition(alter_offset(api, "jobs", topic, 0, partition))
        assert refused.ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION

    assert api.commit("email", orders, 0) == Error.NONE
    assert alter_offset(api, "email", orders, 0).ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert alter_offset(api, "", orders, 0).ErrorCode == Error.INVALID_GROUP_ID


@every_version("DeleteShareGroupOffsets")
def test_an_empty_group_can_forget_a_topic(broker, api, orders, ann, version):
    assert delete_offsets(api, "missing", orders).ErrorCode == Error.GROUP_ID_NOT_FOUND
    assert delete_offsets(api, ann.group, orders).ErrorCode == Error.NON_EMPTY_GROUP
    stop(ann)
    missing = only(delete_offsets(api, ann.group, Topic("missing")).Topics)
    assert missing.ErrorCode == Error.UNKNOWN_TOPIC_OR_PARTITION

    reply = succeeded(delete_offsets(api, ann.group, orders))
    assert (reply.Version, succeeded(only(reply.Topics)).TopicID) == (version, orders.id)
    assert describe_offsets(api, ann.group, None).Topics == []
    assert Sharer(broker.connect(), ann.group, orders).join().take() == dict.fromkeys(range(6), 1)


def test_a_deleted_group_starts_afresh(broker, api, orders, ann):
    stop(ann)
    assert api.delete_group(ann.group) == Error.NONE
    assert Sharer(broker.connect(), ann.group, orders).join().take() == dict.fromkeys(range(6), 1)


def test_a_topic_that_is_made_again_is_read_from_its_start(broker, api, ann):
    succeeded(api.delete_topic("orders"))
    wait_until_equal(lambda: describe_offsets(api, ann.group, None).Topics, [])
    again = api.create_topic("orders")
    api.append(again, batch([b"job"]))
    assert Sharer(broker.connect(), ann.group, again).join().take() == {0: 1}
