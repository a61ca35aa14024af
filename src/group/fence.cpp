#include "fence.h"

#include <algorithm>

namespace daftar::group {
namespace {

// For a straggler whose timeouts are not known, since it had already been dropped when the seek came.
constexpr Millis kShortestWariness = std::chrono::seconds{30};

}  // namespace

void Fence::resume(const Turn& turn) {
  if (awaits_members()) awaiting_ends_ = turn.now + state_->session_timeout;
  if (state_ && state_->wary) wariness_ends_ = turn.now + state_->rebalance_timeout;
}

void Fence::raise(const Eviction& eviction, Turn& turn) {
  FenceState state = awaits_members() ? *state_ : FenceState{.wary = state_ && state_->wary};
  state.generation = eviction.generation;
  state.raised_at = turn.wall;
  state.awaited += eviction.members;
  state.session_timeout = std::max(state.session_timeout, eviction.session_timeout);
  state.rebalance_timeout =
      std::max({state.rebalance_timeout, eviction.rebalance_timeout, kShortestWariness});
  state_ = state;
  if (eviction.members > 0) awaiting_ends_ = turn.now + state.session_timeout;
  store(turn);
}

void Fence::member_joined(Turn& turn) {
  if (!state_ || (state_->awaited == 0 && !state_->wary)) return;
  state_->awaited = std::max(state_->awaited - 1, 0);
  state_->wary = false;
  store(turn);
}

void Fence::claim_refused(std::int32_t generation, Turn& turn) {
  if (!state_ || generation <= 0 || generation > state_->generation) return;
  wariness_ends_ = turn.now + state_->rebalance_timeout;
  if (!std::exchange(state_->wary, true)) store(turn);
}

bool Fence::distrusts_commit(bool group_is_empty) const {
  return awaits_members() || (state_ && state_->wary && group_is_empty);
}

bool Fence::distrusts_transaction(Timestamp began, bool group_is_empty) const {
  return distrusts_commit(group_is_empty) || (state_ && began < state_->raised_at);
}

void Fence::tick(Turn& turn) {
  if (next_deadline() > turn.now) return;
  if (awaiting_ends_ <= turn.now) {
    turn.notes.push_back(fmt::format("Group {} stops waiting for {} member(s) that a seek had fenced", group_,
                                     std::exchange(state_->awaited, 0)));
  }
  if (wariness_ends_ <= turn.now) state_->wary = false;
  store(turn);
}

void Fence::store(Turn& turn) {
  if (state_->awaited == 0) awaiting_ends_ = kNever;
  if (!state_->wary) wariness_ends_ = kNever;
  turn.records.emplace_back(FenceRecord{group_, state_});
}

}  // namespace daftar::group
