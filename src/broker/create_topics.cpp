#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/base/log.h"
#include "daftar/broker/services.h"
#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/storage/store.h"

namespace daftar::broker {
namespace {

using protocol::CreateTopicsRequest;
using protocol::CreateTopicsResponse;
using TopicToCreate = CreateTopicsRequest::Topic;
using CreatedTopic = CreateTopicsResponse::Topic;

constexpr int kUnstated = -1;
constexpr std::size_t kMostTopics = 10'000;  // Each one's reply lists all its configs.

// Of a key that is given twice, the last value counts.
Result<config::Properties> overrides_of(const TopicToCreate& topic, const config::BrokerConfig& broker) {
  config::Properties overrides;
  for (const auto& [key, value] : topic.configs) {
    if (!value)
      return refuse(ErrorCode::kInvalidConfig, "the value of {} cannot be null", config::quote(key));
    overrides[key] = *value;
  }
  return config::check_overrides(broker, overrides).map([&](const auto&) { return std::move(overrides); });
}

Result<std::int32_t> assigned_partitions(const TopicToCreate& topic, std::int32_t node_id) {
  if (topic.replication_factor != kUnstated || topic.num_partitions != kUnstated) {
    return refuse(ErrorCode::kInvalidRequest,
                  "with explicit assignments, the partition count and replication factor must be -1");
  }
  std::vector<bool> seen(topic.assignments.size());
  for (const auto& [index, brokers] : topic.assignments) {
    if (const Result<> placed = check_replicas(brokers, node_id); !placed) return refusal_of(placed);
    const auto place = static_cast<std::size_t>(index);
    if (index < 0 || place >= seen.size() || seen[place]) {
      return refuse(ErrorCode::kInvalidReplicaAssignment,
                    "the assignments must name partitions 0 to {} once each", seen.size() - 1);
    }
    seen[place] = true;
  }
  return static_cast<std::int32_t>(seen.size());
}

Result<std::int32_t> partitions_of(const TopicToCreate& topic, const config::BrokerConfig& broker) {
  if (!topic.assignments.empty()) return assigned_partitions(topic, broker.node_id);
  if (topic.replication_factor < 1 && topic.replication_factor != kUnstated) {
    return refuse(ErrorCode::kInvalidReplicationFactor,
                  "the replication factor must be at least 1, or -1 for the default, not {}",
                  topic.replication_factor);
  }
  return topic.num_partitions == kUnstated ? broker.num_partitions : topic.num_partitions;
}

// As in Kafka, an override is echoed as it was spelt.
std::vector<CreateTopicsResponse::Config> configs_of(const config::Layers& layers,
                                                     const config::Properties& overrides) {
  std::vector<CreateTopicsResponse::Config> configs;
  configs.reserve(config::topic_settings().size());
  for (const config::Setting& setting : config::topic_settings()) {
    const config::Description described = config::describe_for_topic(setting, layers, overrides);
    configs.push_back({.name = std::string{setting.topic_key},
                       .value = described.value,
                       .config_source = protocol::ConfigSource{raw(described.source())}});
  }
  return configs;
}

// The checks come in Kafka's order, so that a topic with two faults gets the same error.
Result<CreatedTopic> create(Services& services, const TopicToCreate& topic, catalog::Mode mode) {
  const auto broker = services.catalog.broker_config();
  if (const Result<> name = services.catalog.check_new_name(topic.name); !name) return refusal_of(name);
  const Result<config::Properties> overrides = overrides_of(topic, *broker);
  if (!overrides) return refusal_of(overrides);
  const Result<std::int32_t> partitions = partitions_of(topic, *broker);
  if (!partitions) return refusal_of(partitions);

  const auto together = services.store.together();
  const auto made = services.catalog.create_topic(topic.name, *partitions, *overrides, mode);
  if (!made) return refusal_of(made);
  if (mode == catalog::Mode::kApply && topic.replication_factor > 1) {
    logging::info("topic {} has a replication factor of 1 and not {}, since there is one broker", topic.name,
                  topic.replication_factor);
  }
  return CreatedTopic{.name = topic.name,
                      .topic_id = made->id,
                      .num_partitions = made->partitions,
                      .replication_factor = 1,
                      .configs = configs_of(*services.catalog.broker_layers(), *overrides)};
}

}  // namespace

CreateTopicsResponse handle(Call& call, const CreateTopicsRequest& request) {
  const auto answer = [&](const TopicToCreate& topic) {
    Result<CreatedTopic> entry =
        request.topics.size() <= kMostTopics
            ? create(call.services, topic, mode_of(request))
            : refuse(ErrorCode::kPolicyViolation, "one request may create at most {} topics", kMostTopics);
    return entry ? std::move(*entry) : refused(CreatedTopic{.name = topic.name}, entry.error());
  };
  CreateTopicsResponse response{.topics = answer_each_once<CreatedTopic>(request.topics, answer)};
  for (CreatedTopic& topic : response.topics) {
    if (!topic.configs) topic.configs.emplace();  // Kafka sends a refusal's as empty, not null.
  }
  return response;
}

}  // namespace daftar::broker
