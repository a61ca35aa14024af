#include "consumer_roster.h"

#include "assignor.h"

namespace daftar::group {
namespace {

int vote(const std::optional<std::string>& assignor) {
  if (!assignor) return 0;
  return *assignor == kRange || *assignor == kAll ? 1 : -1;
}

}  // namespace

void ConsumerRoster::apply(const ProfileRecord& record) {
  if (record.value) return set_profile(entry(record.member), *record.value);
  const auto found = members_.find(record.member);
  if (found == members_.end()) return;
  Consumer& member = found->second;
  set_holding(member, {});
  set_profile(member, {.subscription = member.profile.subscription});
  subscriptions_.remove(member.profile.subscription);
  members_.erase(found);
}

void ConsumerRoster::apply(const HoldingRecord& record) {
  if (record.value || members_.contains(record.member)) {
    set_holding(entry(record.member), record.value.value_or(Holding{}));
  }
}

const Consumer* ConsumerRoster::find(std::string_view id) const {
  const auto found = members_.find(id);
  return found == members_.end() ? nullptr : &found->second;
}

const Consumer* ConsumerRoster::find_static(const std::optional<std::string>& instance) const {
  const auto found = instance ? by_instance_.find(*instance) : by_instance_.end();
  return found == by_instance_.end() ? nullptr : found->second;
}

std::string_view ConsumerRoster::assignor(const std::optional<std::string>& before,
                                          const std::optional<std::string>& after) const {
  const bool second = lead_ - vote(before) + vote(after) > 0;
  if (kind_ == Kind::kShare) return second ? kAll : kSimple;
  return second ? kRange : kUniform;
}

// Compaction can leave a member's holding before its profile.
Consumer& ConsumerRoster::entry(std::string_view id) {
  auto found = members_.find(id);
  if (found == members_.end()) {
    found = members_.emplace(id, Consumer{}).first;
    found->second.id = found->first;
    found->second.profile.subscription = subscriptions_.add(std::make_shared<const Subscription>());
  }
  return found->second;
}

void ConsumerRoster::set_profile(Consumer& member, Profile profile) {
  const Profile& old = member.profile;
  // Added first, so that a pattern which stays need not be matched again.
  profile.subscription = subscriptions_.add(profile.subscription);
  subscriptions_.remove(old.subscription);
  if (old.instance && find_static(old.instance) == &member) by_instance_.erase(*old.instance);
  if (profile.instance) by_instance_[*profile.instance] = &member;
  lead_ += vote(profile.assignor) - vote(old.assignor);
  member.profile = std::move(profile);
}

void ConsumerRoster::set_holding(Consumer& member, Holding holding) {
  if (kind_ == Kind::kShare) {
    member.holding = std::move(holding);
    return;
  }
  for (const Grants* grants : {&member.holding.assigned, &member.holding.revoking}) {
    for (const auto& [partition, epoch] : *grants) held_.erase(held_.find(partition));
  }
  member.holding = std::move(holding);
  for (const Grants* grants : {&member.holding.assigned, &member.holding.revoking}) {
    for (const auto& [partition, epoch] : *grants) held_.insert(partition);
  }
}

}  // namespace daftar::group
