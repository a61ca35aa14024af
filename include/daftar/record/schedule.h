#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "daftar/base/result.h"
#include "daftar/record/headers.h"

// The headers by which a producer delays a job or lets it expire.
namespace daftar::record {

inline constexpr std::string_view kDelayHeader = "daftar-delay-ms";
inline constexpr std::string_view kTtlHeader = "daftar-ttl-ms";
inline constexpr std::int64_t kLongestWaitMs = std::chrono::milliseconds{std::chrono::days{365}}.count();

struct Schedule {
  std::optional<std::int64_t> delay_ms;  // A negative one is none.
  std::optional<std::int64_t> ttl_ms;
};

// Of Record::headers. Where a header is repeated, the last counts. A refusal names the header.
Result<Schedule> read_schedule(ByteView headers);

// The headers but for those two, which a job loses when it is routed or dead-lettered.
std::vector<Header> unscheduled(ByteView headers);

}  // namespace daftar::record
