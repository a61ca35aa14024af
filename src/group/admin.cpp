#include "admin.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "removal.h"

namespace daftar::group {
namespace {

using Described = protocol::DescribeGroupsResponse::Group;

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
    if (auto listing = group.membership.listing(); filter.passes(listing))
      listed.push_back(std::move(listing));
  }
  return listed;
}

Described describe_group(const GroupTable& table, const std::string& id, std::int16_t version,
                         ReplyBudget& budget) {
  if (budget.exhausted()) {
    return {.error = ErrorCode::kInvalidRequest,
            .error_message = "The reply is too large. Describe fewer groups at a time.",
            .group_id = id};
  }
  if (const Group* const group = table.find(id)) {
    Described described = group->membership.description();
    budget.spend(size_of(described));
    return described;
  }
  Described dead{.group_id = id, .group_state = "Dead"};
  if (version >= kGroupIdNotFoundFrom) {
    dead.error = ErrorCode::kGroupIdNotFound;
    dead.error_message = fmt::format("Group {} not found.", id);
  }
  return dead;
}

ErrorCode delete_group(const GroupTable& table, std::string_view id, Turn& turn) {
  const Group* const group = table.find(id);
  if (!group) return ErrorCode::kGroupIdNotFound;
  if (!group->membership.empty()) return ErrorCode::kNonEmptyGroup;
  remove_group(*group, table.staged(), turn);
  turn.notes.push_back(fmt::format("Group {} is deleted", id));
  return ErrorCode::kNone;
}

}  // namespace daftar::group
