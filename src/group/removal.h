#pragma once

#include "daftar/partition/topics.h"
#include "group.h"
#include "staged_offsets.h"
#include "turn.h"

// The ways in which offsets and groups come to an end. Each only adds tombstones to the turn.
namespace daftar::group {

void remove_offset(const Group& group, const StagedOffsets& staged, std::string_view topic,
                   std::int32_t partition, Turn& turn);
void remove_topic_offsets(const Group& group, const StagedOffsets& staged, std::string_view topic,
                          Turn& turn);
// Removes the offsets for topics that do not exist.
void remove_orphaned_offsets(const Group& group, const StagedOffsets& staged, const partition::Topics& topics,
                             Turn& turn);
void remove_group(const Group& group, const StagedOffsets& staged, Turn& turn);
// Removes the offsets that are past their retention, and then the group if it has nothing left. What an open
// transaction has staged keeps both. A share group never expires.
void remove_expired(const Group& group, const StagedOffsets& staged, Millis retention, Turn& turn);

}  // namespace daftar::group
