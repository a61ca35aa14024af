#include "daftar/security/log_budget.h"

#include "daftar/base/log.h"

namespace daftar::security {
namespace {

constexpr std::size_t kLinesPerSecond = 50;

}  // namespace

bool LogBudget::admits() {
  const Instant now = clock_.now();
  std::size_t before = 0;
  bool admitted = false;
  {
    const auto window = window_.lock();
    if (now >= window->end) before = std::exchange(*window, {now + std::chrono::seconds{1}}).lines;
    admitted = ++window->lines <= kLinesPerSecond;
  }
  if (before > kLinesPerSecond) logging::warn("{} more {} were not logged", before - kLinesPerSecond, what_);
  return admitted;
}

}  // namespace daftar::security
