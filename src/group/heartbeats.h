#pragma once

#include "beat.h"
#include "group_table.h"

// The two turns of a KIP-848 or share group's heartbeat, as far as they concern the group id.
namespace daftar::group {

// Makes the group if a member joins one that does not exist, or a consumer one that is classic and empty.
Result<> enrol(GroupTable& table, Beat& beat, Turn& turn);
Result<protocol::ConsumerGroupHeartbeatResponse> answer(GroupTable& table, const Beat& beat, Turn& turn);

// Why the id, which is that of `group` unless that is null, names no group of this kind.
Refusal no_such_group(std::string_view id, Kind kind, const Group* group);

}  // namespace daftar::group
