#pragma once

#include "daftar/protocol/message.h"

namespace daftar::protocol {

struct MetadataResponse;

struct MetadataRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kMetadata, .name = "Metadata", .versions = {0, 13}, .flexible_from = 9};
  using Response = MetadataResponse;

  struct Topic {
    TopicId topic_id;
    std::optional<std::string> name;

    static void fields(auto& wire, auto& self) {
      wire.since(10, self.topic_id);
      wire.nullable_since(10, self.name);
    }
  };

  std::optional<std::vector<Topic>> topics;  // Null asks for all of them; in version 0, empty does.
  bool allow_auto_topic_creation = true;
  bool include_cluster_authorized_operations = false;
  bool include_topic_authorized_operations = false;

  static void fields(auto& wire, auto& self) {
    wire.nullable_since(1, self.topics);
    wire.since(4, self.allow_auto_topic_creation);
    wire.between(8, 10, self.include_cluster_authorized_operations);
    wire.since(8, self.include_topic_authorized_operations);
  }
};

struct MetadataResponse {
  struct Broker {
    std::int32_t node_id = 0;
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;

    static void fields(auto& wire, auto& self) {
      wire(self.node_id, self.host, self.port);
      wire.since(1, self.rack);
    }
  };

  struct Partition {
    ErrorCode error = ErrorCode::kNone;
    std::int32_t partition_index = 0;
    std::int32_t leader_id = 0;
    LeaderEpoch leader_epoch = kNoLeaderEpoch;
    std::vector<std::int32_t> replica_nodes;
    std::vector<std::int32_t> isr_nodes;
    std::vector<std::int32_t> offline_replicas;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.partition_index, self.leader_id);
      wire.since(7, self.leader_epoch);
      wire(self.replica_nodes, self.isr_nodes);
      wire.since(5, self.offline_replicas);
    }
  };

  struct Topic {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> name;  // Null for an unknown id.
    TopicId topic_id;
    bool is_internal = false;
    std::vector<Partition> partitions;
    std::int32_t topic_authorized_operations = kOperationsOmitted;

    static void fields(auto& wire, auto& self) {
      wire(self.error);
      wire.nullable_since(12, self.name);
      wire.since(10, self.topic_id);
      wire.since(1, self.is_internal);
      wire(self.partitions);
      wire.since(8, self.topic_authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Broker> brokers;
  std::optional<std::string> cluster_id;
  std::int32_t controller_id = -1;
  std::vector<Topic> topics;
  std::int32_t cluster_authorized_operations = kOperationsOmitted;
  ErrorCode error = ErrorCode::kNone;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.throttle_time_ms);
    wire(self.brokers);
    wire.since(2, self.cluster_id);
    wire.since(1, self.controller_id);
    wire(self.topics);
    wire.between(8, 10, self.cluster_authorized_operations);
    wire.since(13, self.error);
  }
};

}  // namespace daftar::protocol
