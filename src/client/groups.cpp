#include "daftar/client/groups.h"

#include <algorithm>

#include "daftar/client/assignment.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/share_group.h"
#include "daftar/protocol/share_offsets.h"

namespace daftar::client {
namespace {

using namespace protocol;

constexpr std::string_view kClassicGroup = "classic";

// Whether a reply's groups describe the one that was asked about. A group of another type is "not found".
bool found_in(const auto& groups, const std::string& id) {
  if (groups.empty() || groups[0].error == ErrorCode::kGroupIdNotFound) return false;
  require_ok(groups[0].error, group_subject(id), groups[0].error_message);
  return groups[0].group_state != "Dead";
}

std::optional<Group> find_classic(Connection& coordinator, const std::string& id) {
  const auto groups = coordinator.call(DescribeGroupsRequest{{id}}).groups;
  if (!found_in(groups, id)) return std::nullopt;
  const auto& found = groups[0];
  Group group{.id = id,
              .type = std::string{kClassicGroup},
              .state = found.group_state,
              .assignor = found.protocol_data};
  // Other kinds of member have assignments that only they can read.
  const bool consumes = found.protocol_type == kConsumerProtocol;
  for (const auto& member : found.members) {
    group.members.push_back({member.member_id, member.group_instance_id, member.client_id, member.client_host,
                             consumes ? decode_assignment(member.member_assignment) : Partitions{}});
  }
  return group;
}

// The two types whose partitions the broker assigns.
template <class Request>
std::optional<Group> find_assigned(Connection& coordinator, const std::string& id, std::string_view type) {
  if (!coordinator.serves(Request::kSpec.key)) return std::nullopt;
  const auto groups = coordinator.call(Request{{id}}).groups;
  if (!found_in(groups, id)) return std::nullopt;
  Group group{.id = id,
              .type = std::string{type},
              .state = groups[0].group_state,
              .assignor = groups[0].assignor_name};
  for (const auto& described : groups[0].members) {
    Group::Member member{
        .id = described.member_id, .client_id = described.client_id, .host = described.client_host};
    if constexpr (requires { described.instance_id; }) member.instance_id = described.instance_id;
    for (const auto& topic : described.assignment.topic_partitions) {
      for (const std::int32_t index : topic.partitions) member.assigned.push_back({topic.topic_name, index});
    }
    group.members.push_back(std::move(member));
  }
  return group;
}

}  // namespace

std::vector<Group> list_groups(Cluster& cluster) {
  return patiently(cluster, [&] {
    std::vector<Group> groups;
    for (const NodeId node : cluster.nodes()) {
      const ListGroupsResponse reply = cluster.node(node).call(ListGroupsRequest{});
      require_ok(reply.error, fmt::format("broker {}", node));
      for (const auto& group : reply.groups) {
        groups.push_back({group.group_id, node,
                          group.group_type.empty() ? std::string{kClassicGroup} : group.group_type,
                          group.group_state});
      }
    }
    std::ranges::sort(groups, {}, &Group::id);
    return groups;
  });
}

std::vector<std::string> group_ids(Cluster& cluster) {
  std::vector<std::string> ids;
  for (Group& group : list_groups(cluster)) ids.push_back(std::move(group.id));
  return ids;
}

std::optional<Group> find_group(Cluster& cluster, const std::string& id) {
  return patiently(cluster, [&] {
    const NodeId node = cluster.coordinator_of(id);
    Connection& coordinator = cluster.node(node);
    std::optional<Group> group = find_classic(coordinator, id);
    if (!group) group = find_assigned<ConsumerGroupDescribeRequest>(coordinator, id, "consumer");
    if (!group) group = find_assigned<ShareGroupDescribeRequest>(coordinator, id, kShareGroup);
    if (group) group->coordinator = node;
    return group;
  });
}

Group describe_group(Cluster& cluster, const std::string& id) {
  if (std::optional<Group> group = find_group(cluster, id)) return std::move(*group);
  throw Refused(ErrorCode::kGroupIdNotFound, fmt::format("{} does not exist", group_subject(id)), false);
}

void delete_group(Cluster& cluster, const std::string& id) {
  patiently(cluster, [&] {
    for (const auto& result : cluster.coordinator(id).call(DeleteGroupsRequest{{id}}).results) {
      require_ok(result.error, group_subject(id), result.error_message);
    }
  });
}

std::map<TopicPartition, SharePosition> share_positions(Cluster& cluster, const std::string& group) {
  const DescribeShareGroupOffsetsRequest request{.groups = {{.group_id = group}}};
  const std::string subject = group_subject(group);
  return patiently(cluster, [&] {
    std::map<TopicPartition, SharePosition> positions;
    for (const auto& described : cluster.coordinator(group).call(request).groups) {
      require_ok(described.error, subject, described.error_message);
      for (const auto& topic : described.topics) {
        for (const auto& partition : topic.partitions) {
          require_ok(partition.error, subject, partition.error_message);
          if (partition.start_offset < Offset{}) continue;
          positions[{topic.topic_name, partition.partition_index}] = {
              partition.start_offset, partition.lag < 0 ? std::nullopt : std::optional{partition.lag}};
        }
      }
    }
    return positions;
  });
}

void move_share_group(Cluster& cluster, const std::string& group, const Offsets& starts) {
  AlterShareGroupOffsetsRequest request{.group_id = group};
  for (const auto& [partition, start] : starts) {
    entry_for(partition.topic, request.topics, &AlterShareGroupOffsetsRequest::Topic::topic_name)
        .partitions.push_back({partition.index, start});
  }
  const std::string subject = group_subject(group);
  patiently(cluster, [&] {
    const auto reply = cluster.coordinator(group).call(request);
    require_ok(reply.error, subject, reply.error_message);
    for (const auto& topic : reply.responses) {
      for (const auto& partition : topic.partitions)
        require_ok(partition.error, subject, partition.error_message);
    }
  });
}

}  // namespace daftar::client
