#include "encoder.h"

#include <fmt/core.h>

#include <stdexcept>

namespace daftar::protocol {
namespace {

using FrameSize = std::int32_t;

// Below this, copying costs less than another piece in a gathered write.
constexpr std::size_t kSmallestSpliced = kKiB;

// Enough for an acknowledgement or a heartbeat in one allocation.
constexpr std::size_t kFirstCapacity = 256;

Frame begin_frame() {
  Frame frame;
  frame.bytes.reserve(kFirstCapacity);
  frame.bytes.append(sizeof(FrameSize), '\0');
  return frame;
}

// The longest start of `text` that a string can hold, without half a UTF-8 character at its end.
std::string_view cut_to_fit(std::string_view text) {
  if (text.size() <= kMaxStringSize) return text;
  std::size_t size = kMaxStringSize;
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80U) --size;
  return text.substr(0, size);
}

}  // namespace

void Encoder::text(std::string_view value) {
  value = cut_to_fit(value);
  length<std::int16_t>(std::ssize(value));
  out_.put(value);
}

void Encoder::field(const std::optional<std::string>& value) {
  value ? text(*value) : length<std::int16_t>(kNull);
}

void Encoder::bytes(ByteView value) {
  length<std::int32_t>(std::ssize(value));
  out_.put(value);
}

void Encoder::field(const Slice& value) {
  if (value.owner.data() == nullptr || value.bytes.size() < kSmallestSpliced) return bytes(value.bytes);
  length<std::int32_t>(std::ssize(value.bytes));
  frame_.splices.push_back({.at = frame_.bytes.size(), .slice = value});
}

void Encoder::field(const std::optional<Slice>& value) {
  value ? field(*value) : length<std::int32_t>(kNull);
}

Frame begin_request(const RequestHeader& header) {
  Frame frame = begin_frame();
  Encoder classic{frame, header.version, false};
  classic(header.key, header.version, header.correlation_id);
  classic.text(header.client_id);
  return frame;
}

Frame begin_response(std::int32_t correlation_id) {
  Frame frame = begin_frame();
  ByteWriter{frame.bytes}.write(correlation_id);
  return frame;
}

void finish(Frame& frame) {
  const std::size_t size = frame.size() - sizeof(FrameSize);
  if (size > std::numeric_limits<FrameSize>::max()) {
    throw std::length_error(fmt::format("a message of {} bytes does not fit in a frame", size));
  }
  store_big_endian(frame.bytes.data(), static_cast<FrameSize>(size));
}

}  // namespace daftar::protocol
