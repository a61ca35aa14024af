#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

template <class Request>
Verdict<Request> as_member(Call& call, const Request& request) {
  return only_if<Request>(call.access().grants(kRead, acl::group(request.group_id)), kGroupDenied);
}

template <class Request>
Verdict<Request> as_subscriber(Call& call, const Request& request) {
  if (Verdict<Request> verdict = as_member(call, request); verdict.refusal) return verdict;
  const auto visible = [&](const std::string& name) {
    return call.access().grants(kDescribe, acl::topic(name));
  };
  const auto& names = request.subscribed_topic_names;
  return only_if<Request>(!names || std::ranges::all_of(*names, visible), kTopicDenied);
}

ErrorCode denial_to_find(Call& call, CoordinatorType type, std::string_view key) {
  security::Access& access = call.access();
  switch (type) {
    case CoordinatorType::kGroup:
      return access.grants(kDescribe, acl::group(key)) ? ErrorCode::kNone : kGroupDenied;
    case CoordinatorType::kTransaction:
      return access.grants(kDescribe, acl::transactional_id(key)) ? ErrorCode::kNone : kTransactionDenied;
    case CoordinatorType::kShare:
      return access.grants(kClusterAction, acl::kCluster) ? ErrorCode::kNone : kClusterDenied;
  }
  return ErrorCode::kNone;
}

// Whether a member holds a topic that it named and that the caller may not see. Those that it has only by a
// pattern are dropped, as they are from its own assignment.
bool shows_forbidden_topic(Call& call, auto& member) {
  bool shown = false;
  const auto drop_hidden = [&](auto& assignment) {
    std::erase_if(assignment.topic_partitions, [&](const auto& topic) {
      if (call.access().allows(kDescribe, acl::topic(topic.topic_name))) return false;
      shown = shown || std::ranges::count(member.subscribed_topic_names, topic.topic_name) > 0;
      return true;
    });
  };
  drop_hidden(member.assignment);
  if constexpr (requires { member.target_assignment; }) drop_hidden(member.target_assignment);
  return shown;
}

template <class Request>
Verdict<Request> describing(Call& call, std::vector<std::string>& ids) {
  using Response = typename Request::Response;
  using Group = typename Response::Group;
  Verdict<Request> verdict = partly<Request>(
      ids, &Response::groups,
      [&](const std::string& id) { return call.access().grants(kDescribe, acl::group(id)); },
      [](const std::string& id, Group& entry) { entry = denied(Group{.group_id = id}, kGroupDenied); });
  return and_then(std::move(verdict), [&call](Response& response) {
    for (Group& group : response.groups) {
      narrow(call, group.authorized_operations, acl::group(group.group_id));
      if constexpr (!std::is_same_v<Request, DescribeGroupsRequest>) {
        if (std::ranges::any_of(group.members,
                                [&](auto& member) { return shows_forbidden_topic(call, member); })) {
          group = denied(Group{.group_id = group.group_id}, kTopicDenied);
        }
      }
    }
  });
}

}  // namespace

Verdict<FindCoordinatorRequest> authorize(Call& call, FindCoordinatorRequest& request) {
  constexpr std::int16_t kBatchesFrom = 4;
  if (call.version < kBatchesFrom) {
    const ErrorCode denial = denial_to_find(call, request.key_type, request.key);
    return only_if<FindCoordinatorRequest>(denial == ErrorCode::kNone, denial);
  }
  return {.amend = [&call, type = request.key_type](FindCoordinatorResponse& response) {
    for (FindCoordinatorResponse::Coordinator& found : response.coordinators) {
      const ErrorCode denial = denial_to_find(call, type, found.key);
      if (denial != ErrorCode::kNone) found = denied(FindCoordinatorResponse::Coordinator{found.key}, denial);
    }
  }};
}

Verdict<JoinGroupRequest> authorize(Call& call, JoinGroupRequest& request) {
  return as_member(call, request);
}
Verdict<SyncGroupRequest> authorize(Call& call, SyncGroupRequest& request) {
  return as_member(call, request);
}
Verdict<HeartbeatRequest> authorize(Call& call, HeartbeatRequest& request) {
  return as_member(call, request);
}
Verdict<LeaveGroupRequest> authorize(Call& call, LeaveGroupRequest& request) {
  return as_member(call, request);
}

// A pattern may match topics that the member may not see, and it is not told of those.
Verdict<ConsumerGroupHeartbeatRequest> authorize(Call& call, ConsumerGroupHeartbeatRequest& request) {
  return and_then(as_subscriber(call, request), [&call](ConsumerGroupHeartbeatResponse& response) {
    if (!response.assignment) return;
    std::erase_if(response.assignment->topic_partitions, [&](const auto& assigned) {
      const partition::TopicPtr topic = call.services.topics.find(assigned.topic_id);
      return topic && !call.access().allows(kDescribe, acl::topic(topic->name));
    });
  });
}

Verdict<ShareGroupHeartbeatRequest> authorize(Call& call, ShareGroupHeartbeatRequest& request) {
  return as_subscriber(call, request);
}

Verdict<ListGroupsRequest> authorize(Call& call, ListGroupsRequest&) {
  if (call.access().allows(kDescribe, acl::kCluster)) return {};
  return {.amend = [&call](ListGroupsResponse& response) {
    std::erase_if(response.groups, [&](const auto& group) {
      return !call.access().allows(kDescribe, acl::group(group.group_id));
    });
  }};
}

Verdict<DescribeGroupsRequest> authorize(Call& call, DescribeGroupsRequest& request) {
  return describing<DescribeGroupsRequest>(call, request.groups);
}

Verdict<ConsumerGroupDescribeRequest> authorize(Call& call, ConsumerGroupDescribeRequest& request) {
  return describing<ConsumerGroupDescribeRequest>(call, request.group_ids);
}

Verdict<ShareGroupDescribeRequest> authorize(Call& call, ShareGroupDescribeRequest& request) {
  return describing<ShareGroupDescribeRequest>(call, request.group_ids);
}

Verdict<DeleteGroupsRequest> authorize(Call& call, DeleteGroupsRequest& request) {
  return partly<DeleteGroupsRequest>(
      request.groups_names, &DeleteGroupsResponse::results,
      [&](const std::string& id) { return call.access().grants(kDelete, acl::group(id)); },
      [](const std::string& id, auto& entry) {
        entry = denied(DeleteGroupsResponse::Group{id}, kGroupDenied);
      });
}

}  // namespace daftar::broker
