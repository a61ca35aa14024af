#include "classic_group.h"

#include <fmt/core.h>

#include "daftar/group/consumer_protocol.h"

namespace daftar::group {

void ClassicGroup::resume(const GroupSnapshot& stored, const config::BrokerConfig& config, Turn& turn) {
  state_ = stored.members.empty() ? State::kEmpty : State::kStable;
  state_changed_at_ = stored.state_changed_at;
  generation_ = stored.generation;
  protocol_type_ = stored.protocol_type;
  protocol_ = stored.protocol;
  leader_ = stored.leader.value_or("");
  for (const StoredMember& member : stored.members) {
    Terms terms{member.session_timeout, member.rebalance_timeout, {{*stored.protocol, member.subscription}}};
    renew(roster_.add({member.id, member.instance, member.client_id, member.client_host, std::move(terms),
                       member.assignment}),
          turn);
  }
  read_subscriptions();

  if (empty()) return;
  withheld_ = consumes() && looks_withheld();
  if (!stored.leader) {
    rebalance("the broker stopped before its leader had assigned", turn);
  } else if (std::ssize(stored.members) > config.group_max_size) {
    rebalance("it has more members than group.max.size", turn);
  }
}

ErrorCode ClassicGroup::heartbeat(const Claim& claim, Turn& turn) {
  if (const ErrorCode error = check(claim); error != ErrorCode::kNone) return error;
  renew(*roster_.find(claim.member), turn);
  return state_ == State::kPreparingRebalance ? ErrorCode::kRebalanceInProgress : ErrorCode::kNone;
}

ErrorCode ClassicGroup::admit_commit(const Offer& offer, Turn& turn) {
  const Claim& claim = offer.claim;
  if ((claim.generation < 0 && empty()) || offer.unattributed()) return ErrorCode::kNone;
  if (const ErrorCode error = check(claim); error != ErrorCode::kNone || offer.transactional) return error;
  // While a rebalance is only being prepared, members still own their partitions, and commit as they let go.
  if (state_ == State::kCompletingRebalance) return ErrorCode::kRebalanceInProgress;
  renew(*roster_.find(claim.member), turn);
  return ErrorCode::kNone;
}

void ClassicGroup::leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn& turn) {
  const protocol::LeaveGroupResponse::Member* gone = nullptr;
  for (auto& leaver : leavers) {
    leaver.error = let_go(leaver, turn);
    if (leaver.error == ErrorCode::kNone) gone = &leaver;
  }
  if (gone) rebalance(fmt::format("{} left", gone->group_instance_id.value_or(gone->member_id)), turn);
}

ErrorCode ClassicGroup::let_go(const protocol::LeaveGroupResponse::Member& leaver, Turn& turn) {
  if (invited_.contains(leaver.member_id)) {
    invited_.clear(leaver.member_id);
    return ErrorCode::kNone;
  }
  // An administrator names a static member by its instance id alone.
  Member* const holder = leaver.member_id.empty() ? roster_.find_static(leaver.group_instance_id) : nullptr;
  const ErrorCode error =
      holder ? ErrorCode::kNone : roster_.check(leaver.member_id, leaver.group_instance_id);
  if (error == ErrorCode::kNone) {
    remove(holder ? *holder : *roster_.find(leaver.member_id), ErrorCode::kUnknownMemberId, turn);
  }
  return error;
}

void ClassicGroup::turn_away(ErrorCode error, Turn& turn) {
  for (Member& member : roster_.members()) turn_away(member, error, turn);
}

bool ClassicGroup::consumes() const { return protocol_type_ == kConsumerProtocol; }

bool ClassicGroup::subscribes(std::string_view topic) const {
  return subscribed_ ? subscribed_->contains(topic) : consumes();
}

std::vector<std::string_view> ClassicGroup::subscriptions() const {
  if (!subscribed_) return {};
  return {subscribed_->begin(), subscribed_->end()};
}

std::optional<Timestamp> ClassicGroup::retention_start(Timestamp committed_at) const {
  if (protocol_type_.empty()) return committed_at;
  if (empty()) return std::max(state_changed_at_, committed_at);
  if (state_ == State::kStable && subscribed_) return committed_at;
  return std::nullopt;
}

protocol::ListGroupsResponse::Group ClassicGroup::listing() const {
  return {std::string{id_}, protocol_type_, std::string{state_name()}, "classic"};
}

protocol::DescribeGroupsResponse::Group ClassicGroup::description() const {
  const bool stable = state_ == State::kStable;
  protocol::DescribeGroupsResponse::Group described{.group_id = std::string{id_},
                                                    .group_state = std::string{state_name()},
                                                    .protocol_type = protocol_type_,
                                                    .protocol_data = stable ? *protocol_ : ""};
  for (const Member& member : roster_.members()) {
    described.members.push_back({member.id, member.instance, member.client_id, member.client_host,
                                 Bytes{stable ? member.terms.metadata(*protocol_) : ""}, member.assignment});
  }
  return described;
}

void ClassicGroup::enter(State state, const Turn& turn) {
  state_ = state;
  state_changed_at_ = turn.wall;
}

std::string_view ClassicGroup::state_name() const {
  constexpr std::array<std::string_view, 4> kNames{"Empty", "PreparingRebalance", "CompletingRebalance",
                                                   "Stable"};
  return kNames.at(static_cast<std::size_t>(state_));
}

ErrorCode ClassicGroup::check(const Claim& claim) const {
  const ErrorCode error = roster_.check(claim.member, claim.instance);
  return error == ErrorCode::kNone && claim.generation != generation_ ? ErrorCode::kIllegalGeneration : error;
}

void ClassicGroup::renew(const Member& member, const Turn& turn) {
  sessions_.set(member.id, turn.now + member.terms.session_timeout);
}

void ClassicGroup::turn_away(Member& member, ErrorCode error, Turn& turn) {
  if (member.joining) --joined_;
  const bool forgotten = error == ErrorCode::kUnknownMemberId;
  turn.answer(member.joining, {.error = error, .member_id = forgotten ? "" : member.id});
  turn.answer(member.syncing, {.error = error});
}

Member ClassicGroup::remove(Member& member, ErrorCode error, Turn& turn) {
  turn_away(member, error, turn);
  sessions_.clear(member.id);
  return roster_.remove(member);
}

void ClassicGroup::read_subscriptions() {
  subscribed_ = consumes() ? subscribed_topics(roster_, protocol_.value_or("")) : std::nullopt;
}

void ClassicGroup::store(Turn& turn) const {
  GroupSnapshot snapshot{.protocol_type = protocol_type_,
                         .generation = generation_,
                         .protocol = protocol_,
                         .state_changed_at = state_changed_at_};
  if (state_ == State::kStable) snapshot.leader = leader_;
  snapshot.members.reserve(roster_.size());
  for (const Member& member : roster_.members()) {
    snapshot.members.push_back({member.id, member.instance, member.client_id, member.client_host,
                                member.terms.rebalance_timeout, member.terms.session_timeout,
                                Bytes{member.terms.metadata(*protocol_)}, member.assignment});
  }
  turn.records.emplace_back(GroupRecord{id_, std::move(snapshot)});
}

}  // namespace daftar::group
