#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daftar/storage/file_system.h"

namespace daftar::storage {

// Keeps the most recently opened segment files open, so that descriptors are bounded however many
// partitions there are. Any thread may call it.
class FileCache {
 public:
  FileCache(FileSystem& file_system, std::size_t capacity) : file_system_(file_system), capacity_(capacity) {}

  FileSystem& file_system() const { return file_system_; }
  // Returns the slot, for `forget`.
  std::size_t keep(std::shared_ptr<File> file);
  void forget(std::size_t slot, const File* file);
  void clear();

 private:
  FileSystem& file_system_;
  const std::size_t capacity_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<File>> slots_;
  std::size_t next_ = 0;
};

// One segment's file, opened on demand. Names are used again, by compaction and by a recreated topic, so the
// file is retired before its name is given up and cannot be opened after that. Any thread may call it.
class CachedFile {
 public:
  CachedFile(FileCache& cache, std::string path) : cache_(cache), path_(std::move(path)) {}

  // Null once retired.
  std::shared_ptr<File> open(FileSystem::IfMissing if_missing = FileSystem::IfMissing::kFail);
  // Null unless it is open already. Never waits.
  std::shared_ptr<File> if_open();
  // False if it has been retired.
  bool rename(const std::string& to);
  // Returns the path that it had.
  std::string retire();
  bool retired() const { return retired_; }

 private:
  FileCache& cache_;
  std::mutex mutex_;
  std::string path_;
  std::weak_ptr<File> file_;
  std::size_t slot_ = 0;
  std::atomic<bool> retired_ = false;
};

// After a failed sync nobody knows what the file holds, and trying again may falsely succeed. So these throw
// SyncFailed, which is not an IoError and which nothing in the broker catches.
class SyncFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
void must_sync(File& file);
bool must_sync_everything(FileSystem& file_system);
void must_sync_directory(FileSystem& file_system, const std::string& path);

// Runs `action`, and returns false if it ran out of space or descriptors.
template <class Action>
bool unless_short(Action&& action) {
  try {
    std::forward<Action>(action)();
    return true;
  } catch (const IoError& error) {
    if (!error.is_shortage()) throw;
    return false;
  }
}

}  // namespace daftar::storage
