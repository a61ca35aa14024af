#include <set>

#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

// A session fetches topics that its requests no longer name, so leave to read each one is the ShareSessions'
// to ask. A request that names no group passes, to be refused as such.
template <class Request>
Verdict<Request> as_worker(Call& call, const Request& request) {
  return only_if<Request>(!request.group_id || call.access().grants(kRead, acl::group(*request.group_id)),
                          kGroupDenied);
}

// Of all a group's offsets, the forbidden are left out. Those that were named are refused.
void hide_offsets(Call& call, std::vector<DescribeShareGroupOffsetsResponse::Topic>& topics,
                  bool asked_for_all) {
  std::erase_if(topics, [&](const auto& topic) {
    return asked_for_all && !call.access().allows(kDescribe, acl::topic(topic.topic_name));
  });
  for (auto& topic : topics) {
    if (call.access().grants(kDescribe, acl::topic(topic.topic_name))) continue;
    topic.topic_id = {};
    deny_each(std::exchange(topic.partitions, {}), topic.partitions);
  }
}

}  // namespace

Verdict<ShareFetchRequest> authorize(Call& call, ShareFetchRequest& request) {
  return as_worker(call, request);
}

Verdict<ShareAcknowledgeRequest> authorize(Call& call, ShareAcknowledgeRequest& request) {
  return as_worker(call, request);
}

Verdict<DescribeShareGroupOffsetsRequest> authorize(Call& call, DescribeShareGroupOffsetsRequest& request) {
  using Group = DescribeShareGroupOffsetsResponse::Group;
  Verdict<DescribeShareGroupOffsetsRequest> verdict = partly<DescribeShareGroupOffsetsRequest>(
      request.groups, &DescribeShareGroupOffsetsResponse::groups,
      [&](const auto& group) { return call.access().grants(kDescribe, acl::group(group.group_id)); },
      [](const auto& group, Group& entry) { entry = denied(Group{group.group_id}, kGroupDenied); });
  std::set<std::string> whole;
  for (const auto& group : request.groups) {
    if (!group.topics) whole.insert(group.group_id);
  }
  return and_then(std::move(verdict),
                  [&call, whole = std::move(whole)](DescribeShareGroupOffsetsResponse& response) {
                    for (Group& group : response.groups)
                      hide_offsets(call, group.topics, whole.contains(group.group_id));
                  });
}

Verdict<AlterShareGroupOffsetsRequest> authorize(Call& call, AlterShareGroupOffsetsRequest& request) {
  if (!call.access().grants(kRead, acl::group(request.group_id)))
    return {denied(AlterShareGroupOffsetsResponse{}, kGroupDenied)};
  return partly<AlterShareGroupOffsetsRequest>(
      request.topics, &AlterShareGroupOffsetsResponse::responses,
      [&](const auto& topic) { return call.access().grants(kRead, acl::topic(topic.topic_name)); },
      [](const auto& topic, auto& entry) {
        entry.topic_name = topic.topic_name;
        deny_each(topic.partitions, entry.partitions);
      });
}

Verdict<DeleteShareGroupOffsetsRequest> authorize(Call& call, DeleteShareGroupOffsetsRequest& request) {
  using Topic = DeleteShareGroupOffsetsResponse::Topic;
  if (!call.access().grants(kDelete, acl::group(request.group_id)))
    return {denied(DeleteShareGroupOffsetsResponse{}, kGroupDenied)};
  return partly<DeleteShareGroupOffsetsRequest>(
      request.topics, &DeleteShareGroupOffsetsResponse::responses,
      [&](const auto& topic) { return call.access().grants(kRead, acl::topic(topic.topic_name)); },
      [](const auto& topic, Topic& entry) { entry = denied(Topic{topic.topic_name}, kTopicDenied); });
}

}  // namespace daftar::broker
