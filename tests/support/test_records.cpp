#include "support/test_records.h"

#include <set>

#include "daftar/record/builder.h"
#include "daftar/record/marker.h"
#include "daftar/record/records.h"
#include "daftar/storage/reader.h"

namespace daftar::testing {
namespace {

void add_records(std::vector<TestRecord>& all, const record::Batch& batch, Offset from) {
  const auto copy = [](std::optional<ByteView> bytes) {
    return bytes ? std::optional{std::string{*bytes}} : std::nullopt;
  };
  record::RecordReader records{batch};
  while (const auto each = records.next()) {
    if (each->offset >= from)
      all.push_back(
          {copy(each->key), copy(each->value), each->timestamp, each->offset, Bytes{each->headers}});
  }
}

}  // namespace

Bytes batch_of(const std::vector<TestRecord>& records, const record::BatchHeader& prototype) {
  record::BatchBuilder builder{prototype};
  for (const TestRecord& each : records) builder.add(each.timestamp, each.key, each.value, each.headers);
  return builder.finish();
}

std::vector<TestRecord> records_in(ByteView batches) {
  std::vector<TestRecord> all;
  storage::each_batch(batches, [&](const record::Batch& batch, ByteView) {
    add_records(all, batch, Offset{});
    return true;
  });
  return all;
}

std::vector<TestRecord> take_records(const protocol::FetchResponse::Partition& fetched, Offset& from) {
  std::vector<TestRecord> all;
  const auto aborted =
      fetched.aborted_transactions.value_or(std::vector<protocol::FetchResponse::AbortedTransaction>{});
  auto next_abort = aborted.begin();
  std::set<ProducerId> aborting;
  storage::each_batch(fetched.records.bytes, [&](const record::Batch& batch, ByteView) {
    const record::BatchHeader& header = batch.header;
    for (; next_abort != aborted.end() && next_abort->first_offset <= header.last_offset(); ++next_abort) {
      aborting.insert(next_abort->producer_id);
    }
    if (header.has(record::BatchHeader::kControl)) {
      const auto marker = record::read_marker(batch);
      if (marker && marker->outcome == record::Outcome::kAbort) aborting.erase(header.producer);
    } else if (!header.has(record::BatchHeader::kTransactional) || !aborting.contains(header.producer)) {
      add_records(all, batch, from);
    }
    from = header.end_offset();
    return true;
  });
  return all;
}

protocol::ProduceRequest produce_request(const TopicId& topic, std::int32_t partition, ByteView batch) {
  return {.acks = -1,
          .topic_data = {{.topic_id = topic, .partition_data = {{partition, Slice{.bytes = batch}}}}}};
}

protocol::FetchRequest fetch_request(const TopicId& topic, std::int32_t partition, Offset from) {
  return {.min_bytes = 1,
          .topics = {{.topic_id = topic,
                      .partitions = {
                          {.partition = partition, .fetch_offset = from, .partition_max_bytes = 100'000}}}}};
}

}  // namespace daftar::testing
