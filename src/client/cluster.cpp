#include "daftar/client/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "daftar/protocol/membership.h"

namespace daftar::client {
namespace {

using protocol::MetadataResponse;

constexpr std::int16_t kLastSingleCoordinator = 3;
constexpr Millis kShortestPause{5};
constexpr Millis kLongestPause{500};
constexpr Millis kWorthANotice{2000};

// Unlike a leader's word that it lacks a partition, this is final.
[[noreturn]] void throw_missing(const std::string& subject) {
  throw Refused(ErrorCode::kUnknownTopicOrPartition, fmt::format("{} does not exist", subject), false);
}

}  // namespace

std::string subject_of(const TopicPartition& partition) {
  return fmt::format("partition {} of {}", partition.index, topic_subject(partition.topic));
}

void require_partition(std::string_view topic, std::int32_t index, std::size_t count) {
  if (index >= 0 && std::cmp_less(index, count)) return;
  throw Error(fmt::format("{} has no partition {}; its last is {}", topic_subject(topic), index, count - 1));
}

MetadataResponse Cluster::metadata(const std::optional<std::vector<std::string>>& topics, bool create) {
  protocol::MetadataRequest request{.allow_auto_topic_creation = create};
  if (topics) {
    request.topics.emplace();
    for (const std::string& name : *topics) {
      request.topics->push_back({.name = name});
      topics_.erase(name);
    }
  }
  MetadataResponse reply = any().call(request);
  require_ok(reply.error, "the cluster");
  controller_ = reply.controller_id;
  nodes_.clear();
  for (const auto& broker : reply.brokers) {
    nodes_[broker.node_id] = {broker.host, static_cast<std::uint16_t>(broker.port)};
  }
  for (Topic& topic : reply.topics) {
    std::ranges::sort(topic.partitions, {}, &MetadataResponse::Partition::partition_index);
    topics_[topic.name.value_or("")] = topic;
  }
  return reply;
}

std::vector<std::string> Cluster::topic_names(bool internal) {
  std::vector<std::string> names;
  for (const Topic& topic : metadata(std::nullopt).topics) {
    if (internal || !topic.is_internal) names.push_back(topic.name.value_or(""));
  }
  return names;
}

const Cluster::Topic& Cluster::topic(const std::string& name) {
  if (!topics_.contains(name)) metadata(std::vector{name});
  const auto found = topics_.find(name);
  if (found == topics_.end() || found->second.error == ErrorCode::kUnknownTopicOrPartition) {
    throw_missing(topic_subject(name));
  }
  const Topic& topic = found->second;
  if (topic.error != ErrorCode::kNone) require_ok(topic.error, topic_subject(name));
  if (topic.partitions.empty()) require_ok(ErrorCode::kLeaderNotAvailable, topic_subject(name));
  return topic;
}

Partitions Cluster::partitions_of(const std::string& name) {
  Partitions partitions;
  for (const auto& partition : topic(name).partitions)
    partitions.push_back({name, partition.partition_index});
  return partitions;
}

Partitions Cluster::partitions_of(const std::vector<std::string>& topics) {
  if (!std::ranges::all_of(topics, [&](const std::string& name) { return topics_.contains(name); }))
    metadata(topics);
  Partitions all;
  for (const std::string& name : topics) std::ranges::move(partitions_of(name), std::back_inserter(all));
  return all;
}

NodeId Cluster::leader_of(const TopicPartition& partition) {
  const auto& all = topic(partition.topic).partitions;
  if (partition.index < 0 || partition.index >= std::ssize(all)) throw_missing(subject_of(partition));
  const NodeId leader = all[static_cast<std::size_t>(partition.index)].leader_id;
  if (leader < 0) require_ok(ErrorCode::kLeaderNotAvailable, subject_of(partition));
  return leader;
}

std::map<NodeId, Partitions> Cluster::by_leader(const Partitions& partitions) {
  std::map<NodeId, Partitions> led;
  for (const TopicPartition& partition : partitions) led[leader_of(partition)].push_back(partition);
  return led;
}

Partitions Cluster::with_leaders(Partitions partitions) {
  std::erase_if(partitions, [&](const TopicPartition& partition) {
    try {
      return leader_of(partition) < 0;
    } catch (const Refused&) {
      return true;
    }
  });
  return partitions;
}

NodeId Cluster::coordinator_of(const std::string& group) {
  if (const auto known = coordinators_.find(group); known != coordinators_.end()) return known->second;
  const auto reply = any().call(protocol::FindCoordinatorRequest{.key = group}, kLastSingleCoordinator);
  require_ok(reply.error, group_subject(group), reply.error_message);
  return coordinators_[group] = reply.node_id;
}

std::vector<NodeId> Cluster::nodes() {
  if (nodes_.empty()) metadata(std::vector<std::string>{});
  std::vector<NodeId> ids;
  ids.reserve(nodes_.size());
  for (const auto& [id, endpoint] : nodes_) ids.push_back(id);
  return ids;
}

Connection& Cluster::any() {
  for (const auto& [address, connection] : connections_) {
    if (connection && connection->is_idle()) return *connection;
  }
  std::vector<config::Endpoint> candidates = options_.brokers;
  for (const auto& [id, endpoint] : nodes_) {
    if (std::ranges::count(candidates, endpoint) == 0) candidates.push_back(endpoint);
  }
  for (const config::Endpoint& endpoint : std::span{candidates}.first(candidates.size() - 1)) {
    try {
      return connection_to(endpoint);
    } catch (const Disconnected&) {
      continue;
    }
  }
  return connection_to(candidates.back());
}

Connection& Cluster::node(NodeId id) { return connection_to(endpoint_of(id)); }

Connection& Cluster::controller() {
  if (controller_ < 0) metadata(std::vector<std::string>{});
  return nodes_.contains(controller_) ? node(controller_) : any();
}

std::unique_ptr<Connection> Cluster::dial(NodeId id) { return dial(endpoint_of(id)); }

void Cluster::forget() {
  controller_ = -1;
  topics_.clear();
  coordinators_.clear();
}

const config::Endpoint& Cluster::endpoint_of(NodeId id) {
  if (!nodes_.contains(id)) metadata(std::vector<std::string>{});
  if (!nodes_.contains(id)) throw Disconnected(fmt::format("broker {} is down", id));
  return nodes_.at(id);
}

std::unique_ptr<Connection> Cluster::dial(const config::Endpoint& endpoint) const {
  return std::make_unique<Connection>(endpoint.host, endpoint.port, options_.timeout, options_.access);
}

Connection& Cluster::connection_to(const config::Endpoint& endpoint) {
  std::unique_ptr<Connection>& connection = connections_[to_string(endpoint)];
  if (!connection || !connection->is_idle()) connection = dial(endpoint);
  return *connection;
}

void Patience::bear() {
  std::string failure;
  try {
    throw;
  } catch (const Refused& refused) {
    if (!refused.passing) throw;
    failure = refused.what();
  } catch (const Disconnected& disconnected) {
    if (what_ != With::kDisconnectionsToo) throw;
    failure = disconnected.what();
  }
  if (!run_) run_ = Run{Steady::now()};
  const auto lasted = std::chrono::duration_cast<Millis>(Steady::now() - run_->began);
  if (limit_ && lasted >= *limit_) throw;
  if (lasted >= kWorthANotice && cluster_.options().notice && !std::exchange(run_->noticed, true)) {
    cluster_.options().notice(fmt::format("{}; still trying", failure));
  }
  std::this_thread::sleep_for(std::clamp(lasted / 2, kShortestPause, kLongestPause));
  cluster_.forget();
}

}  // namespace daftar::client
