#pragma once

#include <cstddef>
#include <utility>

#include "daftar/base/environment.h"

namespace daftar::net {

// Tells a client that sits on memory from one that is using it, in one direction of its connection.
class StallWatch {
 public:
  static constexpr Millis kInterval{500};

  void moved(std::size_t bytes) { moved_ += bytes; }
  // It holds nothing, or it is the broker that keeps it waiting.
  void excuse() { excused_ = true; }

  // Call it every interval. A client has stalled if, twice running, it moved under 1/32 of what it holds.
  bool stalled(std::size_t held) {
    const bool slow = std::exchange(moved_, 0) < held / 32;
    strikes_ = std::exchange(excused_, false) || !slow ? 0 : strikes_ + 1;
    return strikes_ >= 2;
  }

 private:
  std::size_t moved_ = 0;
  bool excused_ = false;
  int strikes_ = 0;
};

}  // namespace daftar::net
