#pragma once

#include <optional>

#include "daftar/partition/partition.h"

// What lies ahead of a reader in a partition.
namespace daftar::partition {

// The first thing that a consumer would be given.
struct Oldest {
  Offset offset{};  // The high watermark, if there is nothing.
  bool found = false;
  Timestamp timestamp = kNoTimestamp;
  // The answer holds for as long as the log has this revision. Nothing if an open transaction may yet change
  // it.
  std::optional<std::uint64_t> revision;
};

// Passes over transaction markers, aborted records and compaction's gaps. It waits for the disk.
Result<Oldest> oldest_from(const Partition& partition, Offset from);

// The least time until retention takes the record at an offset; by size, at the rate at which the log has
// grown since. Nothing if it never will.
std::optional<Millis> time_until_retention(const Partition& partition, const config::TopicConfig& config,
                                           Offset offset, Timestamp now);

}  // namespace daftar::partition
