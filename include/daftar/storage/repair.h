#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daftar/storage/compaction.h"
#include "daftar/storage/store.h"

// Checking and mending a data directory that no broker is using. All of it waits for the disk, and throws
// CannotOpen for a directory that is not Daftar's, or is of a later format.
namespace daftar::storage {

struct Finding {
  std::string file;
  std::string problem;
  // The offsets [from, to) of this log are lost. It is empty if none is known to be.
  std::string log;
  Offset from{};
  Offset to{};
  bool harmless = false;  // A start mends it, and a power cut may have caused it.
};

struct Report {
  std::vector<Finding> findings;
  std::uint64_t logs = 0;
  std::uint64_t segments = 0;
  std::uint64_t bytes = 0;
  std::string aside;  // Where a repair has put what was damaged.
  bool holds_deletions = false;

  bool sound() const;
};

// What storage cannot know of its logs.
struct LogRules {
  MakeDerived make_derived;
  std::function<std::vector<AbortedRange>(Derived&)> aborted;
  // Whether a log holds the broker's own state, which may be what keeps other logs' records from deletion.
  std::function<bool(const LogId& id, std::string_view name)> holds_state;
};

void require_data_directory(FileSystem& file_system);

// Reads every byte that a broker would, and changes nothing.
Report verify(FileSystem& file_system, const LogRules& rules);

// Keeps all that is sound, at its own offsets, and moves the rest into a new directory under `damaged`. Then
// it calls `reconcile`, which may open a Store, unless there was nothing to do. It may be cut at any point
// and run again; until it has finished, no broker starts.
Report repair(FileSystem& file_system, const Environment& environment, const LogRules& rules,
              const std::function<void(Report&)>& reconcile);

// Throws CannotOpen if a repair of the directory, or the backup that was making it, has not finished.
FileSystem& unless_unfinished(FileSystem& file_system);

using OnBatch = std::function<void(const record::Batch& batch, Spot at)>;
// Shows a segment's file in order, going by nothing but its name and its bytes.
void dump_segment(FileSystem& file_system, const std::string& path, const OnBatch& on_batch,
                  const std::function<void(const Damage&)>& on_damage);

}  // namespace daftar::storage
