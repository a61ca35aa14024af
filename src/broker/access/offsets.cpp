#include <set>

#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

// With a `denial`, that of every topic.
template <class Request>
Verdict<Request> committing(Call& call, Request& request, std::optional<ErrorCode> denial) {
  const bool by_id = call.version >= Request::kTopicIdsFrom;
  if (!denial && !call.access().grants(kRead, acl::group(request.group_id))) denial = kGroupDenied;
  Verdict<Request> verdict = partly<Request>(
      request.topics, &Request::Response::topics,
      [&](const auto& topic) {
        return !denial && grants_topic(call, kRead, by_id, topic.name, topic.topic_id);
      },
      [&](const auto& topic, auto& entry) {
        entry = {topic.name, topic.topic_id};
        deny_each(topic.partitions, entry.partitions, denial.value_or(kTopicDenied));
      });
  // Even a commit of nothing may make a group, or join it to a transaction.
  return denial || (request.topics.empty() && verdict.amend) ? unhandled(std::move(verdict)) : verdict;
}

// Of all a group's offsets, the forbidden are left out. Those that were named are refused.
void hide_offsets(Call& call, std::vector<OffsetFetchResponse::Topic>& topics, bool asked_for_all) {
  const bool by_id = call.version >= OffsetFetchRequest::kTopicIdsFrom;
  if (asked_for_all) {
    std::erase_if(topics, [&](const auto& listed) {
      const partition::TopicPtr topic = by_id ? call.services.topics.find(listed.topic_id) : nullptr;
      return !call.access().allows(kDescribe, acl::topic(topic ? topic->name : listed.name));
    });
  }
  for (OffsetFetchResponse::Topic& topic : topics) {
    if (grants_topic(call, kDescribe, by_id, topic.name, topic.topic_id)) continue;
    deny_each(std::exchange(topic.partitions, {}), topic.partitions);
  }
}

Verdict<OffsetFetchRequest> fetching_one_group(Call& call, const OffsetFetchRequest& request) {
  if (call.access().grants(kDescribe, acl::group(request.group_id))) {
    return {.amend = [&call, all = !request.topics](auto& response) {
      hide_offsets(call, response.topics, all);
    }};
  }
  constexpr std::int16_t kOneErrorFrom = 2;
  OffsetFetchResponse refusal{.error = kGroupDenied};
  if (call.version >= kOneErrorFrom || !request.topics) return {refusal};
  for (const auto& topic : *request.topics) {
    refusal.topics.push_back({topic.name});
    deny_each(topic.partition_indexes, refusal.topics.back().partitions, kGroupDenied);
  }
  return {std::move(refusal)};
}

}  // namespace

Verdict<OffsetCommitRequest> authorize(Call& call, OffsetCommitRequest& request) {
  return committing(call, request, std::nullopt);
}

Verdict<TxnOffsetCommitRequest> authorize(Call& call, TxnOffsetCommitRequest& request) {
  const bool holds_id = call.access().grants(kWrite, acl::transactional_id(request.transactional_id));
  return committing(call, request, holds_id ? std::nullopt : std::optional{kTransactionDenied});
}

Verdict<OffsetFetchRequest> authorize(Call& call, OffsetFetchRequest& request) {
  constexpr std::int16_t kBatchesFrom = 8;
  if (call.version < kBatchesFrom) return fetching_one_group(call, request);
  Verdict<OffsetFetchRequest> verdict = partly<OffsetFetchRequest>(
      request.groups, &OffsetFetchResponse::groups,
      [&](const auto& group) { return call.access().grants(kDescribe, acl::group(group.group_id)); },
      [](const auto& group, auto& entry) { entry = {.group_id = group.group_id, .error = kGroupDenied}; });
  std::set<std::string> whole;
  for (const auto& group : request.groups) {
    if (!group.topics) whole.insert(group.group_id);
  }
  return and_then(std::move(verdict), [&call, whole = std::move(whole)](OffsetFetchResponse& response) {
    for (auto& group : response.groups) hide_offsets(call, group.topics, whole.contains(group.group_id));
  });
}

Verdict<OffsetDeleteRequest> authorize(Call& call, OffsetDeleteRequest& request) {
  if (!call.access().grants(kDelete, acl::group(request.group_id)))
    return {denied(OffsetDeleteResponse{}, kGroupDenied)};
  Verdict<OffsetDeleteRequest> verdict = partly<OffsetDeleteRequest>(
      request.topics, &OffsetDeleteResponse::topics,
      [&](const auto& topic) { return call.access().grants(kRead, acl::topic(topic.name)); },
      [](const auto& topic, auto& entry) {
        entry.name = topic.name;
        deny_each(topic.partitions, entry.partitions);
      });
  return and_then(std::move(verdict), [](OffsetDeleteResponse& response) {
    if (response.error != ErrorCode::kNone) response.topics.clear();
  });
}

}  // namespace daftar::broker
