#include <fmt/core.h>

#include "classic_group.h"

namespace daftar::group {
namespace {

constexpr std::int16_t kMemberIdRequiredFrom = 4;
constexpr std::int16_t kSkipAssignmentFrom = 9;
// Ids that are handed out and never used stay for a session timeout, and must not shut a small group.
constexpr std::int32_t kLeastInvitations = 1000;

// A newcomer cannot send heartbeats, and may have given up and joined again under another id.
constexpr Millis kNewcomerTimeout = std::chrono::minutes{5};

Member member_for(const Join& join) {
  const protocol::JoinGroupRequest& request = join.request;
  return {.id = request.member_id.empty() ? join.fresh_id : request.member_id,
          .instance = request.group_instance_id,
          .client_id = std::string{join.caller.client_id},
          .client_host = fmt::format("/{}", join.caller.address),
          .newcomer = true};
}

}  // namespace

void ClassicGroup::join(Join& join, Turn& turn) {
  const std::string& id = join.request.member_id;
  const std::optional<std::string>& instance = join.request.group_instance_id;
  Member* const known = id.empty() ? roster_.find_static(instance) : roster_.find(id);

  if (!has_room(join, known)) {
    join.refuse(ErrorCode::kGroupMaxSizeReached, "", turn);
    invited_.clear(id);
    if (known) {
      remove(*known, ErrorCode::kGroupMaxSizeReached, turn);
      rebalance("a member no longer fits", turn);
    }
    advance(turn);
  } else if (!speaks(join)) {
    join.refuse(ErrorCode::kInconsistentGroupProtocol, id, turn);
  } else if (id.empty() && known) {
    replace_static(*known, join, turn);
  } else if (id.empty() && !instance && join.caller.version >= kMemberIdRequiredFrom) {
    if (std::ssize(invited_) >= std::max(join.config.group_max_size, kLeastInvitations))
      return join.refuse(ErrorCode::kGroupMaxSizeReached, "", turn);
    invited_.set(join.fresh_id, turn.now + join.terms.session_timeout);
    join.refuse(ErrorCode::kMemberIdRequired, join.fresh_id, turn);
  } else if (id.empty() || (!instance && invited_.contains(id))) {
    admit(member_for(join), join, turn);
  } else if (const ErrorCode error = roster_.check(id, instance); error != ErrorCode::kNone) {
    join.refuse(error, id, turn);
  } else {
    rejoin(*known, join, turn);
  }
}

bool ClassicGroup::has_room(const Join& join, const Member* known) const {
  const std::size_t others = roster_.bytes() - (known ? known->terms.bytes() : 0);
  if (others + (known ? 0 : member_for(join).bytes()) + join.terms.bytes() > kMaxGroupBytes) return false;

  const auto limit = static_cast<std::size_t>(join.config.group_max_size);
  // Counting only those that have rejoined sheds the last to come from a group that is over a lowered limit.
  if (state_ == State::kPreparingRebalance) return (known && known->joining) || joined_ < limit;
  return known || roster_.size() < limit;
}

bool ClassicGroup::speaks(const Join& join) const {
  const std::string& type = join.request.protocol_type;
  return (empty() ? !type.empty() : type == protocol_type_) && roster_.agrees_with(join.terms);
}

void ClassicGroup::admit(Member member, Join& join, Turn& turn) {
  if (roster_.empty()) {
    protocol_type_ = join.request.protocol_type;
    leader_ = member.id;
  }
  if (gathering_) gathering_->grew = true;
  invited_.clear(member.id);
  sessions_.set(member.id, turn.now + kNewcomerTimeout);
  Member& added = roster_.add(std::move(member));
  park(added, join, turn);

  if (empty()) {
    gather(join.config.group_initial_rebalance_delay, turn);
  } else {
    rebalance(fmt::format("{} joined", added.id), turn);
  }
}

void ClassicGroup::rejoin(Member& member, Join& join, Turn& turn) {
  // A stable group's leader joins to have things assigned afresh. Any other unchanged Join is a retry.
  const bool asks_to_assign = state_ == State::kStable && member.id == leader_;
  if (state_ != State::kPreparingRebalance && !asks_to_assign && member.terms.same_protocols(join.terms)) {
    turn.answer(join.answer, generation_for(member));
    return;
  }
  park(member, join, turn);
  rebalance(fmt::format("{} rejoined", member.id), turn);
}

void ClassicGroup::replace_static(Member& old, Join& join, Turn& turn) {
  const std::string old_leader = leader_;
  if (old.id == leader_) leader_ = join.fresh_id;
  Member successor = remove(old, ErrorCode::kFencedInstanceId, turn);
  successor.id = join.fresh_id;
  successor.newcomer = false;
  Member& member = roster_.add(std::move(successor));
  park(member, join, turn);
  renew(member, turn);

  // While the group is completing, its leader is assigning to the old id.
  if (state_ != State::kStable || roster_.vote(*roster_.find(leader_)) != protocol_) {
    rebalance(fmt::format("{} restarted", *member.instance), turn);
    return;
  }
  read_subscriptions();
  store(turn);

  // A returning leader must not assign. One that cannot be told so is led to believe that it follows.
  protocol::JoinGroupResponse response = generation_for(member);
  if (join.caller.version >= kSkipAssignmentFrom) {
    response.skip_assignment = member.id == leader_;
  } else {
    response.leader = old_leader;
    response.members.clear();
  }
  --joined_;
  turn.answer(member.joining, std::move(response));
}

void ClassicGroup::park(Member& member, Join& join, Turn& turn) {
  // An earlier request that still waits is on a connection that the member has given up.
  turn_away(member, ErrorCode::kRebalanceInProgress, turn);
  roster_.update(member, std::move(join.terms));
  member.joining = std::move(join.answer);
  ++joined_;
}

protocol::JoinGroupResponse ClassicGroup::generation_for(const Member& member) const {
  protocol::JoinGroupResponse response{.generation_id = generation_,
                                       .protocol_type = protocol_type_,
                                       .protocol_name = protocol_,
                                       .leader = leader_,
                                       .member_id = member.id};
  if (member.id != leader_) return response;
  response.members.reserve(roster_.size());
  for (const Member& each : roster_.members()) {
    response.members.push_back({each.id, each.instance, Bytes{each.terms.metadata(*protocol_)}});
  }
  return response;
}

}  // namespace daftar::group
