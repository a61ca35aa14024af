#pragma once

#include <cstddef>
#include <random>
#include <string>

namespace daftar::client {

struct Event {
  std::string key;
  std::string value;
};

// Load for benchmarks: a shop's order events as JSON, keyed by customer. Names repeat and ids do not, so they
// compress as real events do.
class Events {
 public:
  explicit Events(unsigned seed) : random_(seed) {}

  static constexpr std::size_t kSmallest = 120;

  // The key and the value have `size` bytes together.
  Event next(std::size_t size);

 private:
  std::mt19937 random_;
};

}  // namespace daftar::client
