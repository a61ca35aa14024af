#include "daftar/client/admin.h"

#include <algorithm>

#include "daftar/protocol/config_pieces.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::client {
namespace {

using protocol::ConfigResourceType;

std::string subject_of(const Resource& resource) {
  return resource.type == ConfigResourceType::kTopic ? topic_subject(resource.name)
                                                     : group_subject(resource.name);
}

// The one result of a request about one thing. `results` picks the list out of the reply.
template <class Request, class Result>
Result call_controller(Cluster& cluster, const Request& request,
                       std::vector<Result> Request::Response::* results, const std::string& subject) {
  return patiently(cluster, [&] {
    const std::vector<Result> list = cluster.controller().call(request).*results;
    if (list.empty()) throw Error(fmt::format("the broker's reply leaves out {}", subject));
    try {
      require_ok(list[0].error, subject, list[0].error_message);
    } catch (Refused& refused) {
      // The controller knows every topic.
      if (refused.code == ErrorCode::kUnknownTopicOrPartition) refused.passing = false;
      throw;
    }
    return list[0];
  });
}

// Kafka answers a change before its brokers have heard of it.
void await_partitions(Cluster& cluster, const std::string& name, std::int32_t at_least) {
  patiently(cluster, [&] {
    const auto topics = cluster.metadata(std::vector{name}).topics;
    const auto ready = [&](const Cluster::Topic& topic) {
      const auto led = [](const auto& partition) { return partition.leader_id >= 0; };
      return topic.error == ErrorCode::kTopicAuthorizationFailed ||
             std::ranges::count_if(topic.partitions, led) >= std::max(at_least, 1);
    };
    if (!std::ranges::any_of(topics, ready)) require_ok(ErrorCode::kLeaderNotAvailable, topic_subject(name));
  });
}

std::vector<Config> describe(Cluster& cluster, const Resource& resource,
                             std::optional<std::vector<std::string>> keys) {
  const protocol::DescribeConfigsRequest request{
      .resources = {{resource.type, resource.name, std::move(keys)}}};
  return call_controller(cluster, request, &protocol::DescribeConfigsResponse::results, subject_of(resource))
      .configs;
}

}  // namespace

void create_topic(Cluster& cluster, const NewTopic& topic, bool dry_run) {
  protocol::CreateTopicsRequest request{.topics = {{topic.name, topic.partitions, topic.replicas}},
                                        .timeout_ms = cluster.timeout_ms(),
                                        .validate_only = dry_run};
  for (const ConfigChange& config : topic.configs)
    request.topics[0].configs.push_back({config.name, config.value});
  const auto created =
      call_controller(cluster, request, &protocol::CreateTopicsResponse::topics, topic_subject(topic.name));
  if (!dry_run) await_partitions(cluster, topic.name, created.num_partitions);
}

void grow_topic(Cluster& cluster, const std::string& name, std::int32_t partitions) {
  const protocol::CreatePartitionsRequest request{.topics = {{name, partitions}},
                                                  .timeout_ms = cluster.timeout_ms()};
  call_controller(cluster, request, &protocol::CreatePartitionsResponse::results, topic_subject(name));
  await_partitions(cluster, name, partitions);
}

void delete_topic(Cluster& cluster, const std::string& name) {
  const protocol::DeleteTopicsRequest request{
      .topics = {{.name = name}}, .topic_names = {name}, .timeout_ms = cluster.timeout_ms()};
  call_controller(cluster, request, &protocol::DeleteTopicsResponse::responses, topic_subject(name));
}

void auto_create_topic(Cluster& cluster, const std::string& name) {
  // Kafka says that the topic is missing whether or not it has begun to create it, so only time can tell.
  constexpr Millis kTimeToCreate{3000};
  const Deadline deadline = Steady::now() + kTimeToCreate;
  patiently(cluster, [&] {
    for (const Cluster::Topic& topic : cluster.metadata(std::vector{name}, true).topics) {
      if (Steady::now() < deadline) require_ok(topic.error, topic_subject(name));
    }
  });
}

Resource topic_resource(std::string name) { return {ConfigResourceType::kTopic, std::move(name)}; }

Resource group_resource(std::string id) { return {ConfigResourceType::kGroup, std::move(id)}; }

std::vector<Config> describe_configs(Cluster& cluster, const Resource& resource) {
  std::vector<Config> configs = describe(cluster, resource, std::nullopt);
  std::ranges::sort(configs, {}, &Config::name);
  return configs;
}

std::optional<std::string> read_config(Cluster& cluster, const Resource& resource, std::string_view key) {
  const std::vector<Config> configs = describe(cluster, resource, std::vector{std::string{key}});
  std::optional<std::string> value;
  for (std::size_t index = 0;; ++index) {
    const auto piece = std::ranges::find(configs, protocol::piece_name(key, index), &Config::name);
    if (piece == configs.end() || !piece->value) return value;
    (value ? *value : value.emplace()) += *piece->value;
  }
}

void write_config(Cluster& cluster, const Resource& resource, std::string_view key, std::string_view value) {
  std::vector<ConfigChange> pieces;
  for (std::size_t at = 0; at == 0 || at < value.size(); at += protocol::kLongestPiece) {
    pieces.push_back({.name = protocol::piece_name(key, pieces.size()),
                      .value = std::string{value.substr(at, protocol::kLongestPiece)}});
  }
  alter_configs(cluster, resource, pieces);
}

void alter_configs(Cluster& cluster, const Resource& resource, const std::vector<ConfigChange>& changes,
                   bool dry_run) {
  const protocol::IncrementalAlterConfigsRequest request{{{resource.type, resource.name, changes}}, dry_run};
  call_controller(cluster, request, &protocol::AlterConfigsResponse::responses, subject_of(resource));
}

}  // namespace daftar::client
