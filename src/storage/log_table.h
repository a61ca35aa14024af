#pragma once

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

  // Removes the files of dropped logs, for good, as far as the journal has committed. Waits for the disk.
  void bury(Context& context);

 private:
  mutable std::mutex mutex_;
  std::map<LogId, LogPtr> live_;
  std::multimap<std::string, LogPtr> dropped_;  // Those of one name are in the order of their drops.
};

}  // namespace daftar::storage
