#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <type_traits>

namespace daftar {

// The number inside a strong id.
template <class Enum>
  requires std::is_enum_v<Enum>
constexpr auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

// A record's place in its partition.
enum class Offset : std::int64_t {};
inline constexpr Offset kNoOffset{-1};
constexpr Offset operator+(Offset base, std::int64_t count) { return Offset{raw(base) + count}; }
constexpr Offset operator-(Offset base, std::int64_t count) { return Offset{raw(base) - count}; }
constexpr std::int64_t operator-(Offset end, Offset begin) { return raw(end) - raw(begin); }

enum class LeaderEpoch : std::int32_t {};
inline constexpr LeaderEpoch kNoLeaderEpoch{-1};

enum class ProducerId : std::int64_t {};
inline constexpr ProducerId kNoProducer{-1};

// A place in the journal's order. What was written under a ticket is committed once that ticket is, and
// tickets commit in ascending order. The zero ticket is always committed.
enum class Ticket : std::uint64_t {};

// Milliseconds since the Unix epoch, as records carry them.
using Timestamp = std::int64_t;
inline constexpr Timestamp kNoTimestamp = -1;

// Sixteen bytes, as on the wire. All zeros means "none".
struct Uuid {
  std::array<char, 16> bytes{};

  explicit operator bool() const { return *this != Uuid{}; }
  auto operator<=>(const Uuid&) const = default;
};
using TopicId = Uuid;

// Unpadded URL-safe Base64, which is how Kafka's tools print topic and cluster ids.
std::string to_string(const Uuid& id);

}  // namespace daftar

template <>
struct std::hash<daftar::Uuid> {
  std::size_t operator()(const daftar::Uuid& id) const noexcept {
    return std::hash<std::string_view>{}({id.bytes.data(), id.bytes.size()});
  }
};
