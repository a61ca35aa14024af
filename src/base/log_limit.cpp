#include "daftar/base/log_limit.h"

#include "daftar/base/log.h"

namespace daftar::logging {

bool Limit::admits(Instant now) {
  constexpr std::int64_t kLinesAMinute = 100;
  const auto minute = std::chrono::floor<std::chrono::minutes>(now).time_since_epoch().count();
  if (minute_.exchange(minute) != minute) {
    if (const std::int64_t asked = lines_.exchange(0); asked > kLinesAMinute)
      warn("{} lines like the next were left out", asked - kLinesAMinute);
  }
  return ++lines_ <= kLinesAMinute;
}

}  // namespace daftar::logging
