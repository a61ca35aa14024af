#include "deadlines.h"

namespace daftar::group {

void Deadlines::set(std::string_view name, Instant when) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    if (when != kNever) by_time_.emplace(when, by_name_.emplace(name, when).first->first);
    return;
  }
  if (found->second == when) return;

  auto node = by_time_.extract({found->second, name});
  if (when == kNever) {
    by_name_.erase(found);
    return;
  }
  found->second = node.value().first = when;
  by_time_.insert(std::move(node));
}

std::optional<std::string> Deadlines::take_due(Instant now) {
  if (next() > now) return std::nullopt;
  std::string name{by_time_.begin()->second};
  clear(name);
  return name;
}

}  // namespace daftar::group
