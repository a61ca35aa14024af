#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daftar/base/bytes.h"

namespace daftar::storage {

// A segment's first batch is indexed, and then each that starts this far past the last one indexed.
inline constexpr std::uint64_t kIndexInterval = 16 * kKiB;

struct IndexEntry {
  Offset offset{};  // The batch's base offset.
  std::uint64_t position = 0;
  Timestamp max_timestamp_before = kNoTimestamp;  // Over the segment's earlier batches, so it never falls.
  bool operator==(const IndexEntry&) const = default;
};

// A segment's sparse index by offset and by time. Only a suffix of it need be in memory; the rest is in the
// index file, or else can be rebuilt from the segment. Not thread-safe.
class Index {
 public:
  // Starts with `count` entries, all left in the file.
  explicit Index(std::uint32_t count = 0) : unloaded_(count), saved_(count) {}

  void add(const IndexEntry& entry) { loaded_.push_back(entry); }

  // Where to start looking for an offset, or for the first record at or after a time. Nothing if the answer
  // is among the entries that are not loaded.
  std::optional<IndexEntry> before(Offset offset);
  std::optional<IndexEntry> before_time(Timestamp time);

  std::uint32_t unloaded() const { return unloaded_; }
  // `entries` are the index's first ones; ignored unless they reach those that are loaded.
  void load(std::span<const IndexEntry> entries);
  // Frees saved entries but for the last `keep`, unless older ones were looked at since the previous call.
  void unload(std::uint32_t keep);

  std::uint32_t saved() const { return saved_; }
  // The entries from saved() up to `count`.
  std::vector<IndexEntry> unsaved(std::uint32_t count) const;
  void mark_saved(std::uint32_t count) { saved_ = count; }

 private:
  std::optional<IndexEntry> preceding(std::vector<IndexEntry>::const_iterator after);

  std::vector<IndexEntry> loaded_;
  std::uint32_t unloaded_;  // Invariant: unloaded_ <= saved_.
  std::uint32_t saved_;
  std::uint32_t lowest_used_ = UINT32_MAX;
};

// The index file is an array of entries, each with a checksum. `identity` names the segment and is part of
// every checksum, so a file left over from another segment never passes.
inline constexpr std::size_t kIndexEntrySize = 28;
Bytes encode_index(std::span<const IndexEntry> entries, std::uint32_t first_slot, std::uint32_t identity);
// One for each slot, and empty where that fails its checksum.
std::vector<std::optional<IndexEntry>> decode_index(ByteView bytes, std::uint32_t identity);

}  // namespace daftar::storage
