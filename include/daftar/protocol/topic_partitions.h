#pragma once

#include "daftar/protocol/message.h"

// Topic metadata, a page at a time.
namespace daftar::protocol {

struct DescribeTopicPartitionsResponse;

struct DescribeTopicPartitionsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDescribeTopicPartitions,
                                 .name = "DescribeTopicPartitions",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = DescribeTopicPartitionsResponse;

  struct Topic {
    std::string name;

    static void fields(auto& wire, auto& self) { wire(self.name); }
  };

  // The first partition of a page.
  struct Cursor {
    std::string topic_name;
    std::int32_t partition_index = 0;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partition_index); }
  };

  std::vector<Topic> topics;  // Empty asks for all of them.
  std::int32_t response_partition_limit = 2000;
  std::optional<Cursor> cursor;

  static void fields(auto& wire, auto& self) {
    wire(self.topics, self.response_partition_limit, self.cursor);
  }
};

struct DescribeTopicPartitionsResponse {
  using Cursor = DescribeTopicPartitionsRequest::Cursor;

  struct Partition {
    ErrorCode error = ErrorCode::kNone;
    std::int32_t partition_index = 0;
    std::int32_t leader_id = 0;
    LeaderEpoch leader_epoch = kNoLeaderEpoch;
    std::vector<std::int32_t> replica_nodes;
    std::vector<std::int32_t> isr_nodes;
    std::optional<std::vector<std::int32_t>> eligible_leader_replicas;
    std::optional<std::vector<std::int32_t>> last_known_elr;
    std::vector<std::int32_t> offline_replicas;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.partition_index, self.leader_id, self.leader_epoch, self.replica_nodes,
           self.isr_nodes, self.eligible_leader_replicas, self.last_known_elr, self.offline_replicas);
    }
  };

  struct Topic {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> name;
    TopicId topic_id;
    bool is_internal = false;
    std::vector<Partition> partitions;
    std::int32_t topic_authorized_operations = kOperationsOmitted;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.name, self.topic_id, self.is_internal, self.partitions,
           self.topic_authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;
  std::optional<Cursor> next_cursor;  // Null on the last page.

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.topics, self.next_cursor); }
};

}  // namespace daftar::protocol
