#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace daftar::sim {

// What the seeds are meant to meet. A simulation that has stopped meeting one proves less than it seems to.
enum class Event : std::uint8_t {
  kPowerCut,
  kKill,
  kCleanStop,
  kDeathInRecovery,
  kFailedWrite,
  kFailedSync,
  kUnreadable,
  kClockJump,
  kPreemption,
  kLostRequest,
  kLateRequest,
  kRefusedForSpace,
  kAcknowledged,
  kCommitted,
  kAborted,
  kExpiredRecord,
  kCompactedRecord,
  kTopicChange,
  kTopicDeleted,
  kGroupDeleted,
  kOffsetCommit,
  kClassicRebalance,
  kConsumerRebalance,
  kJobAccepted,
  kJobRetried,
  kLockRenewed,
  kLockLost,
  kDeadLetter,
  kRedrive,
  kRouted,
};

inline constexpr auto kEventNames = std::to_array<std::string_view>({
    "power cuts",
    "kills",
    "clean stops",
    "deaths during recovery",
    "failed writes",
    "failed syncs",
    "fetches that the disk failed",
    "clock jumps",
    "preempted tasks",
    "lost requests and replies",
    "late requests",
    "batches refused for space",
    "batches acknowledged",
    "transactions committed",
    "transactions aborted",
    "records expired",
    "records compacted away",
    "topics grown, trimmed or altered",
    "topics deleted",
    "groups deleted",
    "offsets committed",
    "classic assignments",
    "KIP-848 assignments",
    "jobs accepted",
    "jobs retried",
    "locks renewed",
    "acks after a lock's end",
    "dead letters",
    "redrives",
    "records routed",
});
static_assert(kEventNames.size() == static_cast<std::size_t>(Event::kRouted) + 1);

struct Tally {
  void count(Event event, std::uint64_t times = 1) { events.at(static_cast<std::size_t>(event)) += times; }

  std::array<std::uint64_t, kEventNames.size()> events{};
  std::uint32_t digest = 0;  // Of every reply, so two runs that went differently are told apart.
};

}  // namespace daftar::sim
