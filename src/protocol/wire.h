#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daftar/protocol/codec.h"

namespace daftar::protocol {

// The length that stands for null.
inline constexpr std::int64_t kNull = -1;

// The byte that goes before a struct that may be null. Any negative one reads as null.
inline constexpr std::int8_t kNullStruct = -1;
inline constexpr std::int8_t kPresentStruct = 1;

template <class Struct, class Wire>
concept Tagged = requires(Wire& wire, Struct& value) { Struct::tags(wire, value); };

// The half of message.h's vocabulary that both directions share. `Direction` has a `field` for each type.
template <class Direction>
class Wire {
 public:
  std::int16_t version() const { return version_; }
  bool flexible() const { return flexible_; }

  void operator()(auto&... members) { (static_cast<Direction*>(this)->field(members), ...); }

  void since(std::int16_t first, auto&... members) {
    if (version_ >= first) (*this)(members...);
  }
  void until(std::int16_t last, auto&... members) {
    if (version_ <= last) (*this)(members...);
  }
  void between(std::int16_t first, std::int16_t last, auto&... members) {
    if (version_ >= first) until(last, members...);
  }

 private:
  friend Direction;
  Wire(std::int16_t version, bool flexible) : version_(version), flexible_(flexible) {}

  std::int16_t version_;
  bool flexible_;
};

}  // namespace daftar::protocol
