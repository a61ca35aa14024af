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
  const auto appended = partition_->append(record::Batch::view(batch), config_, now, ticket);
  invariant(appended.has_value(), "an internal topic is never deleted");
  return ticket;
}

void PartitionLog::replay(const std::function<void(ByteView, std::optional<ByteView>)>& visit) {
  const partition::Watermarks marks = partition_->watermarks().value();
  storage::scan(*partition_->log(), marks.start, marks.high, [&](const record::Batch& batch, ByteView) {
    if (batch.header.has(record::BatchHeader::kControl)) return true;
    record::RecordReader records{batch};
    while (const auto record = records.next()) visit(record->key.value_or(ByteView{}), record->value);
    return true;
  });
}

}  // namespace daftar::replay
