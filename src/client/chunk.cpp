#include "daftar/client/chunk.h"

#include <algorithm>
#include <set>

#include "daftar/record/marker.h"

namespace daftar::client {
namespace {

using record::BatchHeader;
using Aborted = protocol::FetchResponse::AbortedTransaction;

// Follows the transactions of batches that it is shown in order.
class AbortFilter {
 public:
  explicit AbortFilter(std::vector<Aborted> aborted) : ahead_(std::move(aborted)) {
    std::ranges::sort(ahead_, std::greater{}, &Aborted::first_offset);
  }

  bool passes(const record::Batch& batch) {
    const BatchHeader& header = batch.header;
    for (; !ahead_.empty() && ahead_.back().first_offset <= header.last_offset(); ahead_.pop_back()) {
      aborting_.insert(ahead_.back().producer_id);
    }
    if (!header.has(BatchHeader::kControl)) {
      return !header.has(BatchHeader::kTransactional) || !aborting_.contains(header.producer);
    }
    const std::optional<record::Marker> marker = record::read_marker(batch);
    if (marker && marker->outcome == record::Outcome::kAbort) aborting_.erase(header.producer);
    return false;
  }

 private:
  std::vector<Aborted> ahead_;  // The next to begin is last.
  std::set<ProducerId> aborting_;
};

}  // namespace

std::vector<ByteView> whole_batches(ByteView records) {
  std::vector<ByteView> batches;
  while (records.size() >= BatchHeader::kSize) {
    const BatchHeader header = BatchHeader::read(records.data());
    if (header.magic != BatchHeader::kMagic || header.size() < BatchHeader::kSize) {
      throw Error(fmt::format("the batch at offset {} is not in the format of Kafka 0.11 and later",
                              raw(header.base_offset)));
    }
    if (header.size() > records.size()) break;
    batches.push_back(records.substr(0, header.size()));
    records.remove_prefix(header.size());
  }
  return batches;
}

Offset Chunk::each_record(const Visit& visit) const {
  AbortFilter filter{fetched.aborted_transactions.value_or(std::vector<Aborted>{})};
  for (const ByteView whole : whole_batches(fetched.records.bytes)) {
    const record::Batch batch = record::Batch::view(whole);
    if (batch.header.base_offset >= until) break;
    if (batch.header.end_offset() <= from && !batch.header.has(BatchHeader::kControl)) continue;
    try {
      if (!record::crc_holds(whole)) throw Malformed("its CRC is wrong");
      if (!filter.passes(batch)) continue;
      record::RecordReader reader{batch};
      while (const std::optional<record::Record> record = reader.next()) {
        if (record->offset >= until) break;
        if (record->offset >= from && !visit(batch.header, *record)) return record->offset;
      }
    } catch (const Malformed& why) {
      throw Error(fmt::format("the batch at offset {} of {} is damaged: {}", raw(batch.header.base_offset),
                              subject_of(partition), why.what()));
    }
  }
  return until;
}

}  // namespace daftar::client
