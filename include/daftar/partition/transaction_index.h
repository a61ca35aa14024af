#pragma once

#include <map>
#include <vector>

#include "daftar/record/marker.h"
#include "daftar/storage/compaction.h"

namespace daftar::partition {

// Which of a partition's transactions are undecided, and which were aborted. Not thread-safe.
class TransactionIndex {
 public:
  void begin(Offset first) { unsettled_.emplace(first, kNoOffset); }
  void end(ProducerId producer, Offset first, Offset marker, record::Outcome outcome);

  // The last stable offset. A transaction holds it back until its marker is below the high watermark, which
  // must never fall from one call to the next.
  Offset stable_end(Offset high_watermark);

  // Those that a reader of [from, to) must know of, by first offset.
  std::vector<storage::AbortedRange> aborted_in(Offset from, Offset to) const;
  std::vector<storage::AbortedRange> aborted() const;
  // Once their records are gone.
  void forget_aborted_before(Offset marker);

  // Open transactions are not saved: their producers are, and begin them again.
  void save(ByteWriter& out) const;
  void load(ByteReader& in);

 private:
  struct Aborted {
    storage::AbortedRange range;
    Offset later_ones_from{};  // No transaction that was aborted later starts below this.
  };

  std::map<Offset, Offset> unsettled_;  // First offset to marker, which is kNoOffset while it is open.
  std::vector<Aborted> aborted_;        // By marker.
};

}  // namespace daftar::partition
