#include "admin.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "heartbeats.h"
#include "removal.h"

namespace daftar::group {
namespace {

using Described = protocol::DescribeGroupsResponse::Group;
using DescribedConsumers = protocol::ConsumerGroupDescribeResponse::Group;

constexpr std::int16_t kGroupIdNotFoundFrom = 6;

std::string lower(const std::string& text) { return boost::to_lower_copy(text, std::locale::classic()); }

std::size_t size_of(const Described& group) {
  std::size_t total = group.protocol_type.size() + group.protocol_data.size();
  for (const auto& member : group.members) {
    total += sizeof member + member.member_id.size() + member.group_instance_id.value_or("").size() +
             member.client_id.size() + member.member_metadata.size() + member.member_assignment.size();
  }
  return total;
}

std::size_t size_of(const protocol::ConsumerGroupDescribeResponse::Assignment& assignment) {
  std::size_t total = 0;
  for (const auto& topic : assignment.topic_partitions) {
    total += sizeof topic + topic.topic_name.size() + topic.partitions.size() * sizeof(std::int32_t);
  }
  return total;
}

std::size_t size_of(const DescribedConsumers& group) {
  std::size_t total = 0;
  for (const auto& member : group.members) {
    total += sizeof member + member.member_id.size() + member.instance_id.value_or("").size() +
             member.rack_id.value_or("").size() + member.client_id.size() +
             member.subscribed_topic_regex.value_or("").size() + size_of(member.assignment) +
             size_of(member.target_assignment);
    for (const std::string& name : member.subscribed_topic_names) total += sizeof(std::string) + name.size();
  }
  return total;
}

template <class Description>
Description too_large(const std::string& id) {
  return {.error = ErrorCode::kInvalidRequest,
          .error_message = "The reply is too large. Describe fewer groups at a time.",
          .group_id = id};
}

}  // namespace

ListFilter::ListFilter(const protocol::ListGroupsRequest& request) {
  for (const std::string& state : request.states_filter) states_.insert(boost::trim_copy(lower(state)));
  for (const std::string& type : request.types_filter) types_.insert(lower(type));
}

bool ListFilter::passes(const protocol::ListGroupsResponse::Group& group) const {
  return (states_.empty() || states_.contains(lower(group.group_state))) &&
         (types_.empty() || types_.contains(lower(group.group_type)));
}

std::vector<protocol::ListGroupsResponse::Group> list_groups(const GroupTable& table,
                                                             const ListFilter& filter) {
  std::vector<protocol::ListGroupsResponse::Group> listed;
  for (const Group& group : table.groups()) {
    if (auto listing = group.membership().listing(); filter.passes(listing))
      listed.push_back(std::move(listing));
  }
  return listed;
}

Described describe_group(const GroupTable& table, const std::string& id, std::int16_t version,
                         ReplyBudget& budget) {
  if (budget.exhausted()) return too_large<Described>(id);
  const Group* const group = table.find(id);
  if (group && !group->assigned()) {
    Described described = group->classic.description();
    budget.spend(size_of(described));
    return described;
  }
  Described dead{.group_id = id, .group_state = "Dead"};
  if (version >= kGroupIdNotFoundFrom) {
    dead.error = ErrorCode::kGroupIdNotFound;
    dead.error_message = group ? fmt::format("Group {:.200} is not a classic group.", id)
                               : fmt::format("Group {:.200} not found.", id);
  }
  return dead;
}

DescribedConsumers describe_consumer_group(const GroupTable& table, const std::string& id, Kind kind,
                                           const partition::Topics& topics, ReplyBudget& budget) {
  if (id.empty()) return {.error = ErrorCode::kInvalidGroupId};
  if (budget.exhausted()) return too_large<DescribedConsumers>(id);
  const Group* const group = table.find(id);
  if (!group || !group->as(kind)) {
    Refusal refusal = no_such_group(id, kind, group);
    return {refusal.code, std::move(refusal.message), id};
  }
  DescribedConsumers described = group->as(kind)->description(topics);
  budget.spend(size_of(described));
  return described;
}

protocol::ShareGroupDescribeResponse::Group as_share_group(DescribedConsumers group) {
  protocol::ShareGroupDescribeResponse::Group shared{group.error,
                                                     std::move(group.error_message),
                                                     std::move(group.group_id),
                                                     std::move(group.group_state),
                                                     group.group_epoch,
                                                     group.assignment_epoch,
                                                     std::move(group.assignor_name)};
  for (auto& member : group.members) {
    shared.members.push_back({std::move(member.member_id), std::move(member.rack_id), member.member_epoch,
                              std::move(member.client_id), std::move(member.client_host),
                              std::move(member.subscribed_topic_names), std::move(member.assignment)});
  }
  return shared;
}

Result<> claim_idle_share_group(GroupTable& table, std::string_view id, bool create,
                                const config::BrokerConfig& config, Turn& turn) {
  if (id.empty()) return refuse(ErrorCode::kInvalidGroupId, "The group id is empty.");
  const Group* const group = table.find(id);
  if (!group && create) return table.create(id, Kind::kShare, config, turn);
  if (!group || !group->share) return tl::unexpected{no_such_group(id, Kind::kShare, group)};
  if (group->share->empty()) return {};
  return refuse(ErrorCode::kNonEmptyGroup, "Group {:.200} has members. Stop them first.", id);
}

ErrorCode delete_group(const GroupTable& table, std::string_view id, Turn& turn) {
  const Group* const group = table.find(id);
  if (!group) return ErrorCode::kGroupIdNotFound;
  if (!group->membership().empty()) return ErrorCode::kNonEmptyGroup;
  remove_group(*group, table.staged(), turn);
  turn.notes.push_back(fmt::format("Group {} is deleted", id));
  return ErrorCode::kNone;
}

}  // namespace daftar::group
