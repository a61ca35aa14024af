#include "rules.h"

#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"

namespace daftar::catalog {
namespace {

Result<TopicEntry> with_overrides(const config::BrokerConfig& broker, TopicEntry topic,
                                  const config::Properties& overrides) {
  Result<config::Properties> checked = config::check_overrides(broker, overrides);
  if (!checked) return refusal_of(checked);
  topic.overrides = std::move(*checked);
  return topic;
}

// Each start sets these on the broker's own topics, whose state would be lost without compaction.
Result<TopicEntry> keeping_fixed_keys(const TopicEntry& before, TopicEntry after) {
  if (!config::is_reserved_topic(before.name)) return after;
  for (const char* key : {"cleanup.policy", "compression.type", "segment.bytes"}) {
    const auto kept = after.overrides.find(key);
    if (kept != after.overrides.end() && kept->second == before.overrides.at(key)) continue;
    return refuse(ErrorCode::kInvalidConfig, "{} belongs to the broker, and its {} must stay {}", before.name,
                  key, before.overrides.at(key));
  }
  return after;
}

}  // namespace

Result<TopicEntry> existing(const State& state, std::string_view name) {
  if (const TopicEntry* topic = state.find(name)) return *topic;
  return refuse(ErrorCode::kUnknownTopicOrPartition, "there is no topic {}", config::quote(name));
}

Result<TopicEntry> existing(const State& state, const TopicId& id) {
  if (const TopicEntry* topic = state.find(id)) return *topic;
  return refuse(ErrorCode::kUnknownTopicId, "there is no topic with the id {}", to_string(id));
}

Result<> check_room(const State& state, const config::BrokerConfig& broker, std::int64_t added) {
  if (state.client_partitions() + added <= broker.max_partitions) return {};
  return refuse(ErrorCode::kPolicyViolation,
                "{} more partitions would pass daftar.max.partitions, which is {}; the broker has {}", added,
                broker.max_partitions, state.client_partitions());
}

Result<> check_new_name(const State& state, std::string_view name) {
  if (Result<> legal = config::check_topic_name(name); !legal) return legal;
  const TopicEntry* alike = state.find_alike(name);
  if (alike != nullptr && alike->name == name) {
    // Programs search the message for "already exists".
    return refuse(ErrorCode::kTopicAlreadyExists, "Topic '{}' already exists.", name);
  }
  if (alike != nullptr) {
    return refuse(ErrorCode::kInvalidTopic, "{} differs from the topic {} only in '.' and '_'", name,
                  alike->name);
  }
  if (config::is_reserved_topic(config::collision_key(name))) {
    return refuse(ErrorCode::kInvalidRequest, "the name {} is reserved for the broker", name);
  }
  return {};
}

Result<TopicEntry> changeable(TopicEntry topic) {
  if (!config::is_reserved_topic(topic.name)) return topic;
  return refuse(ErrorCode::kInvalidTopic, "{} belongs to the broker, and cannot be grown or deleted",
                topic.name);
}

Result<TopicEntry> plan_creation(const State& state, const config::BrokerConfig& broker, TopicEntry topic) {
  return check_new_name(state, topic.name)
      .and_then([&] { return config::check_partition_count(topic.name, topic.partitions); })
      .and_then([&] { return check_room(state, broker, topic.partitions); })
      .and_then([&] { return with_overrides(broker, topic, topic.overrides); });
}

Result<TopicEntry> plan_growth(const State& state, const config::BrokerConfig& broker, TopicEntry topic,
                               std::int32_t partitions) {
  if (partitions <= topic.partitions) {
    return refuse(ErrorCode::kInvalidPartitions, "{} already has {} partitions, so {} would be no increase",
                  topic.name, topic.partitions, partitions);
  }
  const std::int32_t added = partitions - topic.partitions;
  topic.partitions = partitions;
  return config::check_partition_count(topic.name, partitions)
      .and_then([&] { return check_room(state, broker, added); })
      .and_then([&] { return changeable(std::move(topic)); });
}

// The checks come in Kafka's order, in which a missing topic is the last fault to be found.
Result<TopicEntry> plan_alteration(const State& state, const config::BrokerConfig& broker,
                                   std::string_view name, const config::Alteration& alteration) {
  const Result<TopicEntry> before = existing(state, name);
  const TopicEntry topic = before.value_or(TopicEntry{});
  const auto overrides = config::edited(topic.overrides, alteration, config::find_topic_setting);
  if (!overrides) return refusal_of(overrides);
  if (name.empty()) return refuse(ErrorCode::kInvalidRequest, "the topic has no name");
  return config::check_topic_name(name)
      .and_then([&] { return with_overrides(broker, topic, *overrides); })
      .and_then(
          [&](TopicEntry after) { return before ? keeping_fixed_keys(*before, std::move(after)) : before; });
}

Result<TopicEntry> plan_declaration(const config::BrokerConfig& broker, TopicEntry topic,
                                    const config::Properties& declared) {
  config::Properties overrides = declared;
  overrides.insert(topic.overrides.begin(), topic.overrides.end());
  if (Result<TopicEntry> whole = with_overrides(broker, topic, overrides)) return whole;

  overrides = declared;
  for (const auto& stored : topic.overrides) {
    const auto [added, fresh] = overrides.insert(stored);
    if (fresh && !config::check_overrides(broker, overrides)) overrides.erase(added);
  }
  return with_overrides(broker, std::move(topic), overrides);
}

Result<TopicEntry> plan_declared(const State& state, const config::BrokerConfig& broker,
                                 const config::DeclaredTopic& declared, Random& random) {
  const TopicEntry* found = state.find(declared.name);
  if (found == nullptr) {
    const std::int32_t partitions = declared.partitions.value_or(broker.num_partitions);
    return plan_creation(state, broker, {declared.name, random.uuid(), partitions, declared.config});
  }
  Result<TopicEntry> configured = plan_declaration(broker, *found, declared.config);
  if (!configured || declared.partitions.value_or(0) <= found->partitions) return configured;
  return plan_growth(state, broker, *configured, *declared.partitions);
}

Result<config::Properties> plan_broker_overrides(const config::BrokerConfig& at_start, config::Layers layers,
                                                 config::Reach reach, const config::Alteration& alteration) {
  config::Properties& layer = reach == config::Reach::kNode ? layers.node : layers.cluster;
  Result<config::Properties> checked =
      config::edited(layer, alteration, config::find_broker_setting).and_then([&](const auto& overrides) {
        return config::check_live_values(overrides, reach);
      });
  if (!checked) return checked;
  layer = *checked;
  const std::optional<config::Conflict> conflict =
      config::find_conflict(config::resolve_live(at_start, layers));
  if (conflict) return refuse(ErrorCode::kInvalidRequest, "{}", conflict->message);
  return checked;
}

}  // namespace daftar::catalog
