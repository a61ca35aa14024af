#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "daftar/base/buffer.h"
#include "daftar/base/environment.h"
#include "journal_reader.h"

namespace daftar::storage {

// The journal on disk: two files, used in turn and overwritten in place. Rounds are written to one while a
// checkpoint frees the other. One thread at a time.
class JournalFiles {
 public:
  static constexpr std::size_t kHeaderSize = RoundHeader::kSize;

  using Visit = std::function<void(ByteView payload, JournalSpot payload_place)>;

  // Whether there are files that hold more than `begin` wrote.
  static bool used(FileSystem& file_system);
  static void format(FileSystem& file_system);
  // Makes new files with an empty round at the mark, so that the loss of the first rounds shows like any
  // other.
  static void begin(FileSystem& file_system, Random& random, const JournalMark& mark);

  JournalFiles(FileSystem& file_system, Random& random);

  // Visits each whole round from the mark on, and gets ready to write after the last. Throws NeedsRepair if
  // what follows is damage and not a torn tail. Returns the second file's mark if the rounds went on into it.
  std::optional<JournalMark> replay(const JournalMark& from, const Visit& visit);
  void read(JournalSpot place, std::span<char> into);
  void drop_cache();

  Ticket next_ticket() const { return next_.ticket; }
  std::uint64_t used_bytes() const { return position_; }
  // False if only empty rounds have been written since this run last switched files.
  bool holds_changes() const { return holds_changes_; }
  // How much can be written before the current file has to grow.
  std::uint64_t room() const { return sizes_[next_.file] - std::min(position_, sizes_[next_.file]); }
  std::uint64_t size_on_disk() const { return sizes_[0] + sizes_[1]; }

  // The payload is in `round` after kHeaderSize bytes. If this throws IoError, it may be called again.
  void write(const Buffer& round, std::size_t payload_size, bool sync);
  // Goes on in the other file, which a checkpoint must have freed.
  JournalMark switch_file();
  // Cuts the files back to their first size if they hold nothing beyond it. No checkpoint may be unfinished.
  void shrink();

 private:
  void grow_ahead(std::uint64_t end);

  JournalReader::Files files_;
  std::array<std::uint64_t, 2> sizes_{};
  JournalMark next_;  // What the next round will say, and its file.
  std::uint64_t position_ = 0;
  bool holds_changes_ = true;
  Ticket synced_{};
  std::uint32_t run_;  // Differs from start to start, so rounds left by an earlier run never chain on.
};

}  // namespace daftar::storage
