#pragma once

#include <set>
#include <string>

#include "beat.h"
#include "consumer_roster.h"
#include "deadlines.h"
#include "fence.h"
#include "membership.h"
#include "reconcile.h"
#include "target.h"

namespace daftar::group {

// The membership of a group under the protocol of KIP-848. The group's epoch rises with each change of
// members, subscriptions or topics. The broker then computes a target, and each member moves towards it in
// its own time.
//
// The epoch and the roster are durable, and they alone keep a partition from having two owners: it is given
// only while no stored holding has it. The target is soft state. A restart computes it afresh from the
// holdings, which leaves a settled group as it was.
class ConsumerGroup : public Membership {
 public:
  using Response = protocol::ConsumerGroupHeartbeatResponse;

  // `id` must outlive the group.
  explicit ConsumerGroup(std::string_view id) : ConsumerGroup(id, Kind::kConsumer) {}

  Kind kind() const { return roster_.kind(); }

  void apply_epoch(std::int32_t epoch) { epoch_ = epoch; }
  void apply(const ProfileRecord& record) { roster_.apply(record); }
  void apply(const HoldingRecord& record) { roster_.apply(record); }

  // Stores a group that is new.
  void found(Turn& turn) {
    emptied_at_ = turn.wall;
    turn.records.emplace_back(EpochRecord{id_, epoch_, kind()});
  }
  // Once, after replay. Each member has a whole session ahead of it.
  void resume(const GroupSnapshot& stored, const partition::Topics& topics, Turn& turn);

  // A heartbeat takes two turns, so that the assignor sees the member as it is stored. The first takes in
  // what the member says of itself, or lets it go. The second moves it on and answers.
  Result<> enrol(Beat& beat, Turn& turn);
  Result<Response> answer(const Beat& beat, Turn& turn);

  // While it is wanted, each member's goal is to hold nothing. The target stays, for them to go back to.
  void withhold(bool wanted) { withholds_ = wanted; }
  Eviction evict_all(Turn& turn);

  protocol::ConsumerGroupDescribeResponse::Group description(const partition::Topics& topics) const;

  bool empty() const override { return roster_.members().empty(); }
  bool expects_members() const override { return false; }
  bool consumes() const override { return true; }
  bool subscribes(std::string_view topic) const override { return roster_.subscriptions().covers(topic); }
  std::vector<std::string_view> subscriptions() const override {
    const auto topics = roster_.subscriptions().topics();
    return {topics.begin(), topics.end()};
  }
  std::optional<Timestamp> retention_start(Timestamp committed_at) const override {
    return empty() ? std::max(emptied_at_, committed_at) : committed_at;
  }
  protocol::ListGroupsResponse::Group listing() const override;
  ErrorCode admit_commit(const Offer& offer, Turn& turn) override;
  ErrorCode admit_fetch(const std::optional<std::string>& member, std::int32_t epoch) const override;
  void leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn& turn) override;
  void topic_changed(std::string_view topic, std::int32_t partitions, Turn& turn) override;
  Instant next_deadline() const override { return std::min(sessions_.next(), revocations_.next()); }
  void tick(Turn& turn) override;

 protected:
  ConsumerGroup(std::string_view id, Kind kind) : id_(id), roster_(kind) {}

 private:
  static constexpr std::int32_t kFirstEpoch = 1;

  // consumer_heartbeat.cpp
  Result<> let_go(const Beat& beat, Turn& turn);
  Result<const Consumer*> seat_for(const Beat& beat) const;
  Result<const Consumer*> recognise(const Beat& beat) const;
  void take_over(const Consumer& old, std::string_view successor, Turn& turn);
  bool take_topic_changes(const partition::Topics& topics);
  void retarget(const Beat& beat, const Turn& turn);
  Millis next_beat_in(const Consumer& member, const Beat& beat) const;

  // consumer_group.cpp
  Result<const Consumer*> identify(std::string_view member, const std::optional<std::string>& instance) const;
  Goal goal_of(const Consumer& member) const {
    return {target_epoch_, withholds_ ? std::span<const PartitionId>{} : target_.of(member.id)};
  }
  std::string_view state_name() const;
  std::int32_t raise_epoch(Turn& turn) const;
  void await_revocation(const Consumer& member, const Holding& holding, const Turn& turn);
  void forget(const Consumer& member, Turn& turn);
  void dismiss(const Consumer& member, std::string_view why, Turn& turn);
  void close_ranks(std::size_t dismissed, Turn& turn);

  std::string_view id_;
  std::int32_t epoch_ = kFirstEpoch;
  ConsumerRoster roster_;
  Timestamp emptied_at_ = kNoTimestamp;  // Stored in its GroupRecord, as a classic group's is.

  Target target_;
  bool withholds_ = false;
  std::int32_t target_epoch_ = kFirstEpoch;
  Instant next_target_at_ = Instant::min();  // Spaces out the assignor's runs while many members join.
  SubscriptionIndex::Names changed_topics_;  // Since the last heartbeat.
  Deadlines sessions_;                       // By member id.
  Deadlines revocations_;
};

}  // namespace daftar::group
