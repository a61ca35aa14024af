#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/offsets.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(FindCoordinatorRequest);
DAFTAR_INSTANTIATE_CODEC(JoinGroupRequest);
DAFTAR_INSTANTIATE_CODEC(SyncGroupRequest);
DAFTAR_INSTANTIATE_CODEC(HeartbeatRequest);
DAFTAR_INSTANTIATE_CODEC(LeaveGroupRequest);
DAFTAR_INSTANTIATE_CODEC(OffsetCommitRequest);
DAFTAR_INSTANTIATE_CODEC(OffsetFetchRequest);
DAFTAR_INSTANTIATE_CODEC(OffsetDeleteRequest);
DAFTAR_INSTANTIATE_CODEC(ListGroupsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeGroupsRequest);
DAFTAR_INSTANTIATE_CODEC(DeleteGroupsRequest);
DAFTAR_INSTANTIATE_CODEC(ConsumerGroupHeartbeatRequest);
DAFTAR_INSTANTIATE_CODEC(ConsumerGroupDescribeRequest);

}  // namespace daftar::protocol
