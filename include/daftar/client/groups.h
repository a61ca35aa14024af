#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/client/offsets.h"

// Groups of every type, as an operator sees them.
namespace daftar::client {

inline constexpr std::string_view kShareGroup = "share";

struct Group {
  struct Member {
    std::string id;
    std::optional<std::string> instance_id;
    std::string client_id;
    std::string host;
    Partitions assigned;
  };

  std::string id;
  NodeId coordinator = -1;
  std::string type;  // classic, consumer or share.
  std::string state;
  std::string assignor;
  std::vector<Member> members;

  bool shares() const { return type == kShareGroup; }
};

// In the order of their ids, and without assignors or members.
std::vector<Group> list_groups(Cluster& cluster);
std::vector<std::string> group_ids(Cluster& cluster);
std::optional<Group> find_group(Cluster& cluster, const std::string& id);
// Throws Refused if there is none.
Group describe_group(Cluster& cluster, const std::string& id);
void delete_group(Cluster& cluster, const std::string& id);

struct SharePosition {
  Offset start{};
  std::optional<std::int64_t> unfinished;
};
std::map<TopicPartition, SharePosition> share_positions(Cluster& cluster, const std::string& group);
// Only while the group has no members.
void move_share_group(Cluster& cluster, const std::string& group, const Offsets& starts);

}  // namespace daftar::client
