#include "consumer.h"

#include <fmt/core.h>

#include <algorithm>

#include "daftar/protocol/fetch.h"
#include "daftar/record/batch.h"

namespace daftar::load {
namespace {

using protocol::FetchRequest;
using record::BatchHeader;

FetchRequest request_for(const TopicId& topic, std::int32_t first_partition, std::int32_t partitions) {
  FetchRequest request{
      .max_wait_ms = 30'000, .min_bytes = 1, .max_bytes = 50 * kMiB, .topics = {{.topic_id = topic}}};
  for (std::int32_t i = 0; i < partitions; ++i) {
    request.topics[0].partitions.push_back(
        {.partition = first_partition + i, .fetch_offset = kMarkedOffset, .partition_max_bytes = kMiB});
  }
  return request;
}

// Moves `next` past the whole batches, and returns their size. Kafka cuts the last one short at the byte
// limit.
std::size_t consume(ByteView records, Offset& next) {
  std::size_t used = 0;
  while (records.size() - used >= BatchHeader::kSize) {
    const BatchHeader header = BatchHeader::read(&records[used]);
    if (header.size() > records.size() - used) break;
    if (header.base_offset != next) {
      throw std::runtime_error(
          fmt::format("offset {} was fetched where {} was due", raw(header.base_offset), raw(next)));
    }
    next = header.end_offset();
    used += header.size();
  }
  return used;
}

}  // namespace

Consumer::Consumer(const ScratchTopic& topic, std::int32_t first_partition, std::int32_t partitions,
                   AtEnd at_end)
    : Link(topic.target(), 1),
      topic_(topic),
      first_partition_(first_partition),
      at_end_(at_end),
      request_(request_for(topic.id(), first_partition, partitions)) {
  for (std::int32_t i = 0; i < partitions; ++i) cursors_.push_back({request_.find(kMarkedOffset)});
}

bool Consumer::has_read_all() const {
  std::int32_t partition = first_partition_;
  for (const Cursor& cursor : cursors_) {
    if (cursor.furthest != topic_.acknowledged_end(partition++)) return false;
  }
  return true;
}

Stencil& Consumer::next_request() {
  for (const Cursor& cursor : cursors_) store_big_endian(cursor.slot, cursor.next);
  return request_;
}

std::uint64_t Consumer::on_reply(ByteReader& reply) {
  const auto response = protocol::decode_response<FetchRequest>(reply, kVersion<FetchRequest>);
  require_ok("Fetch", response.error);
  std::uint64_t bytes = 0;
  for (const auto& partition : response.responses.at(0).partitions) {
    require_ok("Fetch", partition.error);
    Cursor& cursor = cursors_.at(static_cast<std::size_t>(partition.partition_index - first_partition_));
    bytes += consume(partition.records.bytes, cursor.next);
    cursor.furthest = std::max(cursor.furthest, cursor.next);
    if (at_end_ == AtEnd::kStartOver && cursor.next == partition.high_watermark) cursor.next = Offset{};
  }
  if (bytes == 0) throw std::runtime_error("a Fetch that had records to wait for came back empty");
  return bytes;
}

}  // namespace daftar::load
