#include "steering_records.h"

#include <fmt/core.h>

namespace daftar::group {
namespace {

constexpr std::int16_t kSteeringVersion = 0;

Bytes value_of(const auto&... fields) {
  Bytes value;
  ByteWriter out{value};
  out.write(kSteeringVersion);
  (out.write(fields), ...);
  return value;
}

void read_version(ByteReader& in, std::string_view what) {
  if (const auto version = in.read<std::int16_t>(); version != kSteeringVersion)
    throw Malformed(fmt::format("{} is stored in unknown version {}", what, version));
}

}  // namespace

Bytes encode_value(const FenceState& fence) {
  return value_of(fence.generation, fence.raised_at, fence.awaited, static_cast<std::int8_t>(fence.wary),
                  static_cast<std::int32_t>(fence.session_timeout.count()),
                  static_cast<std::int32_t>(fence.rebalance_timeout.count()));
}

Bytes encode_value(std::int64_t lost) { return value_of(lost); }

FenceState decode_fence(ByteReader in) {
  read_version(in, "a group's fence");
  return {.generation = in.read<std::int32_t>(),
          .raised_at = in.read<Timestamp>(),
          .awaited = in.read<std::int32_t>(),
          .wary = in.read<std::int8_t>() != 0,
          .session_timeout = Millis{in.read<std::int32_t>()},
          .rebalance_timeout = Millis{in.read<std::int32_t>()}};
}

std::int64_t decode_loss(ByteReader in) {
  read_version(in, "a count of lost records");
  return in.read<std::int64_t>();
}

}  // namespace daftar::group
