#pragma once

#include <set>

#include "story.h"

namespace daftar::group {

using Partitions = std::set<std::pair<TopicId, std::int32_t>>;
using HeartbeatRequest = protocol::ConsumerGroupHeartbeatRequest;
using HeartbeatResponse = protocol::ConsumerGroupHeartbeatResponse;

// One member of a KIP-848 group. It starts on a partition as soon as it is given it, and stops only in
// `let_go`.
struct Reader {
  std::string id;
  std::vector<std::string> names{"orders"};
  std::optional<std::string> regex;
  std::optional<std::string> instance;
  std::optional<std::string> assignor;
  std::string group = "email";

  std::int32_t epoch = 0;
  Partitions assigned;  // As it was last told.
  Partitions reading;

  void let_go() { reading = assigned; }
  void hear(const HeartbeatResponse& response);
  // With nothing but its ids and epoch.
  HeartbeatRequest brief_request() const { return {group, id, epoch, instance}; }
  HeartbeatRequest full_request() const;
};

class ConsumerStory : public GroupStory {
 protected:
  explicit ConsumerStory(std::uint64_t seed = 1) : GroupStory(1, seed) {}

  HeartbeatResponse send(const HeartbeatRequest& request, std::int16_t version = 1);
  // Sends a full heartbeat, and takes in the reply.
  ErrorCode beat(Reader& reader);
  ErrorCode quit(Reader& reader, std::int32_t epoch = -1);
  // They send heartbeats and let go until the group is stable.
  void settle(const std::vector<Reader*>& readers);

  protocol::ConsumerGroupDescribeResponse::Group look(const std::string& group = "email");
  Partitions partitions(const std::string& topic, const std::vector<std::int32_t>& indexes);
  Partitions all_of(const std::string& topic);

  config::GroupConfig group_config{.consumer_session_timeout = 45s, .consumer_heartbeat_interval = 5s};
};

}  // namespace daftar::group
