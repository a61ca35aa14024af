#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "daftar/base/guarded.h"
#include "daftar/storage/file_system.h"

namespace daftar::storage {

// Decides, without touching the disk, whether the volume has room for a record. Free space as last measured
// must cover every byte that is accepted but not yet in a segment, the journal's growth, and headroom for
// commits, checkpoints and deletions.
//
// Another program may fill the volume regardless. Against that there is a reserve file, which is given up
// when the journal or a checkpoint needs its room. Any thread may call it.
class Space {
 public:
  // A new segment may need a directory, an id file, an index and a partly filled block.
  static constexpr std::uint64_t kSegmentOverhead = 16 * kKiB;

  Space(FileSystem& file_system, std::uint64_t journal_max_bytes)
      : file_system_(file_system), journal_max_(journal_max_bytes), journal_limit_(journal_max_bytes) {}

  bool has_room(std::uint64_t bytes) const { return !stuck_ && promised_ + bytes <= limit_; }
  void promise(std::uint64_t bytes) { promised_ += bytes; }
  // Promised bytes that are now written, or never will be.
  void settle(std::uint64_t bytes) { settled_ += bytes; }

  // The most that the data directory may hold; 0 for no limit. Only records are held to it: commits,
  // deletions and compaction must go on for the directory ever to shrink.
  std::uint64_t ceiling() const { return ceiling_; }
  void set_ceiling(std::uint64_t bytes) { ceiling_ = bytes; }
  bool below_ceiling(std::uint64_t bytes) const;
  // `count` gives what all segments take, written or not.
  void recount(const std::function<std::uint64_t()>& count);

  // What the two journal files may hold together: the setting, or less on a small or crowded volume.
  std::uint64_t journal_limit() const { return journal_limit_; }
  void set_journal_size(std::uint64_t bytes) { journal_size_ = bytes; }

  // Set while a checkpoint cannot finish for want of space.
  bool stuck() const { return stuck_; }
  void set_stuck(bool stuck) { stuck_ = stuck; }

  // As last measured.
  VolumeSpace volume() const { return *volume_.lock(); }

  // These wait for the disk.
  void measure();
  void restore_reserve();
  bool give_up_reserve();  // False if there was none.

 private:
  void measure_locked();
  std::uint64_t journal_under_ceiling() const;

  FileSystem& file_system_;
  const std::uint64_t journal_max_;
  std::atomic<std::uint64_t> journal_limit_;
  std::atomic<std::uint64_t> journal_size_ = 0;
  // These two only rise, and `limit_` is how far `promised_` may.
  std::atomic<std::uint64_t> promised_ = 0;
  std::atomic<std::uint64_t> settled_ = 0;
  std::atomic<std::uint64_t> limit_ = 0;
  std::atomic<bool> stuck_ = false;
  Guarded<VolumeSpace> volume_;

  std::atomic<std::uint64_t> ceiling_ = 0;
  std::atomic<std::uint64_t> freed_ = 0;  // Segments take `promised_` less this, modulo 2^64.
  std::mutex count_mutex_;

  std::mutex mutex_;
  std::uint64_t reserve_wanted_ = 0;
  std::uint64_t reserve_size_ = 0;  // What was wanted when it was made.
  bool reserve_held_ = false;
  bool reserve_given_up_ = false;
};

}  // namespace daftar::storage
