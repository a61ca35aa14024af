#pragma once

#include <cstddef>

#include "daftar/base/bytes.h"

namespace daftar::group {

// Bounds the stored state that one reply copies. A request can name the same large group any number of times.
class ReplyBudget {
 public:
  void spend(std::size_t bytes) { spent_ += bytes; }
  bool exhausted() const { return spent_ > kLimit; }

 private:
  static constexpr std::size_t kLimit = 100 * kMiB;

  std::size_t spent_ = 0;
};

}  // namespace daftar::group
