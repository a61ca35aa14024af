#include "offsets.h"

namespace daftar::group {
namespace {

using protocol::OffsetFetchRequest;
using Response = protocol::OffsetFetchResponse;

Response::Partition report(const GroupTable& table, const Fetch& fetch, std::string_view topic,
                           std::int32_t index, const CommittedOffset* committed, ReplyBudget& budget) {
  if (fetch.require_stable && !table.staged().of(fetch.group, topic, index).empty()) {
    return {.partition_index = index, .error = ErrorCode::kUnstableOffsetCommit};
  }
  if (!committed) return {.partition_index = index};
  budget.spend(sizeof(Response::Partition) + committed->metadata.size());
  return {index, committed->offset, committed->leader_epoch, committed->metadata};
}

std::vector<Response::Topic> fetch_all(const GroupTable& table, const Group& group, const Fetch& fetch,
                                       ReplyBudget& budget) {
  std::vector<Response::Topic> answers;
  for (const auto& [name, partitions] : group.offsets.topics()) {
    const partition::TopicPtr topic = fetch.topics.find(name);
    if (!topic) continue;  // It is being deleted.
    budget.spend(sizeof(Response::Topic) + name.size());
    Response::Topic& answer = answers.emplace_back(Response::Topic{name, topic->id});
    answer.partitions.reserve(partitions.size());
    for (const auto& [index, committed] : partitions)
      answer.partitions.push_back(report(table, fetch, name, index, &committed, budget));
  }
  return answers;
}

Response::Topic fetch_some(const GroupTable& table, const Group* group,
                           const OffsetFetchRequest::Topic& asked, const Fetch& fetch, ReplyBudget& budget) {
  const bool by_id = fetch.version >= OffsetFetchRequest::kTopicIdsFrom;
  const partition::TopicPtr topic = by_id ? fetch.topics.find(asked.topic_id) : fetch.topics.find(asked.name);
  const ErrorCode error = by_id && !topic ? ErrorCode::kUnknownTopicId : ErrorCode::kNone;

  Response::Topic answer{asked.name, asked.topic_id};
  for (const std::int32_t index : asked.partition_indexes) {
    if (budget.exhausted()) break;
    answer.partitions.push_back(
        group && topic
            ? report(table, fetch, topic->name, index, group->offsets.find(topic->name, index), budget)
            : Response::Partition{.partition_index = index, .error = error});
  }
  return answer;
}

}  // namespace

Response::Group fetch_offsets(const GroupTable& table, const Fetch& fetch, ReplyBudget& budget) {
  const Group* const group = table.find(fetch.group);
  Response::Group answer{.group_id = std::string{fetch.group}};
  if (group) answer.error = group->membership().admit_fetch(fetch.member, fetch.member_epoch);
  if (answer.error != ErrorCode::kNone) return answer;
  if (fetch.wanted) {
    for (const OffsetFetchRequest::Topic& asked : *fetch.wanted)
      answer.topics.push_back(fetch_some(table, group, asked, fetch, budget));
  } else if (group && !budget.exhausted()) {
    answer.topics = fetch_all(table, *group, fetch, budget);
  }
  if (budget.exhausted()) {
    answer.topics.clear();
    answer.error = ErrorCode::kInvalidRequest;
  }
  return answer;
}

}  // namespace daftar::group
