#include <algorithm>
#include <set>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/partition.h"
#include "daftar/queue/queues.h"
#include "daftar/storage/store.h"
#include "share_handlers.h"

namespace daftar::broker {
namespace {

using protocol::AlterShareGroupOffsetsResponse;
using protocol::DeleteShareGroupOffsetsResponse;
using DescribedOffsets = protocol::DescribeShareGroupOffsetsResponse;
using Rows = std::vector<queue::PartitionStatus>;

DescribedOffsets::Partition partition_of(const queue::PartitionStatus& row) {
  return {.partition_index = row.partition, .start_offset = row.start, .lag = row.unfinished()};
}

std::vector<DescribedOffsets::Topic> describe_all(const Rows& rows) {
  std::vector<DescribedOffsets::Topic> topics;
  for (const queue::PartitionStatus& row : rows) {
    if (topics.empty() || topics.back().topic_id != row.topic_id) topics.push_back({row.topic, row.topic_id});
    topics.back().partitions.push_back(partition_of(row));
  }
  return topics;
}

DescribedOffsets::Topic describe(const Call& call, const Rows& rows,
                                 const protocol::DescribeShareGroupOffsetsRequest::Topic& asked) {
  const partition::TopicPtr topic = call.services.topics.find(asked.topic_name);
  DescribedOffsets::Topic described{asked.topic_name, topic ? topic->id : TopicId{}};
  const auto place_of = [](const queue::PartitionStatus& row) {
    return std::pair<std::string_view, std::int32_t>{row.topic, row.partition};
  };
  for (const std::int32_t index : asked.partitions) {
    const std::pair<std::string_view, std::int32_t> place{asked.topic_name, index};
    const auto row = std::ranges::lower_bound(rows, place, {}, place_of);
    described.partitions.push_back(row != rows.end() && place_of(*row) == place
                                       ? partition_of(*row)
                                       : DescribedOffsets::Partition{.partition_index = index});
  }
  return described;
}

// An offset past the end would skip jobs that are yet to be sent, so it becomes the end.
Result<> seek(Call& call, std::string_view group, const partition::TopicPtr& topic, std::int32_t index,
              Offset start) {
  if (!has_partition(topic, index))
    return refuse(ErrorCode::kUnknownTopicOrPartition, "no such topic or partition");
  return topic->find(index)->watermarks().map([&](const partition::Watermarks& marks) {
    call.hold_until(
        call.services.queues.seek(group, *topic, index, std::clamp(start, marks.start, marks.high)));
  });
}

}  // namespace

DescribedOffsets handle(Call& call, const protocol::DescribeShareGroupOffsetsRequest& request) {
  DescribedOffsets response;
  std::set<std::string_view> seen;
  for (const auto& [group, topics] : request.groups) {
    if (!seen.insert(group).second) continue;
    DescribedOffsets::Group& described = response.groups.emplace_back(DescribedOffsets::Group{group});
    const std::optional<queue::Status> status = call.take(call.services.queues.status(group));
    const Rows rows = status && !status->route ? status->partitions : Rows{};
    if (!topics) described.topics = describe_all(rows);
    for (const auto& asked :
         topics.value_or(std::vector<protocol::DescribeShareGroupOffsetsRequest::Topic>{})) {
      described.topics.push_back(describe(call, rows, asked));
    }
  }
  return response;
}

AlterShareGroupOffsetsResponse handle(Call& call, const protocol::AlterShareGroupOffsetsRequest& request) {
  const auto together = call.services.store.together();
  const Result<> idle = call.take(call.services.groups.claim_idle_share_group(request.group_id, true));
  if (!idle) return refused(AlterShareGroupOffsetsResponse{}, idle.error());
  AlterShareGroupOffsetsResponse response;
  for (const auto& [name, partitions] : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(name);
    auto& answers =
        response.responses
            .emplace_back(AlterShareGroupOffsetsResponse::Topic{name, topic ? topic->id : TopicId{}})
            .partitions;
    for (const auto& [index, start] : partitions) {
      answers.push_back(with_outcome(AlterShareGroupOffsetsResponse::Partition{index},
                                     seek(call, request.group_id, topic, index, start)));
    }
  }
  return response;
}

DeleteShareGroupOffsetsResponse handle(Call& call, const protocol::DeleteShareGroupOffsetsRequest& request) {
  const Result<> idle = call.take(call.services.groups.claim_idle_share_group(request.group_id, false));
  if (!idle) return refused(DeleteShareGroupOffsetsResponse{}, idle.error());
  const std::vector<std::string> read = call.services.queues.topics_of(request.group_id);
  DeleteShareGroupOffsetsResponse response;
  for (const auto& [name] : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(name);
    const DeleteShareGroupOffsetsResponse::Topic entry{name, topic ? topic->id : TopicId{}};
    const bool known = topic && std::ranges::binary_search(read, name);
    if (known) call.hold_until(call.services.queues.forget_topic(request.group_id, topic->id));
    response.responses.push_back(
        known ? entry
              : refused(DeleteShareGroupOffsetsResponse::Topic{name},
                        {ErrorCode::kUnknownTopicOrPartition, "the group has no offsets in such a topic"}));
  }
  return response;
}

}  // namespace daftar::broker
