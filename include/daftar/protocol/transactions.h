#pragma once

#include "daftar/protocol/message.h"
#include "daftar/protocol/offsets.h"

// What producers and coordinators send to run a transaction.
namespace daftar::protocol {

struct AddPartitionsToTxnResponse;
struct AddOffsetsToTxnResponse;
struct EndTxnResponse;
struct TxnOffsetCommitResponse;
struct WriteTxnMarkersResponse;

// Producers send one transaction, up to version 3. After it, brokers send many.
struct AddPartitionsToTxnRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kAddPartitionsToTxn,
                                 .name = "AddPartitionsToTxn",
                                 .versions = {0, 5},
                                 .flexible_from = 3};
  static constexpr std::int16_t kBatchedFrom = 4;
  using Response = AddPartitionsToTxnResponse;

  struct Topic {
    std::string name;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  struct Transaction {
    std::string transactional_id;
    ProducerId producer_id = kNoProducer;
    std::int16_t producer_epoch = -1;
    bool verify_only = false;
    std::vector<Topic> topics;

    static void fields(auto& wire, auto& self) {
      wire(self.transactional_id, self.producer_id, self.producer_epoch);
      wire.since(4, self.verify_only);
      wire(self.topics);
    }
  };

  Transaction transaction;  // Up to version 3.
  std::vector<Transaction> transactions;

  static void fields(auto& wire, auto& self) {
    if (wire.version() <= 3) Transaction::fields(wire, self.transaction);
    wire.since(4, self.transactions);
  }
};

struct AddPartitionsToTxnResponse {
  using Partition = OffsetCommitResponse::Partition;

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partitions); }
  };

  struct Transaction {
    std::string transactional_id;
    std::vector<Topic> topics;

    static void fields(auto& wire, auto& self) { wire(self.transactional_id, self.topics); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;  // Up to version 3.
  ErrorCode error = ErrorCode::kNone;
  std::vector<Transaction> transactions;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms);
    wire.until(3, self.topics);
    wire.since(4, self.error, self.transactions);
  }
};

struct AddOffsetsToTxnRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kAddOffsetsToTxn, .name = "AddOffsetsToTxn", .versions = {0, 4}, .flexible_from = 3};
  using Response = AddOffsetsToTxnResponse;

  std::string transactional_id;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;
  std::string group_id;

  static void fields(auto& wire, auto& self) {
    wire(self.transactional_id, self.producer_id, self.producer_epoch, self.group_id);
  }
};

struct AddOffsetsToTxnResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.error); }
};

struct EndTxnRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kEndTxn, .name = "EndTxn", .versions = {0, 5}, .flexible_from = 3};
  using Response = EndTxnResponse;

  std::string transactional_id;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;
  bool committed = false;

  static void fields(auto& wire, auto& self) {
    wire(self.transactional_id, self.producer_id, self.producer_epoch, self.committed);
  }
};

struct EndTxnResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error);
    wire.since(5, self.producer_id, self.producer_epoch);
  }
};

struct TxnOffsetCommitRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kTxnOffsetCommit, .name = "TxnOffsetCommit", .versions = {0, 6}, .flexible_from = 3};
  static constexpr std::int16_t kTopicIdsFrom = 6;
  using Response = TxnOffsetCommitResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    Offset committed_offset{};
    LeaderEpoch committed_leader_epoch = kNoLeaderEpoch;
    std::optional<std::string> committed_metadata;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.committed_offset);
      wire.since(2, self.committed_leader_epoch);
      wire(self.committed_metadata);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) {
      wire.until(5, self.name);
      wire.since(6, self.topic_id);
      wire(self.partitions);
    }
  };

  std::string transactional_id;
  std::string group_id;
  ProducerId producer_id = kNoProducer;
  std::int16_t producer_epoch = -1;
  std::int32_t generation_id_or_member_epoch = -1;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire(self.transactional_id, self.group_id, self.producer_id, self.producer_epoch);
    wire.since(3, self.generation_id_or_member_epoch, self.member_id, self.group_instance_id);
    wire(self.topics);
  }
};

struct TxnOffsetCommitResponse {
  using Partition = OffsetCommitResponse::Partition;

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { TxnOffsetCommitRequest::Topic::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.topics); }
};

// Also how an admin aborts a transaction that hangs.
struct WriteTxnMarkersRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kWriteTxnMarkers, .name = "WriteTxnMarkers", .versions = {1, 2}, .flexible_from = 1};
  using Response = WriteTxnMarkersResponse;

  struct Topic {
    std::string name;
    std::vector<std::int32_t> partition_indexes;

    static void fields(auto& wire, auto& self) { wire(self.name, self.partition_indexes); }
  };

  struct Marker {
    ProducerId producer_id = kNoProducer;
    std::int16_t producer_epoch = -1;
    bool transaction_result = false;  // True commits.
    std::vector<Topic> topics;
    std::int32_t coordinator_epoch = 0;
    std::int8_t transaction_version = 0;

    static void fields(auto& wire, auto& self) {
      wire(self.producer_id, self.producer_epoch, self.transaction_result, self.topics,
           self.coordinator_epoch);
      wire.since(2, self.transaction_version);
    }
  };

  std::vector<Marker> markers;

  static void fields(auto& wire, auto& self) { wire(self.markers); }
};

struct WriteTxnMarkersResponse {
  using Partition = AddPartitionsToTxnResponse::Partition;
  using Topic = AddPartitionsToTxnResponse::Topic;

  struct Marker {
    ProducerId producer_id = kNoProducer;
    std::vector<Topic> topics;

    static void fields(auto& wire, auto& self) { wire(self.producer_id, self.topics); }
  };

  std::vector<Marker> markers;

  static void fields(auto& wire, auto& self) { wire(self.markers); }
};

}  // namespace daftar::protocol
