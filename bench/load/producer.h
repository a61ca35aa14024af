#pragma once

#include <span>
#include <vector>

#include "daftar/record/batch.h"
#include "link.h"
#include "scratch_topic.h"

namespace daftar::load {

// What one Produce request holds, and how many are in flight.
struct ProduceShape {
  std::uint32_t in_flight = 1;
  std::int32_t batches = 1;        // Each for another partition.
  std::int32_t records = 1;        // In a batch.
  std::size_t record_bytes = 200;  // Key and value.
  record::Codec codec = record::Codec::kNone;
};

// An idempotent producer with acks=all, which takes the topic's partitions in turn. Its work is records.
class Producer : public Link {
 public:
  // `number` tells producers apart: each has its own events and starts on its own partition.
  Producer(ScratchTopic& topic, const ProduceShape& shape, std::int32_t number);

 private:
  struct Slot {
    char* partition;
    std::span<char> batch;
    record::BatchHeader header;
  };

  Producer(ScratchTopic& topic, const ProduceShape& shape, std::int32_t number,
           const std::vector<Bytes>& batches);

  Stencil& next_request() override;
  std::uint64_t on_reply(ByteReader& reply) override;

  ScratchTopic& topic_;
  ProduceShape shape_;
  Stencil request_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> sequences_;  // The next, for each partition.
  std::size_t next_partition_;
};

}  // namespace daftar::load
