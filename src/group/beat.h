#pragma once

#include <string>

#include "daftar/base/result.h"
#include "daftar/config/values.h"
#include "daftar/group/caller.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/consumer_group.h"

namespace daftar::group {

// The epochs by which a heartbeat says something else than "still here".
inline constexpr std::int32_t kJoining = 0;
inline constexpr std::int32_t kLeaving = -1;
inline constexpr std::int32_t kSteppingOut = -2;  // A static member, which means to come back.

// What a member's topic names may come to. They are stored as one record.
inline constexpr std::size_t kMaxSubscriptionBytes = kMiB;

// A ConsumerGroupHeartbeat request, with all that deciding it takes.
struct Beat {
  const Caller& caller;
  const protocol::ConsumerGroupHeartbeatRequest& request;
  const config::BrokerConfig& config;
  const config::GroupConfig& group_config;
  const partition::Topics& topics;
  std::string_view member;  // The request's, or a fresh id if it has none.
  Result<> pattern;         // Whether the request's regular expression, if any, is valid.

  bool resubscribed = false;  // Set by enrolling.

  bool joins() const { return request.member_epoch == kJoining; }
  bool leaves() const { return request.member_epoch < 0; }
};

// What can be told from the request alone.
Result<> check_heartbeat(const protocol::ConsumerGroupHeartbeatRequest& request, std::int16_t version);
Result<> check_pattern(const std::optional<std::string>& pattern);

}  // namespace daftar::group
