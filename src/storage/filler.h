#pragma once

#include <algorithm>
#include <limits>

#include "daftar/record/builder.h"

// A batch's CRC does not cover its offset, so only its neighbours can vouch for that. Compaction and repair
// therefore leave no gap between batches: a filler, which is a header alone, stands for the offsets that are
// gone.
namespace daftar::storage {

inline bool is_filler(const record::BatchHeader& header) {
  return header.record_count == 0 && header.producer == kNoProducer && header.max_timestamp == kNoTimestamp;
}

// Calls `add` with each of the fillers that cover [from, to).
template <class Add>
void fill_gap(Offset from, Offset to, LeaderEpoch epoch, const Add& add) {
  while (from < to) {
    const auto count = static_cast<std::int32_t>(
        std::min<std::int64_t>(to - from, std::numeric_limits<std::int32_t>::max()));
    add(record::BatchBuilder{{.base_offset = from, .leader_epoch = epoch, .last_offset_delta = count - 1}}
            .finish());
    from = from + count;
  }
}

}  // namespace daftar::storage
