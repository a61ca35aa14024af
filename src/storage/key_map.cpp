#include "key_map.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace daftar::storage {
namespace {

constexpr std::size_t kFewestSlots = 8;
constexpr std::size_t kFirstSlots = 1024;
constexpr std::size_t kGrowthFactor = 8;

}  // namespace

// While it grows the old table is there too, at most an eighth of the size.
KeyMap::KeyMap(std::size_t memory_bytes, std::uint64_t seed)
    : most_slots_(std::max(kFewestSlots, memory_bytes / sizeof(Slot) / (kGrowthFactor + 1) * kGrowthFactor)),
      seed_(seed) {
  std::size_t first = most_slots_;
  while (first / kGrowthFactor >= kFirstSlots) first /= kGrowthFactor;
  slots_.resize(first);
}

KeyMap::Slot KeyMap::hash(ByteView key) const {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), seed_);
  return {hash.low64, hash.high64};
}

std::size_t KeyMap::find(const Slot& wanted) const {
  for (std::size_t at = wanted.low % slots_.size();; at = at + 1 == slots_.size() ? 0 : at + 1) {
    const Slot& slot = slots_[at];
    if (slot.offset == kNoOffset || (slot.low == wanted.low && slot.high == wanted.high)) return at;
  }
}

bool KeyMap::grow() {
  if (slots_.size() * kGrowthFactor > most_slots_) return false;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * kGrowthFactor));
  for (const Slot& slot : old) {
    if (slot.offset != kNoOffset) slots_[find(slot)] = slot;
  }
  return true;
}

bool KeyMap::put(ByteView key, Offset offset) {
  Slot entry = hash(key);
  entry.offset = offset;
  std::size_t at = find(entry);
  if (slots_[at].offset == kNoOffset) {
    if (used_ >= slots_.size() / 4 * 3) {
      if (!grow()) return false;
      at = find(entry);
    }
    ++used_;
  }
  slots_[at] = entry;
  return true;
}

Offset KeyMap::get(ByteView key) const { return slots_[find(hash(key))].offset; }

}  // namespace daftar::storage
