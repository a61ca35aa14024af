#pragma once

#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/message.h"

// Creating, growing, trimming and deleting topics.
namespace daftar::protocol {

struct CreateTopicsResponse;
struct DeleteTopicsResponse;
struct CreatePartitionsResponse;
struct DeleteRecordsResponse;

struct CreateTopicsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kCreateTopics, .name = "CreateTopics", .versions = {2, 7}, .flexible_from = 5};
  using Response = CreateTopicsResponse;

  struct Assignment {
    std::int32_t partition_index = 0;
    std::vector<std::int32_t> broker_ids;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.broker_ids); }
  };

  struct Config {
    std::string name;
    std::optional<std::string> value;

    static void fields(auto& wire, auto& self) { wire(self.name, self.value); }
  };

  struct Topic {
    std::string name;
    std::int32_t num_partitions = -1;  // -1 leaves it to the assignments or the broker, here and below.
    std::int16_t replication_factor = -1;
    std::vector<Assignment> assignments;
    std::vector<Config> configs;

    static void fields(auto& wire, auto& self) {
      wire(self.name, self.num_partitions, self.replication_factor, self.assignments, self.configs);
    }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 60'000;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) { wire(self.topics, self.timeout_ms, self.validate_only); }
};

struct CreateTopicsResponse {
  struct Config {
    std::string name;
    std::optional<std::string> value;
    bool read_only = false;
    ConfigSource config_source = ConfigSource::kAbsent;
    bool is_sensitive = false;

    static void fields(auto& wire, auto& self) {
      wire(self.name, self.value, self.read_only, self.config_source, self.is_sensitive);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::int32_t num_partitions = -1;
    std::int16_t replication_factor = -1;
    std::optional<std::vector<Config>> configs;
    std::optional<ErrorCode> topic_config_error;  // Why the configs are withheld.

    static void fields(auto& wire, auto& self) {
      wire(self.name);
      wire.since(7, self.topic_id);
      wire(self.error, self.error_message);
      wire.since(5, self.num_partitions, self.replication_factor, self.configs);
    }
    static void tags(auto& wire, auto& self) { wire.tag(0, self.topic_config_error); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.topics); }
};

struct DeleteTopicsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDeleteTopics, .name = "DeleteTopics", .versions = {1, 6}, .flexible_from = 4};
  using Response = DeleteTopicsResponse;

  // By name or by id.
  struct Topic {
    std::optional<std::string> name;
    TopicId topic_id;

    static void fields(auto& wire, auto& self) { wire(self.name, self.topic_id); }
  };

  std::vector<Topic> topics;
  std::vector<std::string> topic_names;
  std::int32_t timeout_ms = 0;

  static void fields(auto& wire, auto& self) {
    wire.since(6, self.topics);
    wire.until(5, self.topic_names);
    wire(self.timeout_ms);
  }
};

struct DeleteTopicsResponse {
  struct Topic {
    std::optional<std::string> name;
    TopicId topic_id;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire.nullable_since(6, self.name);
      wire.since(6, self.topic_id);
      wire(self.error);
      wire.since(5, self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> responses;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.responses); }
};

struct CreatePartitionsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kCreatePartitions, .name = "CreatePartitions", .versions = {0, 3}, .flexible_from = 2};
  using Response = CreatePartitionsResponse;

  struct Assignment {
    std::vector<std::int32_t> broker_ids;

    static void fields(auto& wire, auto& self) { wire(self.broker_ids); }
  };

  struct Topic {
    std::string name;
    std::int32_t count = 0;                              // The new total.
    std::optional<std::vector<Assignment>> assignments;  // One for each added partition.

    static void fields(auto& wire, auto& self) { wire(self.name, self.count, self.assignments); }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) { wire(self.topics, self.timeout_ms, self.validate_only); }
};

struct CreatePartitionsResponse {
  struct Topic {
    std::string name;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.name, self.error, self.error_message); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> results;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

struct DeleteRecordsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDeleteRecords, .name = "DeleteRecords", .versions = {0, 2}, .flexible_from = 2};
  using Response = DeleteRecordsResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    Offset offset{};  // The new log start; -1 means the high watermark.

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.offset); }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;

  static void fields(auto& wire, auto& self) { wire(self.topics, self.timeout_ms); }
};

struct DeleteRecordsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    Offset low_watermark = kNoOffset;
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.low_watermark, self.error); }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.topics); }
};

}  // namespace daftar::protocol
