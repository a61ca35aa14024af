#include "daftar/storage/file_cache.h"

#include <utility>

namespace daftar::storage {
namespace {

auto must(const auto& sync) {
  try {
    return sync();
  } catch (const IoError& error) {
    // Without a descriptor the sync was never tried.
    if (error.is(std::errc::too_many_files_open) || error.is(std::errc::too_many_files_open_in_system)) throw;
    throw SyncFailed(error.what());
  }
}

}  // namespace

// A file that leaves the cache is closed outside the lock, since closing a removed one frees its blocks.

std::size_t FileCache::keep(std::shared_ptr<File> file) {
  const std::scoped_lock lock{mutex_};
  const std::size_t slot = std::exchange(next_, (next_ + 1) % capacity_);
  if (slot == slots_.size()) slots_.emplace_back();
  slots_[slot].swap(file);
  return slot;
}

void FileCache::forget(std::size_t slot, const File* file) {
  std::shared_ptr<File> closing;
  const std::scoped_lock lock{mutex_};
  if (slot < slots_.size() && slots_[slot].get() == file) closing.swap(slots_[slot]);
}

void FileCache::clear() {
  std::vector<std::shared_ptr<File>> closing;
  const std::scoped_lock lock{mutex_};
  closing.swap(slots_);
  next_ = 0;
}

std::shared_ptr<File> CachedFile::open(FileSystem::IfMissing if_missing) {
  const std::scoped_lock lock{mutex_};
  if (retired_) return nullptr;
  std::shared_ptr<File> file = file_.lock();
  if (!file) {
    file = cache_.file_system().open(path_, if_missing);
    file_ = file;
    slot_ = cache_.keep(file);
  }
  return file;
}

std::shared_ptr<File> CachedFile::if_open() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  return lock ? file_.lock() : nullptr;
}

bool CachedFile::rename(const std::string& to) {
  const std::scoped_lock lock{mutex_};
  if (retired_) return false;
  cache_.file_system().rename(path_, to);
  path_ = to;
  return true;
}

std::string CachedFile::retire() {
  const std::scoped_lock lock{mutex_};
  retired_ = true;
  if (const auto file = std::exchange(file_, {}).lock()) cache_.forget(slot_, file.get());
  return path_;
}

void must_sync(File& file) {
  must([&] { file.sync(); });
}

bool must_sync_everything(FileSystem& file_system) {
  return must([&] { return file_system.sync_everything(); });
}

void must_sync_directory(FileSystem& file_system, const std::string& path) {
  must([&] { file_system.sync_directory(path); });
}

}  // namespace daftar::storage
