#pragma once

#include <deque>
#include <string>

#include "world/scheduler.h"

namespace daftar::sim {

// One group's committed offset for one partition, which many clients may read and write at once.
class OffsetModel {
 public:
  struct Write {
    Offset value = kNoOffset;
    Moment asked;
    std::uint64_t answered = kNever;
    bool refused = false;
  };

  // The caller fills in how it ended, if it hears.
  Write& write(Offset value, const Moment& asked) { return writes_.emplace_back(Write{value, asked}); }
  // The value must be that of a write which no other is known to have replaced.
  void read(Offset value, const Moment& asked, const Moment& answered, std::string_view whose);

 private:
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  std::deque<Write> writes_{{.answered = 0}};
};

}  // namespace daftar::sim
