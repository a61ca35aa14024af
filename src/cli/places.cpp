#include "places.h"

#include <cstring>
#include <ctime>

#include "arguments.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"

namespace daftar::cli {
namespace {

using client::Place;

constexpr std::string_view kDigits = "0123456789";

std::optional<std::int64_t> parse_digits(std::string_view text) {
  if (text.find_first_not_of(kDigits) != std::string_view::npos) return std::nullopt;
  return config::parse_quantity(text, {});
}

std::optional<Timestamp> parse_unix_time(std::string_view text) {
  const std::optional<std::int64_t> number = parse_digits(text);
  if (number && text.size() == 10) return *number * 1000;
  if (number && text.size() == 13) return number;
  if (number && text.size() == 19) return *number / 1'000'000;
  return std::nullopt;
}

// RFC 3339, where the seconds or the whole time of day may be left out. A time of day needs its zone.
std::optional<Timestamp> parse_date(const std::string& text) {
  constexpr std::size_t kDateSize = 10;
  std::tm parts{};
  const char* rest = text.c_str();
  const auto read = [&](const char* format) {
    const char* after = ::strptime(rest, format, &parts);
    if (after != nullptr) rest = after;
    return after != nullptr;
  };
  if (!read("%Y-%m-%d") || rest != text.c_str() + kDateSize) return std::nullopt;
  const std::chrono::year_month_day date =
      std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
  if (!date.ok()) return std::nullopt;
  std::string fraction;
  if (*rest != '\0') {
    if (!read("T%H:%M") && !read("t%H:%M") && (*rest != ' ' || !read("%H:%M"))) return std::nullopt;
    if (read(":%S") && read(".")) {
      fraction.assign(rest, std::strspn(rest, kDigits.data()));
      rest += fraction.size();
    }
    if (!(read("%z") || read("z")) || *rest != '\0') return std::nullopt;
  }
  fraction.resize(3, '0');
  const std::chrono::seconds of_day{parts.tm_hour * 3600L + parts.tm_min * 60L + parts.tm_sec -
                                    parts.tm_gmtoff};
  return Millis{std::chrono::sys_days{date}.time_since_epoch() + of_day}.count() + std::stoi(fraction);
}

std::optional<Timestamp> parse_time(std::string_view text, Timestamp now, bool marked) {
  if (text.starts_with('-')) {
    const std::optional<Millis> ago = parse_duration(text.substr(1));
    return ago ? std::optional{now - ago->count()} : std::nullopt;
  }
  const std::optional<Timestamp> unix_time = marked ? parse_unix_time(text) : std::nullopt;
  return unix_time ? unix_time : parse_date(std::string{text});
}

std::optional<Place> parse_half(std::string_view text, Timestamp now, bool marked) {
  const auto is = [&](std::string_view word) { return config::equal_but_for_case(text, word); };
  if (is("start") || is("oldest") || is("earliest")) return client::kStart;
  if (is("end") || is("newest") || is("latest")) return client::kEnd;
  if (text.starts_with('@')) {
    text.remove_prefix(1);
    marked = true;
  }
  if (const std::optional<Timestamp> time = parse_time(text, now, marked))
    return Place{Place::Kind::kTime, *time};
  const Place::Kind kind = text.starts_with('+')   ? Place::Kind::kAfterStart
                           : text.starts_with('-') ? Place::Kind::kBeforeEnd
                                                   : Place::Kind::kOffset;
  const std::optional<std::int64_t> number = parse_digits(text.substr(kind == Place::Kind::kOffset ? 0 : 1));
  return number && !marked ? std::optional{Place{kind, *number}} : std::nullopt;
}

std::optional<Range> parse_halves(std::string_view first, std::string_view second, Timestamp now,
                                  bool marked) {
  const std::optional<Place> from = first.empty() ? client::kStart : parse_half(first, now, marked);
  if (!from) return std::nullopt;
  if (second.empty()) return Range{*from};
  if (const std::optional<Place> until = parse_half(second, now, marked)) return Range{*from, until};
  const std::optional<Millis> length = parse_duration(second);
  if (!length || from->kind != Place::Kind::kTime) return std::nullopt;
  const Timestamp base = first.starts_with('-') ? now : from->value;
  return Range{*from, Place{Place::Kind::kTime, base + length->count()}};
}

}  // namespace

std::optional<Place> parse_place(std::string_view text, Timestamp now) {
  return parse_half(config::trim(text), now, false);
}

std::optional<Range> parse_range(std::string_view text, Timestamp now) {
  text = config::trim(text);
  const bool marked = text.starts_with('@');
  if (marked) text.remove_prefix(1);
  if (const std::optional<Place> from = parse_half(text, now, marked)) return Range{*from};
  // A time has colons of its own, so each is tried, the last first.
  for (std::size_t colon = text.size(); colon-- > 0;) {
    if (text[colon] != ':') continue;
    if (auto range = parse_halves(text.substr(0, colon), text.substr(colon + 1), now, marked)) return range;
  }
  return std::nullopt;
}

}  // namespace daftar::cli
