#include "beat.h"

#include <algorithm>

#include "assignor.h"
#include "daftar/group/name_pattern.h"

namespace daftar::group {
namespace {

using Request = protocol::ConsumerGroupHeartbeatRequest;

constexpr std::int16_t kOwnMemberIdFrom = 1;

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

}  // namespace daftar::group
