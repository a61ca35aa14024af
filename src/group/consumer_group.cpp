#include "consumer_group.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace daftar::group {
namespace {

using Description = protocol::ConsumerGroupDescribeResponse;

constexpr std::int16_t kCommitWithEpochFrom = 9;

// Whether the member has had the partition ever since that epoch (KIP-1251).
bool held_since(const Holding& holding, const PartitionId& partition, std::int32_t epoch) {
  return std::ranges::any_of(std::array{&holding.assigned, &holding.revoking}, [&](const Grants* grants) {
    const auto found = grants->find(partition);
    return found != grants->end() && found->second <= epoch;
  });
}

Description::Assignment describe(std::span<const PartitionId> partitions, const partition::Topics& topics) {
  Description::Assignment assignment;
  for (Description::Topic& entry : by_topic<Description::Topic>(partitions)) {
    const partition::TopicPtr topic = topics.find(entry.topic_id);
    if (!topic) continue;
    entry.topic_name = topic->name;
    assignment.topic_partitions.push_back(std::move(entry));
  }
  return assignment;
}

PartitionIds all_held(const Holding& holding) {
  PartitionIds held;
  std::ranges::merge(std::views::keys(holding.assigned), std::views::keys(holding.revoking),
                     std::back_inserter(held));
  return held;
}

}  // namespace

void ConsumerGroup::resume(const GroupSnapshot& stored, const partition::Topics& topics, Turn& turn) {
  emptied_at_ = stored.state_changed_at;
  for (const auto& [id, member] : roster_.members()) {
    sessions_.set(id, turn.now + member.profile.session_timeout);
    await_revocation(member, member.holding, turn);
  }
  roster_.subscriptions().match_new_patterns(topics);
  target_.start_from(roster_);
  target_epoch_ = target_.compute(roster_, topics) ? raise_epoch(turn) : epoch_;
}

Description::Group ConsumerGroup::description(const partition::Topics& topics) const {
  Description::Group described{.group_id = std::string{id_},
                               .group_state = std::string{state_name()},
                               .group_epoch = epoch_,
                               .assignment_epoch = target_epoch_,
                               .assignor_name = std::string{roster_.assignor()}};
  for (const auto& [id, member] : roster_.members()) {
    const Profile& profile = member.profile;
    described.members.push_back({id, profile.instance, profile.rack, member.holding.epoch, profile.client_id,
                                 profile.client_host, profile.subscription->names,
                                 profile.subscription->pattern, describe(all_held(member.holding), topics),
                                 describe(target_.of(id), topics), protocol::MemberType::kConsumer});
  }
  return described;
}

protocol::ListGroupsResponse::Group ConsumerGroup::listing() const {
  const std::string type{name_of(kind())};
  return {std::string{id_}, type, std::string{state_name()}, type};
}

ErrorCode ConsumerGroup::admit_commit(const Offer& offer, Turn&) {
  const std::int32_t epoch = offer.claim.generation;
  if ((epoch < 0 && empty()) || offer.unattributed()) return ErrorCode::kNone;
  const Consumer* const member = roster_.find(offer.claim.member);
  if (!member) return ErrorCode::kUnknownMemberId;
  if (!offer.transactional && offer.version < kCommitWithEpochFrom) return ErrorCode::kUnsupportedVersion;

  const auto still_its_own = [&](const OffsetRecord& offset) {
    const partition::TopicPtr topic = offer.topics.find(offset.topic);
    return topic && held_since(member->holding, {topic->id, offset.partition}, epoch);
  };
  const bool current = epoch == member->holding.epoch ||
                       (epoch < member->holding.epoch && std::ranges::all_of(offer.offsets, still_its_own));
  return current ? ErrorCode::kNone : ErrorCode::kStaleMemberEpoch;
}

ErrorCode ConsumerGroup::admit_fetch(const std::optional<std::string>& member, std::int32_t epoch) const {
  if (!member && epoch < 0) return ErrorCode::kNone;
  const Consumer* const known = member ? roster_.find(*member) : nullptr;
  if (!known) return ErrorCode::kUnknownMemberId;
  return epoch == known->holding.epoch ? ErrorCode::kNone : ErrorCode::kStaleMemberEpoch;
}

void ConsumerGroup::leave(std::span<protocol::LeaveGroupResponse::Member> leavers, Turn& turn) {
  std::set<const Consumer*> gone;
  for (auto& leaver : leavers) {
    // An administrator names a static member by its instance id alone.
    const Consumer* const holder = roster_.find_static(leaver.group_instance_id);
    const std::string_view id = holder && leaver.member_id.empty() ? holder->id : leaver.member_id;
    const Result<const Consumer*> member = identify(id, leaver.group_instance_id);
    leaver.error = member ? ErrorCode::kNone : member.error().code;
    if (member && gone.insert(*member).second) dismiss(**member, "was removed", turn);
  }
  close_ranks(gone.size(), turn);
}

void ConsumerGroup::topic_changed(std::string_view topic, std::int32_t, Turn&) {
  if (subscribes(topic) || roster_.subscriptions().has_patterns()) changed_topics_.emplace(topic);
}

void ConsumerGroup::tick(Turn& turn) {
  std::size_t dismissed = 0;
  for (; const auto id = sessions_.take_due(turn.now); ++dismissed) {
    dismiss(*roster_.find(*id), "let its session time out", turn);
  }
  for (; const auto id = revocations_.take_due(turn.now); ++dismissed) {
    dismiss(*roster_.find(*id), "did not give up its partitions in time", turn);
  }
  close_ranks(dismissed, turn);
}

Result<const Consumer*> ConsumerGroup::identify(std::string_view member,
                                                const std::optional<std::string>& instance) const {
  const Consumer* const found = instance ? roster_.find_static(instance) : roster_.find(member);
  if (!found) {
    return refuse(ErrorCode::kUnknownMemberId, "The group has no member {:.200}.",
                  instance ? *instance : member);
  }
  if (found->id != member) {
    return refuse(ErrorCode::kFencedInstanceId, "The instance id now belongs to member {:.200}.", found->id);
  }
  return found;
}

std::string_view ConsumerGroup::state_name() const {
  if (empty()) return "Empty";
  if (kind() == Kind::kShare) return "Stable";  // No member ever waits for another.
  if (target_epoch_ != epoch_) return "Assigning";
  const auto arrived = [&](const auto& entry) {
    return reached(entry.second.holding, goal_of(entry.second));
  };
  return std::ranges::all_of(roster_.members(), arrived) ? "Stable" : "Reconciling";
}

std::int32_t ConsumerGroup::raise_epoch(Turn& turn) const {
  const std::int32_t next = epoch_ % std::numeric_limits<std::int32_t>::max() + 1;
  turn.records.emplace_back(EpochRecord{id_, next, kind()});
  return next;
}

void ConsumerGroup::await_revocation(const Consumer& member, const Holding& holding, const Turn& turn) {
  revocations_.set(member.id,
                   holding.revoking.empty() ? kNever : turn.now + member.profile.rebalance_timeout);
}

void ConsumerGroup::forget(const Consumer& member, Turn& turn) {
  sessions_.clear(member.id);
  revocations_.clear(member.id);
  turn.records.emplace_back(HoldingRecord{id_, member.id, {}, kind()});
  turn.records.emplace_back(ProfileRecord{id_, member.id, {}, kind()});  // Last, since it frees the id.
}

void ConsumerGroup::dismiss(const Consumer& member, std::string_view why, Turn& turn) {
  turn.notes.push_back(fmt::format("Group {} loses {}, which {}", id_, member.id, why));
  target_.drop(member.id);
  forget(member, turn);
}

void ConsumerGroup::close_ranks(std::size_t dismissed, Turn& turn) {
  if (dismissed == 0) return;
  const std::int32_t epoch = raise_epoch(turn);
  if (dismissed < roster_.members().size()) return;
  emptied_at_ = turn.wall;
  turn.records.emplace_back(GroupRecord{
      id_, GroupSnapshot{.protocol_type = std::string{name_of(kind())}, .state_changed_at = emptied_at_}});
  target_ = {};
  target_epoch_ = epoch;
  next_target_at_ = Instant::min();
  changed_topics_.clear();
}

}  // namespace daftar::group
