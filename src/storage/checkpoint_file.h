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

  static std::string name(std::size_t index);

  explicit CheckpointFile(FileSystem& file_system) : file_system_(file_system) {}

  // The newest sound copy, if any. Changes nothing, and throws CannotOpen if it is of a later format.
  std::optional<Checkpoint> read();
  bool found_sound(std::size_t index) const { return found_[index] != 0; }
  // Makes what `read` returned durable, in both copies if there is room.
  void secure();
  void write(const Checkpoint& checkpoint);

  // Each checkpoint also leaves a list of the logs' ids, names, starts and ends, which segments do not tell.
  // It is never synced, and serves only a repair that finds no sound copy. Empty if it is not sound either.
  std::vector<SavedLog> read_roster() const;

 private:
  void write_roster(const Checkpoint& checkpoint) const;
  void write_copy(std::size_t index, ByteView bytes);

  FileSystem& file_system_;
  std::array<std::shared_ptr<File>, 2> files_;
  std::array<std::uint64_t, 2> found_{};  // The sequence number that `read` found in each copy, or 0.
  std::uint64_t sequence_ = 0;
  std::size_t newest_ = 0;
  Bytes lone_copy_;  // What `read` found, if it was in one copy only.
};

}  // namespace daftar::storage
