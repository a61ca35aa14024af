#include "daftar/replay/partition_log.h"

#include "daftar/partition/partition.h"
#include "daftar/record/builder.h"
#include "daftar/record/records.h"

namespace daftar::replay {

Ticket PartitionLog::append(std::span<const Entry> entries) {
  const Timestamp now = clock_.wall();
  record::BatchBuilder builder;
  for (const Entry& entry : entries) builder.add(now, entry.key, entry.value);
  const Bytes batch = builder.finish();
  Ticket ticket{};
  const partition::TopicPtr topic = topic_();
  const auto appended = topic->find(index_)->append(record::Batch::view(batch), topic->config, now, ticket);
  invariant(appended.has_value(), "an internal topic is never deleted");
  return ticket;
}

void PartitionLog::replay(const std::function<void(ByteView, std::optional<ByteView>)>& visit) {
  const partition::TopicPtr topic = topic_();
  const partition::Partition& partition = *topic->find(index_);
  const partition::Watermarks marks = partition.watermarks().value();
  storage::scan(*partition.log(), marks.start, marks.high, [&](const record::Batch& batch, ByteView) {
    if (batch.header.has(record::BatchHeader::kControl)) return true;
    record::RecordReader records{batch};
    while (const auto record = records.next()) visit(record->key.value_or(ByteView{}), record->value);
    return true;
  });
}

}  // namespace daftar::replay
