#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/storage/store.h"

namespace daftar::broker {
namespace {

using protocol::CreatePartitionsRequest;
using protocol::CreatePartitionsResponse;
using TopicToGrow = CreatePartitionsRequest::Topic;
using GrownTopic = CreatePartitionsResponse::Topic;

// A missing topic, or a count that is no increase, is left for the catalog to refuse.
Result<> check_assignments(const catalog::Catalog& catalog, const TopicToGrow& topic) {
  if (!topic.assignments) return {};
  const Result<catalog::TopicEntry> existing = catalog.describe_topic(topic.name);
  if (!existing || topic.count <= existing->partitions) return {};

  const std::int32_t added = topic.count - existing->partitions;
  if (std::ssize(*topic.assignments) != added) {
    return refuse(ErrorCode::kInvalidReplicaAssignment,
                  "{} new partition(s) need as many assignments, not {}", added, topic.assignments->size());
  }
  const std::int32_t node_id = catalog.broker_config()->node_id;
  for (const auto& [brokers] : *topic.assignments) {
    if (Result<> placed = check_replicas(brokers, node_id); !placed) return placed;
  }
  return {};
}

GrownTopic grow(Services& services, const TopicToGrow& topic, catalog::Mode mode) {
  const auto grown = check_assignments(services.catalog, topic).and_then([&] {
    const auto together = services.store.together();
    return services.catalog.grow_topic(topic.name, topic.count, mode);
  });
  return with_outcome(GrownTopic{.name = topic.name}, grown);
}

}  // namespace

CreatePartitionsResponse handle(Call& call, const CreatePartitionsRequest& request) {
  const auto answer = [&](const TopicToGrow& topic) { return grow(call.services, topic, mode_of(request)); };
  return {.results = answer_each_once<GrownTopic>(request.topics, answer)};
}

}  // namespace daftar::broker
