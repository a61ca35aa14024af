#pragma once

#include <cstdint>
#include <vector>

#include "daftar/base/bytes.h"

namespace daftar::storage {

// The latest offset of each key, in a bounded amount of memory whatever the keys' size. A key is known only
// by a 128-bit hash with a random seed.
class KeyMap {
 public:
  KeyMap(std::size_t memory_bytes, std::uint64_t seed);

  // False if the key is new and there is no room for it.
  bool put(ByteView key, Offset offset);
  // kNoOffset if the key is not there.
  Offset get(ByteView key) const;

 private:
  struct Slot {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    Offset offset = kNoOffset;
  };

  Slot hash(ByteView key) const;
  std::size_t find(const Slot& wanted) const;
  bool grow();

  std::vector<Slot> slots_;
  std::size_t most_slots_;
  std::size_t used_ = 0;
  std::uint64_t seed_;
};

}  // namespace daftar::storage
