#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "daftar/config/settings.h"

// What a client may do to the overrides of a topic, a group or the running broker.
namespace daftar::config {

// Numbered as on the wire.
enum class Operation : std::int8_t { kSet, kDelete, kAppend, kSubtract };

struct Edit {
  std::string_view key;
  Operation operation = Operation::kSet;
  std::string_view value;
};

struct Alteration {
  std::vector<Edit> edits;
  bool replaces_all = false;
};

// The overrides after the edits, with their values still to be checked. As in Kafka, a list that is not
// overridden is edited from its built-in default, whatever the broker's value.
Result<Properties> edited(Properties overrides, const Alteration& alteration, FindSetting find);

enum class Reach { kCluster, kNode };

// Checks one by one the keys that clients have set on the broker, and answers with them as Kafka prints them.
// A key that nobody knows passes, since in Kafka it could be a plug-in's.
Result<Properties> check_live_values(const Properties& overrides, Reach reach);

}  // namespace daftar::config
