#include <algorithm>
#include <ranges>

#include "consumer_group.h"

namespace daftar::group {
namespace {

using Request = protocol::ConsumerGroupHeartbeatRequest;

// How soon a member of a share group asks again while it waits for a topic or for the assignor.
constexpr Millis kImpatientInterval{200};

// The same pointer if the request changes nothing.
SubscriptionPtr updated(const SubscriptionPtr& old, const Request& request) {
  if (!request.subscribed_topic_names && !request.subscribed_topic_regex) return old;
  Subscription next{request.subscribed_topic_names.value_or(old->names),
                    request.subscribed_topic_regex.value_or(old->pattern)};
  std::ranges::sort(next.names);
  next.names.erase(std::ranges::unique(next.names).begin(), next.names.end());
  return next == *old ? old : std::make_shared<const Subscription>(std::move(next));
}

Profile updated(const Profile& old, const Beat& beat) {
  const Request& request = beat.request;
  const std::int32_t timeout = request.rebalance_timeout_ms;
  return {.instance = request.instance_id ? request.instance_id : old.instance,
          .rack = request.rack_id ? request.rack_id : old.rack,
          .assignor = request.server_assignor ? request.server_assignor : old.assignor,
          .client_id = std::string{beat.caller.client_id},
          .client_host = fmt::format("/{}", beat.caller.address),
          .rebalance_timeout = timeout == -1 ? old.rebalance_timeout : Millis{timeout},
          .session_timeout = beat.rules.session_timeout,
          .subscription = updated(old.subscription, request)};
}

// A member sends everything when it joins, and when it may have missed a reply.
bool is_full(const Request& request) {
  return request.rebalance_timeout_ms != -1 && request.topic_partitions &&
         (request.subscribed_topic_names || request.subscribed_topic_regex);
}

// Its partitions wait for its successor, which may commit for them in whatever epoch it is given.
Holding stepped_out(const Holding& holding) {
  Holding kept{kSteppingOut, holding.previous_epoch, holding.assigned};
  for (auto& [partition, epoch] : kept.assigned) epoch = 0;
  return kept;
}

}  // namespace

Result<> ConsumerGroup::enrol(Beat& beat, Turn& turn) {
  if (beat.leaves()) return let_go(beat, turn);
  const Result<const Consumer*> seat = seat_for(beat);
  if (!seat) return refusal_of(seat);
  if (!beat.pattern) return beat.pattern;

  static const Profile kBlank{.subscription = std::make_shared<const Subscription>()};
  const Consumer* const known = *seat;
  const Profile& old = known ? known->profile : kBlank;
  Profile profile = updated(old, beat);
  const bool succeeds = known && known->id != beat.member;
  const bool merges = succeeds && roster_.find(beat.member);  // Two members become one.
  beat.newcomer = known == nullptr;
  beat.resubscribed = profile.subscription != old.subscription;
  if (take_topic_changes(beat.topics) || beat.resubscribed || merges ||
      roster_.assignor(old.assignor, profile.assignor) != roster_.assignor()) {
    raise_epoch(turn);
  }

  if (succeeds) take_over(*known, beat.member, turn);
  if (!known) turn.notes.push_back(fmt::format("Group {} gains {}", id_, beat.member));
  sessions_.set(beat.member, turn.now + profile.session_timeout);
  if (succeeds || profile != old)
    turn.records.emplace_back(ProfileRecord{id_, beat.member, std::move(profile), kind()});
  return {};
}

Result<ConsumerGroup::Response> ConsumerGroup::answer(const Beat& beat, Turn& turn) {
  // Another request may have come between the two turns.
  const Result<const Consumer*> known = recognise(beat);
  if (!known) return refusal_of(known);
  const Consumer& member = **known;

  retarget(beat, turn);
  if (beat.resubscribed) target_.narrow(member, roster_.subscriptions(), beat.topics);
  Goal goal = goal_of(member);
  goal.narrowed = beat.resubscribed;
  std::optional<Holding> next = next_step(member.holding, goal, beat.request.topic_partitions, roster_);

  const Holding& holding = next ? *next : member.holding;
  Response response{.member_id = std::string{member.id},
                    .member_epoch = holding.epoch,
                    .heartbeat_interval_ms = static_cast<std::int32_t>(next_beat_in(member, beat).count())};
  if (is_full(beat.request) || (next && next->assigned != member.holding.assigned)) {
    response.assignment = {by_topic<Response::Topic>(std::views::keys(holding.assigned))};
  }
  if (next) {
    await_revocation(member, *next, turn);
    turn.records.emplace_back(HoldingRecord{id_, member.id, std::move(next), kind()});
  }
  return response;
}

Result<> ConsumerGroup::let_go(const Beat& beat, Turn& turn) {
  const Result<const Consumer*> known = identify(beat.member, beat.request.instance_id);
  if (!known) return refusal_of(known);
  const Consumer& member = **known;
  if (beat.request.member_epoch == kSteppingOut) {
    revocations_.clear(member.id);
    turn.records.emplace_back(HoldingRecord{id_, member.id, stepped_out(member.holding)});
  } else {
    dismiss(member, "left", turn);
    close_ranks(1, turn);
  }
  return {};
}

// The member that the sender is, or takes over from. Null for a newcomer.
Result<const Consumer*> ConsumerGroup::seat_for(const Beat& beat) const {
  const Consumer* const holder = roster_.find_static(beat.request.instance_id);
  const std::int32_t limit = beat.rules.max_size;
  if (!holder && std::ssize(roster_.members()) >= limit && !roster_.find(beat.member)) {
    return refuse(ErrorCode::kGroupMaxSizeReached, "The group is at group.{}.max.size, which is {}.",
                  name_of(kind()), limit);
  }
  if (!beat.joins()) return recognise(beat);
  if (holder && holder->id != beat.member && holder->holding.epoch != kSteppingOut) {
    return refuse(ErrorCode::kUnreleasedInstanceId, "Member {:.200} still has the instance id.", holder->id);
  }
  return holder ? holder : roster_.find(beat.member);
}

Result<const Consumer*> ConsumerGroup::recognise(const Beat& beat) const {
  const Request& request = beat.request;
  Result<const Consumer*> known = identify(beat.member, request.instance_id);
  if (!known || beat.joins() ||
      plausible((*known)->holding, request.member_epoch, request.topic_partitions)) {
    return known;
  }
  return refuse(ErrorCode::kFencedMemberEpoch,
                "The member is in epoch {}, not {}. It must give up its partitions and join again.",
                (*known)->holding.epoch, request.member_epoch);
}

void ConsumerGroup::take_over(const Consumer& old, std::string_view successor, Turn& turn) {
  turn.notes.push_back(fmt::format("Group {} has {} in place of {}", id_, successor, old.id));
  target_.hand_over(old.id, successor);
  revocations_.clear(successor);
  forget(old, turn);
  turn.records.emplace_back(HoldingRecord{id_, successor, Holding{kJoining, kJoining, old.holding.assigned}});
}

// Returns whether the target is out of date because of them.
bool ConsumerGroup::take_topic_changes(const partition::Topics& topics) {
  const SubscriptionIndex::Names changed = std::exchange(changed_topics_, {});
  roster_.subscriptions().match_again(changed, topics);
  return std::ranges::any_of(changed, [&](const std::string& name) {
    return !target_.knows(name, subscribes(name) ? topics.find(name).get() : nullptr);
  });
}

void ConsumerGroup::retarget(const Beat& beat, const Turn& turn) {
  roster_.subscriptions().match_new_patterns(beat.topics);
  // Nobody has to give anything up for a share group's idle member, so it need not wait.
  const bool urgent = kind() == Kind::kShare && (beat.resubscribed || target_.of(beat.member).empty());
  if (target_epoch_ == epoch_ || (turn.now < next_target_at_ && !urgent)) return;
  target_.compute(roster_, beat.topics);
  target_epoch_ = epoch_;
  next_target_at_ = turn.now + beat.rules.assignment_interval;
}

Millis ConsumerGroup::next_beat_in(const Consumer& member, const Beat& beat) const {
  const auto missing = [&](const std::string& name) { return target_.knows(name, nullptr); };
  const bool impatient =
      kind() == Kind::kShare &&
      (target_epoch_ != epoch_ || std::ranges::any_of(member.profile.subscription->names, missing));
  return impatient ? std::min(kImpatientInterval, beat.rules.heartbeat_interval)
                   : beat.rules.heartbeat_interval;
}

}  // namespace daftar::group
