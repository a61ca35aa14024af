#pragma once

#include <atomic>

#include "daftar/base/environment.h"
#include "daftar/storage/file_cache.h"
#include "daftar/storage/journal.h"
#include "daftar/storage/space.h"

namespace daftar::storage {

struct StoreLimits {
  std::uint64_t journal_bytes = 512 * kMiB;
  // Tails are written out and freed above this, and producers wait above twice this.
  std::size_t tail_bytes = 64 * kMiB;
  std::size_t open_files = 1024;
  // From this size, one round's bytes for a segment are synced there and not copied into the journal.
  std::size_t by_reference_bytes = 256 * kKiB;
  // From this size, a run of whole blocks is written past the page cache.
  std::size_t direct_write_bytes = 128 * kKiB;
  // From this many, a checkpoint syncs the whole volume and not each segment.
  std::size_t sync_everything_segments = 128;
};

// What all the logs of a store share.
struct Context {
  Context(const Environment& outside, FileSystem& disk, const StoreLimits& given)
      : environment(outside),
        file_system(disk),
        limits(given),
        files(disk, given.open_files),
        space(disk, given.journal_bytes),
        journal(outside.journal) {}

  Environment environment;
  FileSystem& file_system;
  const StoreLimits limits;
  std::atomic<std::size_t> tail_memory = 0;
  std::atomic<bool> closing = false;  // Long background work gives up when it sees this.
  FileCache files;
  Space space;
  Journal journal;
};

}  // namespace daftar::storage
