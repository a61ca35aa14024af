#include "daftar/replay/partition_log.h"

#include "daftar/partition/partition.h"
#include "daftar/record/builder.h"
#include "daftar/record/records.h"
#include "daftar/storage/store.h"

namespace daftar::replay {
namespace {

constexpr std::size_t kBatchBytes = kMiB;

// Makes a batch of the first entries, up to the one that fills it, and drops those from `entries`.
Bytes take_batch(std::span<const Entry>& entries, Timestamp now) {
  record::BatchBuilder builder;
  for (; !entries.empty() && builder.size() < kBatchBytes; entries = entries.subspan(1))
    builder.add(now, entries.front().key, entries.front().value);
  return builder.finish();
}

}  // namespace

Ticket PartitionLog::append(std::span<const Entry> entries) {
  const Timestamp now = clock_.wall();
  const partition::TopicPtr topic = topic_();
  partition::Partition& partition = *topic->find(index_);
  std::optional<storage::Journal::Together> together;
  Ticket ticket{};
  while (!entries.empty()) {
    const Bytes batch = take_batch(entries, now);
    if (!entries.empty() && !together) together.emplace(partition.log()->context().journal);
    const auto appended = partition.append(record::Batch::view(batch), topic->config, now, ticket);
    invariant(appended.has_value(), "an internal topic is never deleted");
  }
  return ticket;
}

void PartitionLog::replay(const std::function<void(ByteView, std::optional<ByteView>)>& visit) {
  const partition::TopicPtr topic = topic_();
  const partition::Partition& partition = *topic->find(index_);
  const partition::Watermarks marks = partition.watermarks().value();
  try {
    storage::scan(*partition.log(), marks.start, marks.high, [&](const record::Batch& batch, ByteView) {
      if (batch.header.has(record::BatchHeader::kControl)) return true;
      record::RecordReader records{batch};
      while (const auto record = records.next()) visit(record->key.value_or(ByteView{}), record->value);
      return true;
    });
  } catch (const storage::Damaged& damage) {
    throw storage::NeedsRepair(damage.what());
  }
}

}  // namespace daftar::replay
