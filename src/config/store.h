#pragma once

#include <algorithm>
#include <type_traits>

#include "daftar/config/settings.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "numbers.h"

// How a row of the table puts its checked value into a field: `.store = into<&TopicConfig::retention_ms>`.
namespace daftar::config {

// Stands for "never" in a Millis field, and is short enough to add to any clock's reading.
inline constexpr Millis kCentury = std::chrono::years{100};

template <class Field>
Field read_as(const Setting& setting, std::string_view value) {
  if constexpr (std::is_same_v<Field, bool>) {
    return value == "true";
  } else if constexpr (requires(Field field) { field.has_value(); }) {
    return read_as<typename Field::value_type>(setting, value);
  } else if constexpr (std::is_same_v<Field, std::string>) {
    return std::string{value};
  } else if constexpr (std::is_same_v<Field, std::vector<std::string>>) {
    const std::vector<std::string_view> items = split_list(value);
    return {items.begin(), items.end()};
  } else if constexpr (std::is_arithmetic_v<Field>) {
    return parse_number<Field>(value).value();
  } else if constexpr (std::is_enum_v<Field>) {
    const std::vector<std::string_view> choices = split_list(setting.choices);
    return static_cast<Field>(std::ranges::find(choices, value) - choices.begin());
  } else if constexpr (std::is_same_v<Field, CleanupPolicy>) {
    const std::vector<std::string_view> items = split_list(value);
    return {.remove = std::ranges::count(items, "delete") > 0,
            .compact = std::ranges::count(items, "compact") > 0};
  } else {
    const Millis time{read_as<std::int64_t>(setting, value) * unit_of(setting.key).scale};
    return time < Millis{0} ? kCentury : std::min(time, kCentury);
  }
}

template <class Field>
Field& field_of(BrokerConfig& config, Field BrokerConfig::* member) {
  return config.*member;
}

template <class Field>
Field& field_of(BrokerConfig& config, Field TopicConfig::* member) {
  return config.topic_defaults.*member;
}

template <class Field>
Field& field_of(BrokerConfig& config, Field GroupConfig::* member) {
  return config.group_defaults.*member;
}

template <auto kMember>
void into(BrokerConfig& config, const Setting& setting, std::string_view value) {
  auto& field = field_of(config, kMember);
  field = read_as<std::remove_reference_t<decltype(field)>>(setting, value);
}

// The same for a bound on what a group may set.
template <GroupConfig BrokerConfig::* kSide, auto kMember>
void bound(BrokerConfig& config, const Setting& setting, std::string_view value) {
  auto& field = (config.*kSide).*kMember;
  field = read_as<std::remove_reference_t<decltype(field)>>(setting, value);
}

}  // namespace daftar::config
