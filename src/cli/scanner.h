#pragma once

#include <functional>
#include <optional>
#include <span>

#include "daftar/base/bytes.h"

namespace daftar::cli {

// Cuts a stream, or text that is all there, into pieces. A piece lasts until the next call.
class Scanner {
 public:
  // Fills some of its argument and answers with how much, which is zero at the end.
  using Source = std::function<std::size_t(std::span<char>)>;

  // No piece of a stream may be longer: asking for one throws Failure.
  static constexpr std::size_t kLongestPiece = 64 * kMiB;

  explicit Scanner(Source source) : source_(std::move(source)) {}
  explicit Scanner(ByteView text) : unread_(text) {}

  bool at_end() { return unread_.empty() && !fill(); }
  std::uint64_t taken() const { return taken_; }
  // Up to `count` bytes, which stay unread.
  ByteView peek(std::size_t count);
  // These take nothing if the input ends too soon.
  std::optional<ByteView> take(std::size_t count);
  std::optional<ByteView> take_through(ByteView delimiter);  // The piece leaves it out.
  ByteView take_digits();
  ByteView take_rest();

 private:
  bool fill();
  ByteView cut(std::size_t count, std::size_t skipped = 0);

  Source source_;
  Bytes buffer_;
  ByteView unread_;
  std::uint64_t taken_ = 0;
};

}  // namespace daftar::cli
