#include "log_table.h"

#include <algorithm>

#include "daftar/base/result.h"

namespace daftar::storage {

LogPtr LogTable::find(const LogId& id) const {
  const std::scoped_lock lock{mutex_};
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

std::vector<LogPtr> LogTable::live() const {
  const std::scoped_lock lock{mutex_};
  std::vector<LogPtr> logs;
  logs.reserve(live_.size());
  for (const auto& [id, log] : live_) logs.push_back(log);
  return logs;
}

void LogTable::adopt(LogPtr log) {
  const std::scoped_lock lock{mutex_};
  const LogId id = log->id();
  live_.emplace(id, std::move(log));
}

void LogTable::create(const LogPtr& log) {
  const std::scoped_lock lock{mutex_};
  invariant(live_.emplace(log->id(), log).second, "a log id is used once");
  if (const auto [first, last] = dropped_.equal_range(log->name()); first != last) {
    log->directory().succeed(std::prev(last)->second);
  }
  log->record_change(*log->lock(), {.kind = Change::Kind::kCreate});
}

Ticket LogTable::drop(Log& log) {
  const std::scoped_lock lock{mutex_};
  const Log::Lock state = log.lock();
  if (state->dropped) return state->latest.ticket;
  state->dropped = true;
  dropped_.emplace(log.name(), log.shared_from_this());
  live_.erase(log.id());
  return log.record_change(*state, {.kind = Change::Kind::kDrop});
}

void LogTable::bury(Context& context) {
  std::vector<LogPtr> dead;
  {
    const std::scoped_lock lock{mutex_};
    for (const auto& [name, log] : dropped_) {
      if (context.journal.committed(log->lock()->latest.ticket)) dead.push_back(log);
    }
  }
  if (dead.empty()) return;
  for (const LogPtr& log : dead) log->directory().destroy();
  has_trash_ = true;
  must_sync_directory(context.file_system, "");

  const std::scoped_lock lock{mutex_};
  for (const LogPtr& log : dead) {
    const auto [first, last] = dropped_.equal_range(log->name());
    const auto found = std::find_if(first, last, [&](const auto& each) { return each.second == log; });
    if (found != last) dropped_.erase(found);
  }
}

void LogTable::empty_trash(FileSystem& file_system) {
  const std::unique_lock lock{trash_mutex_, std::try_to_lock};
  while (lock && has_trash_.exchange(false)) {
    try {
      for (const DirectoryEntry& entry : file_system.list("")) {
        if (entry.is_directory && entry.name.ends_with(LogDirectory::kTrashSuffix))
          file_system.remove(entry.name);
      }
    } catch (const IoError&) {
      has_trash_ = true;
      throw;
    }
  }
}

}  // namespace daftar::storage
