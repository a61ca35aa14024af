#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daftar/storage/file_system.h"

// A disk in memory, for one thread, that promises no more than POSIX does. When its power is cut:
//
// - Each write since its file's last sync, direct or not, is kept, lost or torn. A 512-byte sector ends up
//   with what it held at that sync or after one of those writes, whatever its neighbours do. Where the file
//   had no synced bytes, a lost sector reads as zeros.
// - Each change of size since that sync, by a write, allocate or truncate, holds or does not.
// - Each name made, changed or removed since its directory's last sync is kept or forgotten, whatever happens
//   to the others. Syncing a file does not sync its name. A rename is atomic, and one between directories is
//   safe once both are synced. Removing a directory removes the names in it one by one.
// - Some cuts keep everything and some lose everything, since bugs gather at the extremes.
//
// Misuse throws std::logic_error: a direct write that is not aligned, or that lands on a page with unsynced
// buffered bytes.
namespace daftar::testing {

// The process died here. It is no std::exception, so that the code under test cannot handle it by accident.
struct PowerCut {};

class SimulatedDisk final : public storage::FileSystem {
 public:
  explicit SimulatedDisk(std::uint64_t seed, std::uint64_t capacity = kGiB);
  ~SimulatedDisk() override;

  std::shared_ptr<storage::File> open(const std::string& path, IfMissing if_missing) override;
  std::vector<storage::DirectoryEntry> list(const std::string& directory) override;
  void make_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;
  bool sync_everything() override;  // Declines half of the time.
  storage::VolumeSpace space() override;

  // The `count`-th change or sync from now, where 1 is the next, is done in part, in full or not at all, and
  // throws PowerCut. So does every operation after it, until cut_power or revive.
  void fail_after(std::uint64_t count);
  void fail_now();
  bool has_failed() const;

  // The `count`-th operation of that kind from now throws IoError, and the disk then works again. A write is
  // done in part first. A file that fails to sync fares as in a power cut, since the kernel forgets what it
  // could not write.
  enum class Operation { kRead, kWrite, kSync };
  void refuse_after(Operation kind, std::uint64_t count, std::errc error = std::errc::io_error);
  void call_off_failures();
  // How many such errors this process has met.
  std::uint64_t refused(Operation kind) const;
  // While so, whatever needs a new descriptor fails.
  void set_out_of_descriptors(bool out);
  // Called before each read that may wait, each change and each sync, which is where a real thread would
  // sleep.
  void on_wait(std::function<void()> hook);

  // Both end the process: a failure still to come is called off, and files that are open only throw PowerCut.
  void cut_power();
  void revive();  // As after `kill -9`: nothing is lost, and what was unsynced still is.

  // Space comes in blocks of kBlockSize. A directory takes one, a hole takes none, an overwrite needs none,
  // and a removed file keeps its blocks while it is open. A write that does not fit is done as far as it
  // does.
  void set_capacity(std::uint64_t bytes);

  std::uint64_t syncs() const;  // Of files and directories.
  std::uint64_t open_files() const;
  std::uint64_t bytes_written() const;
  std::uint64_t used() const;

  // For looking and for doing damage. They are never counted, failed or short of space, and they leave the
  // file that they change synced.
  bool exists(const std::string& path) const;
  std::vector<std::string> files() const;  // The path of every file, sorted.
  Bytes contents(const std::string& path) const;
  void overwrite(const std::string& path, std::uint64_t position, ByteView bytes);
  void set_contents(const std::string& path, ByteView bytes);

 private:
  struct State;
  class Handle;
  std::shared_ptr<State> state_;  // Shared with the open files, which may outlive the disk.
};

}  // namespace daftar::testing
