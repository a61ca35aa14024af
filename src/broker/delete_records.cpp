#include "daftar/broker/services.h"
#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "record_handlers.h"

namespace daftar::broker {
namespace {

Result<Offset> trim(Call& call, const partition::TopicPtr& topic,
                    const protocol::DeleteRecordsRequest::Partition& asked) {
  partition::Partition* partition = topic ? topic->find(asked.partition_index) : nullptr;
  if (partition == nullptr) return refuse(ErrorCode::kUnknownTopicOrPartition, "no such topic or partition");
  if (topic->internal()) return refuse(ErrorCode::kInvalidTopic, "the topic is internal");
  if (const auto& policy = topic->config.cleanup_policy; policy.compact && !policy.remove) {
    return refuse(ErrorCode::kPolicyViolation, "the topic is only compacted");
  }
  return partition->trim(asked.offset == kNoOffset ? std::nullopt : std::optional{asked.offset}, call.ticket);
}

}  // namespace

protocol::DeleteRecordsResponse handle(Call& call, const protocol::DeleteRecordsRequest& request) {
  protocol::DeleteRecordsResponse response;
  for (const auto& named : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(named.name);
    response.topics.push_back({named.name});
    for (const auto& asked : named.partitions) {
      const Result<Offset> start = trim(call, topic, asked);
      response.topics.back().partitions.push_back(
          {asked.partition_index, start.value_or(kNoOffset), start ? ErrorCode::kNone : start.error().code});
    }
  }
  return response;
}

}  // namespace daftar::broker
