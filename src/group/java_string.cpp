#include "daftar/group/java_string.h"

#include <array>
#include <boost/locale/utf.hpp>
#include <cstdlib>
#include <limits>

namespace daftar::group {
namespace {

namespace utf = boost::locale::utf;

template <class Visit>
void for_each_code_unit(std::string_view text, Visit visit) {
  constexpr utf::code_point kReplacement = 0xfffd;
  for (auto next = text.begin(); next != text.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    std::array<char16_t, 2> units{};
    const auto end = utf::utf_traits<char16_t>::encode(utf::is_valid_codepoint(point) ? point : kReplacement,
                                                       units.begin());
    for (auto unit = units.begin(); unit != end; ++unit) visit(*unit);
  }
}

}  // namespace

std::int32_t java_hash(std::string_view text) {
  std::uint32_t hash = 0;
  for_each_code_unit(text, [&](char16_t unit) { hash = hash * 31 + unit; });
  return static_cast<std::int32_t>(hash);
}

std::size_t shard_of(std::string_view key, std::size_t shards) {
  const std::int32_t hash = java_hash(key);
  const std::int32_t magnitude = hash == std::numeric_limits<std::int32_t>::min() ? 0 : std::abs(hash);
  return static_cast<std::size_t>(magnitude) % shards;
}

std::size_t java_length(std::string_view text) {
  std::size_t length = 0;
  for_each_code_unit(text, [&](char16_t) { ++length; });
  return length;
}

}  // namespace daftar::group
