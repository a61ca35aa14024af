#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "daftar/base/ids.h"
#include "daftar/replay/state_log.h"

namespace daftar::txn {

struct ProducerEpoch {
  ProducerId id = kNoProducer;
  std::int16_t epoch = -1;
  bool operator==(const ProducerEpoch&) const = default;
};

struct TopicPartition {
  std::string topic;
  std::int32_t partition = 0;
  auto operator<=>(const TopicPartition&) const = default;
};

// Numbered as Kafka stores them. Its Prepare states are never needed: a decision and all its markers are one
// round of the journal.
enum class Status : std::int8_t { kEmpty = 0, kOngoing = 1, kCompleteCommit = 4, kCompleteAbort = 5 };
std::string_view to_string(Status status);

// All that is kept under one transactional id.
struct Transaction {
  ProducerEpoch producer;
  // What the producer had before the latest bump of its epoch, if it may not have heard of the bump.
  ProducerEpoch previous;
  std::int32_t timeout_ms = 0;
  Status status = Status::kEmpty;
  std::set<TopicPartition> partitions;
  Timestamp started_at = kNoTimestamp;
  Timestamp updated_at = kNoTimestamp;
  bool operator==(const Transaction&) const = default;
};

// A record of `__transaction_state`, in Kafka's format. One with no value is a tombstone.
struct Record {
  std::string id;
  std::optional<Transaction> value;
};

replay::Entry encode(const Record& record);
std::optional<Record> decode(ByteView key, std::optional<ByteView> value);

}  // namespace daftar::txn
