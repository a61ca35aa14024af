#include "beat.h"

#include <algorithm>

#include "assignor.h"
#include "daftar/group/java_string.h"
#include "daftar/group/name_pattern.h"

namespace daftar::group {
namespace {

using Request = protocol::ConsumerGroupHeartbeatRequest;

constexpr std::int16_t kOwnMemberIdFrom = 1;
constexpr std::size_t kMaxShareMemberId = 36;

// As Java's String.trim sees it.
bool blank(std::optional<std::string_view> text) {
  return text && std::ranges::all_of(*text, [](unsigned char byte) { return byte <= ' '; });
}

std::size_t subscription_bytes(const Request& request) {
  if (!request.subscribed_topic_names) return 0;
  std::size_t bytes = 0;
  for (const std::string& name : *request.subscribed_topic_names) bytes += sizeof(std::int16_t) + name.size();
  return bytes;
}

// Null if there is none.
const char* fault_in(const Request& request, std::int16_t version) {
  const std::int32_t epoch = request.member_epoch;
  const bool needs_id = version >= kOwnMemberIdFrom || epoch > 0 || epoch == kLeaving;
  if (needs_id && blank(request.member_id)) return "The member id is empty.";
  if (blank(request.group_id)) return "The group id is empty.";
  if (blank(request.instance_id)) return "The instance id is empty.";
  if (blank(request.rack_id)) return "The rack id is empty.";
  if (epoch < kSteppingOut) return "The member epoch is below -2.";
  if (epoch == kSteppingOut && !request.instance_id) return "Only a static member can leave for a while.";
  if (epoch != kJoining) return nullptr;

  if (request.rebalance_timeout_ms == -1) return "A member that joins must give its rebalance timeout.";
  if (!request.topic_partitions || !request.topic_partitions->empty()) {
    return "A member that joins must give an empty list of owned partitions.";
  }
  if (!request.subscribed_topic_names && !request.subscribed_topic_regex) {
    return "A member that joins must give topic names or a regular expression.";
  }
  return nullptr;
}

}  // namespace

Rules Rules::of(Kind kind, const config::BrokerConfig& config, const config::GroupConfig& group_config) {
  if (kind == Kind::kShare) {
    return {kind, group_config.share_session_timeout, group_config.share_heartbeat_interval,
            group_config.share_assignment_interval, config.group_share_max_size};
  }
  return {kind, group_config.consumer_session_timeout, group_config.consumer_heartbeat_interval,
          group_config.consumer_assignment_interval, config.group_consumer_max_size};
}

Result<> check_heartbeat(const Request& request, std::int16_t version) {
  if (const char* const fault = fault_in(request, version))
    return refuse(ErrorCode::kInvalidRequest, "{}", fault);
  if (subscription_bytes(request) > kMaxSubscriptionBytes) {
    return refuse(ErrorCode::kInvalidRequest, "The subscribed topic names are over the limit of {} bytes.",
                  kMaxSubscriptionBytes);
  }
  if (const auto& assignor = request.server_assignor;
      assignor && *assignor != kUniform && *assignor != kRange) {
    return refuse(ErrorCode::kUnsupportedAssignor, "Assignor {:.200} is not supported. Use {} or {}.",
                  *assignor, kUniform, kRange);
  }
  return {};
}

Result<> check_pattern(const std::optional<std::string>& pattern) {
  return pattern && !pattern->empty() ? NamePattern{*pattern}.validity() : Result<>{};
}

Result<Request> as_consumer(const protocol::ShareGroupHeartbeatRequest& request,
                            const config::GroupConfig& group_config) {
  const auto& names = request.subscribed_topic_names;
  if (java_length(request.member_id) > kMaxShareMemberId)
    return refuse(ErrorCode::kInvalidRequest, "The member id is over {} characters.", kMaxShareMemberId);
  if (request.member_epoch < kLeaving)
    return refuse(ErrorCode::kInvalidRequest, "The member epoch is below -1.");
  if (request.member_epoch == kJoining && (!names || names->empty()))
    return refuse(ErrorCode::kInvalidRequest, "A member that joins must give topic names.");

  Request said{.group_id = request.group_id,
               .member_id = request.member_id,
               .member_epoch = request.member_epoch,
               .rack_id = request.rack_id,
               .rebalance_timeout_ms = 0,
               .subscribed_topic_names = names};
  said.topic_partitions.emplace();
  if (const Result<> valid = check_heartbeat(said, kOwnMemberIdFrom); !valid) return refusal_of(valid);
  // The group's choice is stored as its members' wish, so that a restart has it before it has the config.
  said.server_assignor = group_config.queue || !group_config.topic_priority.empty() ? kAll : kSimple;
  return said;
}

}  // namespace daftar::group
