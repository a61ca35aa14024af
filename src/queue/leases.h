#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "job.h"

namespace daftar::queue {

enum class WorkerId : std::uint64_t {};

// The locks that a queue's workers hold. Jobs that were handed out or renewed together share a lease, and
// each names its own.
class Leases {
 public:
  struct Lease {
    WorkerId worker{};
    PartitionId partition;
    Instant deadline{};
    std::vector<Offset> offsets;  // Some may since have been settled or renewed.
    Timestamp oldest = 0;         // The earliest birth among them.
    std::size_t held = 0;
  };

  // For the jobs of the next `grant`. It is never zero, which is the broker's own.
  LeaseId next();
  void grant(WorkerId worker, const PartitionId& partition, std::span<const Job> jobs, Instant deadline);
  // One of its jobs is no longer held under it.
  void drop_one(LeaseId id);
  void drop_all(LeaseId id);

  const std::unordered_map<LeaseId, Lease>& all() const { return leases_; }
  std::vector<LeaseId> of(WorkerId worker) const;
  std::int64_t held_by(WorkerId worker) const;

  Instant next_deadline() const { return deadlines_.empty() ? Instant::max() : deadlines_.begin()->first; }
  LeaseId next_to_end() const { return deadlines_.begin()->second; }

 private:
  struct Holder {
    std::set<LeaseId> leases;
    std::int64_t jobs = 0;
  };

  void drop(LeaseId id, std::size_t count);

  LeaseId next_{};
  std::unordered_map<LeaseId, Lease> leases_;
  std::set<std::pair<Instant, LeaseId>> deadlines_;
  std::unordered_map<WorkerId, Holder> holders_;
};

}  // namespace daftar::queue
