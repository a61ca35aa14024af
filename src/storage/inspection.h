#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daftar/storage/repair.h"
#include "replay_plan.h"
#include "survey.h"

// All that can be told of a stopped data directory by reading it. `verify` reports it, and `repair` acts on
// it.
namespace daftar::storage {

// A segment's bytes as they are found: a file, overlaid by what the journal holds.
struct FoundSegment {
  SegmentInfo info;  // Once it is examined, as it should be recorded, unless it has damage.
  std::string file;  // Its path, or empty if there is none.
  std::uint64_t file_size = 0;
  std::vector<Growth::Piece> pieces;
  Bounds bounds;
  bool recorded =
      false;  // Whether its index may be believed, since the checkpoint and the journal account for it.
  std::vector<Damage> damage;  // One of no bytes is a gap.
};

struct FoundLog {
  SavedLog saved;  // With no segments.
  std::vector<FoundSegment> segments;
  std::vector<AbortedRange> aborted;
  bool has_directory = false;
  bool foreign_directory = false;
};

struct Inspection {
  Report report;
  std::vector<FoundLog> logs;
  JournalReader::Files journal;
  std::array<bool, 2> checkpoint_damaged{};
  bool journal_damaged = false;
  bool resumed = false;  // A repair was cut short.
  bool state_lost = false;
};

// Every log, from the checkpoint and the journal or from what is left of them. It notes their damage.
ReplayPlan read_metadata(FileSystem& file_system, Inspection& inspection);

Inspection inspect(FileSystem& file_system, const LogRules& rules, Timestamp now);

Survey survey_of(FileSystem& file_system, const JournalReader::Files& journal, const FoundSegment& segment);

}  // namespace daftar::storage
