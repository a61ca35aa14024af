#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "daftar/base/result.h"
#include "daftar/config/server_config.h"

// The one table of settings. The file, the environment, flags, overrides, DescribeConfigs and
// docs/configuration.md all go by its rows.
namespace daftar::config {

// Numbered as on the wire.
enum class Type : std::int8_t { kBoolean = 1, kString, kInt, kShort, kLong, kDouble, kList };

// Clients spell values as Kafka requires. People may also use units, any letter case, and yes or no.
enum class Syntax { kKafka, kHuman };

// Whether a client may change a broker key while the broker runs. Those of topics always may be. A reload of
// the file changes any key but one that is read only at the start.
enum class Change { kNever, kLive, kLivePerNode, kAtStartOnly };

struct Setting {
  // A demand that bounds and choices cannot express.
  struct Rule {
    bool (*holds)(std::string_view value) = nullptr;
    std::string_view allows;  // Completes "it must be".
  };

  std::string_view topic_key;  // Empty if a topic cannot override it.
  std::string_view group_key;  // Empty if a group cannot override it.
  std::string_view key;        // Its name on the broker; empty if only a topic has it.
  Type type = Type::kString;
  std::optional<std::string_view> initial;
  std::string_view fallback;  // The key that counts while this one is not set; its unit may be coarser.
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::string_view choices;  // Separated by commas, in the order of the enum that it is stored as.
  Rule rule;
  Change change = Change::kNever;
  void (*store)(BrokerConfig& config, const Setting& setting, std::string_view value) = nullptr;
  std::string_view doc;

  bool live() const {
    return change == Change::kLive || change == Change::kLivePerNode || !topic_key.empty();
  }
};

std::span<const Setting> topic_settings();    // Those with a `topic_key`.
std::span<const Setting> group_settings();    // Those with a `group_key`, and the bounds on them.
std::span<const Setting> broker_settings();   // The others that are described even when not set.
std::span<const Setting> ignored_settings();  // The rest of Kafka's, of which only name and type are known.
inline constexpr std::array kAllSettings{broker_settings, group_settings, topic_settings, ignored_settings};

using FindSetting = const Setting* (*)(std::string_view key);

// Each is null if there is none. The broker's keys include those of all the lists.
const Setting* find_topic_setting(std::string_view topic_key);
const Setting* find_group_setting(std::string_view group_key);
const Setting* find_broker_setting(std::string_view key);

// Whether anything reads it, directly or as a fallback.
bool has_effect(const Setting& setting);

// Kafka's settings that stop the start, because passing over them would be unsafe or misleading. A key with a
// row of its own is not refused.
struct RefusedKey {
  std::string_view key;  // With a final `*`, a prefix.
  std::string_view why;
};
std::span<const RefusedKey> refused_keys();
const RefusedKey* find_refused(std::string_view key);

// The values that it takes, in words that complete "it must be".
std::string allowed_values(const Setting& setting);

// Each checks one key and its value, and answers with the value as Kafka prints it.
Result<std::string> check_broker_value(std::string_view key, std::string_view text);
Result<std::string> check_topic_value(std::string_view topic_key, std::string_view text, Syntax syntax);
Result<std::string> check_group_value(std::string_view group_key, std::string_view text, Syntax syntax);

}  // namespace daftar::config
