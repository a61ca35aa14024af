#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "daftar/storage/context.h"
#include "journal_files.h"

namespace daftar::storage {

// Commits the journal's rounds, one at a time, on the journal's executor.
class JournalWriter {
 public:
  struct Hooks {
    std::function<void(const Round&)> committed;
    std::function<void(const JournalMark&)> switched;
  };

  JournalWriter(Context& context, JournalFiles& files, Hooks hooks);

  // Any thread may call these.
  //
  // Asks it to go on in the other file, which must be free.
  void request_switch();
  // Since the last switch: the bytes in the journal, and the bytes that it only refers to.
  std::uint64_t journalled_bytes() const { return journalled_; }
  std::uint64_t referenced_bytes() const { return referenced_; }
  // How much it can write without more of the volume.
  std::uint64_t room() const { return room_; }

 private:
  void work();
  void sync_large_appends();
  void encode();
  bool write();
  void publish_sizes();

  Context& context_;
  JournalFiles& files_;
  Hooks hooks_;

  std::optional<Round> round_;  // Stays here while the volume has no room for it.
  Buffer encoded_;
  std::size_t payload_size_ = 0;
  bool waiting_for_room_ = false;

  std::atomic<bool> switch_wanted_ = false;
  std::atomic<std::uint64_t> journalled_ = 0;
  std::atomic<std::uint64_t> referenced_ = 0;
  std::atomic<std::uint64_t> room_ = 0;
};

}  // namespace daftar::storage
