#pragma once

#include <map>
#include <set>
#include <string>

#include "consumer_records.h"
#include "subscription_index.h"

namespace daftar::group {

struct Consumer {
  std::string_view id;
  Profile profile;
  Holding holding;
};

// The members of a KIP-848 or share group, and what they hold between them. Only records change them.
class ConsumerRoster {
 public:
  using Members = std::map<std::string, Consumer, std::less<>>;

  explicit ConsumerRoster(Kind kind) : kind_(kind) {}

  void apply(const ProfileRecord& record);
  void apply(const HoldingRecord& record);

  Kind kind() const { return kind_; }
  const Members& members() const { return members_; }
  // Null if there is none.
  const Consumer* find(std::string_view id) const;
  const Consumer* find_static(const std::optional<std::string>& instance) const;

  // Whether a member has it, or has yet to give it up. Never so in a share group, where nobody owns one.
  bool held(const PartitionId& partition) const { return held_.contains(partition); }
  // The one that most members ask for, if one member's wish were `after` instead of `before`.
  std::string_view assignor(const std::optional<std::string>& before = {},
                            const std::optional<std::string>& after = {}) const;

  SubscriptionIndex& subscriptions() { return subscriptions_; }
  const SubscriptionIndex& subscriptions() const { return subscriptions_; }

 private:
  Consumer& entry(std::string_view id);
  void set_profile(Consumer& member, Profile profile);
  void set_holding(Consumer& member, Holding holding);

  Kind kind_;
  Members members_;
  std::map<std::string, const Consumer*> by_instance_;
  // In replay a partition may for a while have two holders, if compaction dropped the record that freed it.
  std::multiset<PartitionId> held_;
  SubscriptionIndex subscriptions_;
  // How many more members ask for the second assignor of this kind of group than for its default.
  std::int64_t lead_ = 0;
};

}  // namespace daftar::group
