#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace daftar::config {

enum class Measure { kCount, kTime, kSize };

// What a bare number counts. `scale` is in milliseconds or bytes.
struct Unit {
  Measure measure = Measure::kCount;
  std::int64_t scale = 1;
};

// A key's last words name its unit, as in `log.retention.hours` and `message.max.bytes`.
Unit unit_of(std::string_view key);

// A whole number of `unit`, written bare or as in `7d`, `90 s` and `1.5GiB`. Nothing if it is not that.
std::optional<std::int64_t> parse_quantity(std::string_view text, Unit unit);

}  // namespace daftar::config
