#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/result.h"
#include "daftar/config/values.h"
#include "daftar/group/caller.h"
#include "daftar/group/progress.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/share_group.h"
#include "daftar/protocol/transactions.h"
#include "daftar/replay/runtime.h"

namespace daftar::group {

class Shard;

// Every group's members and committed offsets, in one shard for each partition of `__consumer_offsets`.
// Any thread may call it. It must outlive the running of its environment's executors.
//
// Requests are as the wire decoder leaves them: no string in them is longer than 32,767 bytes.
class Coordinator {
 public:
  using ConfigSource = std::function<std::shared_ptr<const config::BrokerConfig>()>;
  // Whether the logs can take more. While they cannot, timers put off their writes.
  using HasRoom = std::function<bool()>;
  // It may be called under a shard's lock.
  using GroupConfigSource = std::function<config::GroupConfig(std::string_view group)>;

  // Replays `logs`, which are the partitions of `__consumer_offsets` in order. `topics` must already serve
  // every topic: offsets for any other are left over from a deletion that a crash cut short, and are deleted.
  Coordinator(
      Environment environment, ConfigSource config, const partition::Topics& topics,
      std::vector<std::unique_ptr<replay::StateLog>> logs, HasRoom has_room = [] { return true; },
      GroupConfigSource group_config = [](std::string_view) { return config::GroupConfig{}; });
  ~Coordinator();

  // The partition of `__consumer_offsets` that holds a group. Its leader is the group's coordinator.
  std::int32_t partition_for(std::string_view group) const;

  void join(const Caller& caller, const protocol::JoinGroupRequest& request,
            Answer<protocol::JoinGroupResponse> answer);
  void sync(const protocol::SyncGroupRequest& request, Answer<protocol::SyncGroupResponse> answer);
  replay::Held<protocol::HeartbeatResponse> heartbeat(const protocol::HeartbeatRequest& request);
  replay::Held<protocol::LeaveGroupResponse> leave(const protocol::LeaveGroupRequest& request,
                                                   std::int16_t version);

  // All that a member of a KIP-848 group sends, from joining to leaving.
  replay::Held<protocol::ConsumerGroupHeartbeatResponse> heartbeat(
      const Caller& caller, const protocol::ConsumerGroupHeartbeatRequest& request,
      const config::GroupConfig& group_config);

  // The same for a share group. A member that joins has its partitions in the first reply.
  replay::Held<protocol::ShareGroupHeartbeatResponse> share_heartbeat(
      const Caller& caller, const protocol::ShareGroupHeartbeatRequest& request,
      const config::GroupConfig& group_config);
  // Refuses unless the id is that of a share group with no members. With `create`, a free id becomes one.
  replay::Held<Result<>> claim_idle_share_group(std::string_view group, bool create);
  bool is_share_group(std::string_view group) const;

  replay::Held<protocol::OffsetCommitResponse> commit_offsets(const protocol::OffsetCommitRequest& request,
                                                              std::int16_t version);
  replay::Held<protocol::OffsetFetchResponse> fetch_offsets(const protocol::OffsetFetchRequest& request,
                                                            std::int16_t version) const;
  replay::Held<protocol::OffsetDeleteResponse> delete_offsets(const protocol::OffsetDeleteRequest& request);

  // Commits the offsets whatever members the group has. Those are evicted, and cannot undo it.
  replay::Held<Result<>> seek(const protocol::OffsetCommitRequest& request, bool validate_only);

  // Of every group but share groups, by name, or of one.
  replay::Held<std::vector<Progress>> progress() const;
  replay::Held<Progress> progress(std::string_view id) const;
  // Those that a consumer group subscribes to or has committed for.
  std::vector<partition::TopicPtr> topics_read_by(std::string_view id) const;
  void count(const Loss& loss);

  // Holds offsets for a transaction until it ends. The caller has verified the producer, and keeps its
  // transaction from ending during the call.
  replay::Held<protocol::TxnOffsetCommitResponse> stage_offsets(
      const protocol::TxnOffsetCommitRequest& request, std::int16_t version,
      std::optional<Timestamp> transaction_began = {});
  // Commits or drops all that a producer has staged in one partition of `__consumer_offsets`. Call it in the
  // journal round that ends the transaction.
  Ticket settle_offsets(std::int32_t offsets_partition, ProducerId producer, bool commit);

  replay::Held<protocol::ListGroupsResponse> list_groups(const protocol::ListGroupsRequest& request) const;
  replay::Held<protocol::DescribeGroupsResponse> describe_groups(
      const protocol::DescribeGroupsRequest& request, std::int16_t version) const;
  replay::Held<protocol::ConsumerGroupDescribeResponse> describe_groups(
      const protocol::ConsumerGroupDescribeRequest& request) const;
  replay::Held<protocol::ShareGroupDescribeResponse> describe_share_groups(
      const protocol::ShareGroupDescribeRequest& request) const;
  replay::Held<protocol::DeleteGroupsResponse> delete_groups(const protocol::DeleteGroupsRequest& request);

  // Deletes every group's offsets for a topic, and has KIP-848 and share members give it up. Call it once
  // `topics` no longer finds the topic, and before the name can be used again.
  Ticket topic_deleted(std::string_view name);
  // Rebalances the consumer groups that subscribe to a topic which was just created or given more partitions,
  // unless their assignment already has all of it.
  void topic_grew(std::string_view name);

  // Answers every Join and Sync that waits, or comes later, with NOT_COORDINATOR, and ends all timeouts.
  void stop();

 private:
  Shard& shard_for(std::string_view group) const;

  Random& random_;
  ConfigSource config_;
  HasRoom has_room_;
  GroupConfigSource group_config_;
  const partition::Topics& topics_;
  std::atomic<std::int64_t> group_count_ = 0;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace daftar::group
