#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "job.h"

namespace daftar::queue {

// Lets one job of a key through at a time, and then the earliest of those that wait. Keys whose hashes
// collide merely take turns.
class KeyGate {
 public:
  // Whether the key is the job's, as it then stays until the job leaves. If not, the job is in line.
  bool enter(const Job& job) {
    if (job.key == 0 || owners_.try_emplace(job.key, job.offset).first->second == job.offset) return true;
    lines_.emplace(job.key, job.offset);
    return false;
  }

  // Answers with the job that has the key now, if that has changed.
  std::optional<Offset> leave(const Job& job) {
    const auto owner = owners_.find(job.key);
    if (owner == owners_.end()) return std::nullopt;
    if (owner->second != job.offset) {
      step_aside(job);
      return std::nullopt;
    }
    const auto next = lines_.lower_bound({job.key, Offset{0}});
    if (next == lines_.end() || next->first != job.key) {
      owners_.erase(owner);
      return std::nullopt;
    }
    owner->second = next->second;
    lines_.erase(next);
    return owner->second;
  }

  // Takes a job out of its line.
  void step_aside(const Job& job) { lines_.erase({job.key, job.offset}); }

 private:
  std::unordered_map<std::uint32_t, Offset> owners_;
  std::set<std::pair<std::uint32_t, Offset>> lines_;
};

}  // namespace daftar::queue
