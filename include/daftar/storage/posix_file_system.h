#pragma once

#include <filesystem>
#include <memory>

#include "daftar/storage/file_system.h"

namespace daftar::storage {

// A real data directory.
class PosixFileSystem final : public FileSystem {
 public:
  // The file that is locked. It shows in list(""), and must be left alone.
  static constexpr const char* kLockFile = "lock";

  enum class Role {
    kOwner,      // Has it alone, and makes it, durably, if it is missing.
    kInspector,  // Only reads, and keeps owners out meanwhile.
    kOnlooker,   // Only reads, whoever else is there.
  };

  // If the directory is in use or unfit, throws std::runtime_error with one line for the operator.
  explicit PosixFileSystem(const std::filesystem::path& directory, Role role = Role::kOwner);
  ~PosixFileSystem() override;

  std::shared_ptr<File> open(const std::string& path, IfMissing if_missing) override;
  std::vector<DirectoryEntry> list(const std::string& directory) override;
  void make_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;
  bool sync_everything() override;
  VolumeSpace space() override;

 private:
  struct Root;
  std::unique_ptr<Root> root_;
};

}  // namespace daftar::storage
