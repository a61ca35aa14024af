#pragma once

#include "daftar/protocol/message.h"

// Groups whose partitions the broker assigns (KIP-848).
namespace daftar::protocol {

struct ConsumerGroupHeartbeatResponse;
struct ConsumerGroupDescribeResponse;

struct ConsumerGroupHeartbeatRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kConsumerGroupHeartbeat,
                                 .name = "ConsumerGroupHeartbeat",
                                 .versions = {0, 1},
                                 .flexible_from = 0};
  using Response = ConsumerGroupHeartbeatResponse;

  struct Topic {
    TopicId topic_id;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_id, self.partitions); }
  };

  std::string group_id;
  std::string member_id;
  std::int32_t member_epoch = 0;
  // From here on, null or -1 means the same as in the last heartbeat.
  std::optional<std::string> instance_id;
  std::optional<std::string> rack_id;
  std::int32_t rebalance_timeout_ms = -1;
  std::optional<std::vector<std::string>> subscribed_topic_names;
  std::optional<std::string> subscribed_topic_regex;
  std::optional<std::string> server_assignor;
  std::optional<std::vector<Topic>> topic_partitions;  // Those that the member owns.

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.member_id, self.member_epoch, self.instance_id, self.rack_id,
         self.rebalance_timeout_ms, self.subscribed_topic_names);
    wire.since(1, self.subscribed_topic_regex);
    wire(self.server_assignor, self.topic_partitions);
  }
};

struct ConsumerGroupHeartbeatResponse {
  using Topic = ConsumerGroupHeartbeatRequest::Topic;

  struct Assignment {
    std::vector<Topic> topic_partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::optional<std::string> member_id;
  std::int32_t member_epoch = 0;
  std::int32_t heartbeat_interval_ms = 0;
  std::optional<Assignment> assignment;  // Null when it has not changed.

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.member_id, self.member_epoch,
         self.heartbeat_interval_ms, self.assignment);
  }
};

struct ConsumerGroupDescribeRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kConsumerGroupDescribe,
                                 .name = "ConsumerGroupDescribe",
                                 .versions = {0, 1},
                                 .flexible_from = 0};
  using Response = ConsumerGroupDescribeResponse;

  std::vector<std::string> group_ids;
  bool include_authorized_operations = false;

  static void fields(auto& wire, auto& self) { wire(self.group_ids, self.include_authorized_operations); }
};

enum class MemberType : std::int8_t { kUnknown = -1, kClassic = 0, kConsumer = 1 };

struct ConsumerGroupDescribeResponse {
  struct Topic {
    TopicId topic_id;
    std::string topic_name;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_id, self.topic_name, self.partitions); }
  };

  struct Assignment {
    std::vector<Topic> topic_partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_partitions); }
  };

  struct Member {
    std::string member_id;
    std::optional<std::string> instance_id;
    std::optional<std::string> rack_id;
    std::int32_t member_epoch = 0;
    std::string client_id;
    std::string client_host;
    std::vector<std::string> subscribed_topic_names;
    std::optional<std::string> subscribed_topic_regex;
    Assignment assignment;
    Assignment target_assignment;
    MemberType member_type = MemberType::kUnknown;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id, self.instance_id, self.rack_id, self.member_epoch, self.client_id,
           self.client_host, self.subscribed_topic_names, self.subscribed_topic_regex, self.assignment,
           self.target_assignment);
      wire.since(1, self.member_type);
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

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.error_message, self.group_id, self.group_state, self.group_epoch,
           self.assignment_epoch, self.assignor_name, self.members, self.authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.groups); }
};

}  // namespace daftar::protocol
