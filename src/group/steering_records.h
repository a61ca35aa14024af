#pragma once

#include <optional>
#include <string_view>

#include "daftar/base/bytes.h"
#include "daftar/base/environment.h"

// What is stored of the things that happen to a group from outside: a live seek, and retention.
namespace daftar::group {

// What a group's latest live seek has left; see Fence.
struct FenceState {
  std::int32_t generation = 0;  // The last before the seek.
  Timestamp raised_at = kNoTimestamp;
  std::int32_t awaited = 0;  // Evicted members that have not joined again.
  bool wary = false;         // One of them has just been told that it is out.
  Millis session_timeout{};
  Millis rebalance_timeout{};
};

struct FenceRecord {
  std::string_view group;
  std::optional<FenceState> value;
};

// How many of a partition's records retention has taken, in all, before the group read them.
struct LossRecord {
  std::string_view group;
  std::string_view topic;
  std::int32_t partition = 0;
  std::optional<std::int64_t> value;
};

Bytes encode_value(const FenceState& fence);
Bytes encode_value(std::int64_t lost);

// These throw Malformed.
FenceState decode_fence(ByteReader in);
std::int64_t decode_loss(ByteReader in);

}  // namespace daftar::group
