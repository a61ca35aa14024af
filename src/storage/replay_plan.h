#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "checkpoint_file.h"
#include "journal_entry.h"
#include "journal_files.h"

namespace daftar::storage {

// How the journal has extended a segment since the checkpoint.
struct Growth {
  struct Piece {
    JournalSpot place;
    std::uint64_t position = 0;  // In the segment.
    std::uint64_t size = 0;
  };

  std::uint64_t synced = 0;   // The segment's file holds this much.
  std::vector<Piece> pieces;  // The journal holds what follows, and perhaps some of that too.
  std::uint64_t size = 0;
};

struct PlannedLog {
  SavedLog saved;  // With trims and compactions applied, and an empty SegmentInfo for each new segment.
  std::map<Offset, Growth> growth;
  Offset end_at_least{};  // See `doubt_ends`.

  // How much of a segment its file holds, and how much there is of it.
  std::uint64_t synced_size(const SegmentInfo& segment) const;
  std::uint64_t full_size(const SegmentInfo& segment) const;
  // False if the journal holds all that there is of it.
  bool needs_its_directory() const;
};

// Works out, without touching a file, what the checkpoint and the journal after it add up to. The checkpoint
// may already hold some of the journal's entries, so each is applied only if it is news.
class ReplayPlan {
 public:
  explicit ReplayPlan(std::vector<SavedLog> logs);

  void apply(ByteView payload, JournalSpot place);
  // For a repair that knows where logs ended but not their segments: every append is then news.
  void doubt_ends();
  // For a repair: a log whose creation may be lost. A topic that has its name must have been deleted.
  void introduce(const LogId& id, const std::string& name);
  // Forgets the segments below each log's start, whose files may be gone.
  void finish();

  const std::map<LogId, PlannedLog>& logs() const { return logs_; }
  const std::set<std::string>& dropped_names() const { return dropped_names_; }

 private:
  static void append(PlannedLog& log, const JournalEntry& entry, JournalSpot place);
  static void replace(PlannedLog& planned, const SegmentInfo& cleaned);

  std::map<LogId, PlannedLog> logs_;
  std::set<std::string> dropped_names_;
};

}  // namespace daftar::storage
