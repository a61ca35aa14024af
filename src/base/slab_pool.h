#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <vector>

namespace daftar {

// Block-aligned memory, cut from slabs that come straight from the kernel. The heap would keep what a burst
// has freed; a slab goes back whole. Large slabs are huge pages, which a direct write pins and hands to the
// disk in one piece instead of 512. Any thread may call it.
class SlabPool {
 public:
  struct Slab {
    char* memory = nullptr;
    std::size_t size = 0;
    std::size_t piece_size = 0;
    std::vector<char*> free;
  };
  struct Piece {
    char* memory = nullptr;
    std::list<Slab>::iterator slab;
  };

  // What `take` gives for a size: the next power of two, or beyond a huge page, the next multiple of one.
  static std::size_t piece_size_for(std::size_t size);

  // Throws std::bad_alloc.
  Piece take(std::size_t piece_size);
  void give_back(const Piece& piece);
  void release_empty_slabs();
  void limit_empty_slabs(std::size_t bytes);

 private:
  using Slabs = std::list<Slab>;

  void add_slab(Slabs& to, std::size_t piece_size);

  std::mutex mutex_;
  std::map<std::size_t, Slabs> with_room_;  // By piece size. The first was used last, so its memory is warm.
  Slabs full_;
  Slabs empty_;  // The latest first.
  std::size_t empty_bytes_ = 0;
  std::size_t most_empty_bytes_ = std::size_t{48} << 20U;
};

}  // namespace daftar
