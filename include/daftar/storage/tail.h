#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "daftar/base/buffer.h"

namespace daftar::storage {

// The newest bytes of a segment, in memory. It is at once the journal's source, the write buffer and the read
// cache, so a produced batch is copied only once. A byte's address and its position in the file are equal
// modulo kBlockSize, so whole blocks can be written direct. Not thread-safe, but bytes never change once
// appended, so slices may be used without the lock.
class Tail {
 public:
  // Starts empty at `position`. `memory` counts what all tails hold.
  Tail(std::uint64_t position, std::atomic<std::size_t>& memory)
      : begin_(position), end_(position), memory_(memory) {}
  ~Tail() { forget_before(end_); }
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;

  std::uint64_t begin() const { return begin_; }
  std::uint64_t end() const { return end_; }

  // Empties it and starts again at `position`.
  void restart_at(std::uint64_t position) {
    forget_before(end_);
    begin_ = end_ = position;
  }
  void append(ByteView first, ByteView second = {});
  // Frees the chunks that hold nothing at or after `position`.
  void forget_before(std::uint64_t position);

  // Both need begin() <= from <= to <= end().
  void copy(std::uint64_t from, std::span<char> into) const;
  std::vector<Slice> slices(std::uint64_t from, std::uint64_t to) const;

 private:
  struct Chunk {
    std::uint64_t position = 0;  // Of the buffer's first byte; a multiple of kBlockSize.
    Buffer buffer;
    std::uint64_t end() const { return position + buffer.capacity(); }
  };

  void fill(ByteView bytes, std::size_t still_to_come);
  template <class Visit>
  void each_part(std::uint64_t from, std::uint64_t to, Visit visit) const;

  std::vector<Chunk> chunks_;
  std::uint64_t begin_;
  std::uint64_t end_;
  std::atomic<std::size_t>& memory_;
};

}  // namespace daftar::storage
