#include "daftar/net/frame_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace daftar::net {
namespace {

// Small frames are read many at a time. A larger one is read only as far as the next prefix, so that no large
// remainder has to be moved.
constexpr std::size_t kReadAhead = 64 * kKiB;
constexpr std::size_t kGrowth = 8;

const char* hint_for(ByteView prefix) {
  if (prefix.starts_with("\x16\x03")) return "; it looks like TLS, and this listener is plaintext";
  if (prefix == "GET " || prefix == "POST" || prefix == "HEAD")
    return "; it looks like HTTP, not the Kafka protocol";
  return "";
}

}  // namespace

std::size_t FrameReader::front_size() const {
  if (held() < kPrefix) return 0;
  const char* prefix = buffer_.data() + begin_;
  const auto size = load_big_endian<std::int32_t>(prefix);
  if (size < 0) throw Malformed(fmt::format("a request announces a negative size, {}", size));
  if (std::cmp_greater(size, limit_.bytes)) {
    throw Malformed(fmt::format("a request announces {} bytes, over the limit of {} ({}){}", size,
                                limit_.bytes, limit_.setting, hint_for({prefix, kPrefix})));
  }
  return kPrefix + static_cast<std::size_t>(size);
}

std::optional<ByteView> FrameReader::front() const {
  const std::size_t size = front_size();
  if (size == 0 || held() < size) return std::nullopt;
  return ByteView{buffer_.data() + begin_ + kPrefix, size - kPrefix};
}

void FrameReader::pop() {
  previous_size_ = front_size();
  begin_ += previous_size_;
}

void FrameReader::move_to(Buffer buffer) {
  if (held() > 0) std::memmove(buffer.data(), buffer_.data() + begin_, held());
  end_ = held();
  begin_ = 0;
  buffer_ = std::move(buffer);
}

std::size_t FrameReader::need() const {
  const std::size_t frame = front_size();
  const bool outgrown = held() >= kBlockSize || (frame > kBlockSize && capacity() > kBlockSize);
  if (held() >= frame || !outgrown) return 0;
  // As Buffer rounds it up.
  return std::min(std::bit_ceil(frame + kPrefix), frame + kPrefix + 2 * kMiB);
}

void FrameReader::shrink() {
  if (capacity() > std::max(kBlockSize, 2 * held())) move_to(Buffer{held()});
}

std::span<char> FrameReader::space(Allowance allowance) {
  const std::size_t frame = front_size();
  if (frame > 0 && held() >= frame) {
    // The frame waits its turn. Reading on, as far as there is room, is how a hang-up gets noticed.
    return {buffer_.data() + end_, std::min(buffer_.capacity(), begin_ + frame + kBlockSize) -
                                       std::min(end_, begin_ + frame + kBlockSize)};
  }
  const std::size_t earned = std::max({kBlockSize, kGrowth * held(), held() > 0 ? 2 * previous_size_ : 0});
  const std::size_t wanted = std::min({frame + kPrefix, earned, std::max(kBlockSize, allowance.bytes)});
  const bool full = held() == buffer_.capacity();
  const bool oversized = buffer_.capacity() > std::max(kBlockSize, 4 * std::max(wanted, held()));
  if (full || oversized || (buffer_.capacity() < wanted && held() <= kReadAhead)) {
    move_to(Buffer{wanted});
  } else if (begin_ > 0) {
    move_to(buffer_);
  }
  const std::size_t reach = std::max(frame + kPrefix, allowance.reads_ahead ? kReadAhead : kBlockSize);
  return {buffer_.data() + end_, std::min(buffer_.capacity(), reach) - end_};
}

}  // namespace daftar::net
