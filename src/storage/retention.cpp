#include "daftar/storage/retention.h"

#include <algorithm>

namespace daftar::storage {

Offset retained_start(const LogState& state, const Retention& retention, Timestamp now) {
  std::int64_t left = 0;
  for (const SegmentPtr& segment : state.segments) left += static_cast<std::int64_t>(segment->info.size);

  Offset start = state.start;
  for (const SegmentPtr& segment : state.segments) {
    const SegmentInfo& info = segment->info;
    left -= static_cast<std::int64_t>(info.size);
    const bool too_old = retention.max_age_ms >= 0 && now - info.newest() > retention.max_age_ms;
    const bool too_much = retention.max_bytes >= 0 && left >= retention.max_bytes;
    const bool held = retention.hold && info.end > *retention.hold;
    const bool goes = ((too_old || too_much) && !held) || info.end <= start;
    if (!goes || info.end > state.committed_end) break;
    start = std::max(start, info.end);
  }
  return start;
}

}  // namespace daftar::storage
