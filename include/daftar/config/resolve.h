#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daftar/config/settings.h"

// From the settings that were set, already checked one by one, to the values in force and their origins.
namespace daftar::config {

// Where the broker's values come from, the weakest first.
struct Layers {
  Properties at_start;
  Properties cluster;  // Set by clients, for all brokers.
  Properties node;     // Set by clients, for this one.
};

BrokerConfig resolve_broker(const Properties& settings);
// Lays what clients have set over what `layers.at_start` came to.
BrokerConfig resolve_live(BrokerConfig at_start, const Layers& layers);
// The broker's bounds may have changed since the overrides were checked, so they are brought within them.
GroupConfig resolve_group(const BrokerConfig& broker, const Properties& overrides);
TopicConfig resolve_topic(const BrokerConfig& broker, const Properties& overrides);

// Settings that are each valid but cannot hold together.
struct Conflict {
  std::vector<std::string_view> keys;
  std::string message;
};
std::optional<Conflict> find_conflict(const BrokerConfig& broker);

// Checks a topic's overrides, given in Kafka's syntax, alone and together. Answers with them as Kafka prints
// them.
Result<Properties> check_overrides(const BrokerConfig& broker, const Properties& overrides);
// The same for a group's.
Result<Properties> check_group_overrides(const BrokerConfig& broker, const Properties& overrides);

// Numbered as on the wire.
enum class Source : std::int8_t {
  kTopic = 1,
  kNode = 2,
  kCluster = 3,
  kStaticBroker = 4,
  kDefault = 5,
  kGroup = 8
};

struct Synonym {
  std::string_view key;
  std::string value;
  Source source = Source::kDefault;
  bool operator==(const Synonym&) const = default;
};

struct Description {
  std::optional<std::string> value;
  std::vector<Synonym> synonyms;  // Each value that it has under any of its names, the one in force first.

  Source source() const { return synonyms.empty() ? Source::kDefault : synonyms.front().source; }
};

// A broker key shows only its own value, which is null if it leaves the matter to its fallback.
Description describe_for_broker(const Setting& setting, const Layers& layers);
Description describe_for_topic(const Setting& setting, const Layers& layers, const Properties& overrides);
Description describe_for_group(const Setting& setting, const Layers& layers, const Properties& overrides);

}  // namespace daftar::config
