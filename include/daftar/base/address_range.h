#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace daftar {

// One IP address, or all that share its first bits. An IPv4 one is held in its IPv6 form.
class AddressRange {
 public:
  // As in `10.1.2.3`, `10.0.0.0/8` or `fd00::/8`.
  static std::optional<AddressRange> parse(std::string_view text);

  // No IPv6 range takes in IPv4 addresses, unless it is written as a range of them.
  bool contains(const AddressRange& other) const;

 private:
  bool is_v4() const;

  std::array<std::uint8_t, 16> bytes_{};
  unsigned bits_ = 128;
};

}  // namespace daftar
