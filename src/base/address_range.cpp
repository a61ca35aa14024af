#include "daftar/base/address_range.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <string>

namespace daftar {
namespace {

constexpr std::array<std::uint8_t, 12> kV4Prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::size_t slash = text.find('/');
  const std::string_view with_zone = text.substr(0, slash);
  const std::string address{with_zone.substr(0, with_zone.find('%'))};
  AddressRange range;
  const bool v4 = inet_pton(AF_INET, address.c_str(), &range.bytes_[kV4Prefix.size()]) == 1;
  if (v4) std::ranges::copy(kV4Prefix, range.bytes_.begin());
  if (!v4 && inet_pton(AF_INET6, address.c_str(), range.bytes_.data()) != 1) return std::nullopt;
  if (slash == std::string_view::npos) return range;

  const std::string_view digits = text.substr(slash + 1);
  const unsigned width = v4 ? 32 : 128;
  unsigned bits = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), bits);
  if (error != std::errc{} || stop != digits.end() || bits > width) return std::nullopt;
  range.bits_ -= width - bits;
  return range;
}

bool AddressRange::is_v4() const {
  return bits_ >= 8 * kV4Prefix.size() && std::equal(kV4Prefix.begin(), kV4Prefix.end(), bytes_.begin());
}

bool AddressRange::contains(const AddressRange& other) const {
  if (other.bits_ < bits_ || is_v4() != other.is_v4()) return false;
  const unsigned whole = bits_ / 8;
  const unsigned rest = bits_ % 8;
  return std::equal(bytes_.begin(), bytes_.begin() + whole, other.bytes_.begin()) &&
         (rest == 0 || (bytes_[whole] ^ other.bytes_[whole]) >> (8 - rest) == 0);
}

}  // namespace daftar
