#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/record/batch.h"
#include "daftar/storage/file_cache.h"
#include "daftar/storage/index.h"
#include "daftar/storage/tail.h"

namespace daftar::storage {

inline constexpr Timestamp kNever = std::numeric_limits<Timestamp>::max();
inline constexpr Offset kUnknownEnd{std::numeric_limits<std::int64_t>::max()};

// What a checkpoint records of a segment: all that is needed to serve it without reading it first.
struct SegmentInfo {
  Offset base{};
  Offset end{};  // It covers [base, end); after compaction, with gaps.
  std::uint64_t size = 0;
  std::uint64_t revision = 0;  // Not 0 if compaction or a repair wrote it.
  LeaderEpoch leader_epoch{};  // Of every batch in it.
  Timestamp max_timestamp = kNoTimestamp;
  Timestamp created_at = 0;  // By the broker's clock, like the next.
  Timestamp appended_at = 0;
  Timestamp next_horizon = kNever;  // When compaction may next drop a tombstone from it.
  std::uint32_t index_entries = 0;
  std::uint64_t last_indexed_position = 0;

  // Accounts for a batch at the end, and returns its index entry if it gets one.
  std::optional<IndexEntry> extend(const record::BatchHeader& header);
  // What its age is judged by: its newest record's time or, if none has one, when that arrived.
  Timestamp newest() const { return max_timestamp >= 0 ? max_timestamp : appended_at; }

  void write(ByteWriter& out) const;
  static SegmentInfo read(ByteReader& in);
};

// Where in a segment a batch begins, and the offset that it must not begin below.
struct Spot {
  std::uint64_t position = 0;
  Offset offset{};
};

// A stretch of a segment with no sound batch in it.
struct Damage {
  Spot from;
  Spot to;
  const char* fault = "";  // What is wrong where it begins.
};

// One file of a log. All but `file` is guarded by the log's lock.
//
// Invariants: tail.begin() <= written <= info.size == tail.end(), so every byte is in the file or in memory,
// and checkpointed <= committed <= info.size. Bytes leave memory only once they are written and committed.
struct Segment {
  // `known` describes what is in the file, synced and checkpointed.
  Segment(const SegmentInfo& known, std::string path, FileCache& files,
          std::atomic<std::size_t>& tail_memory);

  // Sealed and checkpointed: the journal has nothing more to say of it, so it may be removed or rewritten.
  bool settled() const { return sealed && checkpointed == info.size; }
  void forget_written_bytes() { tail.forget_before(std::min(written, committed)); }

  SegmentInfo info;
  std::uint64_t committed;
  Timestamp committed_max_timestamp;
  std::uint64_t written;
  std::uint64_t checkpointed;
  bool name_synced;  // Guarded by the log's directory instead.
  bool sealed = false;
  // What reads have met. It only says where to go on: each read judges the bytes afresh.
  std::vector<Damage> damage;
  Tail tail;
  Index index;
  CachedFile file;
};

using SegmentPtr = std::shared_ptr<Segment>;

// File names within a log's directory.
std::string segment_name(Offset base);
std::string index_name(Offset base);
std::string cleaned_name(Offset base, std::uint64_t revision);  // Until it takes its segment's name.
bool is_segment_file_name(std::string_view name);               // Any of the three.

}  // namespace daftar::storage
