#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "daftar/client/offsets.h"
#include "daftar/protocol/membership.h"

namespace daftar::client {

// One member of a classic consumer group. A thread of its own keeps it in the group while its owner is held
// up.
class Member {
 public:
  Member(Cluster& cluster, std::string group, std::vector<std::string> topics);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  // Leaves the group, if the coordinator can be told.
  ~Member();

  // Waits out a rebalance, and answers with this member's partitions; or with nothing, once the descriptor
  // `wake` is readable.
  std::optional<Partitions> join(int wake);
  // Whether those partitions may no longer be this member's.
  bool must_join() const { return must_join_; }
  // False if the group has moved on without this member, which must then join.
  bool commit(const Offsets& offsets);

 private:
  std::optional<Partitions> try_to_join(int wake);
  std::vector<protocol::SyncGroupRequest::Assignment> lead(const protocol::JoinGroupResponse& joined);
  // Whether the error only asks for another join. Any other throws.
  bool sends_back(ErrorCode error);
  void beat(const std::stop_token& stop, Options options, const protocol::HeartbeatRequest& request);

  Cluster& cluster_;
  std::string group_;
  std::vector<std::string> topics_;
  Committer identity_;
  std::atomic<bool> must_join_ = true;
  std::jthread heart_;
};

}  // namespace daftar::client
