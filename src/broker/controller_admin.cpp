#include <algorithm>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/storage/store.h"
#include "features.h"

// The node is its own controller: a quorum of one, whose log is the catalog's.
namespace daftar::broker {
namespace {

using protocol::DescribeQuorumRequest;
using protocol::DescribeQuorumResponse;
using protocol::UpdateFeaturesRequest;
using protocol::UpdateFeaturesResponse;
using protocol::UpgradeType;

constexpr std::string_view kQuorumTopic = "__cluster_metadata";

bool asks_for_the_quorum(const DescribeQuorumRequest& request) {
  if (request.topics.size() != 1) return false;
  const auto& [name, partitions] = request.topics.front();
  return name == kQuorumTopic && partitions.size() == 1 && partitions.front().partition_index == 0;
}

DescribeQuorumResponse refuse_all(const DescribeQuorumRequest& request) {
  DescribeQuorumResponse response{.error_message = ""};
  for (const auto& [name, partitions] : request.topics) {
    auto& entries = response.topics.emplace_back(DescribeQuorumResponse::Topic{name}).partitions;
    for (const auto& [index] : partitions) {
      entries.push_back({index, ErrorCode::kUnknownTopicOrPartition, "no such quorum"});
    }
  }
  return response;
}

// Only an update that changes nothing can succeed.
Result<> check(const UpdateFeaturesRequest::Update& update) {
  if (update.upgrade_type < UpgradeType::kUpgrade || update.upgrade_type > UpgradeType::kUnsafeDowngrade) {
    return refuse(ErrorCode::kInvalidUpdateVersion, "there is no upgrade type {}", raw(update.upgrade_type));
  }
  const auto* feature = std::ranges::find(kFeatures, update.feature, &Feature::name);
  if (feature == kFeatures.end()) {
    return refuse(ErrorCode::kInvalidUpdateVersion, "this broker has no feature {}",
                  config::quote(update.feature));
  }
  if (update.max_version_level == feature->level) return {};
  return refuse(ErrorCode::kInvalidUpdateVersion, "{} is always at level {} on this broker, and cannot be {}",
                feature->name, feature->level, update.max_version_level);
}

}  // namespace

DescribeQuorumResponse handle(Call& call, const DescribeQuorumRequest& request) {
  if (!asks_for_the_quorum(request)) return refuse_all(request);
  Services& services = call.services;
  const std::int32_t node_id = services.catalog.broker_config()->node_id;
  // The reply waits until all of this is committed, as every reply waits for the catalog.
  const Offset end = services.store.find({catalog::kCatalogTopicId, 0})->lock()->end;
  const Timestamp now = services.environment.clock.wall();
  const DescribeQuorumResponse::Replica voter{.replica_id = node_id,
                                              .log_end_offset = end,
                                              .last_fetch_timestamp = now,
                                              .last_caught_up_timestamp = now};
  const DescribeQuorumResponse::Partition quorum{
      .error_message = "", .leader_id = node_id, .high_watermark = end, .current_voters = {voter}};
  return {.error_message = "",
          .topics = {{std::string{kQuorumTopic}, {quorum}}},
          .nodes = {{node_id, {{"PLAINTEXT", call.peer.advertised_host, call.peer.advertised_port}}}}};
}

UpdateFeaturesResponse handle(Call&, const UpdateFeaturesRequest& request) {
  UpdateFeaturesResponse response;
  for (const UpdateFeaturesRequest::Update& update : request.feature_updates) {
    if (const Result<> checked = check(update); !checked)
      return refused(UpdateFeaturesResponse{}, checked.error());
    response.results.push_back({update.feature});
  }
  return response;
}

protocol::UnregisterBrokerResponse handle(Call& call, const protocol::UnregisterBrokerRequest& request) {
  if (request.broker_id == call.services.catalog.broker_config()->node_id) {
    return {.error = ErrorCode::kInvalidRequest, .error_message = "the only broker cannot be unregistered"};
  }
  return {.error = ErrorCode::kBrokerIdNotRegistered,
          .error_message = fmt::format("there is no broker {}", request.broker_id)};
}

}  // namespace daftar::broker
