#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"

// A lone node holds and leads every partition, so there is never a leader to elect or a replica to move.
namespace daftar::broker {
namespace {

using protocol::AlterPartitionReassignmentsRequest;
using protocol::AlterPartitionReassignmentsResponse;
using protocol::ElectionType;
using protocol::ElectLeadersRequest;
using protocol::ElectLeadersResponse;

Result<> check_partition_exists(const partition::TopicPtr& topic, std::int32_t index) {
  if (has_partition(topic, index)) return {};
  return refuse(ErrorCode::kUnknownTopicOrPartition, "no such topic or partition");
}

Result<> elect(const partition::TopicPtr& topic, std::int32_t index) {
  return check_partition_exists(topic, index).and_then([]() -> Result<> {
    return refuse(ErrorCode::kElectionNotNeeded, "its only replica leads it");
  });
}

Result<> reassign(const partition::TopicPtr& topic,
                  const AlterPartitionReassignmentsRequest::Partition& target, std::int32_t node_id) {
  return check_partition_exists(topic, target.partition_index).and_then([&]() -> Result<> {
    if (target.replicas) return check_replicas(*target.replicas, node_id);
    return refuse(ErrorCode::kNoReassignmentInProgress, "there is no reassignment to cancel");
  });
}

}  // namespace

ElectLeadersResponse handle(Call& call, const ElectLeadersRequest& request) {
  const ElectionType type = request.election_type;
  const bool known = type == ElectionType::kPreferred || type == ElectionType::kUnclean;
  ElectLeadersResponse response{.error = known ? ErrorCode::kNone : ErrorCode::kInvalidRequest};
  auto& results = response.replica_election_results;
  if (!request.topic_partitions) {
    // Every topic is listed then, but only with the partitions that needed an election.
    if (!known) return response;
    for (const partition::TopicPtr& topic : call.services.topics.all()) results.push_back({topic->name});
    return response;
  }
  for (const auto& [name, partitions] : *request.topic_partitions) {
    const partition::TopicPtr topic = call.services.topics.find(name);
    auto& entries = results.emplace_back(ElectLeadersResponse::Topic{name}).partition_result;
    for (const std::int32_t index : partitions) {
      const Result<> outcome =
          known ? elect(topic, index) : refuse(response.error, "there is no election type {}", raw(type));
      entries.push_back(with_outcome(ElectLeadersResponse::Partition{index}, outcome));
    }
  }
  return response;
}

AlterPartitionReassignmentsResponse handle(Call& call, const AlterPartitionReassignmentsRequest& request) {
  using Response = AlterPartitionReassignmentsResponse;
  const std::int32_t node_id = call.services.catalog.broker_config()->node_id;
  Response response{.allow_replication_factor_change = request.allow_replication_factor_change};
  for (const auto& [name, targets] : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(name);
    auto& entries = response.responses.emplace_back(Response::Topic{name}).partitions;
    for (const auto& target : targets) {
      entries.push_back(
          with_outcome(Response::Partition{target.partition_index}, reassign(topic, target, node_id)));
    }
  }
  return response;
}

protocol::ListPartitionReassignmentsResponse handle(Call&,
                                                    const protocol::ListPartitionReassignmentsRequest&) {
  return {};
}

}  // namespace daftar::broker
