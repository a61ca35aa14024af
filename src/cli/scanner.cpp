#include "scanner.h"

#include <algorithm>

#include "failure.h"

namespace daftar::cli {
namespace {

constexpr std::size_t kReadSize = 256 * kKiB;

[[noreturn]] void throw_too_long() {
  throw Failure("a record of the input is over 64 MiB long. Check --format");
}

}  // namespace

ByteView Scanner::peek(std::size_t count) {
  while (unread_.size() < count && fill()) {
  }
  return unread_.substr(0, count);
}

std::optional<ByteView> Scanner::take(std::size_t count) {
  if (count > kLongestPiece) throw_too_long();
  return peek(count).size() == count ? std::optional{cut(count)} : std::nullopt;
}

std::optional<ByteView> Scanner::take_through(ByteView delimiter) {
  for (std::size_t from = 0;;) {
    if (const std::size_t found = unread_.find(delimiter, from); found != ByteView::npos)
      return cut(found, delimiter.size());
    from = unread_.size() - std::min(unread_.size(), delimiter.size() - 1);
    if (!fill()) return std::nullopt;
  }
}

ByteView Scanner::take_digits() {
  std::size_t count = 0;
  while (peek(count + 1).size() > count && unread_[count] >= '0' && unread_[count] <= '9') ++count;
  return cut(count);
}

ByteView Scanner::take_rest() { return cut(peek(SIZE_MAX).size()); }

bool Scanner::fill() {
  if (!source_) return false;
  const std::size_t kept = unread_.size();
  if (kept > kLongestPiece) throw_too_long();
  if (kept > 0 && unread_.data() != buffer_.data()) std::memmove(buffer_.data(), unread_.data(), kept);
  if (buffer_.size() < kept + kReadSize) buffer_.resize(2 * kept + kReadSize);
  unread_ = {buffer_.data(), kept};
  const std::size_t count = source_({&buffer_[kept], kReadSize});
  unread_ = {buffer_.data(), kept + count};
  if (count == 0) source_ = nullptr;  // A terminal would go on after its end.
  return count > 0;
}

ByteView Scanner::cut(std::size_t count, std::size_t skipped) {
  const ByteView piece{unread_.data(), count};
  unread_.remove_prefix(count + skipped);
  taken_ += count + skipped;
  return piece;
}

}  // namespace daftar::cli
