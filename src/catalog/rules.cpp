#include "rules.h"

#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"

namespace daftar::catalog {
namespace {

Result<> check_room(const State& state, const config::BrokerConfig& broker, std::int64_t added) {
  if (state.client_partitions() + added <= broker.max_partitions) return {};
  return refuse(ErrorCode::kPolicyViolation,
                "{} more partitions would pass daftar.max.partitions, which is {}; the broker has {}", added,
                broker.max_partitions, state.client_partitions());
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
      .and_then([&] { return plan_overrides(broker, std::move(topic), {}); });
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

Result<TopicEntry> plan_overrides(const config::BrokerConfig& broker, TopicEntry topic,
                                  config::Properties overrides) {
  overrides.merge(topic.overrides);
  Result<config::Properties> checked = config::check_overrides(broker, overrides);
  if (!checked) return refusal_of(checked);
  topic.overrides = std::move(*checked);
  return topic;
}

}  // namespace daftar::catalog
