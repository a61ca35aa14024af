#include "decoder.h"

#include <fmt/core.h>

namespace daftar::protocol {

RequestHeader read_request_header(ByteReader& in) {
  constexpr std::size_t kSmallestHeader = 10;
  if (in.rest().size() < kSmallestHeader) {
    throw Malformed(fmt::format("a frame of {} bytes is too short for a request header", in.rest().size()));
  }
  RequestHeader header;
  header.key = in.read<ApiKey>();
  header.version = in.read<std::int16_t>();
  header.correlation_id = in.read<std::int32_t>();
  // The client id has a 16-bit length in flexible versions too.
  if (const auto size = in.read<std::int16_t>(); size > 0) {
    header.client_id = in.take(static_cast<std::size_t>(size));
  }
  return header;
}

void Decoder::field(std::string& value) { value = text(required(length<std::int16_t>())); }

void Decoder::field(std::optional<std::string>& value) {
  const std::int64_t size = length<std::int16_t>();
  if (size < 0) return value.reset();
  value.emplace(text(static_cast<std::size_t>(size)));
}

void Decoder::field(Slice& value) {
  const std::int64_t size = std::max<std::int64_t>(length<std::int32_t>(), 0);
  value = {owner_, in_.take(static_cast<std::size_t>(size))};
}

void Decoder::field(std::optional<Slice>& value) {
  const std::int64_t size = length<std::int32_t>();
  if (size < 0) return value.reset();
  value = Slice{owner_, in_.take(static_cast<std::size_t>(size))};
}

void Decoder::bytes(Bytes& value) { value = in_.take(required(length<std::int32_t>())); }

void Decoder::throw_null() { throw Malformed("a field that cannot be null is null"); }

ByteView Decoder::text(std::size_t size) {
  if (size > kMaxStringSize) {
    throw Malformed(fmt::format("a string of {} bytes is over the limit of {}", size, kMaxStringSize));
  }
  return in_.take(size);
}

void Decoder::admit_elements(std::size_t count) {
  // Every element takes at least a byte.
  if (count > in_.rest().size()) {
    throw Malformed(
        fmt::format("an array announces {} elements where {} bytes are left", count, in_.rest().size()));
  }
  if (count > elements_left_) {
    throw Malformed(fmt::format("the message's arrays have more than {} elements", kMaxElements));
  }
  elements_left_ -= count;
}

}  // namespace daftar::protocol
