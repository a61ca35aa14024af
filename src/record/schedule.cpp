#include "daftar/record/schedule.h"

#include <fmt/format.h>

#include <charconv>

namespace daftar::record {
namespace {

constexpr std::size_t kShownBytes = 40;

Result<std::int64_t> millis_in(const Header& header) {
  const ByteView text = header.value.value_or("");
  std::int64_t millis = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), millis);
  if (error == std::errc{} && end == text.end() && millis <= kLongestWaitMs &&
      (millis >= 0 || header.key == kDelayHeader)) {
    return millis;
  }
  return refuse(
      ErrorCode::kInvalidRecord,
      "the header {} is {:?}, and must be a whole number of milliseconds in decimal text, up to {} (a year)",
      header.key, text.substr(0, kShownBytes), kLongestWaitMs);
}

}  // namespace

Result<Schedule> read_schedule(ByteView headers) {
  Schedule schedule;
  if (headers.find("daftar-") == ByteView::npos) return schedule;  // Most records are not parsed at all.
  for (const Header& header : read_headers(headers)) {
    if (header.key != kDelayHeader && header.key != kTtlHeader) continue;
    const Result<std::int64_t> millis = millis_in(header);
    if (!millis) return refusal_of(millis);
    (header.key == kDelayHeader ? schedule.delay_ms : schedule.ttl_ms) = *millis;
  }
  if (schedule.delay_ms.value_or(0) < 0) schedule.delay_ms.reset();
  return schedule;
}

std::vector<Header> unscheduled(ByteView headers) {
  std::vector<Header> kept = read_headers(headers);
  std::erase_if(kept,
                [](const Header& header) { return header.key == kDelayHeader || header.key == kTtlHeader; });
  return kept;
}

}  // namespace daftar::record
