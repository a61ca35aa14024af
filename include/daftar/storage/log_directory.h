#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "daftar/storage/segment.h"

namespace daftar::storage {

class Log;

// Everything that changes a log's files. Only workers and the journal writer may call it: calls wait for
// the disk and for each other, and throw IoError. Once the log is destroyed they do nothing.
//
// The directory is made by the first write. That must come after the log's creation is committed, which
// implies that an earlier log of the same name is gone for good.
class LogDirectory {
 public:
  static constexpr std::string_view kTrashSuffix = ".deleted";

  explicit LogDirectory(Log& log) : log_(log) {}

  std::string path(std::string_view file_name) const;

  // Before the log is shared: a dropped log whose files may still be under this name.
  void succeed(std::shared_ptr<Log> predecessor) { predecessor_ = std::move(predecessor); }
  // For recovery, which has found the directory in order.
  void assume_made() { made_ = name_synced_ = true; }
  // From when the creation is committed.
  void allow_writes() { may_write_ = true; }
  bool may_write() const { return may_write_; }
  void write_id_file();

  // Brings the segment's file up to `size` from its tail.
  void write(Segment& segment, std::uint64_t size);
  // Makes what was written durable, along with the file's name.
  void sync(Segment& segment);
  // Someone else has done that since the first write.
  void assume_synced(Segment& segment);
  // Writes out all that is committed.
  void write_committed();

  // An index is never synced, and a failure to save one is ignored: what is missing is rebuilt.
  void save_index(Segment& segment, std::uint32_t count);
  void replace_index(Segment& segment, const SegmentInfo& info, std::span<const IndexEntry> entries);
  std::vector<std::optional<IndexEntry>> read_index(const SegmentInfo& info, std::uint32_t count) const;

  // Removes the settled segments below the committed start. False if others there await a checkpoint.
  bool remove_trimmed();

  // Compaction's output: made under a name of its own, then either discarded or, once the journal has
  // committed it, given the name of the first segment that it replaces.
  std::shared_ptr<File> create_cleaned(const SegmentInfo& info);
  void seal_cleaned(File& file);
  void discard_cleaned(const SegmentInfo& info);
  void install_cleaned(Segment& cleaned, std::span<const SegmentPtr> replaced);

  // Once the log's drop is committed: gives up the name, which is quick, and leaves the files under one that
  // ends in kTrashSuffix. The caller syncs the data directory.
  void destroy();

 private:
  void make();
  void write_range(File& file, const Segment& segment, std::uint64_t from, std::uint64_t to);
  bool write_index(const SegmentInfo& info, std::span<const IndexEntry> entries, std::uint32_t first_slot);
  std::string retire(Segment& segment);
  void remove_files(Segment& segment);
  std::uint32_t identity(const SegmentInfo& info) const;

  Log& log_;
  std::atomic<bool> may_write_ = false;
  std::mutex mutex_;
  bool made_ = false;
  std::shared_ptr<Log> predecessor_;
  bool name_synced_ = false;
  bool destroyed_ = false;
  bool removed_ = false;
};

}  // namespace daftar::storage
