#pragma once

#include <cstddef>
#include <random>
#include <string>

namespace daftar::load {

struct Event {
  std::string key;
  std::string value;
};

// A shop's order events as JSON, keyed by customer. Names repeat and ids do not, so they compress as real
// events do.
class Events {
 public:
  explicit Events(unsigned seed) : random_(seed) {}

  // The key and the value have `size` bytes together. At least 120.
  Event next(std::size_t size);

 private:
  std::mt19937 random_;
};

}  // namespace daftar::load
