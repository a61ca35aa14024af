#pragma once

#include "daftar/protocol/message.h"

// What tools ask of a cluster's controller: its quorum, features and brokers.
namespace daftar::protocol {

struct DescribeQuorumResponse;
struct UpdateFeaturesResponse;
struct UnregisterBrokerResponse;

struct DescribeQuorumRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeQuorum, .name = "DescribeQuorum", .versions = {0, 2}, .flexible_from = 0};
  using Response = DescribeQuorumResponse;

  struct Partition {
    std::int32_t partition_index = 0;

    static void fields(auto& wire, auto& self) { wire(self.partition_index); }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partitions); }
  };

  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.topics); }
};

struct DescribeQuorumResponse {
  struct Replica {
    std::int32_t replica_id = 0;
    Uuid replica_directory_id;
    Offset log_end_offset{};
    Timestamp last_fetch_timestamp = kNoTimestamp;
    Timestamp last_caught_up_timestamp = kNoTimestamp;

    static void fields(auto& wire, auto& self) {
      wire(self.replica_id);
      wire.since(2, self.replica_directory_id);
      wire(self.log_end_offset);
      wire.since(1, self.last_fetch_timestamp, self.last_caught_up_timestamp);
    }
  };

  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::int32_t leader_id = 0;
    LeaderEpoch leader_epoch{};
    Offset high_watermark{};
    std::vector<Replica> current_voters;
    std::vector<Replica> observers;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error);
      wire.since(2, self.error_message);
      wire(self.leader_id, self.leader_epoch, self.high_watermark, self.current_voters, self.observers);
    }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partitions); }
  };

  struct Listener {
    std::string name;
    std::string host;
    std::uint16_t port = 0;

    static void fields(auto& wire, auto& self) { wire(self.name, self.host, self.port); }
  };

  struct Node {
    std::int32_t node_id = 0;
    std::vector<Listener> listeners;

    static void fields(auto& wire, auto& self) { wire(self.node_id, self.listeners); }
  };

  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Topic> topics;
  std::vector<Node> nodes;

  static void fields(auto& wire, auto& self) {
    wire(self.error);
    wire.since(2, self.error_message);
    wire(self.topics);
    wire.since(2, self.nodes);
  }
};

enum class UpgradeType : std::int8_t { kUnknown = 0, kUpgrade = 1, kSafeDowngrade = 2, kUnsafeDowngrade = 3 };

struct UpdateFeaturesRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kUpdateFeatures, .name = "UpdateFeatures", .versions = {0, 2}, .flexible_from = 0};
  using Response = UpdateFeaturesResponse;

  struct Update {
    std::string feature;
    std::int16_t max_version_level = 0;
    bool allow_downgrade = false;  // What version 0 has instead of a type.
    UpgradeType upgrade_type = UpgradeType::kUpgrade;

    static void fields(auto& wire, auto& self) {
      wire(self.feature, self.max_version_level);
      wire.until(0, self.allow_downgrade);
      wire.since(1, self.upgrade_type);
    }
  };

  std::int32_t timeout_ms = 60'000;
  std::vector<Update> feature_updates;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) {
    wire(self.timeout_ms, self.feature_updates);
    wire.since(1, self.validate_only);
  }
};

struct UpdateFeaturesResponse {
  struct Result {
    std::string feature;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.feature, self.error, self.error_message); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Result> results;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message);
    wire.until(1, self.results);
  }
};

struct UnregisterBrokerRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kUnregisterBroker, .name = "UnregisterBroker", .versions = {0, 0}, .flexible_from = 0};
  using Response = UnregisterBrokerResponse;

  std::int32_t broker_id = 0;

  static void fields(auto& wire, auto& self) { wire(self.broker_id); }
};

struct UnregisterBrokerResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.error, self.error_message); }
};

}  // namespace daftar::protocol
