#include "daftar/partition/backlog.h"

#include <algorithm>

#include "daftar/record/records.h"
#include "read_failures.h"

namespace daftar::partition {
namespace {

using Segments = std::span<const storage::SegmentPtr>;

// Longer waits are all alike, and this one can be added to any clock's reading.
constexpr Millis kLongestWait = std::chrono::years{100};

bool is_aborted(const storage::Log& log, const record::BatchHeader& header) {
  if (!header.has(record::BatchHeader::kTransactional)) return false;
  const auto aborted =
      Partition::producers_of(*log.lock()).transactions().aborted_in(header.base_offset, header.end_offset());
  return std::ranges::count(aborted, header.producer, &storage::AbortedRange::producer) > 0;
}

Millis at_most_longest(double milliseconds) {
  return Millis{static_cast<std::int64_t>(std::clamp(milliseconds, 0.0, double{kLongestWait.count()}))};
}

Millis time_until_too_old(const storage::SegmentInfo& segment, std::int64_t retention_ms, Timestamp now) {
  return at_most_longest(static_cast<double>(retention_ms) - static_cast<double>(now - segment.newest()));
}

// A segment goes once those after it hold `retention.bytes`.
Millis time_until_too_much(Segments from, const config::TopicConfig& config, Timestamp now) {
  const storage::SegmentInfo& own = from.front()->info;
  double written = 0;
  for (const storage::SegmentPtr& segment : from) written += static_cast<double>(segment->info.size);
  const double own_size =
      from.size() > 1 ? static_cast<double>(own.size) : static_cast<double>(config.segment_bytes);
  const double to_come = own_size + static_cast<double>(config.retention_bytes) - written;
  const auto elapsed = static_cast<double>(std::max<std::int64_t>(now - own.created_at, 1));
  return at_most_longest(to_come * elapsed / std::max(written, 1.0));
}

}  // namespace

Result<Oldest> oldest_from(const Partition& partition, Offset from) {
  storage::Log& log = *partition.log();
  const std::uint64_t revision = log.lock()->revision;
  const Result<Watermarks> marks = partition.watermarks();
  if (!marks) return refusal_of(marks);
  from = std::max(from, marks->start);
  return refusing_failures(log, [&]() -> Result<Oldest> {
    Oldest oldest{.offset = marks->high};
    storage::scan(log, from, marks->high, [&](const record::Batch& batch, ByteView) {
      if (batch.header.has(record::BatchHeader::kControl) || is_aborted(log, batch.header)) return true;
      record::RecordReader records{batch};
      while (const auto record = records.next()) {
        if (record->offset < from) continue;
        oldest = {record->offset, true, record->timestamp};
        break;
      }
      return !oldest.found;
    });
    if (!oldest.found || oldest.offset < marks->stable) oldest.revision = revision;
    return oldest;
  });
}

std::optional<Millis> time_until_retention(const Partition& partition, const config::TopicConfig& config,
                                           Offset offset, Timestamp now) {
  if (!config.cleanup_policy.remove) return std::nullopt;
  const storage::Log::Lock state = partition.log()->lock();
  const Segments from{
      std::ranges::upper_bound(state->segments, offset, {}, [](const auto& each) { return each->info.end; }),
      state->segments.end()};
  if (from.empty()) return std::nullopt;
  Millis wait = kLongestWait;
  if (config.retention_ms >= 0) wait = time_until_too_old(from.front()->info, config.retention_ms, now);
  if (config.retention_bytes >= 0) wait = std::min(wait, time_until_too_much(from, config, now));
  return wait < kLongestWait ? std::optional{wait} : std::nullopt;
}

}  // namespace daftar::partition
