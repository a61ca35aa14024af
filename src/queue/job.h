#pragma once

#include <cstdint>

#include "daftar/queue/visit.h"

namespace daftar::queue {

enum class LeaseId : std::uint32_t {};

enum class State : std::uint8_t {
  kWaiting,  // Until it is due.
  kBlocked,  // By another job of its key.
  kReady,
  kHeld,
  // The rest are doomed: they stay only until their dead letters are stored. These numbers are stored.
  kRejected = 4,
  kOutOfAttempts = 5,
  kExpired = 6,
  kRefused = 7,  // By a route's target.
};
inline constexpr std::size_t kStates = 8;

// What a queue remembers of a record that it has yet to finish. There may be millions.
struct Job {
  static constexpr std::int64_t kNoTtl = -1;

  Offset offset{};
  Timestamp born = 0;  // When it first became due, or will.
  Timestamp due = 0;   // Zero unless it was delayed or has been tried.
  std::int64_t ttl_ms = kNoTtl;
  std::uint32_t key = 0;  // A hash, which is zero only for a null key.
  std::uint32_t size = 0;
  LeaseId lease{};            // While it is held.
  std::int16_t attempts = 0;  // One that is under way included.
  State state = State::kWaiting;
  bool ends_batch : 1 = false;
  bool redriven : 1 = false;  // Its record is a dead letter.
  bool resting : 1 = false;   // It has a due time only because it could not be read. That is no delay.

  bool doomed() const { return state > State::kHeld; }
};

// Where a record lies.
struct Address {
  PartitionId partition;
  Offset offset{};
};

// Delays go by the wall clock, since they are stored. Locks and waits go by the one that never jumps.
struct Now {
  Timestamp wall = 0;
  Instant steady{};
};

}  // namespace daftar::queue
