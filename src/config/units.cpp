#include "daftar/config/units.h"

#include <algorithm>
#include <array>
#include <string>

#include "daftar/config/text.h"
#include "numbers.h"

namespace daftar::config {
namespace {

constexpr std::int64_t kSecond = 1000;
constexpr std::int64_t kMinute = 60 * kSecond;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

struct NamedUnit {
  std::string_view names;
  Unit unit;
};

constexpr auto kKeyEndings = std::to_array<NamedUnit>({
    {".ms", {Measure::kTime, 1}},
    {".seconds", {Measure::kTime, kSecond}},
    {".minutes", {Measure::kTime, kMinute}},
    {".hours", {Measure::kTime, kHour}},
    {".bytes", {Measure::kSize, 1}},
    {".buffer.size", {Measure::kSize, 1}},
});

// There is no bare K, M or G, since programs disagree on whether they count in thousands.
constexpr auto kSuffixes = std::to_array<NamedUnit>({
    {"ms", {Measure::kTime, 1}},
    {"s,sec,second,seconds", {Measure::kTime, kSecond}},
    {"m,min,minute,minutes", {Measure::kTime, kMinute}},
    {"h,hour,hours", {Measure::kTime, kHour}},
    {"d,day,days", {Measure::kTime, kDay}},
    {"w,week,weeks", {Measure::kTime, 7 * kDay}},
    {"B", {Measure::kSize, 1}},
    {"KiB,Ki", {Measure::kSize, std::int64_t{1} << 10}},
    {"MiB,Mi", {Measure::kSize, std::int64_t{1} << 20}},
    {"GiB,Gi", {Measure::kSize, std::int64_t{1} << 30}},
    {"TiB,Ti", {Measure::kSize, std::int64_t{1} << 40}},
    {"KB", {Measure::kSize, 1'000}},
    {"MB", {Measure::kSize, 1'000'000}},
    {"GB", {Measure::kSize, 1'000'000'000}},
    {"TB", {Measure::kSize, 1'000'000'000'000}},
});

std::optional<std::int64_t> scale_of(std::string_view suffix, Measure measure) {
  if (suffix == "M") return std::nullopt;  // It could be months.
  const auto matches = [&](std::string_view name) { return equal_but_for_case(name, suffix); };
  for (const auto& [names, unit] : kSuffixes) {
    if (unit.measure == measure && std::ranges::any_of(split_list(names), matches)) return unit.scale;
  }
  return std::nullopt;
}

}  // namespace

Unit unit_of(std::string_view key) {
  for (const auto& [ending, unit] : kKeyEndings) {
    if (key.ends_with(ending)) return unit;
  }
  return {};
}

std::optional<std::int64_t> parse_quantity(std::string_view text, Unit unit) {
  if (const auto bare = parse_number<std::int64_t>(text)) return bare;

  std::string digits{text.substr(0, text.find_first_not_of("0123456789."))};
  const std::optional<std::int64_t> scale = scale_of(trim(text.substr(digits.size())), unit.measure);
  std::int64_t divisor = unit.scale;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    // With three decimals, the point could as well be a separator of thousands.
    if (digits.size() - point > 2) return std::nullopt;
    for (std::size_t place = point; place < digits.size(); ++place) divisor *= 10;
  }
  const auto count = parse_number<std::int64_t>(digits);
  std::int64_t product = 0;
  if (!count || !scale || __builtin_mul_overflow(*count, *scale, &product) || product % divisor != 0) {
    return std::nullopt;
  }
  return product / divisor;
}

}  // namespace daftar::config
