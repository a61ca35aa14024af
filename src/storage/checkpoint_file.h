#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/storage/log.h"
#include "journal_files.h"

namespace daftar::storage {

struct SavedLog {
  LogId id;
  std::string name;
  Offset start{};
  Offset end{};
  Offset cleaned_end{};
  std::uint64_t revision = 0;
  std::vector<SegmentInfo> segments;
  Bytes derived;  // Empty if nothing was saved.
};

// Every log as it stood at some moment at or after the mark, with all its segments synced that far. Replay
// starts at the mark and skips what the checkpoint already has.
struct Checkpoint {
  JournalMark mark;
  std::vector<SavedLog> logs;
};

// The checkpoint on disk, in two copies that are overwritten one after the other. A crash can tear only one,
// damage to one costs nothing, and a full volume is no obstacle unless the checkpoint has grown. One thread
// at a time.
class CheckpointFile {
 public:
  // Of the whole data directory.
  static constexpr std::uint32_t kFormatVersion = 1;

  explicit CheckpointFile(FileSystem& file_system) : file_system_(file_system) {}

  // The newest sound copy, if any. Changes nothing, and throws CannotOpen if it is of a later format.
  std::optional<Checkpoint> read();
  // Makes what `read` returned durable, in both copies if there is room.
  void secure();
  void write(const Checkpoint& checkpoint);

 private:
  void write_copy(std::size_t index, ByteView bytes);

  FileSystem& file_system_;
  std::array<std::shared_ptr<File>, 2> files_;
  std::uint64_t sequence_ = 0;
  std::size_t newest_ = 0;
  Bytes lone_copy_;  // What `read` found, if it was in one copy only.
};

}  // namespace daftar::storage
