#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "classic_group.h"

namespace daftar::group {
namespace {

// Whatever timeouts the members chose, a group waits this long for their syncs, and before it looks again for
// absent static members. A client that leaves its rebalance timeout at 0 could otherwise never sync in time.
constexpr Millis kShortestWait = std::chrono::seconds{1};

template <class Predicate>
std::vector<Member*> members_where(Roster& roster, Predicate predicate) {
  std::vector<Member*> chosen;
  for (Member& member : roster.members()) {
    if (predicate(member)) chosen.push_back(&member);
  }
  return chosen;
}

std::size_t assignment_bytes(const protocol::SyncGroupRequest& request) {
  std::size_t total = 0;
  for (const auto& entry : request.assignments) total += entry.assignment.size();
  return total;
}

}  // namespace

void ClassicGroup::gather(Millis delay, Turn& turn) {
  enter(State::kPreparingRebalance, turn);
  gathering_ = Gathering{.step = delay, .limit = turn.now + roster_.longest_rebalance_timeout()};
  phase_ends_ = turn.now + delay;
  advance(turn);
}

// Starts a rebalance, or carries on with the one that is being prepared.
void ClassicGroup::rebalance(std::string_view why, Turn& turn) {
  if (state_ == State::kCompletingRebalance) {
    for (Member& member : roster_.members()) {
      member.assignment.clear();
      if (member.syncing) renew(member, turn);
      turn.answer(member.syncing, {.error = ErrorCode::kRebalanceInProgress});
    }
  }
  if (state_ == State::kCompletingRebalance || state_ == State::kStable) {
    turn.notes.push_back(fmt::format("Group {} is rebalancing: {}", id_, why));
    enter(State::kPreparingRebalance, turn);
    phase_ends_ = turn.now + roster_.longest_rebalance_timeout();
    grown_.clear();
  }
  advance(turn);
}

// Ends the joining if there is nobody more to wait for, or no more time.
void ClassicGroup::advance(Turn& turn) {
  if (state_ != State::kPreparingRebalance) return;
  if (turn.now < phase_ends_) {
    if (!gathering_ && joined_ == roster_.size() && invited_.empty()) close_joining(turn);
  } else if (gathering_ && std::exchange(gathering_->grew, false) && turn.now < gathering_->limit) {
    phase_ends_ = std::min(turn.now + gathering_->step, gathering_->limit);
  } else {
    close_joining(turn);
  }
}

void ClassicGroup::close_joining(Turn& turn) {
  gathering_.reset();
  // A static member keeps its place until its session ends.
  for (Member* absent : members_where(roster_, [](const Member& m) { return !m.joining && !m.instance; })) {
    turn.notes.push_back(fmt::format("Group {} drops {}, which did not rejoin in time", id_, absent->id));
    remove(*absent, ErrorCode::kUnknownMemberId, turn);
  }
  if (joined_ == 0 && !roster_.empty()) {
    phase_ends_ = turn.now + std::max(roster_.longest_rebalance_timeout(), kShortestWait);
    return;
  }
  const Member* const leader = roster_.find(leader_);
  if (joined_ > 0 && !(leader && leader->joining)) {
    leader_ = members_where(roster_, [](const Member& m) { return bool{m.joining}; }).front()->id;
  }
  start_generation(turn);
}

void ClassicGroup::start_generation(Turn& turn) {
  generation_ = generation_ % std::numeric_limits<std::int32_t>::max() + 1;
  if (roster_.empty()) {
    enter(State::kEmpty, turn);
    protocol_.reset();
    phase_ends_ = kNever;
    turn.notes.push_back(fmt::format("Group {} is empty at generation {}", id_, generation_));
  } else {
    enter(State::kCompletingRebalance, turn);
    protocol_ = roster_.vote(*roster_.find(leader_));
    phase_ends_ = turn.now + std::max(roster_.longest_rebalance_timeout(), kShortestWait);
  }
  read_subscriptions();
  store(turn);

  for (Member& member : roster_.members()) {
    turn.answer(member.joining, generation_for(member));
    member.newcomer = false;
    member.owes_sync = true;
    renew(member, turn);
  }
  joined_ = 0;
}

void ClassicGroup::sync(const protocol::SyncGroupRequest& request,
                        Answer<protocol::SyncGroupResponse>& answer, Turn& turn) {
  ErrorCode error = check({request.member_id, request.group_instance_id, request.generation_id});
  const bool other_type = request.protocol_type && request.protocol_type != protocol_type_;
  const bool other_name = request.protocol_name && protocol_ && request.protocol_name != protocol_;
  if (error == ErrorCode::kNone && (other_type || other_name)) error = ErrorCode::kInconsistentGroupProtocol;
  if (error == ErrorCode::kNone && state_ == State::kPreparingRebalance)
    error = ErrorCode::kRebalanceInProgress;
  if (error != ErrorCode::kNone) {
    turn.answer(answer, {.error = error});
    return;
  }

  Member& member = *roster_.find(request.member_id);
  member.owes_sync = false;
  if (state_ == State::kStable) {
    renew(member, turn);  // A client counts its session from here.
    send_assignment(member, answer, turn);
    return;
  }
  turn_away(member, ErrorCode::kRebalanceInProgress, turn);
  member.syncing = std::move(answer);
  if (member.id == leader_) assign(request, turn);
}

void ClassicGroup::assign(const protocol::SyncGroupRequest& request, Turn& turn) {
  if (assignment_bytes(request) > kMaxGroupBytes) {
    // The protocol has no better code for it.
    turn.answer(roster_.find(leader_)->syncing, {.error = ErrorCode::kUnknownServerError});
    renew(*roster_.find(leader_), turn);
    rebalance(fmt::format("its leader's assignment is over the limit of {} bytes", kMaxGroupBytes), turn);
    return;
  }
  for (Member& member : roster_.members()) member.assignment.clear();
  for (const auto& [id, assignment] : request.assignments) {
    if (Member* const member = roster_.find(id)) member->assignment = assignment;
  }
  blank_if_withholding();
  enter(State::kStable, turn);
  store(turn);
  turn.notes.push_back(
      fmt::format("Group {} is stable at generation {} with {} member(s)", id_, generation_, roster_.size()));

  for (Member& member : roster_.members()) {
    if (!member.syncing) continue;
    send_assignment(member, member.syncing, turn);
    renew(member, turn);
  }
  rebalance_if_outgrown(turn);
}

void ClassicGroup::send_assignment(const Member& member, Answer<protocol::SyncGroupResponse>& to,
                                   Turn& turn) const {
  turn.answer(to,
              {.protocol_type = protocol_type_, .protocol_name = protocol_, .assignment = member.assignment});
}

// A leader that has not begun to assign yet will see the topic as it is now. One that has may have looked too
// early, which only its assignment can tell.
void ClassicGroup::topic_changed(std::string_view topic, std::int32_t partitions, Turn& turn) {
  if (partitions == 0 || state_ == State::kPreparingRebalance || !subscribed_ ||
      !subscribed_->contains(topic))
    return;
  grown_.insert_or_assign(std::string{topic}, partitions);
  if (state_ == State::kStable) rebalance_if_outgrown(turn);
}

// Each growth is acted on once, so a leader that leaves partitions out on purpose is not asked again and
// again.
void ClassicGroup::rebalance_if_outgrown(Turn& turn) {
  if (const auto topic = topic_left_unassigned(roster_, std::exchange(grown_, {}))) {
    rebalance(fmt::format("topic {} has new partitions", *topic), turn);
  }
}

void ClassicGroup::tick(Turn& turn) {
  while (invited_.take_due(turn.now)) {
  }
  expire_sessions(turn);
  if (state_ != State::kPreparingRebalance && phase_ends_ <= turn.now) expire_syncs(turn);
  advance(turn);
}

void ClassicGroup::expire_sessions(Turn& turn) {
  std::optional<std::string> lost;
  while (auto id = sessions_.take_due(turn.now)) {
    Member& member = *roster_.find(*id);
    // It cannot send heartbeats while it waits. Its session starts afresh when it is answered.
    if ((member.joining || member.syncing) && !member.newcomer) continue;
    turn.notes.push_back(fmt::format("Group {} drops {}, whose session timed out", id_, *id));
    remove(member, ErrorCode::kUnknownMemberId, turn);
    lost = std::move(id);
  }
  if (lost) rebalance(fmt::format("{} is gone", *lost), turn);
}

void ClassicGroup::expire_syncs(Turn& turn) {
  phase_ends_ = kNever;
  const std::vector<Member*> late = members_where(roster_, [](const Member& m) { return m.owes_sync; });
  for (Member* member : late) remove(*member, ErrorCode::kUnknownMemberId, turn);
  if (!late.empty()) rebalance(fmt::format("{} member(s) did not sync in time", late.size()), turn);
}

}  // namespace daftar::group
