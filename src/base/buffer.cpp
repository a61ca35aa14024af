#include "daftar/base/buffer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>

namespace daftar {
namespace {

// Spare memory by size, in powers of two.
class Spares {
 public:
  static constexpr std::size_t kLargest = 8 * kMiB;

  char* take(std::size_t size) {
    const std::scoped_lock lock{mutex_};
    auto& shelf = shelves_[std::countr_zero(size)];
    if (shelf.empty()) return nullptr;
    char* memory = shelf.back();
    shelf.pop_back();
    held_ -= size;
    return memory;
  }

  bool keep(char* memory, std::size_t size) {
    const std::scoped_lock lock{mutex_};
    if (held_ + size > kMostHeld) return false;
    shelves_[std::countr_zero(size)].push_back(memory);
    held_ += size;
    return true;
  }

  void clear() {
    const std::scoped_lock lock{mutex_};
    for (auto& shelf : shelves_) {
      for (char* memory : shelf) std::free(memory);
      shelf = {};
    }
    held_ = 0;
  }

 private:
  static constexpr std::size_t kMostHeld = 64 * kMiB;

  std::mutex mutex_;
  std::array<std::vector<char*>, std::bit_width(kLargest)> shelves_;
  std::size_t held_ = 0;
};

// Never destroyed, since a buffer may outlive main.
Spares& spares() {
  static auto* const instance = new Spares;
  return *instance;
}

}  // namespace

Buffer::Buffer(std::size_t at_least) {
  const bool recycled = at_least <= Spares::kLargest;
  capacity_ = recycled ? std::bit_ceil(std::max(at_least, kBlockSize)) : round_up_to_block(at_least);
  char* memory = recycled ? spares().take(capacity_) : nullptr;
  if (memory == nullptr) memory = static_cast<char*>(std::aligned_alloc(kBlockSize, capacity_));
  if (memory == nullptr) throw std::bad_alloc();
  memory_ = std::shared_ptr<char>(memory, [size = capacity_](char* unused) {
    if (size > Spares::kLargest || !spares().keep(unused, size)) std::free(unused);
  });
}

void Buffer::release_spares() { spares().clear(); }

std::size_t Frame::size() const {
  std::size_t total = bytes.size();
  for (const Splice& splice : splices) total += splice.slice.bytes.size();
  return total;
}

void Frame::append_parts_to(std::vector<ByteView>& parts) const {
  const ByteView own = bytes;
  std::size_t done = 0;
  for (const Splice& splice : splices) {
    if (splice.at > done) parts.push_back(own.substr(done, splice.at - done));
    parts.push_back(splice.slice.bytes);
    done = splice.at;
  }
  if (done < own.size()) parts.push_back(own.substr(done));
}

Bytes Frame::flatten() const {
  std::vector<ByteView> parts;
  append_parts_to(parts);
  Bytes whole;
  whole.reserve(size());
  for (const ByteView part : parts) whole.append(part);
  return whole;
}

}  // namespace daftar
