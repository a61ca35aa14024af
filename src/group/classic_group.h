#pragma once

#include <optional>
#include <span>
#include <string>

#include "daftar/config/values.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "deadlines.h"
#include "fence.h"
#include "membership.h"
#include "roster.h"
#include "subscriptions.h"
#include "turn.h"

namespace daftar::group {

// A generation is stored as one record. This bounds its members' ids and subscriptions, and their
// assignments.
inline constexpr std::size_t kMaxGroupBytes = 8 * kMiB;

// A JoinGroup request, with all that deciding it takes.
struct Join {
  const Caller& caller;
  const protocol::JoinGroupRequest& request;
  const config::BrokerConfig& config;
  std::string fresh_id;  // For a member that has none.
  Terms terms;
  Answer<protocol::JoinGroupResponse> answer;

  void refuse(ErrorCode error, std::string member_id, Turn& turn) {
    turn.answer(answer, {.error = error, .member_id = std::move(member_id)});
  }
};

// The membership of a group under the classic protocol, where every member joins, one of them assigns, and
// every member syncs:
//
//   Empty -> PreparingRebalance -> CompletingRebalance -> Stable
//                   ^-----------------------'---------------'
//
// All of it is soft state, which a restart rebuilds from the last snapshot. What makes that safe is that a
// snapshot is stored in the very turn that hands out a generation, an assignment or a static member's new id.
// So no generation is handed out twice, and no partition has an owner that a restart would forget.
class ClassicGroup final : public Membership {
 public:
  // `id` must outlive the group.
  explicit ClassicGroup(std::string_view id) : id_(id) {}

  // Carries on from a snapshot, with a whole session ahead of each member.
  void resume(const GroupSnapshot& stored, const config::BrokerConfig& config, Turn& turn);

  void join(Join& join, Turn& turn);
  void sync(const protocol::SyncGroupRequest& request, Answer<protocol::SyncGroupResponse>& answer,
            Turn& turn);
  ErrorCode heartbeat(const Claim& claim, Turn& turn);
  // Answers every Join and Sync that waits.
  void turn_away(ErrorCode error, Turn& turn);

  // While it is wanted, members are assigned nothing, whatever their leader says.
  void withhold(bool wanted, Turn& turn);
  Eviction evict_all(Turn& turn);

  std::string_view id() const { return id_; }
  std::size_t size() const { return roster_.size(); }
  protocol::DescribeGroupsResponse::Group description() const;

  bool empty() const override { return state_ == State::kEmpty; }
  bool expects_members() const override { return !invited_.empty(); }
  bool consumes() const override;
  bool subscribes(std::string_view topic) const override;
  std::vector<std::string_view> subscriptions() const override;
  std::optional<Timestamp> retention_start(Timestamp committed_at) const override;
  protocol::ListGroupsResponse::Group listing() const override;
  // A member's commit outside a transaction counts as a heartbeat.
  ErrorCode admit_commit(const Offer& offer, Turn& turn) override;
  ErrorCode admit_fetch(const std::optional<std::string>&, std::int32_t) const override {
    return ErrorCode::kNone;
  }
  void leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn& turn) override;
  void topic_changed(std::string_view topic, std::int32_t partitions, Turn& turn) override;
  Instant next_deadline() const override {
    return std::min({phase_ends_, sessions_.next(), invited_.next()});
  }
  void tick(Turn& turn) override;

 private:
  enum class State { kEmpty, kPreparingRebalance, kCompletingRebalance, kStable };

  // A group that was Empty waits for more members, a step at a time for as long as they keep coming.
  struct Gathering {
    Millis step;
    Instant limit;
    bool grew = false;
  };

  // classic_join.cpp: what each kind of joiner gets.
  bool has_room(const Join& join, const Member* known) const;
  bool speaks(const Join& join) const;
  void admit(Member member, Join& join, Turn& turn);
  void rejoin(Member& member, Join& join, Turn& turn);
  void replace_static(Member& old, Join& join, Turn& turn);
  void park(Member& member, Join& join, Turn& turn);
  protocol::JoinGroupResponse generation_for(const Member& member) const;

  // classic_rebalance.cpp: from one state to the next.
  void gather(Millis delay, Turn& turn);
  void rebalance(std::string_view why, Turn& turn);
  void advance(Turn& turn);
  void close_joining(Turn& turn);
  void start_generation(Turn& turn);
  void assign(const protocol::SyncGroupRequest& request, Turn& turn);
  void send_assignment(const Member& member, Answer<protocol::SyncGroupResponse>& to, Turn& turn) const;
  void rebalance_if_outgrown(Turn& turn);
  void expire_sessions(Turn& turn);
  void expire_syncs(Turn& turn);

  // steering.cpp
  void blank_if_withholding();
  bool looks_withheld() const;

  // classic_group.cpp
  void enter(State state, const Turn& turn);
  std::string_view state_name() const;
  ErrorCode check(const Claim& claim) const;
  ErrorCode let_go(const protocol::LeaveGroupResponse::Member& leaver, Turn& turn);
  void renew(const Member& member, const Turn& turn);
  void turn_away(Member& member, ErrorCode error, Turn& turn);
  Member remove(Member& member, ErrorCode error, Turn& turn);
  void read_subscriptions();
  void store(Turn& turn) const;

  std::string_view id_;
  State state_ = State::kEmpty;
  Timestamp state_changed_at_ = kNoTimestamp;
  std::int32_t generation_ = 0;
  std::string protocol_type_;
  std::optional<std::string> protocol_;
  std::string leader_;  // A member's id, except perhaps while a rebalance is being prepared.

  Roster roster_;
  std::size_t joined_ = 0;       // Members whose Join waits.
  Deadlines sessions_;           // By member id. One whose request waits may have none.
  Deadlines invited_;            // Ids that were handed out with MEMBER_ID_REQUIRED, and have not joined yet.
  Instant phase_ends_ = kNever;  // For joining while preparing, and for syncing after that.
  std::optional<Gathering> gathering_;

  bool withholds_ = false;
  bool withheld_ = false;  // This generation's assignment.

  std::optional<TopicNames> subscribed_;
  PartitionCounts grown_;  // Topics that grew while the leader was assigning.
};

}  // namespace daftar::group
