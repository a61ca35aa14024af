#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/share_group.h"

// The requests about groups and their committed offsets.
namespace daftar::broker {

protocol::FindCoordinatorResponse handle(Call& call, const protocol::FindCoordinatorRequest& request);

void handle(Call& call, const protocol::JoinGroupRequest& request, Reply<protocol::JoinGroupResponse> reply);
void handle(Call& call, const protocol::SyncGroupRequest& request, Reply<protocol::SyncGroupResponse> reply);
protocol::HeartbeatResponse handle(Call& call, const protocol::HeartbeatRequest& request);
protocol::LeaveGroupResponse handle(Call& call, const protocol::LeaveGroupRequest& request);
protocol::ConsumerGroupHeartbeatResponse handle(Call& call,
                                                const protocol::ConsumerGroupHeartbeatRequest& request);
protocol::ShareGroupHeartbeatResponse handle(Call& call, const protocol::ShareGroupHeartbeatRequest& request);

protocol::OffsetCommitResponse handle(Call& call, const protocol::OffsetCommitRequest& request);
protocol::OffsetFetchResponse handle(Call& call, const protocol::OffsetFetchRequest& request);
protocol::OffsetDeleteResponse handle(Call& call, const protocol::OffsetDeleteRequest& request);

protocol::ListGroupsResponse handle(Call& call, const protocol::ListGroupsRequest& request);
protocol::DescribeGroupsResponse handle(Call& call, const protocol::DescribeGroupsRequest& request);
protocol::ConsumerGroupDescribeResponse handle(Call& call,
                                               const protocol::ConsumerGroupDescribeRequest& request);
protocol::ShareGroupDescribeResponse handle(Call& call, const protocol::ShareGroupDescribeRequest& request);
protocol::DeleteGroupsResponse handle(Call& call, const protocol::DeleteGroupsRequest& request);

}  // namespace daftar::broker
