#pragma once

#include "daftar/protocol/consumer_group.h"

// Membership of a share group (KIP-932): that of a consumer group, with nothing to revoke.
namespace daftar::protocol {

// The same fields as a consumer group's.
using ShareGroupHeartbeatResponse = ConsumerGroupHeartbeatResponse;
struct ShareGroupDescribeResponse;

struct ShareGroupHeartbeatRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kShareGroupHeartbeat,
                                 .name = "ShareGroupHeartbeat",
                                 .versions = {1, 1},
                                 .flexible_from = 0};
  using Response = ShareGroupHeartbeatResponse;

  std::string group_id;
  std::string member_id;
  std::int32_t member_epoch = 0;
  // From here on, null means the same as in the last heartbeat.
  std::optional<std::string> rack_id;
  std::optional<std::vector<std::string>> subscribed_topic_names;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.member_id, self.member_epoch, self.rack_id, self.subscribed_topic_names);
  }
};

struct ShareGroupDescribeRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kShareGroupDescribe,
                                 .name = "ShareGroupDescribe",
                                 .versions = {1, 1},
                                 .flexible_from = 0};
  using Response = ShareGroupDescribeResponse;

  std::vector<std::string> group_ids;
  bool include_authorized_operations = false;

  static void fields(auto& wire, auto& self) { ConsumerGroupDescribeRequest::fields(wire, self); }
};

struct ShareGroupDescribeResponse {
  using Topic = ConsumerGroupDescribeResponse::Topic;
  using Assignment = ConsumerGroupDescribeResponse::Assignment;

  struct Member {
    std::string member_id;
    std::optional<std::string> rack_id;
    std::int32_t member_epoch = 0;
    std::string client_id;
    std::string client_host;
    std::vector<std::string> subscribed_topic_names;
    Assignment assignment;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id, self.rack_id, self.member_epoch, self.client_id, self.client_host,
           self.subscribed_topic_names, self.assignment);
    }
  };

  struct Group {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::string group_id;
    std::string group_state;
    std::int32_t group_epoch = 0;
    std::int32_t assignment_epoch = 0;
    std::string assignor_name;
    std::vector<Member> members;
    std::int32_t authorized_operations = kOperationsOmitted;

    static void fields(auto& wire, auto& self) { ConsumerGroupDescribeResponse::Group::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.groups); }
};

}  // namespace daftar::protocol
