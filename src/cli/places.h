#pragma once

#include <optional>
#include <string_view>

#include "daftar/client/offsets.h"

// Offsets and times as people type them. Each of these yields nothing for text that it cannot read.
namespace daftar::cli {

inline constexpr std::string_view kPlaceForms =
    "start, end, 47, +2, -3, -2h, 2026-01-31, 2026-01-31T09:30:00Z or @1769851800";

// `+2` counts from the start, `-3` from the end, and `-2h` from `now`. A date alone is midnight in UTC. After
// `@` a number is Unix seconds, milliseconds or nanoseconds, by its length.
std::optional<client::Place> parse_place(std::string_view text, Timestamp now);

struct Range {
  client::Place from = client::kStart;
  std::optional<client::Place> until;
  bool operator==(const Range&) const = default;
};

// `FROM`, `FROM:UNTIL` or `:UNTIL`. A leading `@` covers both, and after a date, `:1h` counts from that date.
std::optional<Range> parse_range(std::string_view text, Timestamp now);

}  // namespace daftar::cli
