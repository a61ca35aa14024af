#pragma once

#include <atomic>

#include "daftar/base/environment.h"

namespace daftar::logging {

// Keeps a kind of line that clients can cause from flooding the log: about a hundred pass in a minute. Any
// thread may call it.
class Limit {
 public:
  // The first line to follow a gap is preceded by the number that were left out.
  bool admits(Instant now);

 private:
  std::atomic<std::int64_t> minute_ = 0;
  std::atomic<std::int64_t> lines_ = 0;
};

}  // namespace daftar::logging
