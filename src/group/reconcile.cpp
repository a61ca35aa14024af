#include "reconcile.h"

#include <algorithm>

namespace daftar::group {
namespace {

// With no news, the member may own anything.
bool may_own(const Owned& owned, const auto& predicate) {
  return !owned || std::ranges::any_of(*owned, [&](const auto& topic) {
    return std::ranges::any_of(
        topic.partitions, [&](std::int32_t index) { return predicate(PartitionId{topic.topic_id, index}); });
  });
}

bool still_revoking(const Holding& holding, const Owned& owned) {
  return !holding.revoking.empty() &&
         may_own(owned, [&](const PartitionId& partition) { return holding.revoking.contains(partition); });
}

void revoke_all_but(std::span<const PartitionId> share, Holding& holding) {
  for (auto grant = holding.assigned.begin(); grant != holding.assigned.end();) {
    const auto current = grant++;
    if (!std::ranges::binary_search(share, current->first))
      holding.revoking.insert(holding.assigned.extract(current));
  }
}

}  // namespace

// A member enters an epoch with nothing beyond its share, so the counts tell whether it has all of it.
bool reached(const Holding& holding, const Goal& goal) {
  return holding.epoch == goal.epoch && holding.revoking.empty() &&
         holding.assigned.size() == goal.share.size();
}

std::optional<Holding> next_step(const Holding& holding, const Goal& goal, const Owned& owned,
                                 const ConsumerRoster& roster) {
  const bool revoking = still_revoking(holding, owned);
  if (!goal.narrowed && (revoking || reached(holding, goal))) return std::nullopt;

  Holding next{holding.epoch, holding.epoch, holding.assigned, revoking ? holding.revoking : Grants{}};
  revoke_all_but(goal.share, next);
  if (!still_revoking(next, owned)) {
    next.revoking.clear();
    next.epoch = goal.epoch;
    for (const PartitionId& partition : goal.share) {
      if (!roster.held(partition) || holding.revoking.contains(partition))
        next.assigned.emplace(partition, goal.epoch);
    }
  }
  const bool same =
      next.epoch == holding.epoch && next.assigned == holding.assigned && next.revoking == holding.revoking;
  return same ? std::nullopt : std::optional{std::move(next)};
}

bool plausible(const Holding& holding, std::int32_t epoch, const Owned& owned) {
  if (epoch >= holding.epoch) return epoch == holding.epoch;
  return epoch == holding.previous_epoch &&
         !may_own(owned, [&](const PartitionId& partition) { return !holding.assigned.contains(partition); });
}

}  // namespace daftar::group
