#include <algorithm>
#include <map>
#include <queue>

#include "assignor.h"

namespace daftar::group {
namespace {

// Equal subscriptions are even after one pass. This bounds the time that a long chain of overlapping ones can
// take; the next assignment carries on from where this one stopped.
constexpr int kMostPasses = 64;

using Weighed = std::pair<std::size_t, std::size_t>;  // A member's load, and the member.

// The partitions of all topics that have the same subscribers. Any of them is as good as another.
struct Pool {
  std::vector<std::size_t> members;
  std::vector<PartitionId> unowned;
  // The loads in it are as last seen, and are corrected when they come to the top.
  std::priority_queue<Weighed, std::vector<Weighed>, std::greater<>> by_load;
};

class Balancer {
 public:
  explicit Balancer(const AssignmentProblem& problem)
      : problem_(problem), loads_(problem.members.size()), held_(problem.members.size()) {}

  Shares run() {
    form_pools();
    keep_what_members_had();
    hand_out_unowned();
    for (int pass = 0; pass < kMostPasses && even_out(); ++pass) {
    }
    return shares();
  }

 private:
  void form_pools();
  void keep_what_members_had();
  void hand_out_unowned();
  bool even_out();
  bool shed_one(std::size_t giver);
  void weigh(Pool& pool) const;
  std::size_t lightest(Pool& pool) const;
  void give(std::size_t member, std::size_t pool, const PartitionId& partition);
  Shares shares() const;

  const AssignmentProblem& problem_;
  std::vector<Pool> pools_;
  std::vector<std::size_t> pool_of_topic_;
  // By member. What it holds is by pool, never empty, and given up from the back.
  std::vector<std::size_t> loads_;
  std::vector<std::map<std::size_t, std::vector<PartitionId>>> held_;
};

void Balancer::form_pools() {
  std::vector<std::vector<std::size_t>> members_of(problem_.subscriptions.size());
  for (std::size_t member = 0; member < problem_.members.size(); ++member) {
    members_of[problem_.members[member].subscription].push_back(member);
  }
  std::vector<std::vector<std::size_t>> subscriptions_to(problem_.topics.size());
  for (std::size_t subscription = 0; subscription < members_of.size(); ++subscription) {
    for (const std::size_t topic : problem_.subscriptions[subscription]) {
      subscriptions_to[topic].push_back(subscription);
    }
  }

  std::map<std::vector<std::size_t>, std::size_t> pool_for;
  for (std::vector<std::size_t>& subscriptions : subscriptions_to) {
    const auto [found, fresh] = pool_for.try_emplace(std::move(subscriptions), pools_.size());
    pool_of_topic_.push_back(found->second);
    if (!fresh) continue;
    std::vector<std::size_t>& members = pools_.emplace_back().members;
    for (const std::size_t subscription : found->first) {
      members.insert(members.end(), members_of[subscription].begin(), members_of[subscription].end());
    }
  }
}

void Balancer::keep_what_members_had() {
  const auto& topics = problem_.topics;
  std::vector<std::vector<bool>> owned;
  owned.reserve(topics.size());
  for (const auto& topic : topics) owned.emplace_back(static_cast<std::size_t>(topic.partitions));

  for (std::size_t member = 0; member < problem_.members.size(); ++member) {
    const auto& subscribed = problem_.subscriptions[problem_.members[member].subscription];
    for (const PartitionId& partition : problem_.members[member].had) {
      const auto topic = std::ranges::lower_bound(subscribed, partition.topic, {},
                                                  [&](std::size_t each) { return topics[each].id; });
      if (topic == subscribed.end() || topics[*topic].id != partition.topic) continue;
      const auto index = static_cast<std::size_t>(partition.index);
      if (index >= owned[*topic].size() || owned[*topic][index]) continue;
      owned[*topic][index] = true;
      give(member, pool_of_topic_[*topic], partition);
    }
    // So that it gives up some of each topic, rather than all of one.
    for (auto& [pool, partitions] : held_[member])
      std::ranges::sort(partitions, {},
                        [](const PartitionId& each) { return std::pair{each.index, each.topic}; });
  }

  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (std::int32_t index = 0; index < topics[topic].partitions; ++index) {
      if (owned[topic][static_cast<std::size_t>(index)]) continue;
      pools_[pool_of_topic_[topic]].unowned.push_back({topics[topic].id, index});
    }
  }
}

// Pools with the least choice go first.
void Balancer::hand_out_unowned() {
  std::vector<std::pair<std::size_t, std::size_t>> order;
  for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
    if (!pools_[pool].unowned.empty()) order.emplace_back(pools_[pool].members.size(), pool);
  }
  std::ranges::sort(order);
  for (const auto& [choice, pool] : order) {
    weigh(pools_[pool]);
    for (const PartitionId& partition : pools_[pool].unowned) give(lightest(pools_[pool]), pool, partition);
  }
}

// The heaviest member gives first, so that nobody takes a partition only to give up another. Returns whether
// any moved.
bool Balancer::even_out() {
  for (Pool& pool : pools_) weigh(pool);
  std::priority_queue<Weighed> givers;
  for (std::size_t member = 0; member < loads_.size(); ++member) givers.emplace(loads_[member], member);

  bool moved = false;
  while (!givers.empty()) {
    const std::size_t giver = givers.top().second;
    givers.pop();
    if (!shed_one(giver)) continue;
    givers.emplace(loads_[giver], giver);
    moved = true;
  }
  return moved;
}

// Moves a partition to the lightest member that can take one, if that makes the two more even.
bool Balancer::shed_one(std::size_t giver) {
  auto& held = held_[giver];
  auto from = held.end();
  std::size_t taker = giver;
  for (auto each = held.begin(); each != held.end(); ++each) {
    const std::size_t candidate = lightest(pools_[each->first]);
    if (loads_[candidate] >= loads_[taker]) continue;
    from = each;
    taker = candidate;
  }
  if (loads_[taker] + 1 >= loads_[giver]) return false;

  give(taker, from->first, from->second.back());
  from->second.pop_back();
  if (from->second.empty()) held.erase(from);
  --loads_[giver];
  return true;
}

void Balancer::weigh(Pool& pool) const {
  std::vector<Weighed> weighed;
  weighed.reserve(pool.members.size());
  for (const std::size_t member : pool.members) weighed.emplace_back(loads_[member], member);
  pool.by_load = decltype(pool.by_load){{}, std::move(weighed)};
}

// It may overlook a member that has got lighter since the pool was weighed. The next pass will not.
std::size_t Balancer::lightest(Pool& pool) const {
  for (;;) {
    const auto [seen, member] = pool.by_load.top();
    if (loads_[member] <= seen) return member;
    pool.by_load.pop();
    pool.by_load.emplace(loads_[member], member);
  }
}

void Balancer::give(std::size_t member, std::size_t pool, const PartitionId& partition) {
  held_[member][pool].push_back(partition);
  ++loads_[member];
}

Shares Balancer::shares() const {
  Shares shares(held_.size());
  for (std::size_t member = 0; member < held_.size(); ++member) {
    PartitionIds& share = shares[member];
    share.reserve(loads_[member]);
    for (const auto& [pool, partitions] : held_[member]) {
      share.insert(share.end(), partitions.begin(), partitions.end());
    }
    std::ranges::sort(share);
  }
  return shares;
}

}  // namespace

Shares assign_uniformly(const AssignmentProblem& problem) { return Balancer{problem}.run(); }

}  // namespace daftar::group
