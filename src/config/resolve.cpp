#include "daftar/config/resolve.h"

#include <algorithm>
#include <array>

#include "daftar/config/units.h"
#include "numbers.h"
#include "value_syntax.h"

namespace daftar::config {
namespace {

// A group's key, and the field that holds both its value and the bounds on it.
struct BoundedKey {
  std::string_view key;
  std::string_view least_key;
  std::string_view most_key;
  std::int64_t (*of)(const GroupConfig& group);
  void (*copy)(GroupConfig& to, const GroupConfig& from);
};

std::int64_t number_in(Millis time) { return time.count(); }
std::int64_t number_in(std::int32_t count) { return count; }

template <auto kField>
constexpr BoundedKey bounded(std::string_view key, std::string_view least_key, std::string_view most_key) {
  return {key, least_key, most_key, [](const GroupConfig& group) { return number_in(group.*kField); },
          [](GroupConfig& to, const GroupConfig& from) { to.*kField = from.*kField; }};
}

constexpr auto kBoundedKeys = std::to_array<BoundedKey>({
    bounded<&GroupConfig::consumer_session_timeout>("consumer.session.timeout.ms",
                                                    "group.consumer.min.session.timeout.ms",
                                                    "group.consumer.max.session.timeout.ms"),
    bounded<&GroupConfig::consumer_heartbeat_interval>("consumer.heartbeat.interval.ms",
                                                       "group.consumer.min.heartbeat.interval.ms",
                                                       "group.consumer.max.heartbeat.interval.ms"),
    bounded<&GroupConfig::consumer_assignment_interval>("consumer.assignment.interval.ms",
                                                        "group.consumer.min.assignment.interval.ms",
                                                        "group.consumer.max.assignment.interval.ms"),
    bounded<&GroupConfig::share_session_timeout>("share.session.timeout.ms",
                                                 "group.share.min.session.timeout.ms",
                                                 "group.share.max.session.timeout.ms"),
    bounded<&GroupConfig::share_heartbeat_interval>("share.heartbeat.interval.ms",
                                                    "group.share.min.heartbeat.interval.ms",
                                                    "group.share.max.heartbeat.interval.ms"),
    bounded<&GroupConfig::share_assignment_interval>("share.assignment.interval.ms",
                                                     "group.share.min.assignment.interval.ms",
                                                     "group.share.max.assignment.interval.ms"),
    bounded<&GroupConfig::share_lock_duration>("share.record.lock.duration.ms",
                                               "group.share.min.record.lock.duration.ms",
                                               "group.share.max.record.lock.duration.ms"),
    bounded<&GroupConfig::share_delivery_limit>("share.delivery.count.limit",
                                                "group.share.min.delivery.count.limit",
                                                "group.share.max.delivery.count.limit"),
    bounded<&GroupConfig::share_max_locks>("share.partition.max.record.locks",
                                           "group.share.min.partition.max.record.locks",
                                           "group.share.max.partition.max.record.locks"),
});

// A kind of group's heartbeat, which must be quicker than its timeout.
struct Pulse {
  std::string_view interval_key;  // Both as the broker has them: `group.` and the group's key.
  std::string_view timeout_key;
  Millis GroupConfig::* interval;
  Millis GroupConfig::* timeout;

  bool in_time(const GroupConfig& group) const { return group.*interval < group.*timeout; }
  std::string complaint(const GroupConfig& group, bool as_broker) const {
    const std::size_t skipped = as_broker ? 0 : std::string_view{"group."}.size();
    return fmt::format("{} ({}) is not below {} ({})", interval_key.substr(skipped),
                       (group.*interval).count(), timeout_key.substr(skipped), (group.*timeout).count());
  }
};

constexpr auto kPulses = std::to_array<Pulse>({
    {"group.consumer.heartbeat.interval.ms", "group.consumer.session.timeout.ms",
     &GroupConfig::consumer_heartbeat_interval, &GroupConfig::consumer_session_timeout},
    {"group.share.heartbeat.interval.ms", "group.share.session.timeout.ms",
     &GroupConfig::share_heartbeat_interval, &GroupConfig::share_session_timeout},
});

// The defaults that differ for a queue.
Properties implied_by(const Properties& overrides) {
  const auto queue = overrides.find("daftar.queue");
  if (queue == overrides.end() || queue->second != "true") return {};
  return {{"share.auto.offset.reset", "earliest"}, {"share.isolation.level", "read_committed"}};
}

// What each layer has along the chain of fallbacks, the strongest first, and then the defaults along it.
std::vector<Synonym> broker_synonyms(const Setting& setting, const Layers& layers) {
  std::vector<Synonym> synonyms;
  if (setting.key.empty()) return synonyms;
  const auto add = [&](const Properties& layer, Source source) {
    for (const Setting* link = &setting; link != nullptr; link = find_broker_setting(link->fallback)) {
      if (const auto set = layer.find(link->key); set != layer.end()) {
        synonyms.push_back({link->key, set->second, source});
      }
    }
  };
  add(layers.node, Source::kNode);
  add(layers.cluster, Source::kCluster);
  add(layers.at_start, Source::kStaticBroker);
  for (const Setting* link = &setting; link != nullptr; link = find_broker_setting(link->fallback)) {
    if (link->initial) synonyms.push_back({link->key, std::string{*link->initial}, Source::kDefault});
  }
  return synonyms;
}

// In the setting's own unit, where -1 still means "no limit".
std::optional<std::string> value_in_force(const Setting& setting, const std::vector<Synonym>& synonyms) {
  if (synonyms.empty()) return std::optional<std::string>{setting.initial};
  const Synonym& first = synonyms.front();
  const std::int64_t factor = unit_of(first.key).scale / unit_of(setting.key).scale;
  if (factor == 1 || first.value == "-1") return first.value;
  return std::to_string(parse_number<std::int64_t>(first.value).value() * factor);
}

void cap_decompression(BrokerConfig& config) {
  std::int64_t& limit = config.topic_defaults.max_decompressed_message_bytes;
  limit = std::min(limit, config.max_decompressed_batch_bytes);
}

void lay_over(BrokerConfig& config, const Properties& overrides, FindSetting find) {
  for (const auto& [key, value] : overrides) {
    const Setting* setting = find(key);
    if (setting != nullptr && setting->store != nullptr) setting->store(config, *setting, value);
  }
  cap_decompression(config);
}

GroupConfig as_given(BrokerConfig broker, const Properties& overrides) {
  lay_over(broker, implied_by(overrides), find_group_setting);
  lay_over(broker, overrides, find_group_setting);
  return broker.group_defaults;
}

Description describe_overridable(const Setting& setting, const Layers& layers, const Properties& overrides,
                                 std::string_view key, Source source) {
  std::vector<Synonym> synonyms = broker_synonyms(setting, layers);
  const auto own = overrides.find(key);
  if (own == overrides.end()) return {value_in_force(setting, synonyms), std::move(synonyms)};
  synonyms.insert(synonyms.begin(), {key, own->second, source});
  return {own->second, std::move(synonyms)};
}

Conflict out_of_order(std::string_view lower_key, std::int64_t lower, std::string_view upper_key,
                      std::int64_t upper) {
  return {{lower_key, upper_key},
          fmt::format("{} ({}) is above {} ({})", lower_key, lower, upper_key, upper)};
}

}  // namespace

BrokerConfig resolve_broker(const Properties& settings) {
  BrokerConfig config;
  const Layers layers{.at_start = settings};
  for (const auto list : kAllSettings) {
    for (const Setting& setting : list()) {
      if (setting.store == nullptr) continue;
      if (const auto value = value_in_force(setting, broker_synonyms(setting, layers)))
        setting.store(config, setting, *value);
    }
  }
  cap_decompression(config);
  return config;
}

BrokerConfig default_broker_config() { return resolve_broker({}); }

BrokerConfig resolve_live(BrokerConfig at_start, const Layers& layers) {
  lay_over(at_start, layers.cluster, find_broker_setting);
  lay_over(at_start, layers.node, find_broker_setting);
  return at_start;
}

TopicConfig resolve_topic(const BrokerConfig& broker, const Properties& overrides) {
  BrokerConfig config = broker;
  lay_over(config, overrides, find_topic_setting);
  return config.topic_defaults;
}

GroupConfig resolve_group(const BrokerConfig& broker, const Properties& overrides) {
  GroupConfig group = as_given(broker, overrides);
  for (const auto& [key, least_key, most_key, of, copy] : kBoundedKeys) {
    if (!overrides.contains(key)) continue;
    if (of(group) < of(broker.group_least)) copy(group, broker.group_least);
    if (of(group) > of(broker.group_most)) copy(group, broker.group_most);
  }
  for (const Pulse& pulse : kPulses) {
    if (pulse.in_time(group)) continue;
    group.*pulse.timeout = broker.group_defaults.*pulse.timeout;
    group.*pulse.interval = broker.group_defaults.*pulse.interval;
  }
  return group;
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
  for (const auto& [key, least_key, most_key, of, copy] : kBoundedKeys) {
    const std::int64_t least = of(broker.group_least);
    const std::int64_t most = of(broker.group_most);
    if (least > most) return out_of_order(least_key, least, most_key, most);
  }
  for (const Pulse& pulse : kPulses) {
    if (pulse.in_time(broker.group_defaults)) continue;
    return Conflict{{pulse.interval_key, pulse.timeout_key}, pulse.complaint(broker.group_defaults, true)};
  }
  if (broker.num_partitions > broker.max_partitions) {
    return out_of_order("num.partitions", broker.num_partitions, "daftar.max.partitions",
                        broker.max_partitions);
  }
  return std::nullopt;
}

Result<Properties> check_overrides(const BrokerConfig& broker, const Properties& overrides) {
  Result<Properties> checked = check_each(overrides, [](std::string_view key, std::string_view text) {
    return check_topic_value(key, text, Syntax::kKafka);
  });
  if (!checked) return checked;
  const TopicConfig topic = resolve_topic(broker, *checked);
  if (topic.min_compaction_lag_ms > topic.max_compaction_lag_ms) {
    return refuse(ErrorCode::kInvalidConfig, "{}",
                  out_of_order("min.compaction.lag.ms", topic.min_compaction_lag_ms, "max.compaction.lag.ms",
                               topic.max_compaction_lag_ms)
                      .message);
  }
  return checked;
}

Result<Properties> check_group_overrides(const BrokerConfig& broker, const Properties& overrides) {
  Result<Properties> checked = check_each(overrides, [](std::string_view key, std::string_view text) {
    return check_group_value(key, text, Syntax::kKafka);
  });
  if (!checked) return checked;
  const GroupConfig group = as_given(broker, *checked);
  for (const auto& [key, least_key, most_key, of, copy] : kBoundedKeys) {
    const std::int64_t least = of(broker.group_least);
    const std::int64_t most = of(broker.group_most);
    if (!checked->contains(key) || (least <= of(group) && of(group) <= most)) continue;
    return refuse(ErrorCode::kInvalidConfig, "{} cannot be {}: it must be from {} ({}) to {} ({})", key,
                  of(group), least, least_key, most, most_key);
  }
  for (const Pulse& pulse : kPulses) {
    if (!pulse.in_time(group)) return refuse(ErrorCode::kInvalidConfig, "{}", pulse.complaint(group, false));
  }
  return checked;
}

Description describe_for_broker(const Setting& setting, const Layers& layers) {
  Description description{.synonyms = broker_synonyms(setting, layers)};
  const auto own = std::ranges::find(description.synonyms, setting.key, &Synonym::key);
  if (own != description.synonyms.end()) description.value = own->value;
  return description;
}

Description describe_for_topic(const Setting& setting, const Layers& layers, const Properties& overrides) {
  return describe_overridable(setting, layers, overrides, setting.topic_key, Source::kTopic);
}

Description describe_for_group(const Setting& setting, const Layers& layers, const Properties& overrides) {
  const Properties implied = implied_by(overrides);
  if (implied.contains(setting.group_key) && !overrides.contains(setting.group_key))
    return describe_overridable(setting, layers, implied, setting.group_key, Source::kDefault);
  return describe_overridable(setting, layers, overrides, setting.group_key, Source::kGroup);
}

}  // namespace daftar::config
