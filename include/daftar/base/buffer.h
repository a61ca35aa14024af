#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "daftar/base/bytes.h"
#include "daftar/base/error_code.h"

namespace daftar {

// The unit of direct I/O: buffers, and the file positions that they are written to, are multiples of it.
inline constexpr std::size_t kBlockSize = 4096;
constexpr std::uint64_t round_down_to_block(std::uint64_t size) { return size / kBlockSize * kBlockSize; }
constexpr std::uint64_t round_up_to_block(std::uint64_t size) {
  return round_down_to_block(size + kBlockSize - 1);
}

// Shared, uninitialised, block-aligned memory. It is recycled, because the first touch of a fresh page costs
// more than filling it. Any thread may hold or drop a copy.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t at_least);

  char* data() const { return memory_.get(); }
  std::size_t capacity() const { return capacity_; }

  // Gives the memory that waits to be recycled, the heap's too, back to the system.
  static void release_spares();

 private:
  std::shared_ptr<char> memory_;
  std::size_t capacity_ = 0;
};

// Bytes, and the buffer that keeps them alive. With no owner it is a mere view.
struct Slice {
  Buffer owner;
  ByteView bytes;
};

// A message on its way out: bytes written in place, with large slices spliced in without a copy.
struct Frame {
  struct Splice {
    std::size_t at = 0;  // The slice goes before this position in `bytes`. Ascending.
    Slice slice;
  };

  Bytes bytes;
  std::vector<Splice> splices;
  ErrorCode error = ErrorCode::kNone;  // The first that the message carries, for the meters.

  std::size_t size() const;
  void append_parts_to(std::vector<ByteView>& parts) const;
  Bytes flatten() const;
};

}  // namespace daftar
