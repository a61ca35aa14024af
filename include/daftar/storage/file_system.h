#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "daftar/base/bytes.h"

// The seam under storage. Any thread may call any of it, and every failure throws IoError.
//
// Nothing survives a power cut until it is synced: a file's bytes and size by File::sync, and a name that was
// made, changed or removed by sync_directory on the directory that holds it.
namespace daftar::storage {

// Its message names the operation and the path.
class IoError : public std::system_error {
 public:
  using std::system_error::system_error;

  bool is(std::errc error) const { return code() == error; }
  // Space or descriptors ran out: nothing is broken, and the same call may work later.
  bool is_shortage() const {
    return is(std::errc::no_space_on_device) || code().value() == EDQUOT ||
           is(std::errc::too_many_files_open) || is(std::errc::too_many_files_open_in_system);
  }
};

class File {
 public:
  virtual ~File() = default;

  // Returns how many bytes were read, which is less than asked only at the end of the file.
  virtual std::size_t read(std::uint64_t position, std::span<char> into) = 0;
  // Fills all of `into` if that needs no wait for the disk, and says whether it did. Never throws.
  virtual bool read_cached(std::uint64_t position, std::span<char> into) = 0;

  // Writes all the parts, end to end. After a failure any of the bytes may have been written.
  virtual void write(std::uint64_t position, std::span<const ByteView> parts) = 0;
  // The same, past the page cache where the file system allows. The position, and each part's address and
  // size, are multiples of kBlockSize.
  virtual void write_direct(std::uint64_t position, std::span<const ByteView> parts) = 0;

  // Starts writing dirty pages out and does not wait, so that syncs of many files overlap.
  virtual void start_sync() = 0;
  virtual void sync() = 0;

  virtual std::uint64_t size() = 0;
  virtual void truncate(std::uint64_t size) = 0;
  // Grows the file to `size` with blocks that are really its own.
  virtual void allocate(std::uint64_t size) = 0;
  // Forgets the file's clean pages in the page cache.
  virtual void drop_cache() = 0;
};

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;
  std::uint64_t size = 0;  // Of a file.
};

struct VolumeSpace {
  std::uint64_t capacity = 0;
  std::uint64_t available = 0;
};

// Paths are relative to the data directory, with `/` between their parts; the directory itself is "".
class FileSystem {
 public:
  enum class IfMissing { kFail, kCreate };

  virtual ~FileSystem() = default;

  // For reading and writing. An open file stays usable when its name is changed or removed.
  virtual std::shared_ptr<File> open(const std::string& path, IfMissing if_missing) = 0;
  // Sorted by name.
  virtual std::vector<DirectoryEntry> list(const std::string& directory) = 0;
  // Does nothing if it is there already.
  virtual void make_directory(const std::string& path) = 0;
  // Replaces a file at `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Removes a file, or a directory and all in it. Does nothing if there is none.
  virtual void remove(const std::string& path) = 0;
  virtual void sync_directory(const std::string& path) = 0;
  // Syncs every file and name at once, which for thousands is several times cheaper than one by one. False,
  // with nothing done, where that would not be as sure.
  virtual bool sync_everything() = 0;
  virtual VolumeSpace space() = 0;
};

}  // namespace daftar::storage
