#pragma once

#include "daftar/base/buffer.h"
#include "daftar/protocol/message.h"

namespace daftar::protocol {

struct FetchResponse;

struct FetchRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kFetch, .name = "Fetch", .versions = {4, 18}, .flexible_from = 12};
  static constexpr std::int16_t kTopicIdsFrom = 13;
  using Response = FetchResponse;

  struct Partition {
    std::int32_t partition = 0;
    LeaderEpoch current_leader_epoch = kNoLeaderEpoch;
    Offset fetch_offset{};
    LeaderEpoch last_fetched_epoch = kNoLeaderEpoch;
    Offset log_start_offset = kNoOffset;
    std::int32_t partition_max_bytes = 0;

    static void fields(auto& wire, auto& self) {
      wire(self.partition);
      wire.since(9, self.current_leader_epoch);
      wire(self.fetch_offset);
      wire.since(12, self.last_fetched_epoch);
      wire.since(5, self.log_start_offset);
      wire(self.partition_max_bytes);
    }
  };

  struct Topic {
    std::string topic;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) {
      wire.until(12, self.topic);
      wire.since(13, self.topic_id);
      wire(self.partitions);
    }
  };

  struct ForgottenTopic {
    std::string topic;
    TopicId topic_id;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { Topic::fields(wire, self); }
  };

  std::int32_t replica_id = -1;
  std::int32_t max_wait_ms = 0;
  std::int32_t min_bytes = 0;
  std::int32_t max_bytes = std::numeric_limits<std::int32_t>::max();
  IsolationLevel isolation_level = IsolationLevel::kReadUncommitted;
  std::int32_t session_id = 0;
  std::int32_t session_epoch = -1;
  std::vector<Topic> topics;
  std::vector<ForgottenTopic> forgotten_topics_data;
  std::string rack_id;

  static void fields(auto& wire, auto& self) {
    wire.until(14, self.replica_id);
    wire(self.max_wait_ms, self.min_bytes, self.max_bytes, self.isolation_level);
    wire.since(7, self.session_id, self.session_epoch);
    wire(self.topics);
    wire.since(7, self.forgotten_topics_data);
    wire.since(11, self.rack_id);
  }
};

struct FetchResponse {
  struct AbortedTransaction {
    ProducerId producer_id = kNoProducer;
    Offset first_offset = kNoOffset;

    static void fields(auto& wire, auto& self) { wire(self.producer_id, self.first_offset); }
  };

  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    Offset high_watermark = kNoOffset;
    Offset last_stable_offset = kNoOffset;
    Offset log_start_offset = kNoOffset;
    std::optional<std::vector<AbortedTransaction>> aborted_transactions;
    std::int32_t preferred_read_replica = -1;
    Slice records;  // Never sent as null, on which librdkafka fails the whole reply. Null reads as empty.

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error, self.high_watermark, self.last_stable_offset);
      wire.since(5, self.log_start_offset);
      wire(self.aborted_transactions);
      wire.since(11, self.preferred_read_replica);
      wire(self.records);
    }
  };

  struct Topic {
    std::string topic;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { FetchRequest::Topic::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::int32_t session_id = 0;
  std::vector<Topic> responses;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms);
    wire.since(7, self.error, self.session_id);
    wire(self.responses);
  }
};

}  // namespace daftar::protocol
