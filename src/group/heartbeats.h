#pragma once

#include "beat.h"
#include "group_table.h"

// The two turns of a ConsumerGroupHeartbeat, as far as they concern the group id.
namespace daftar::group {

// Makes the group if a member joins one that does not exist, or that is classic and empty.
Result<> enrol(GroupTable& table, Beat& beat, Turn& turn);
Result<protocol::ConsumerGroupHeartbeatResponse> answer(GroupTable& table, const Beat& beat, Turn& turn);

// Why the id, which is that of `group` unless that is null, names no group of this kind.
Refusal no_consumer_group(std::string_view id, const Group* group);

}  // namespace daftar::group
