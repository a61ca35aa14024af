#pragma once

#include <optional>
#include <string>

#include "daftar/storage/file_system.h"

// What is where in a data directory, for all who read one.
namespace daftar::storage {

// Each of these files says what it does by being there.
inline constexpr const char* kRepairingFile = "repairing";  // A repair has not finished.
inline constexpr const char* kCopyingFile = "copying";      // This is a backup that has not finished.
inline constexpr const char* kStoppedFile = "stopped";      // The checkpoint needs nothing from the journal.

bool has_file(FileSystem& file_system, std::string_view name);
// Both are durable when they return.
void raise_flag(FileSystem& file_system, const std::string& name);
void lower_flag(FileSystem& file_system, const std::string& name);

// Null if it is not.
std::shared_ptr<File> open_if_there(FileSystem& file_system, const std::string& path);
// Of a small file, with zeros for what cannot be read. Empty if there is no file.
Bytes contents_of(const std::shared_ptr<File>& file);

// Whether anything in it shows that Daftar has used it.
bool is_data_directory(FileSystem& file_system);
// Throws CannotOpen.
void refuse_unfinished_backup(FileSystem& file_system);

// `<topic>-<partition>`
std::optional<std::int32_t> partition_in(std::string_view name);
bool is_log_directory(const DirectoryEntry& entry);
// Of `<base offset>.log`.
std::optional<Offset> base_in(std::string_view file_name);

// The file that says whose a log's directory is, in Kafka's format. It has no checksum.
class IdFile {
 public:
  static constexpr const char* kName = "partition.metadata";

  static IdFile read(FileSystem& file_system, const std::string& directory);
  static void write(FileSystem& file_system, const std::string& directory, const TopicId& id);

  std::optional<TopicId> id() const;
  bool is_of(const TopicId& topic) const;
  // An id that is wrong in one character is damaged. Another topic's is wrong in most.
  bool is_foreign_to(const TopicId& topic) const;

 private:
  explicit IdFile(Bytes text) : text_(std::move(text)) {}

  Bytes text_;
};

}  // namespace daftar::storage
