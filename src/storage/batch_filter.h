#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "daftar/storage/compaction.h"
#include "key_map.h"

namespace daftar::storage {

// Decides what one pass of compaction keeps. It learns the new part of the log first, and is then shown every
// batch from the log's start, in order. It touches no file.
class BatchFilter {
 public:
  BatchFilter(const CompactionPolicy& policy, ProducerFacts facts, Timestamp now, std::uint64_t seed);

  // Notes the keys of a batch's records from `from` on. False once memory is full.
  bool learn(const record::Batch& batch, Offset from);
  // Keys are known below this: `limit`, unless memory ran out before it.
  Offset finish_learning(Offset limit);
  // From here on, no tombstone or marker goes for its age.
  void keep_tombstones() { now_ = std::numeric_limits<Timestamp>::min(); }

  struct Kept {
    ByteView bytes;  // Empty, the batch itself, or a new one that lasts until the next call.
    Timestamp horizon = kNever;
  };
  // The batch that ends at `pass_end` stays, if only as a header, so that readers get to the log's end.
  Kept filter(const record::Batch& batch, ByteView whole, Offset pass_end);

 private:
  const AbortedRange* abort_of(const record::BatchHeader& header) const;
  Kept filter_marker(const record::Batch& batch, ByteView whole, bool needed);
  Kept filter_records(const record::Batch& batch, ByteView whole, bool needed);
  Kept emptied(const record::BatchHeader& header, bool needed);
  record::BatchHeader with_horizon(record::BatchHeader header) const;
  bool past_horizon(const record::BatchHeader& header) const;

  Timestamp now_;
  Timestamp new_horizon_;
  std::unordered_map<ProducerId, std::vector<AbortedRange>> aborted_;
  std::unordered_map<ProducerId, Offset> last_batches_;
  KeyMap latest_;
  Offset learnt_end_ = kNoOffset;
  std::unordered_set<ProducerId> with_records_;  // Whose current transaction still has records.
  Bytes rewritten_;
};

}  // namespace daftar::storage
