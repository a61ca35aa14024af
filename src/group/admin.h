#pragma once

#include <set>
#include <string>
#include <vector>

#include "daftar/protocol/group_admin.h"
#include "group_table.h"
#include "reply_budget.h"
#include "turn.h"

// The decisions about whole groups: listing, describing and deleting them.
namespace daftar::group {

// Which groups a ListGroups request wants.
class ListFilter {
 public:
  explicit ListFilter(const protocol::ListGroupsRequest& request);
  bool passes(const protocol::ListGroupsResponse::Group& group) const;

 private:
  // In lower case. An empty one passes every group.
  std::set<std::string> states_;
  std::set<std::string> types_;
};

std::vector<protocol::ListGroupsResponse::Group> list_groups(const GroupTable& table,
                                                             const ListFilter& filter);
protocol::DescribeGroupsResponse::Group describe_group(const GroupTable& table, const std::string& id,
                                                       std::int16_t version, ReplyBudget& budget);
protocol::ConsumerGroupDescribeResponse::Group describe_consumer_group(const GroupTable& table,
                                                                       const std::string& id, Kind kind,
                                                                       const partition::Topics& topics,
                                                                       ReplyBudget& budget);
protocol::ShareGroupDescribeResponse::Group as_share_group(
    protocol::ConsumerGroupDescribeResponse::Group group);
Result<> claim_idle_share_group(GroupTable& table, std::string_view id, bool create,
                                const config::BrokerConfig& config, Turn& turn);
ErrorCode delete_group(const GroupTable& table, std::string_view id, Turn& turn);

}  // namespace daftar::group
