#pragma once

#include "daftar/config/values.h"
#include "daftar/queue/status.h"
#include "job_table.h"
#include "key_gate.h"

namespace daftar::queue {

// How much one worker may still be given in one reply.
struct Quota {
  std::int64_t jobs = 0;
  std::size_t bytes = 0;
  bool whole_batches = false;
  bool untouched = true;  // The first job is given however large it is.
};

// The life of one partition's jobs, from their arrival to their end. It has no lock, clock or log.
//
// Invariant: below `read_end`, a record is finished unless it is in the table.
class Backlog {
 public:
  // The config must outlive it.
  Backlog(const PartitionId& partition, Offset start, const config::GroupConfig& config)
      : jobs_(partition, start), read_end_(start), config_(config) {}

  JobTable& jobs() { return jobs_; }
  Offset read_end() const { return read_end_; }
  Offset start() const { return jobs_.first() != nullptr ? jobs_.first()->offset : read_end_; }
  bool offers() const {
    return jobs_.count(State::kReady) > 0 && jobs_.count(State::kHeld) < config_.share_max_locks;
  }

  void load(const Slots& slots, Timestamp now);
  // After a change to key order or to the group's expiry.
  void rearrange(Timestamp now);

  // Takes the jobs among the records from `read_end` to `end`.
  void take_in(std::span<const Job> arrivals, Offset end, Timestamp now);
  // Gives a dead job a new life. False if its offset is not free, as when its topic has been made anew.
  bool revive(const Job& job, const Address& letter, Timestamp now);
  // Forgets the jobs whose records are gone, and answers with how many offsets that skips.
  std::int64_t follow_log_start(Offset start);
  // Readies what has become due, and dooms what has expired.
  void tick(Timestamp now);

  // Hands out the earliest ready jobs, and takes them off the quota.
  std::vector<Job> acquire(Quota& quota, LeaseId lease);

  // Null unless the job is still held under that lease.
  Job* held(Offset offset, LeaseId lease) {
    Job* job = jobs_.find(offset);
    return job != nullptr && job->state == State::kHeld && job->lease == lease ? job : nullptr;
  }
  // What can become of a job that is held.
  void finish(Job& job);
  void doom(Job& job, State cause);
  void fail(Job& job, Timestamp now);
  // Costs it no attempt.
  void give_back(Job& job, Timestamp now, Millis wait = {});

  void report(Jobs& status);

 private:
  void place(Job& job, Timestamp now);
  Timestamp expiry_of(const Job& job) const;

  JobTable jobs_;
  KeyGate keys_;
  Offset read_end_;
  const config::GroupConfig& config_;
};

}  // namespace daftar::queue
