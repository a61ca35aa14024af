#include "leases.h"

#include <algorithm>

namespace daftar::queue {

LeaseId Leases::next() {
  do {
    next_ = LeaseId{raw(next_) + 1};
  } while (next_ == LeaseId{} || leases_.contains(next_));
  return next_;
}

void Leases::grant(WorkerId worker, const PartitionId& partition, std::span<const Job> jobs,
                   Instant deadline) {
  Lease lease{worker,
              partition,
              deadline,
              std::vector<Offset>(jobs.size()),
              std::ranges::min(jobs, {}, &Job::born).born,
              jobs.size()};
  std::ranges::transform(jobs, lease.offsets.begin(), &Job::offset);
  leases_.emplace(next_, std::move(lease));
  deadlines_.emplace(deadline, next_);
  Holder& holder = holders_[worker];
  holder.leases.insert(next_);
  holder.jobs += std::ssize(jobs);
}

void Leases::drop_one(LeaseId id) { drop(id, 1); }

void Leases::drop_all(LeaseId id) { drop(id, leases_.at(id).held); }

void Leases::drop(LeaseId id, std::size_t count) {
  Lease& lease = leases_.at(id);
  Holder& holder = holders_.at(lease.worker);
  holder.jobs -= static_cast<std::int64_t>(count);
  lease.held -= count;
  if (lease.held > 0) return;
  holder.leases.erase(id);
  if (holder.jobs == 0) holders_.erase(lease.worker);
  deadlines_.erase({lease.deadline, id});
  leases_.erase(id);
}

std::vector<LeaseId> Leases::of(WorkerId worker) const {
  const auto found = holders_.find(worker);
  if (found == holders_.end()) return {};
  return {found->second.leases.begin(), found->second.leases.end()};
}

std::int64_t Leases::held_by(WorkerId worker) const {
  const auto found = holders_.find(worker);
  return found == holders_.end() ? 0 : found->second.jobs;
}

}  // namespace daftar::queue
