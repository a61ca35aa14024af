#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "checkpoint_file.h"
#include "daftar/storage/store.h"
#include "journal_files.h"

namespace daftar::storage {

struct Recovered {
  std::unique_ptr<JournalFiles> journal;
  std::vector<LogPtr> logs;
  std::optional<JournalMark> unfinished_checkpoint;
  bool replayed = false;  // Whether the journal held any change.
};

// Brings back exactly what the journal had committed, or formats an empty directory. It needs no free space,
// and may itself be cut at any point: it only ever removes what the checkpoint and the journal show to be
// dead.
Recovered recover(Context& context, CheckpointFile& checkpoint_file, const MakeDerived& make_derived);

}  // namespace daftar::storage
