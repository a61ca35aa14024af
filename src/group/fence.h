#pragma once

#include <optional>
#include <string_view>

#include "deadlines.h"
#include "turn.h"

namespace daftar::group {

// What a live seek did to a group's members.
struct Eviction {
  std::int32_t generation = 0;  // Or epoch: the last that any of them can have.
  std::int32_t members = 0;
  Millis session_timeout{};  // These two are the longest of any member.
  Millis rebalance_timeout{};

  void add(Millis session, Millis rebalance) {
    ++members;
    session_timeout = std::max(session_timeout, session);
    rebalance_timeout = std::max(rebalance_timeout, rebalance);
  }
};

// Keeps the members that a live seek evicted from undoing it.
//
// A commit under an old member id is refused by the membership. But some clients commit with no id: aiokafka
// and Java's do once they hear that they are out, and older transactional producers always. An empty group
// takes those for a tool's, so the fence distrusts them while an evicted member may be behind them:
// - from the seek until as many members have joined, or their sessions would have ended. The group hands out
//   no partitions meanwhile, so no honest member has anything to commit;
// - from when a straggler is told that it is out, until a member joins or its time to rejoin is over.
//
// As in a classic group, a decision changes the state at once and stores a snapshot of it.
class Fence {
 public:
  // `group` must outlive the fence.
  explicit Fence(std::string_view group) : group_(group) {}

  void apply(const FenceRecord& record) { state_ = record.value; }
  // Once, after replay. Each wait starts afresh.
  void resume(const Turn& turn);

  void raise(const Eviction& eviction, Turn& turn);
  void member_joined(Turn& turn);
  // A request that claimed this generation has been refused.
  void claim_refused(std::int32_t generation, Turn& turn);

  bool stored() const { return state_.has_value(); }
  bool awaits_members() const { return state_ && state_->awaited > 0; }
  // These are about commits that name no generation.
  bool distrusts_commit(bool group_is_empty) const;
  bool distrusts_transaction(Timestamp began, bool group_is_empty) const;

  Instant next_deadline() const { return std::min(awaiting_ends_, wariness_ends_); }
  void tick(Turn& turn);

 private:
  void store(Turn& turn);

  std::string_view group_;
  std::optional<FenceState> state_;
  Instant awaiting_ends_ = kNever;
  Instant wariness_ends_ = kNever;
};

}  // namespace daftar::group
