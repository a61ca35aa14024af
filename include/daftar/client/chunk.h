#pragma once

#include <functional>
#include <vector>

#include "daftar/client/cluster.h"
#include "daftar/protocol/fetch.h"
#include "daftar/record/records.h"

namespace daftar::client {

// The whole batches in what a fetch returned: Kafka cuts the last one short at the byte limit.
std::vector<ByteView> whole_batches(ByteView records);

// What one fetch brought from one partition.
struct Chunk {
  using Visit = std::function<bool(const record::BatchHeader&, const record::Record&)>;

  TopicPartition partition;
  Offset from{};
  Offset until{};  // Records outside the two are in the batches, but were not asked for.
  protocol::FetchResponse::Partition fetched;

  // Visits each record that is neither a marker nor aborted, until `visit` declines one. Answers with the
  // offset to go on from: that of the declined record, or `until`. Throws Error at a damaged batch.
  Offset each_record(const Visit& visit) const;
};

}  // namespace daftar::client
