#pragma once

#include <string_view>

#include "daftar/base/environment.h"
#include "daftar/base/guarded.h"

namespace daftar::security {

// Keeps strangers from filling the log with lines of one kind. Any thread may call it.
class LogBudget {
 public:
  // `what` is a plural, such as "failed logins", and outlives it.
  LogBudget(const Clock& clock, std::string_view what) : clock_(clock), what_(what) {}

  // Whether another line may be written. The first to follow a gap is preceded by the count left out.
  bool admits();

 private:
  struct Window {
    Instant end{};
    std::size_t lines = 0;
  };

  const Clock& clock_;
  std::string_view what_;
  Guarded<Window> window_;
};

}  // namespace daftar::security
