#pragma once

#include "daftar/protocol/message.h"

// Choosing which brokers hold and lead a partition.
namespace daftar::protocol {

struct ElectLeadersResponse;
struct AlterPartitionReassignmentsResponse;
struct ListPartitionReassignmentsResponse;

enum class ElectionType : std::int8_t { kPreferred = 0, kUnclean = 1 };

struct ElectLeadersRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kElectLeaders, .name = "ElectLeaders", .versions = {0, 2}, .flexible_from = 2};
  using Response = ElectLeadersResponse;

  struct Topic {
    std::string topic;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partitions); }
  };

  ElectionType election_type = ElectionType::kPreferred;
  std::optional<std::vector<Topic>> topic_partitions;  // Null asks for all of them.
  std::int32_t timeout_ms = 60'000;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.election_type);
    wire(self.topic_partitions, self.timeout_ms);
  }
};

struct ElectLeadersResponse {
  struct Partition {
    std::int32_t partition_id = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.partition_id, self.error, self.error_message); }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partition_result;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partition_result); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Topic> replica_election_results;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms);
    wire.since(1, self.error);
    wire(self.replica_election_results);
  }
};

struct AlterPartitionReassignmentsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kAlterPartitionReassignments,
                                 .name = "AlterPartitionReassignments",
                                 .versions = {0, 1},
                                 .flexible_from = 0};
  using Response = AlterPartitionReassignmentsResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    std::optional<std::vector<std::int32_t>> replicas;  // Null cancels a reassignment.

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.replicas); }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t timeout_ms = 60'000;
  bool allow_replication_factor_change = true;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire(self.timeout_ms);
    wire.since(1, self.allow_replication_factor_change);
    wire(self.topics);
  }
};

struct AlterPartitionReassignmentsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.error, self.error_message); }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  bool allow_replication_factor_change = true;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Topic> responses;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms);
    wire.since(1, self.allow_replication_factor_change);
    wire(self.error, self.error_message, self.responses);
  }
};

struct ListPartitionReassignmentsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kListPartitionReassignments,
                                 .name = "ListPartitionReassignments",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = ListPartitionReassignmentsResponse;

  struct Topic {
    std::string name;
    std::vector<std::int32_t> partition_indexes;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partition_indexes); }
  };

  std::int32_t timeout_ms = 60'000;
  std::optional<std::vector<Topic>> topics;  // Null asks for all of them.

  static void fields(auto& wire, auto& self) { wire(self.timeout_ms, self.topics); }
};

struct ListPartitionReassignmentsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    std::vector<std::int32_t> replicas;
    std::vector<std::int32_t> adding_replicas;
    std::vector<std::int32_t> removing_replicas;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.replicas, self.adding_replicas, self.removing_replicas);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.topics);
  }
};

}  // namespace daftar::protocol
