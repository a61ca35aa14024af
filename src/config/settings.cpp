#include "daftar/config/settings.h"

#include <algorithm>
#include <vector>

#include "daftar/config/text.h"
#include "value_syntax.h"

namespace daftar::config {
namespace {

using Name = std::string_view Setting::*;

const Setting* find_in(std::span<const Setting> settings, Name name, std::string_view wanted) {
  if (wanted.empty()) return nullptr;
  const auto found = std::ranges::find(settings, wanted, name);
  return found == settings.end() ? nullptr : &*found;
}

std::string_view nearest_in(std::initializer_list<std::span<const Setting>> lists, Name name,
                            std::string_view misspelt) {
  std::vector<std::string_view> keys;
  for (const std::span<const Setting> settings : lists) {
    for (const Setting& setting : settings) {
      if (!(setting.*name).empty()) keys.push_back(setting.*name);
    }
  }
  return nearest(misspelt, keys);
}

// A topic's name for a setting is nearer to the broker's name for it than any other, and the reverse.
std::string_view nearest_broker_key(std::string_view key) {
  const Setting* topics = find_topic_setting(key);
  if (topics != nullptr && !topics->key.empty()) return topics->key;
  return nearest_in({topic_settings(), broker_settings(), group_settings(), ignored_settings()},
                    &Setting::key, key);
}

std::string_view nearest_topic_key(std::string_view key) {
  const Setting* brokers = find_in(topic_settings(), &Setting::key, key);
  return brokers != nullptr ? brokers->topic_key : nearest_in({topic_settings()}, &Setting::topic_key, key);
}

}  // namespace

const Setting* find_topic_setting(std::string_view topic_key) {
  return find_in(topic_settings(), &Setting::topic_key, topic_key);
}

const Setting* find_group_setting(std::string_view group_key) {
  return find_in(group_settings(), &Setting::group_key, group_key);
}

const Setting* find_broker_setting(std::string_view key) {
  for (const auto list : kAllSettings) {
    if (const Setting* found = find_in(list(), &Setting::key, key)) return found;
  }
  return nullptr;
}

bool has_effect(const Setting& setting) {
  if (setting.store != nullptr) return true;
  for (const auto list : {broker_settings, topic_settings}) {
    if (const Setting* finer = find_in(list(), &Setting::fallback, setting.key)) return has_effect(*finer);
  }
  return false;
}

const RefusedKey* find_refused(std::string_view key) {
  for (const RefusedKey& refused : refused_keys()) {
    const std::string_view stem = refused.key.substr(0, refused.key.find('*'));
    if (refused.key.ends_with('*') ? key.starts_with(stem) : key == stem) return &refused;
  }
  return nullptr;
}

Result<std::string> check_broker_value(std::string_view key, std::string_view text) {
  if (const Setting* setting = find_broker_setting(key))
    return normalize(*setting, key, text, Syntax::kHuman);
  if (const RefusedKey* refused = find_refused(key)) {
    return refuse(ErrorCode::kInvalidConfig, "the setting {} cannot be used: {}", quote(key), refused->why);
  }
  return refuse(ErrorCode::kInvalidConfig, "unknown setting {}; the nearest is {}", quote(key),
                nearest_broker_key(key));
}

Result<std::string> check_topic_value(std::string_view topic_key, std::string_view text, Syntax syntax) {
  if (const Setting* setting = find_topic_setting(topic_key))
    return normalize(*setting, topic_key, text, syntax);
  return refuse(ErrorCode::kInvalidConfig, "unknown topic config {}; the nearest is {}", quote(topic_key),
                nearest_topic_key(topic_key));
}

Result<std::string> check_group_value(std::string_view group_key, std::string_view text, Syntax syntax) {
  if (const Setting* setting = find_group_setting(group_key))
    return normalize(*setting, group_key, text, syntax);
  if (group_key.starts_with("streams.")) {
    return refuse(ErrorCode::kInvalidConfig, "{} cannot be set: this version has no Streams groups",
                  quote(group_key));
  }
  return refuse(ErrorCode::kInvalidConfig, "unknown group config {}; the nearest is {}", quote(group_key),
                nearest_in({group_settings()}, &Setting::group_key, group_key));
}

}  // namespace daftar::config
