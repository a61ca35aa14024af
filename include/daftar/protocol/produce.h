#pragma once

#include "daftar/base/buffer.h"
#include "daftar/protocol/message.h"

namespace daftar::protocol {

struct ProduceResponse;
struct InitProducerIdResponse;

struct ProduceRequest {
  // Older librdkafka compresses only if version 0 is advertised. Versions below kOldestServed carry the old
  // message formats, and are declared so that they can be refused in a reply that their sender understands.
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kProduce, .name = "Produce", .versions = {0, 13}, .flexible_from = 9};
  static constexpr std::int16_t kOldestServed = 3;
  static constexpr std::int16_t kTopicIdsFrom = 13;
  using Response = ProduceResponse;

  struct Partition {
    std::int32_t index = 0;
    std::optional<Slice> records;

    static void fields(auto& wire, auto& self) { wire(self.index, self.records); }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partition_data;

    static void fields(auto& wire, auto& self) {
      wire.until(12, self.name);
      wire.since(13, self.topic_id);
      wire(self.partition_data);
    }
  };

  std::optional<std::string> transactional_id;
  std::int16_t acks = 0;
  std::int32_t timeout_ms = 0;
  std::vector<Topic> topic_data;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.transactional_id);
    wire(self.acks, self.timeout_ms, self.topic_data);
  }
};

struct ProduceResponse {
  struct RecordError {
    std::int32_t batch_index = 0;  // Of the record within its batch.
    std::optional<std::string> batch_index_error_message;

    static void fields(auto& wire, auto& self) { wire(self.batch_index, self.batch_index_error_message); }
  };

  struct Partition {
    std::int32_t index = 0;
    ErrorCode error = ErrorCode::kNone;
    Offset base_offset = kNoOffset;
    Timestamp log_append_time_ms = kNoTimestamp;
    Offset log_start_offset = kNoOffset;
    std::vector<RecordError> record_errors;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.index, self.error, self.base_offset);
      wire.since(2, self.log_append_time_ms);
      wire.since(5, self.log_start_offset);
      wire.since(8, self.record_errors, self.error_message);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partition_responses;

    static void fields(auto& wire, auto& self) {
      wire.until(12, self.name);
      wire.since(13, self.topic_id);
      wire(self.partition_responses);
    }
  };

  std::vector<Topic> responses;
  std::int32_t throttle_time_ms = 0;

  static void fields(auto& wire, auto& self) {
    wire(self.responses);
    wire.since(1, self.throttle_time_ms);
  }
};

struct InitProducerIdRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kInitProducerId, .name = "InitProducerId", .versions = {0, 5}, .flexible_from = 2};
  using Response = InitProducerIdResponse;

  std::optional<std::string> transactional_id;
  std::int32_t transaction_timeout_ms = 0;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;

  static void fields(auto& wire, auto& self) {
    wire(self.transactional_id, self.transaction_timeout_ms);
    wire.since(3, self.producer_id, self.producer_epoch);
  }
};

struct InitProducerIdResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.producer_id, self.producer_epoch);
  }
};

}  // namespace daftar::protocol
