#pragma once

#include "daftar/protocol/message.h"

// Finding an offset, by time or by leader epoch.
namespace daftar::protocol {

struct ListOffsetsResponse;
struct OffsetForLeaderEpochResponse;

struct ListOffsetsRequest {
  // Kafka 4 has dropped version 0, which older Burrow sends whatever the broker offers.
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kListOffsets, .name = "ListOffsets", .versions = {0, 11}, .flexible_from = 6};
  using Response = ListOffsetsResponse;

  // Timestamps that name a place instead of a time.
  static constexpr Timestamp kLatest = -1;
  static constexpr Timestamp kEarliest = -2;
  static constexpr Timestamp kMaxTimestamp = -3;           // From version 7.
  static constexpr Timestamp kEarliestLocal = -4;          // From version 8.
  static constexpr Timestamp kLatestTiered = -5;           // From version 9.
  static constexpr Timestamp kEarliestPendingUpload = -6;  // From version 11.

  struct Partition {
    std::int32_t partition_index = 0;
    LeaderEpoch current_leader_epoch = kNoLeaderEpoch;
    Timestamp timestamp = 0;
    std::int32_t max_num_offsets = 1;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index);
      wire.since(4, self.current_leader_epoch);
      wire(self.timestamp);
      wire.until(0, self.max_num_offsets);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t replica_id = -1;
  IsolationLevel isolation_level = IsolationLevel::kReadUncommitted;
  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;

  static void fields(auto& wire, auto& self) {
    wire(self.replica_id);
    wire.since(2, self.isolation_level);
    wire(self.topics);
    wire.since(10, self.timeout_ms);
  }
};

struct ListOffsetsResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    Timestamp timestamp = kNoTimestamp;
    Offset offset = kNoOffset;
    LeaderEpoch leader_epoch = kNoLeaderEpoch;
    std::vector<Offset> old_style_offsets;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error);
      wire.until(0, self.old_style_offsets);
      wire.since(1, self.timestamp, self.offset);
      wire.since(4, self.leader_epoch);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire.since(2, self.throttle_time_ms);
    wire(self.topics);
  }
};

struct OffsetForLeaderEpochRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kOffsetForLeaderEpoch,
                                 .name = "OffsetForLeaderEpoch",
                                 .versions = {2, 4},
                                 .flexible_from = 4};
  using Response = OffsetForLeaderEpochResponse;

  struct Partition {
    std::int32_t partition = 0;
    LeaderEpoch current_leader_epoch = kNoLeaderEpoch;
    LeaderEpoch leader_epoch{};  // The epoch whose end is sought.

    static void fields(auto& wire, auto& self) {
      wire(self.partition, self.current_leader_epoch, self.leader_epoch);
    }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partitions); }
  };

  std::int32_t replica_id = -2;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.replica_id);
    wire(self.topics);
  }
};

struct OffsetForLeaderEpochResponse {
  struct Partition {
    ErrorCode error = ErrorCode::kNone;
    std::int32_t partition = 0;
    LeaderEpoch leader_epoch = kNoLeaderEpoch;
    Offset end_offset = kNoOffset;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.partition, self.leader_epoch, self.end_offset);
    }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.topics); }
};

}  // namespace daftar::protocol
