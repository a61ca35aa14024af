#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/result.h"
#include "daftar/partition/topic.h"
#include "daftar/protocol/share_fetch.h"
#include "daftar/storage/log.h"

// What passes between a worker and its queue.
namespace daftar::queue {

using PartitionId = storage::LogId;

// Tells apart the connections on which sessions are opened.
enum class ConnectionId : std::uint64_t {};

struct Acks {
  PartitionId partition;
  std::span<const protocol::AcknowledgementBatch> batches;
  Result<> outcome;  // For the queue to fill in, unless it is a refusal already.
};

// One step of a worker's share session.
struct Visit {
  std::string_view member;
  std::int32_t epoch = 0;
  ConnectionId connection{};
  bool renews = false;
  bool fetches = false;
  std::vector<partition::TopicPtr> topics;  // Of the partitions that join.
  std::vector<PartitionId> joining;
  std::vector<PartitionId> leaving;
  std::vector<Acks> acks;
};

struct Appetite {
  std::int32_t max_records = 0;
  std::size_t min_bytes = 0;
  std::size_t max_bytes = 0;
  Millis max_wait{};
  bool whole_batches = false;   // It may be given more than `max_records`, to the end of a batch.
  std::int32_t batch_size = 0;  // No acquired range is longer, if this is positive.
  std::function<bool(std::string_view topic)>
      may_read;  // If set, it is asked each time, under the queue's lock.
};

// The jobs that a worker now holds in one partition.
struct Portion {
  PartitionId partition;
  Result<> outcome;
  Slice records;
  std::vector<protocol::ShareFetchResponse::AcquiredRecords> acquired;
};

// Called once, from any thread. The jobs may be shown when the ticket is committed.
using OnDelivery = std::function<void(std::vector<Portion>, Ticket)>;

}  // namespace daftar::queue
