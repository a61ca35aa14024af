#pragma once

#include "daftar/protocol/message.h"

// Reading, moving and forgetting the places at which a share group starts in its partitions.
namespace daftar::protocol {

struct DescribeShareGroupOffsetsResponse;
struct AlterShareGroupOffsetsResponse;
struct DeleteShareGroupOffsetsResponse;

struct DescribeShareGroupOffsetsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDescribeShareGroupOffsets,
                                 .name = "DescribeShareGroupOffsets",
                                 .versions = {0, 1},
                                 .flexible_from = 0};
  using Response = DescribeShareGroupOffsetsResponse;

  struct Topic {
    std::string topic_name;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partitions); }
  };

  struct Group {
    std::string group_id;
    std::optional<std::vector<Topic>> topics;  // Null asks for all that the group has state for.

    static void fields(auto& wire, auto& self) { wire(self.group_id, self.topics); }
  };

  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) { wire(self.groups); }
};

struct DescribeShareGroupOffsetsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    Offset start_offset = kNoOffset;
    LeaderEpoch leader_epoch{};
    std::int64_t lag = -1;  // The unfinished records from the start offset on; -1 when unknown.
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.start_offset, self.leader_epoch);
      wire.since(1, self.lag);
      wire(self.error, self.error_message);
    }
  };

  struct Topic {
    std::string topic_name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.topic_id, self.partitions); }
  };

  struct Group {
    std::string group_id;
    std::vector<Topic> topics;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.group_id, self.topics, self.error, self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.groups); }
};

struct AlterShareGroupOffsetsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kAlterShareGroupOffsets,
                                 .name = "AlterShareGroupOffsets",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = AlterShareGroupOffsetsResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    Offset start_offset{};

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.start_offset); }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_name, self.partitions); }
  };

  std::string group_id;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.group_id, self.topics); }
};

struct AlterShareGroupOffsetsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.error, self.error_message); }
  };

  struct Topic {
    std::string topic_name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) {
      DescribeShareGroupOffsetsResponse::Topic::fields(wire, self);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Topic> responses;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.responses);
  }
};

struct DeleteShareGroupOffsetsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDeleteShareGroupOffsets,
                                 .name = "DeleteShareGroupOffsets",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = DeleteShareGroupOffsetsResponse;

  struct Topic {
    std::string topic_name;

    static void fields(auto& wire, auto& self) { wire(self.topic_name); }
  };

  std::string group_id;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { AlterShareGroupOffsetsRequest::fields(wire, self); }
};

struct DeleteShareGroupOffsetsResponse {
  struct Topic {
    std::string topic_name;
    TopicId topic_id;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.topic_name, self.topic_id, self.error, self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Topic> responses;

  static void fields(auto& wire, auto& self) { AlterShareGroupOffsetsResponse::fields(wire, self); }
};

}  // namespace daftar::protocol
