#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daftar/protocol/fetch.h"
#include "daftar/protocol/produce.h"
#include "daftar/record/batch.h"
#include "support/simulation.h"

// Records as a client sends and receives them.
namespace daftar::testing {

struct TestRecord {
  std::optional<std::string> key;
  std::optional<std::string> value;
  Timestamp timestamp = Simulation::kStart;
  Offset offset{};  // Ignored when producing.
  Bytes headers;    // As in record::Record.
  bool operator==(const TestRecord&) const = default;
};

Bytes batch_of(const std::vector<TestRecord>& records, const record::BatchHeader& prototype = {});
std::vector<TestRecord> records_in(ByteView batches);
// What a consumer at `from` makes of a reply: no markers, and nothing that it lists as aborted. Moves `from`
// on.
std::vector<TestRecord> take_records(const protocol::FetchResponse::Partition& fetched, Offset& from);

// The request views `batch`.
protocol::ProduceRequest produce_request(const TopicId& topic, std::int32_t partition, ByteView batch);
protocol::FetchRequest fetch_request(const TopicId& topic, std::int32_t partition, Offset from);

}  // namespace daftar::testing
