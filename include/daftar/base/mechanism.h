#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace daftar {

// A SASL mechanism. The two kinds of SCRAM are numbered as in the calls that manage credentials.
enum class Mechanism : std::int8_t { kPlain = 0, kScramSha256 = 1, kScramSha512 = 2 };

inline constexpr std::array kScramMechanisms{Mechanism::kScramSha256, Mechanism::kScramSha512};
inline constexpr std::array kMechanisms{Mechanism::kScramSha256, Mechanism::kScramSha512, Mechanism::kPlain};

constexpr bool is_scram(Mechanism mechanism) {
  return mechanism == Mechanism::kScramSha256 || mechanism == Mechanism::kScramSha512;
}

// As a handshake spells it.
constexpr std::string_view name_of(Mechanism mechanism) {
  if (!is_scram(mechanism)) return "PLAIN";
  return mechanism == Mechanism::kScramSha256 ? "SCRAM-SHA-256" : "SCRAM-SHA-512";
}

constexpr std::optional<Mechanism> parse_mechanism(std::string_view name) {
  for (const Mechanism mechanism : kMechanisms) {
    if (name_of(mechanism) == name) return mechanism;
  }
  return std::nullopt;
}

}  // namespace daftar
