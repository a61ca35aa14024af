#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "checkpoint_file.h"
#include "daftar/storage/store.h"
#include "log_table.h"

namespace daftar::storage {

// Frees the journal by syncing segments, beside ongoing writes. A checkpoint goes:
//
//   1. The journal switches files, which gives the mark.
//   2. Each log is noted as it stands then, uncommitted changes included.
//   3. The journal syncs, so that all that was noted is committed.
//   4. Segments are written and synced that far, and dropped logs are removed.
//   5. The checkpoint file is written, which frees the journal's other file.
//
// If space runs out it starts again from 2 until there is some. Any thread may call it.
class Checkpointer {
 public:
  struct Hooks {
    Task switch_journal;  // Leads to a call of `begin`.
    Task ended;           // After each attempt, on a worker.
  };

  Checkpointer(Context& context, LogTable& logs, CheckpointFile& file, Hooks hooks)
      : context_(context), logs_(logs), file_(file), hooks_(std::move(hooks)) {}

  // Starts one unless one is under way.
  void suggest();
  // Makes sure that one notes the logs after this call, and posts `done` when it has ended or got stuck.
  void demand(OnCheckpoint done);
  void begin(const JournalMark& mark);
  bool idle() const;

 private:
  struct Dirty {
    LogPtr log;
    SegmentPtr segment;
    std::uint64_t size = 0;
    std::uint32_t index_entries = 0;
  };
  struct Attempt {
    Checkpoint checkpoint;
    std::vector<Dirty> dirty;
    std::vector<Dirty> trimmed;
    std::vector<OnCheckpoint> waiting;
  };

  void note_logs(const JournalMark& mark);
  void store(Attempt& attempt);
  void sync_segments(const std::vector<Dirty>& dirty) const;
  void end(Attempt& attempt, bool stored);

  Context& context_;
  LogTable& logs_;
  CheckpointFile& file_;
  Hooks hooks_;

  mutable std::mutex mutex_;
  bool running_ = false;
  std::vector<OnCheckpoint> waiting_;  // For a checkpoint that has not noted the logs yet.
};

}  // namespace daftar::storage
