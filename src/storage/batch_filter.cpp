#include "batch_filter.h"

#include <algorithm>

#include "daftar/record/builder.h"
#include "daftar/record/records.h"

namespace daftar::storage {

using record::BatchHeader;

BatchFilter::BatchFilter(const CompactionPolicy& policy, ProducerFacts facts, Timestamp now,
                         std::uint64_t seed)
    : now_(now),
      // Far enough off to be never, near enough for timestamps to be stored as differences from it.
      new_horizon_(now + std::min(policy.delete_retention_ms, kNever / 2)),
      last_batches_(std::move(facts.last_batches)),
      latest_(policy.memory_bytes, seed) {
  for (const AbortedRange& range : facts.aborted) aborted_[range.producer].push_back(range);
}

const AbortedRange* BatchFilter::abort_of(const BatchHeader& header) const {
  if (!header.has(BatchHeader::kTransactional)) return nullptr;
  const auto ranges = aborted_.find(header.producer);
  if (ranges == aborted_.end()) return nullptr;
  const auto next = std::ranges::lower_bound(ranges->second, header.base_offset, {}, &AbortedRange::marker);
  return next != ranges->second.end() && next->first <= header.base_offset ? &*next : nullptr;
}

bool BatchFilter::learn(const record::Batch& batch, Offset from) {
  if (batch.header.has(BatchHeader::kControl) || abort_of(batch.header) != nullptr) return true;
  record::RecordReader records{batch};
  while (const auto record = records.next()) {
    if (record->offset < from || !record->key || latest_.put(*record->key, record->offset)) continue;
    learnt_end_ = record->offset;
    return false;
  }
  return true;
}

Offset BatchFilter::finish_learning(Offset limit) {
  if (learnt_end_ == kNoOffset) learnt_end_ = limit;
  return learnt_end_;
}

BatchFilter::Kept BatchFilter::filter(const record::Batch& batch, ByteView whole, Offset pass_end) {
  const BatchHeader& header = batch.header;
  const auto last = last_batches_.find(header.producer);
  const bool needed =
      header.end_offset() == pass_end || (last != last_batches_.end() && last->second == header.base_offset);
  if (header.has(BatchHeader::kControl)) return filter_marker(batch, whole, needed);
  if (abort_of(header) != nullptr) return emptied(header, needed);
  return filter_records(batch, whole, needed);
}

BatchFilter::Kept BatchFilter::filter_marker(const record::Batch& batch, ByteView whole, bool needed) {
  const BatchHeader& header = batch.header;
  if (with_records_.erase(header.producer) > 0) return {whole};
  if (header.record_count == 0 || (past_horizon(header) && abort_of(header) == nullptr)) {
    return emptied(header, needed);
  }
  if (header.has(BatchHeader::kDeleteHorizon)) return {whole, header.base_timestamp};
  record::BatchBuilder marked{with_horizon(header)};
  record::RecordReader records{batch};
  while (const auto record = records.next()) marked.add(*record);
  rewritten_ = marked.finish();
  return {rewritten_, new_horizon_};
}

BatchFilter::Kept BatchFilter::filter_records(const record::Batch& batch, ByteView whole, bool needed) {
  const BatchHeader& header = batch.header;
  std::vector<record::Record> kept;
  bool tombstones = false;
  record::RecordReader records{batch};
  while (const auto record = records.next()) {
    const bool superseded = !record->key || record->offset < latest_.get(*record->key);
    if (superseded || (!record->value && past_horizon(header))) continue;
    tombstones = tombstones || !record->value;
    kept.push_back(*record);
  }
  if (kept.empty()) return emptied(header, needed);
  if (header.has(BatchHeader::kTransactional)) with_records_.insert(header.producer);

  // A tombstone's time starts to run only once it has removed the records that it hides.
  const bool starts_horizon =
      tombstones && !header.has(BatchHeader::kDeleteHorizon) && header.last_offset() < learnt_end_;
  const BatchHeader prototype = starts_horizon ? with_horizon(header) : header;
  const Timestamp horizon =
      tombstones && prototype.has(BatchHeader::kDeleteHorizon) ? prototype.base_timestamp : kNever;
  if (!starts_horizon && std::ssize(kept) == header.record_count) return {whole, horizon};
  record::BatchBuilder survivors{prototype};
  for (const record::Record& record : kept) survivors.add(record);
  rewritten_ = survivors.finish();
  return {rewritten_, horizon};
}

BatchFilter::Kept BatchFilter::emptied(const BatchHeader& header, bool needed) {
  if (!needed) return {};
  rewritten_ = record::BatchBuilder{header}.finish();
  return {rewritten_};
}

BatchHeader BatchFilter::with_horizon(BatchHeader header) const {
  header.attributes |= BatchHeader::kDeleteHorizon;
  header.base_timestamp = new_horizon_;
  return header;
}

bool BatchFilter::past_horizon(const BatchHeader& header) const {
  return header.has(BatchHeader::kDeleteHorizon) && header.base_timestamp <= now_;
}

}  // namespace daftar::storage
