#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daftar/storage/log.h"

namespace daftar::storage {

// The live logs, and the dropped ones whose files may still be there. Any thread may call it.
class LogTable {
 public:
  LogPtr find(const LogId& id) const;
  std::vector<LogPtr> live() const;
  // For recovery: a log that the journal already has.
  void adopt(LogPtr log);

  // Both change the table and the journal in one step, so a checkpoint that starts after the journal's entry
  // sees the change.
  void create(const LogPtr& log);
  Ticket drop(Log& log);

  // These wait for the disk. The first moves dropped logs to the trash, for good, as far as the journal has
  // committed. The second can take seconds, so no checkpoint waits for it.
  void bury(Context& context);
  void empty_trash(FileSystem& file_system);

 private:
  std::atomic<bool> has_trash_ = true;  // An earlier run may have left some.
  std::mutex trash_mutex_;
  mutable std::mutex mutex_;
  std::map<LogId, LogPtr> live_;
  std::multimap<std::string, LogPtr> dropped_;  // Those of one name are in the order of their drops.
};

}  // namespace daftar::storage
