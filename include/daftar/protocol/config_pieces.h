#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>

// A config's value is at most 32,767 bytes on the wire. A longer one travels in pieces, in order, under the
// names `key`, `key.2`, `key.3` and so on.
namespace daftar::protocol {

inline constexpr std::size_t kLongestPiece = 32'000;

// `index` counts from 0.
inline std::string piece_name(std::string_view key, std::size_t index) {
  return index == 0 ? std::string{key} : fmt::format("{}.{}", key, index + 1);
}

}  // namespace daftar::protocol
