#pragma once

#include "daftar/storage/context.h"

namespace daftar::testing {

// Limits so small that a few kilobytes take every path that gigabytes would.
inline constexpr storage::StoreLimits kTinyLimits{.tail_bytes = 96 * kKiB,
                                                  .open_files = 4,
                                                  .by_reference_bytes = 16 * kKiB,
                                                  .direct_write_bytes = 8 * kKiB,
                                                  .sync_everything_segments = 10};

}  // namespace daftar::testing
