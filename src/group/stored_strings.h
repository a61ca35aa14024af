#pragma once

#include <limits>
#include <optional>
#include <string>

#include "daftar/base/bytes.h"
#include "daftar/base/result.h"

namespace daftar::group {

// Strings are stored behind a 16-bit length. Those from the wire fit; one that is built from them must be
// cut.
inline constexpr std::size_t kMaxStoredString = std::numeric_limits<std::int16_t>::max();

inline void write_string(ByteWriter& out, std::optional<std::string_view> text) {
  if (!text) {
    out.write(std::int16_t{-1});
    return;
  }
  invariant(text->size() <= kMaxStoredString, "a stored string fits its 16-bit length");
  out.write(static_cast<std::int16_t>(text->size()));
  out.put(*text);
}

inline std::string_view read_string(ByteReader& in) { return in.take(in.read<std::uint16_t>()); }

inline std::optional<std::string> read_nullable_string(ByteReader& in) {
  const auto size = in.read<std::int16_t>();
  if (size < 0) return std::nullopt;
  return std::string{in.take(static_cast<std::size_t>(size))};
}

}  // namespace daftar::group
