#include "daftar/record/headers.h"

namespace daftar::record {

std::vector<Header> read_headers(ByteView stored) {
  std::vector<Header> headers;
  if (stored.empty()) return headers;
  ByteReader in{stored};
  for (std::int64_t left = in.varint(); left > 0; --left) {
    Header& header = headers.emplace_back();
    header.key = in.take(static_cast<std::size_t>(in.varint()));
    if (const std::int64_t size = in.varint(); size >= 0)
      header.value = in.take(static_cast<std::size_t>(size));
  }
  return headers;
}

Bytes write_headers(std::span<const Header> headers) {
  Bytes stored;
  if (headers.empty()) return stored;
  ByteWriter out{stored};
  out.varint(std::ssize(headers));
  for (const auto& [key, value] : headers) {
    out.varint(std::ssize(key));
    out.put(key);
    out.varint(value ? std::ssize(*value) : -1);
    if (value) out.put(*value);
  }
  return stored;
}

}  // namespace daftar::record
