#include "daftar/storage/posix_file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstring>
#include <mutex>
#include <utility>

#include "daftar/base/buffer.h"
#include "daftar/base/result.h"

namespace daftar::storage {
namespace {

constexpr mode_t kFileMode = 0640;
constexpr mode_t kDirectoryMode = 0750;
constexpr int kOpenDirectory = O_RDONLY | O_DIRECTORY;

// The path is quoted and escaped, so that the message is one line whatever it holds.
[[noreturn]] void fail(int error, std::string_view action, std::string_view path) {
  throw IoError(error, std::generic_category(), fmt::format("cannot {} {:?}", action, path));
}

// Repeats a system call that a signal interrupted.
auto uninterrupted(const auto& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Before Linux 5.8 syncfs hid write errors, and some network and FUSE file systems do nothing for it.
bool syncs_whole_volumes(int directory) {
  utsname system{};
  struct statfs volume{};
  if (::uname(&system) < 0 || ::strverscmp(system.release, "5.8") < 0 || ::fstatfs(directory, &volume) < 0)
    return false;
  return volume.f_type == EXT4_SUPER_MAGIC || volume.f_type == XFS_SUPER_MAGIC;
}

class Descriptor {
 public:
  Descriptor() = default;
  // Not open if that fails, and errno says why.
  Descriptor(int directory, const char* path, int flags)
      : number_(uninterrupted([&] { return ::openat(directory, path, flags | O_CLOEXEC, kFileMode); })) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// Returns the error that stopped it, or zero.
int write_all(int file, std::uint64_t position, std::span<const ByteView> parts) {
  std::array<iovec, IOV_MAX> vectors;
  std::size_t done = 0;  // Bytes of `parts` that are written.
  while (true) {
    for (; !parts.empty() && done >= parts.front().size(); parts = parts.subspan(1))
      done -= parts.front().size();
    if (parts.empty()) return 0;
    const std::size_t count = std::min(parts.size(), vectors.size());
    for (std::size_t i = 0; i < count; ++i) {
      const ByteView part = parts[i].substr(i == 0 ? done : 0);
      vectors[i] = {const_cast<char*>(part.data()), part.size()};
    }
    const ssize_t written = uninterrupted([&] {
      return ::pwritev(file, vectors.data(), static_cast<int>(count), static_cast<off_t>(position));
    });
    if (written <= 0) return written < 0 ? errno : EIO;
    position += static_cast<std::size_t>(written);
    done += static_cast<std::size_t>(written);
  }
}

bool is_aligned(ByteView part) {
  return reinterpret_cast<std::uintptr_t>(part.data()) % kBlockSize == 0 && part.size() % kBlockSize == 0;
}

class PosixFile final : public File {
 public:
  PosixFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::size_t read(std::uint64_t position, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count = checked("read", [&] {
        return ::pread(file_.get(), into.data() + done, into.size() - done,
                       static_cast<off_t>(position + done));
      });
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  bool read_cached(std::uint64_t position, std::span<char> into) override {
    const iovec vector{into.data(), into.size()};
    return ::preadv2(file_.get(), &vector, 1, static_cast<off_t>(position), RWF_NOWAIT) == std::ssize(into);
  }

  void write(std::uint64_t position, std::span<const ByteView> parts) override {
    if (const int error = write_all(file_.get(), position, parts)) fail(error, "write", path_);
  }

  void write_direct(std::uint64_t position, std::span<const ByteView> parts) override {
    invariant(position % kBlockSize == 0 && std::ranges::all_of(parts, is_aligned),
              "a direct write is aligned");
    if (const int direct = direct_descriptor(); direct >= 0) {
      const int error = write_all(direct, position, parts);
      if (error == 0) return;
      if (error != EINVAL) fail(error, "write", path_);
      direct_refused_ = true;  // Some file systems take the flag and refuse the write.
    }
    write(position, parts);
  }

  // Only a hint: whatever goes wrong in the writes that it starts, the next sync reports.
  void start_sync() override { ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

  void sync() override {
    checked("sync", [&] { return ::fdatasync(file_.get()); });
  }

  std::uint64_t size() override {
    struct stat status{};
    checked("measure", [&] { return ::fstat(file_.get(), &status); });
    return static_cast<std::uint64_t>(status.st_size);
  }

  void truncate(std::uint64_t size) override {
    checked("truncate", [&] { return ::ftruncate(file_.get(), static_cast<off_t>(size)); });
  }

  // Only past the end: where the C library stands in for fallocate, it would race with writes to the rest.
  void allocate(std::uint64_t size) override {
    const std::uint64_t end = this->size();
    if (size <= end) return;
    checked("allocate", [&] {
      errno = ::posix_fallocate(file_.get(), static_cast<off_t>(end), static_cast<off_t>(size - end));
      return errno == 0 ? 0 : -1;
    });
  }

  void drop_cache() override { ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED); }

 private:
  template <class Call>
  std::invoke_result_t<Call> checked(std::string_view action, const Call& call) const {
    const auto result = uninterrupted(call);
    if (result < 0) fail(errno, action, path_);
    return result;
  }

  // Negative if there is none to be had. It is opened through the first descriptor, since by now the path may
  // name another file or none.
  int direct_descriptor() {
    if (direct_refused_) return -1;
    const std::scoped_lock lock{direct_mutex_};
    if (!direct_.is_open()) {
      const std::string link = fmt::format("/proc/self/fd/{}", file_.get());
      direct_ = Descriptor{AT_FDCWD, link.c_str(), O_WRONLY | O_DIRECT};
      if (!direct_.is_open() && errno != EMFILE && errno != ENFILE) direct_refused_ = true;
    }
    return direct_.get();
  }

  const Descriptor file_;
  const std::string path_;  // As opened, for messages.
  std::mutex direct_mutex_;
  Descriptor direct_;  // Once open it stays so, and may be used without the lock.
  std::atomic<bool> direct_refused_ = false;
};

// Like `mkdir -p`, and no power cut takes the new names.
void make_durably(const std::filesystem::path& directory) {
  std::filesystem::path parent;
  for (const std::filesystem::path& name : directory) {
    const std::filesystem::path path = parent / name;
    if (::mkdir(path.c_str(), kDirectoryMode) == 0) {
      const Descriptor holder{AT_FDCWD, parent.empty() ? "." : parent.c_str(), kOpenDirectory};
      if (!holder.is_open() || ::fsync(holder.get()) < 0) fail(errno, "sync the name of", path.native());
    } else if (errno != EEXIST) {
      fail(errno, "create the data directory", directory.native());
    }
    parent = path;
  }
}

struct CloseDirectory {
  void operator()(DIR* stream) const { ::closedir(stream); }
};

}  // namespace

struct PosixFileSystem::Root {
  // For the system calls, which have no name for the empty path.
  static const char* relative(const std::string& inner) { return inner.empty() ? "." : inner.c_str(); }

  std::string full(const std::string& inner) const { return (path / inner).native(); }

  [[noreturn]] void fail_on(std::string_view action, const std::string& inner) const {
    const int error = errno;
    fail(error, action, full(inner));
  }

  Descriptor open(const std::string& inner, int flags, std::string_view action) const {
    Descriptor opened{directory.get(), relative(inner), flags};
    if (!opened.is_open()) fail_on(action, inner);
    return opened;
  }

  // Calls `visit(descriptor, entry)` for each name in a directory.
  void scan(const std::string& inner, const auto& visit) const {
    Descriptor opened = open(inner, kOpenDirectory, "list");
    const std::unique_ptr<DIR, CloseDirectory> stream{::fdopendir(opened.get())};
    if (!stream) fail_on("list", inner);
    const int descriptor = opened.release();
    while (true) {
      errno = 0;
      const dirent* entry =
          ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is not shared.
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") visit(descriptor, *entry);
    }
    if (errno != 0) fail_on("list", inner);
  }

  std::filesystem::path path;
  Descriptor directory;
  Descriptor lock;
  int access = O_RDONLY;
};

PosixFileSystem::PosixFileSystem(const std::filesystem::path& directory, Role role)
    : root_(std::make_unique<Root>()) {
  const bool owner = role == Role::kOwner;
  if (owner) make_durably(directory);
  root_->path = directory;
  root_->directory = Descriptor{AT_FDCWD, directory.c_str(), kOpenDirectory};
  if (!root_->directory.is_open()) fail(errno, "open the data directory", directory.native());
  if (owner) {
    if (::faccessat(root_->directory.get(), ".", W_OK | X_OK, 0) < 0)
      fail(errno, "write in the data directory", directory.native());
    root_->access = O_RDWR;
  } else if (role == Role::kOnlooker || ::faccessat(root_->directory.get(), kLockFile, F_OK, 0) < 0) {
    return;
  }
  root_->lock = root_->open(kLockFile, owner ? O_RDWR | O_CREAT : O_RDONLY, "open");
  if (::flock(root_->lock.get(), (owner ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) root_->fail_on("lock", kLockFile);
  throw std::runtime_error(
      fmt::format("another broker is using the data directory {:?}, or `daftar log` is", directory.native()));
}

PosixFileSystem::~PosixFileSystem() = default;

std::shared_ptr<File> PosixFileSystem::open(const std::string& path, IfMissing if_missing) {
  const int flags = if_missing == IfMissing::kCreate ? root_->access | O_CREAT : root_->access;
  return std::make_shared<PosixFile>(root_->open(path, flags, "open"), root_->full(path));
}

std::vector<DirectoryEntry> PosixFileSystem::list(const std::string& directory) {
  std::vector<DirectoryEntry> entries;
  root_->scan(directory, [&](int descriptor, const dirent& entry) {
    struct stat status{};
    if (entry.d_type != DT_DIR && ::fstatat(descriptor, entry.d_name, &status, 0) < 0) {
      // A name may go while it is listed. One that is still there leads nowhere, and must not pass for
      // absent.
      const int error = errno;
      if (error == ENOENT && entry.d_type != DT_LNK) return;
      fail(error, "examine", (root_->path / directory / entry.d_name).native());
    }
    const bool is_directory = entry.d_type == DT_DIR || S_ISDIR(status.st_mode);
    entries.push_back(
        {entry.d_name, is_directory, is_directory ? 0 : static_cast<std::uint64_t>(status.st_size)});
  });
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

void PosixFileSystem::make_directory(const std::string& path) {
  if (::mkdirat(root_->directory.get(), Root::relative(path), kDirectoryMode) == 0) return;
  if (errno != EEXIST) root_->fail_on("create", path);
  root_->open(path, O_PATH | O_DIRECTORY, "create");  // What is there may be a file.
}

void PosixFileSystem::rename(const std::string& from, const std::string& to) {
  if (::renameat(root_->directory.get(), from.c_str(), root_->directory.get(), to.c_str()) == 0) return;
  const int error = errno;
  fail(error, fmt::format("rename {:?} to", root_->full(from)), root_->full(to));
}

void PosixFileSystem::remove(const std::string& path) {
  const auto unlink = [&](int flags) {
    return ::unlinkat(root_->directory.get(), path.c_str(), flags) == 0 || errno == ENOENT;
  };
  if (unlink(0)) return;
  if (errno != EISDIR) root_->fail_on("remove", path);
  std::vector<std::string> inside;
  root_->scan(path,
              [&](int, const dirent& entry) { inside.push_back(fmt::format("{}/{}", path, entry.d_name)); });
  for (const std::string& each : inside) remove(each);
  if (!unlink(AT_REMOVEDIR)) root_->fail_on("remove", path);
}

void PosixFileSystem::sync_directory(const std::string& path) {
  const Descriptor directory = root_->open(path, kOpenDirectory, "sync");
  if (uninterrupted([&] { return ::fsync(directory.get()); }) < 0) root_->fail_on("sync", path);
}

bool PosixFileSystem::sync_everything() {
  const int directory = root_->directory.get();
  if (!syncs_whole_volumes(directory)) return false;
  // ext4 without a journal writes inodes after the flush that syncfs asks for, so a second flush follows.
  if (::syncfs(directory) < 0 || ::fsync(directory) < 0) root_->fail_on("sync the volume of", "");
  return true;
}

VolumeSpace PosixFileSystem::space() {
  struct statvfs volume{};
  if (::fstatvfs(root_->directory.get(), &volume) < 0) root_->fail_on("measure the volume of", "");
  return {std::uint64_t{volume.f_blocks} * volume.f_frsize, std::uint64_t{volume.f_bavail} * volume.f_frsize};
}

}  // namespace daftar::storage
