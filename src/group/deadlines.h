#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "daftar/base/environment.h"

namespace daftar::group {

inline constexpr Instant kNever = Instant::max();

// At most one deadline for each name. Moving one takes logarithmic time and allocates nothing.
class Deadlines {
 public:
  Deadlines() = default;
  Deadlines(Deadlines&&) = default;  // Not copyable: `by_time_` points into `by_name_`.
  Deadlines& operator=(Deadlines&&) = default;

  // kNever clears it.
  void set(std::string_view name, Instant when);
  void clear(std::string_view name) { set(name, kNever); }

  bool contains(std::string_view name) const { return by_name_.contains(name); }
  std::size_t size() const { return by_name_.size(); }
  bool empty() const { return by_name_.empty(); }
  Instant next() const { return by_time_.empty() ? kNever : by_time_.begin()->first; }

  // Clears the earliest deadline and gives its name, if it has come.
  std::optional<std::string> take_due(Instant now);

 private:
  std::map<std::string, Instant, std::less<>> by_name_;
  std::set<std::pair<Instant, std::string_view>> by_time_;
};

}  // namespace daftar::group
