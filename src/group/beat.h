#pragma once

#include <string>

#include "consumer_records.h"
#include "daftar/base/result.h"
#include "daftar/config/values.h"
#include "daftar/group/caller.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/share_group.h"

namespace daftar::group {

// The epochs by which a heartbeat says something else than "still here".
inline constexpr std::int32_t kJoining = 0;
inline constexpr std::int32_t kLeaving = -1;
inline constexpr std::int32_t kSteppingOut = -2;  // A static member, which means to come back.

// What a member's topic names may come to. They are stored as one record.
inline constexpr std::size_t kMaxSubscriptionBytes = kMiB;

// The settings of one kind of group.
struct Rules {
  static Rules of(Kind kind, const config::BrokerConfig& config, const config::GroupConfig& group_config);

  Kind kind{};
  Millis session_timeout{};
  Millis heartbeat_interval{};
  Millis assignment_interval{};
  std::int32_t max_size = 0;
};

// As Kafka's settings, messages and listings call it.
constexpr std::string_view name_of(Kind kind) { return kind == Kind::kShare ? "share" : "consumer"; }

// A ConsumerGroupHeartbeat request, with all that deciding it takes.
struct Beat {
  const Caller& caller;
  const protocol::ConsumerGroupHeartbeatRequest& request;
  const config::BrokerConfig& config;
  const config::GroupConfig& group_config;
  Rules rules;
  const partition::Topics& topics;
  std::string_view member;  // The request's, or a fresh id if it has none.
  Result<> pattern;         // Whether the request's regular expression, if any, is valid.

  // Set by enrolling.
  bool resubscribed = false;
  bool newcomer = false;

  bool joins() const { return request.member_epoch == kJoining; }
  bool leaves() const { return request.member_epoch < 0; }
};

// What can be told from the request alone.
Result<> check_heartbeat(const protocol::ConsumerGroupHeartbeatRequest& request, std::int16_t version);
Result<> check_pattern(const std::optional<std::string>& pattern);

// What a share group's member says, in a consumer's words: it never owns a partition. Refuses a bad request.
Result<protocol::ConsumerGroupHeartbeatRequest> as_consumer(
    const protocol::ShareGroupHeartbeatRequest& request, const config::GroupConfig& group_config);

}  // namespace daftar::group
