#include "daftar/config/resolve.h"

#include <algorithm>

#include "daftar/config/units.h"
#include "numbers.h"

namespace daftar::config {
namespace {

// What was set along the chain of fallbacks, then the defaults along it.
std::vector<Synonym> broker_synonyms(const Setting& setting, const Properties& settings) {
  std::vector<Synonym> synonyms;
  if (setting.key.empty()) return synonyms;
  for (const Setting* link = &setting; link != nullptr; link = find_broker_setting(link->fallback)) {
    if (const auto set = settings.find(link->key); set != settings.end()) {
      synonyms.push_back({link->key, set->second, Source::kStaticBroker});
    }
  }
  for (const Setting* link = &setting; link != nullptr; link = find_broker_setting(link->fallback)) {
    if (link->initial) synonyms.push_back({link->key, std::string{*link->initial}, Source::kDefault});
  }
  return synonyms;
}

// In the setting's own unit, where -1 still means "no limit".
std::string value_in_force(const Setting& setting, const std::vector<Synonym>& synonyms) {
  if (synonyms.empty()) return std::string{setting.initial.value()};
  const Synonym& first = synonyms.front();
  const std::int64_t factor = unit_of(first.key).scale / unit_of(setting.key).scale;
  if (factor == 1 || first.value == "-1") return first.value;
  return std::to_string(parse_number<std::int64_t>(first.value).value() * factor);
}

void cap_decompression(BrokerConfig& config) {
  std::int64_t& limit = config.topic_defaults.max_decompressed_message_bytes;
  limit = std::min(limit, config.max_decompressed_batch_bytes);
}

Conflict out_of_order(std::string_view lower_key, std::int64_t lower, std::string_view upper_key,
                      std::int64_t upper) {
  return {{lower_key, upper_key},
          fmt::format("{} ({}) is above {} ({})", lower_key, lower, upper_key, upper)};
}

}  // namespace

BrokerConfig resolve_broker(const Properties& settings) {
  BrokerConfig config;
  for (const auto list : {broker_settings, topic_settings}) {
    for (const Setting& setting : list()) {
      if (setting.store == nullptr) continue;
      setting.store(config, setting, value_in_force(setting, broker_synonyms(setting, settings)));
    }
  }
  cap_decompression(config);
  return config;
}

BrokerConfig default_broker_config() { return resolve_broker({}); }

TopicConfig resolve_topic(const BrokerConfig& broker, const Properties& overrides) {
  BrokerConfig config = broker;
  for (const auto& [key, value] : overrides) {
    const Setting* setting = find_topic_setting(key);
    if (setting != nullptr && setting->store != nullptr) setting->store(config, *setting, value);
  }
  cap_decompression(config);
  return config.topic_defaults;
}

std::optional<Conflict> find_conflict(const BrokerConfig& broker) {
  const TopicConfig& topic = broker.topic_defaults;
  if (topic.retention_ms == 0) {
    return Conflict{{"log.retention.ms", "log.retention.minutes", "log.retention.hours"},
                    "a retention time of 0 would delete every record at once; -1 means no limit"};
  }
  if (topic.min_compaction_lag_ms > topic.max_compaction_lag_ms) {
    return out_of_order("log.cleaner.min.compaction.lag.ms", topic.min_compaction_lag_ms,
                        "log.cleaner.max.compaction.lag.ms", topic.max_compaction_lag_ms);
  }
  if (broker.group_min_session_timeout > broker.group_max_session_timeout) {
    return out_of_order("group.min.session.timeout.ms", broker.group_min_session_timeout.count(),
                        "group.max.session.timeout.ms", broker.group_max_session_timeout.count());
  }
  if (broker.num_partitions > broker.max_partitions) {
    return out_of_order("num.partitions", broker.num_partitions, "daftar.max.partitions",
                        broker.max_partitions);
  }
  return std::nullopt;
}

Result<Properties> check_overrides(const BrokerConfig& broker, const Properties& overrides) {
  Properties checked;
  for (const auto& [key, text] : overrides) {
    Result<std::string> value = check_topic_value(key, text, Syntax::kKafka);
    if (!value) return refusal_of(value);
    checked.emplace(key, std::move(*value));
  }
  const TopicConfig topic = resolve_topic(broker, checked);
  if (topic.min_compaction_lag_ms > topic.max_compaction_lag_ms) {
    return refuse(ErrorCode::kInvalidConfig, "{}",
                  out_of_order("min.compaction.lag.ms", topic.min_compaction_lag_ms, "max.compaction.lag.ms",
                               topic.max_compaction_lag_ms)
                      .message);
  }
  return checked;
}

Description describe_for_broker(const Setting& setting, const Properties& settings) {
  Description description{.synonyms = broker_synonyms(setting, settings)};
  const auto own = std::ranges::find(description.synonyms, setting.key, &Synonym::key);
  if (own != description.synonyms.end()) description.value = own->value;
  return description;
}

Description describe_for_topic(const Setting& setting, const Properties& settings,
                               const Properties& overrides) {
  std::vector<Synonym> synonyms = broker_synonyms(setting, settings);
  const auto own = overrides.find(setting.topic_key);
  if (own == overrides.end()) return {value_in_force(setting, synonyms), std::move(synonyms)};
  synonyms.insert(synonyms.begin(), {setting.topic_key, own->second, Source::kTopic});
  return {own->second, std::move(synonyms)};
}

}  // namespace daftar::config
