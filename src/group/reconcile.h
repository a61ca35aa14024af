#pragma once

#include <optional>
#include <span>

#include "consumer_roster.h"
#include "daftar/protocol/consumer_group.h"

// How one member of a KIP-848 group gets from what it holds to its share. It first gives up what is no longer
// its own, and stays in its epoch until it says that it has. Then it enters the target's epoch, and is given
// each new partition once nobody holds it.
namespace daftar::group {

// The partitions that a heartbeat says its member owns. Null for no news.
using Owned = std::optional<std::vector<protocol::ConsumerGroupHeartbeatRequest::Topic>>;

struct Goal {
  std::int32_t epoch = 0;
  std::span<const PartitionId> share;
  bool narrowed = false;  // The member has just changed its subscription, so the share may be smaller.
};

// Takes constant time.
bool reached(const Holding& holding, const Goal& goal);
// Nothing if the member has arrived, or must wait.
std::optional<Holding> next_step(const Holding& holding, const Goal& goal, const Owned& owned,
                                 const ConsumerRoster& roster);

// Whether a heartbeat in that epoch can be from the member: it is up to date, or missed only the last reply.
bool plausible(const Holding& holding, std::int32_t epoch, const Owned& owned);

}  // namespace daftar::group
