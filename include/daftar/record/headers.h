#pragma once

#include <optional>
#include <span>
#include <vector>

#include "daftar/base/bytes.h"

// To and from the bytes of Record::headers.
namespace daftar::record {

// A record may have several of one key.
struct Header {
  ByteView key;
  std::optional<ByteView> value;
};

// The result points into `stored`. Throws Malformed, though never for a record that RecordReader gave.
std::vector<Header> read_headers(ByteView stored);
Bytes write_headers(std::span<const Header> headers);

}  // namespace daftar::record
