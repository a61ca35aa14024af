#pragma once

#include "daftar/protocol/message.h"

// A group's committed offsets.
namespace daftar::protocol {

struct OffsetCommitResponse;
struct OffsetFetchResponse;
struct OffsetDeleteResponse;

struct OffsetCommitRequest {
  // Kafka 4 has dropped version 1, which older sarama sends whatever the broker offers.
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kOffsetCommit, .name = "OffsetCommit", .versions = {1, 10}, .flexible_from = 8};
  static constexpr std::int16_t kTopicIdsFrom = 10;
  using Response = OffsetCommitResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    Offset committed_offset{};
    LeaderEpoch committed_leader_epoch = kNoLeaderEpoch;
    Timestamp commit_timestamp = kNoTimestamp;
    std::optional<std::string> committed_metadata;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.committed_offset);
      wire.since(6, self.committed_leader_epoch);
      wire.until(1, self.commit_timestamp);
      wire(self.committed_metadata);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) {
      wire.until(9, self.name);
      wire.since(10, self.topic_id);
      wire(self.partitions);
    }
  };

  std::string group_id;
  std::int32_t generation_id_or_member_epoch = -1;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::int64_t retention_time_ms = -1;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.generation_id_or_member_epoch, self.member_id);
    wire.since(7, self.group_instance_id);
    wire.between(2, 4, self.retention_time_ms);
    wire(self.topics);
  }
};

struct OffsetCommitResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.error); }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { OffsetCommitRequest::Topic::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.throttle_time_ms);
    wire(self.topics);
  }
};

// Asks about one group up to version 7, and about many after it. Both forms share their Topic types.
struct OffsetFetchRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kOffsetFetch, .name = "OffsetFetch", .versions = {1, 10}, .flexible_from = 6};
  static constexpr std::int16_t kTopicIdsFrom = 10;
  using Response = OffsetFetchResponse;

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<std::int32_t> partition_indexes;

    static void fields(auto& wire, auto& self) {
      wire.until(9, self.name);
      wire.since(10, self.topic_id);
      wire(self.partition_indexes);
    }
  };

  struct Group {
    std::string group_id;
    std::optional<std::string> member_id;
    std::int32_t member_epoch = -1;
    std::optional<std::vector<Topic>> topics;  // Null asks for all of them.

    static void fields(auto& wire, auto& self) {
      wire(self.group_id);
      wire.since(9, self.member_id, self.member_epoch);
      wire(self.topics);
    }
  };

  std::string group_id;
  std::optional<std::vector<Topic>> topics;
  std::vector<Group> groups;
  bool require_stable = false;

  static void fields(auto& wire, auto& self) {
    if (wire.version() <= 7) {
      wire(self.group_id);
      wire.nullable_since(2, self.topics);
    }
    wire.since(8, self.groups);
    wire.since(7, self.require_stable);
  }
};

struct OffsetFetchResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    Offset committed_offset = kNoOffset;
    LeaderEpoch committed_leader_epoch = kNoLeaderEpoch;
    std::optional<std::string> metadata = "";
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.committed_offset);
      wire.since(5, self.committed_leader_epoch);
      wire(self.metadata, self.error);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) {
      wire.until(9, self.name);
      wire.since(10, self.topic_id);
      wire(self.partitions);
    }
  };

  struct Group {
    std::string group_id;
    std::vector<Topic> topics;
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) { wire(self.group_id, self.topics, self.error); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.throttle_time_ms);
    wire.until(7, self.topics);
    wire.between(2, 7, self.error);
    wire.since(8, self.groups);
  }
};

struct OffsetDeleteRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kOffsetDelete, .name = "OffsetDelete", .versions = {0, 0}};
  using Response = OffsetDeleteResponse;

  struct Partition {
    std::int32_t partition_index = 0;

    static void fields(auto& wire, auto& self) { wire(self.partition_index); }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::string group_id;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.group_id, self.topics); }
};

struct OffsetDeleteResponse {
  using Partition = OffsetCommitResponse::Partition;

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  ErrorCode error = ErrorCode::kNone;
  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.error, self.throttle_time_ms, self.topics); }
};

}  // namespace daftar::protocol
