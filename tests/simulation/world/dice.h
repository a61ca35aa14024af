#pragma once

#include <initializer_list>
#include <iterator>
#include <random>

#include "daftar/base/environment.h"

namespace daftar::sim {

// All the chance in a run, the broker's too.
class Dice final : public Random {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next() override { return engine_(); }
  int below(std::int64_t bound) { return static_cast<int>(next() % static_cast<std::uint64_t>(bound)); }
  bool one_in(int odds) { return below(odds) == 0; }
  bool percent(int chance) { return below(100) < chance; }
  Millis up_to(Millis most) { return Millis{below(most.count() + 1)}; }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(std::ssize(values))];
  }
  auto& among(auto& values) { return *std::next(values.begin(), below(std::ssize(values))); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace daftar::sim
