#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "daftar/storage/log.h"

// Compaction keeps the latest record of each key, at its own offset. It reads and rewrites only settled
// segments, and takes the log's lock only to swap them, so producers never wait for it.
namespace daftar::storage {

struct CompactionPolicy {
  double min_dirty_ratio = 0.5;
  std::int64_t min_lag_ms = 0;
  std::int64_t max_lag_ms = kNever;
  std::int64_t delete_retention_ms = 0;  // How long a tombstone or a spent marker stays after its first pass.
  std::uint64_t segment_bytes = kGiB;
  std::int64_t segment_ms = kNever;
  std::size_t memory_bytes =
      32 * kMiB;  // With more new keys than fit, a pass stops early and the next goes on.
};

struct AbortedRange {
  ProducerId producer{};
  Offset first{};
  Offset marker{};
};

// What compaction must know of a log's producers.
struct ProducerFacts {
  Offset stable_end{};                // Every transaction that starts below it is decided.
  std::vector<AbortedRange> aborted;  // By marker. A marker stays for as long as it is listed here.
  std::unordered_map<ProducerId, Offset> last_batches;  // By base offset. They stay, if only as a header.
};

// Whether a pass is worth its cost. A last segment that has been open too long is sealed first, so that a
// quiet log is compacted too. The pass itself sees only what a checkpoint has settled since.
bool compaction_due(LogState& state, const CompactionPolicy& policy, Offset stable_end, Timestamp now);

// Runs one pass on the workers. `done` gets the offset below which no aborted record is left. Only one pass
// may run on a log at a time. If it meets new damage or a full volume, it logs that and stops early.
void compact(LogPtr log, const CompactionPolicy& policy, ProducerFacts facts,
             std::function<void(Offset)> done);

}  // namespace daftar::storage
