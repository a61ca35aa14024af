#pragma once

#include <map>
#include <span>
#include <string>

#include "assignor.h"
#include "consumer_roster.h"
#include "daftar/partition/topics.h"

namespace daftar::group {

// The partitions that each member of a KIP-848 or share group is to end up with.
class Target {
 public:
  // Aims at what the members have been assigned.
  void start_from(const ConsumerRoster& roster);
  // Runs the members' assignor. Returns whether anyone's share changed.
  bool compute(const ConsumerRoster& roster, const partition::Topics& topics);

  std::span<const PartitionId> of(std::string_view member) const;
  // Whether it was computed with the topic as it is now. Null stands for one that is not there or not wanted.
  bool knows(std::string_view name, const partition::Topic* topic) const;

  void hand_over(std::string_view from, std::string_view to);
  void drop(std::string_view member) { shares_.erase(std::string{member}); }
  // Takes from a member's share the topics that it no longer subscribes to.
  void narrow(const Consumer& member, const SubscriptionIndex& subscriptions,
              const partition::Topics& topics);

 private:
  AssignmentProblem pose(const ConsumerRoster& roster, const partition::Topics& topics);

  std::map<std::string, PartitionIds, std::less<>> shares_;
  std::map<std::string, AssignmentProblem::Topic, std::less<>> topics_;
};

}  // namespace daftar::group
