#pragma once

#include "daftar/protocol/message.h"

// Listing and describing transactions and producers.
namespace daftar::protocol {

struct DescribeProducersResponse;
struct DescribeTransactionsResponse;
struct ListTransactionsResponse;

struct DescribeProducersRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeProducers, .name = "DescribeProducers", .versions = {0, 0}, .flexible_from = 0};
  using Response = DescribeProducersResponse;

  struct Topic {
    std::string name;
    std::vector<std::int32_t> partition_indexes;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partition_indexes); }
  };

  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.topics); }
};

struct DescribeProducersResponse {
  struct Producer {
    ProducerId producer_id = kNoProducer;
    std::int32_t producer_epoch = -1;  // Wider here than anywhere else.
    std::int32_t last_sequence = -1;
    Timestamp last_timestamp = kNoTimestamp;
    std::int32_t coordinator_epoch = -1;
    Offset current_txn_start_offset = kNoOffset;

    static void fields(auto& wire, auto& self) {
      wire(self.producer_id, self.producer_epoch, self.last_sequence, self.last_timestamp,
           self.coordinator_epoch, self.current_txn_start_offset);
    }
  };

  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::vector<Producer> active_producers;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error, self.error_message, self.active_producers);
    }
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

struct DescribeTransactionsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDescribeTransactions,
                                 .name = "DescribeTransactions",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = DescribeTransactionsResponse;

  std::vector<std::string> transactional_ids;

  static void fields(auto& wire, auto& self) { wire(self.transactional_ids); }
};

struct DescribeTransactionsResponse {
  struct Topic {
    std::string topic;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic, self.partitions); }
  };

  // Beside an error, Kafka leaves the numbers at zero.
  struct Transaction {
    ErrorCode error = ErrorCode::kNone;
    std::string transactional_id;
    std::string transaction_state;
    std::int32_t transaction_timeout_ms = 0;
    Timestamp transaction_start_time_ms = 0;
    ProducerId producer_id{};
    std::int16_t producer_epoch = 0;
    std::vector<Topic> topics;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.transactional_id, self.transaction_state, self.transaction_timeout_ms,
           self.transaction_start_time_ms, self.producer_id, self.producer_epoch, self.topics);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Transaction> transaction_states;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.transaction_states); }
};

struct ListTransactionsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kListTransactions, .name = "ListTransactions", .versions = {0, 2}, .flexible_from = 0};
  using Response = ListTransactionsResponse;

  // An empty, negative or null filter passes every transaction.
  std::vector<std::string> state_filters;
  std::vector<ProducerId> producer_id_filters;
  std::int64_t duration_filter = -1;  // Passes those that began more than this many milliseconds ago.
  std::optional<std::string> transactional_id_pattern;

  static void fields(auto& wire, auto& self) {
    wire(self.state_filters, self.producer_id_filters);
    wire.since(1, self.duration_filter);
    wire.since(2, self.transactional_id_pattern);
  }
};

struct ListTransactionsResponse {
  struct Transaction {
    std::string transactional_id;
    ProducerId producer_id = kNoProducer;
    std::string transaction_state;

    static void fields(auto& wire, auto& self) {
      wire(self.transactional_id, self.producer_id, self.transaction_state);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<std::string> unknown_state_filters;
  std::vector<Transaction> transaction_states;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.unknown_state_filters, self.transaction_states);
  }
};

}  // namespace daftar::protocol
