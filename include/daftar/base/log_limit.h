#pragma once

#include <atomic>

#include "daftar/base/environment.h"

namespace daftar::logging {

// Keeps a kind of line that clients can cause from flooding the log: about a hundred pass in a minute. Any
// thread may call it.
class Limit {
 public:
  bool admits(Instant now) {
    const auto minute = std::chrono::floor<std::chrono::minutes>(now).time_since_epoch().count();
    if (minute_.exchange(minute) != minute) lines_ = 0;
    return ++lines_ <= kLinesAMinute;
  }

 private:
  static constexpr std::int64_t kLinesAMinute = 100;

  std::atomic<std::int64_t> minute_ = 0;
  std::atomic<std::int64_t> lines_ = 0;
};

}  // namespace daftar::logging
