#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "daftar/base/buffer.h"

namespace daftar::net {

// Cuts a byte stream into size-prefixed frames. Its memory follows the bytes that have arrived, never the
// size that a prefix announces, and a connection between requests holds one block.
class FrameReader {
 public:
  struct Limit {
    std::size_t bytes = 0;
    std::string_view setting = "socket.request.max.bytes";
  };

  struct Allowance {
    std::size_t bytes = SIZE_MAX;  // At least `need()`.
    bool reads_ahead = true;
  };

  explicit FrameReader(std::size_t max_frame_bytes) : limit_{max_frame_bytes} {}
  void set_limit(Limit limit) { limit_ = limit; }

  // Where the next bytes should go; empty if it has enough until a frame is taken. Until `received` is called
  // the space stays valid, and frames may still be taken.
  std::span<char> space(Allowance allowance);
  std::span<char> space() { return space(Allowance{}); }
  void received(std::size_t count) { end_ += count; }

  // The first whole frame, without its prefix, until the next `space`. Throws Malformed if its size is
  // refused.
  std::optional<ByteView> front() const;
  void pop();

  // The memory that the first frame will come to, if it is unfinished and has outgrown a block; else 0.
  std::size_t need() const;
  std::size_t capacity() const { return buffer_.capacity(); }
  // Keeps no more memory than what has arrived takes. Not while a space is in use.
  void shrink();

 private:
  static constexpr std::size_t kPrefix = 4;

  std::size_t held() const { return end_ - begin_; }
  // With its prefix; 0 until that has arrived.
  std::size_t front_size() const;
  void move_to(Buffer buffer);

  Limit limit_;
  Buffer buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t previous_size_ = 0;
};

}  // namespace daftar::net
