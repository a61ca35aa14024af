#include "slab_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>

#include "daftar/base/buffer.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>  // Its macros do nothing without the sanitizer.
#else
#define ASAN_POISON_MEMORY_REGION(memory, size)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size)
#endif

namespace daftar {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;
constexpr std::size_t kMostPieces = 32;

char* map(std::size_t size) {
  const std::size_t slack = size >= kHugePage ? kHugePage : 0;
  void* mapped = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* memory = static_cast<char*>(mapped);
  if (slack == 0) return memory;
  const std::size_t before = (kHugePage - reinterpret_cast<std::uintptr_t>(memory) % kHugePage) % kHugePage;
  if (before > 0) munmap(memory, before);
  munmap(memory + before + size, slack - before);
  madvise(memory + before, size, MADV_HUGEPAGE);
  return memory + before;
}

void unmap(const std::list<SlabPool::Slab>& slabs) {
  for (const SlabPool::Slab& slab : slabs) {
    ASAN_UNPOISON_MEMORY_REGION(slab.memory, slab.size);
    munmap(slab.memory, slab.size);
  }
}

}  // namespace

std::size_t SlabPool::piece_size_for(std::size_t size) {
  if (size <= kHugePage) return std::bit_ceil(std::max(size, kBlockSize));
  return (size + kHugePage - 1) / kHugePage * kHugePage;
}

void SlabPool::add_slab(Slabs& to, std::size_t piece_size) {
  const std::size_t size = std::max(piece_size, std::min(piece_size * kMostPieces, kHugePage));
  if (const auto spare = std::ranges::find(empty_, size, &Slab::size); spare != empty_.end()) {
    to.splice(to.begin(), empty_, spare);
    empty_bytes_ -= size;
  } else {
    to.push_front({map(size), size});
  }
  Slab& slab = to.front();
  if (slab.piece_size == piece_size) return;
  slab.piece_size = piece_size;
  slab.free.clear();
  for (std::size_t end = size; end > 0; end -= piece_size)
    slab.free.push_back(slab.memory + end - piece_size);
}

SlabPool::Piece SlabPool::take(std::size_t piece_size) {
  const std::scoped_lock lock{mutex_};
  Slabs& slabs = with_room_[piece_size];
  if (slabs.empty()) add_slab(slabs, piece_size);
  const Piece piece{slabs.front().free.back(), slabs.begin()};
  piece.slab->free.pop_back();
  if (piece.slab->free.empty()) full_.splice(full_.end(), slabs, piece.slab);
  ASAN_UNPOISON_MEMORY_REGION(piece.memory, piece_size);
  return piece;
}

void SlabPool::give_back(const Piece& piece) {
  Slabs surplus;
  {
    const std::scoped_lock lock{mutex_};
    Slab& slab = *piece.slab;
    ASAN_POISON_MEMORY_REGION(piece.memory, slab.piece_size);
    Slabs& slabs = with_room_[slab.piece_size];
    if (slab.free.empty()) slabs.splice(slabs.begin(), full_, piece.slab);
    slab.free.push_back(piece.memory);
    if (slab.free.size() * slab.piece_size < slab.size) return;
    empty_bytes_ += slab.size;
    empty_.splice(empty_.begin(), slabs, piece.slab);
    while (empty_bytes_ > most_empty_bytes_) {
      empty_bytes_ -= empty_.back().size;
      surplus.splice(surplus.end(), empty_, std::prev(empty_.end()));
    }
  }
  unmap(surplus);
}

void SlabPool::limit_empty_slabs(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  most_empty_bytes_ = std::min(most_empty_bytes_, bytes);
}

void SlabPool::release_empty_slabs() {
  Slabs surplus;
  {
    const std::scoped_lock lock{mutex_};
    surplus.swap(empty_);
    empty_bytes_ = 0;
  }
  unmap(surplus);
}

}  // namespace daftar
