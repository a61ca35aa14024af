#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace daftar::broker {

// A feature of Kafka's that is always on, at this level. Clients choose KIP-890's transactions by theirs.
struct Feature {
  std::string_view name;
  std::int16_t level = 0;
};

inline constexpr std::array kFeatures{Feature{"group.version", 1}, Feature{"share.version", 2},
                                      Feature{"transaction.version", 2}};

}  // namespace daftar::broker
