#include "backlog.h"

#include <algorithm>

namespace daftar::queue {
namespace {

// A restart reads again no more than about this many records that were only skipped or put off.
constexpr std::int64_t kMostUnsavedOffsets = 1024;

Millis backoff_after(std::int16_t attempts, const config::GroupConfig& config) {
  Millis wait = config.retry_backoff;
  for (; attempts > 1 && wait > Millis{0} && wait < config.retry_backoff_max; --attempts) wait *= 2;
  return std::min(wait, config.retry_backoff_max);
}

}  // namespace

Timestamp Backlog::expiry_of(const Job& job) const {
  if (job.ttl_ms != Job::kNoTtl) return job.born + job.ttl_ms + 1;
  return config_.ttl ? job.born + config_.ttl->count() + 1 : storage::kNever;
}

// Gives a job that is neither held nor doomed the state that it should have. It erases none.
void Backlog::place(Job& job, Timestamp now) {
  const Timestamp expiry = expiry_of(job);
  if (expiry <= now) {
    keys_.step_aside(job);
    return jobs_.move(job, State::kExpired);
  }
  const bool due = job.due <= now;
  jobs_.set_alarm(job, due ? expiry : std::min(job.due, expiry));
  // A delay does not block its key, but a retry does.
  const bool has_turn = !config_.key_order || (!due && job.attempts == 0 && !job.resting) || keys_.enter(job);
  jobs_.move(job, !due ? State::kWaiting : has_turn ? State::kReady : State::kBlocked);
}

void Backlog::load(const Slots& slots, Timestamp now) {
  jobs_.load(slots);
  read_end_ = jobs_.frontier();
  rearrange(now);
}

void Backlog::rearrange(Timestamp now) {
  keys_ = {};
  // Jobs that have been out come before earlier ones of their keys, which must have been delayed.
  if (config_.key_order) {
    jobs_.each([&](const Job& job) {
      if (job.attempts > 0) keys_.enter(job);
      return true;
    });
  }
  jobs_.each([&](Job& job) {
    if (job.state < State::kHeld) place(job, now);
    return true;
  });
}

void Backlog::take_in(std::span<const Job> arrivals, Offset end, Timestamp now) {
  const std::int64_t ready_before = jobs_.count(State::kReady);
  for (const Job& job : arrivals) place(jobs_.insert(job), now);
  // The end of each ready job moves the frontier anyway.
  const bool mostly_ready = 2 * (jobs_.count(State::kReady) - ready_before) > end - read_end_;
  if (!mostly_ready && end - jobs_.frontier() >= kMostUnsavedOffsets) jobs_.touch_before(end);
  read_end_ = end;
}

bool Backlog::revive(const Job& job, const Address& letter, Timestamp now) {
  if (job.offset >= read_end_ || jobs_.find(job.offset) != nullptr) return false;
  Job& revived = jobs_.insert(job);
  jobs_.set_letter(revived, letter);
  jobs_.touch(revived);
  place(revived, now);
  return true;
}

std::int64_t Backlog::follow_log_start(Offset start) {
  std::vector<Offset> gone;
  jobs_.each([&](const Job& job) {
    if (job.offset < start && job.state < State::kHeld && !job.redriven) gone.push_back(job.offset);
    return job.offset < start;
  });
  for (const Offset offset : gone) finish(*jobs_.find(offset));
  const std::int64_t unread = std::max<std::int64_t>(0, start - read_end_);
  read_end_ = read_end_ + unread;
  // What was only skipped must not be taken for lost after a restart.
  jobs_.touch_before(start);
  jobs_.count_lost(std::ssize(gone) + unread);
  return std::ssize(gone) + unread;
}

void Backlog::tick(Timestamp now) {
  while (jobs_.next_alarm() <= now) {
    for (const Offset offset : jobs_.ring()) {
      if (Job& job = *jobs_.find(offset); job.state < State::kHeld) place(job, now);
    }
  }
}

std::vector<Job> Backlog::acquire(Quota& quota, LeaseId lease) {
  std::vector<Job> taken;
  jobs_.each_ready([&](Job& job) {
    if (jobs_.count(State::kHeld) >= config_.share_max_locks) return false;
    const bool same_batch = quota.whole_batches && !taken.empty() && !taken.back().ends_batch &&
                            taken.back().offset + 1 == job.offset;
    if (!same_batch && (quota.jobs <= 0 || (job.size > quota.bytes && !quota.untouched))) return false;
    // A last attempt goes alone, so that a job which kills its worker takes no other with it.
    const bool last = config_.share_delivery_limit > (config_.queue ? 1 : 2) &&
                      job.attempts + 1 >= config_.share_delivery_limit;
    if (last && !quota.untouched) return false;
    ++job.attempts;
    job.lease = lease;
    jobs_.move(job, State::kHeld);
    taken.push_back(job);
    quota = {last ? 0 : quota.jobs - 1, quota.bytes - std::min<std::size_t>(quota.bytes, job.size),
             quota.whole_batches, false};
    return !last;
  });
  return taken;
}

void Backlog::finish(Job& job) {
  const std::optional<Offset> next = keys_.leave(job);
  jobs_.erase(job);
  // One that still waits out a backoff keeps doing so.
  if (Job* heir = next ? jobs_.find(*next) : nullptr; heir != nullptr && heir->state == State::kBlocked) {
    jobs_.move(*heir, State::kReady);
  }
}

void Backlog::doom(Job& job, State cause) {
  jobs_.move(job, cause);
  jobs_.touch(job);
}

void Backlog::fail(Job& job, Timestamp now) {
  if (job.attempts >= config_.share_delivery_limit) return doom(job, State::kOutOfAttempts);
  // The clock is read in whole milliseconds, so one more keeps a backoff from ending early.
  const Millis wait = backoff_after(job.attempts, config_);
  job.due = now + wait.count() + (wait > Millis{0} ? 1 : 0);
  job.resting = false;
  jobs_.touch(job);
  place(job, now);
}

void Backlog::give_back(Job& job, Timestamp now, Millis wait) {
  --job.attempts;
  if (wait > Millis{0}) {
    job.resting = job.resting || job.due == 0;
    job.due = now + wait.count();
  }
  place(job, now);
}

void Backlog::report(Jobs& status) {
  status.ready = jobs_.count(State::kReady) + jobs_.count(State::kBlocked);
  status.lost = jobs_.lost();
  status.in_flight = jobs_.count(State::kHeld);
  status.waiting = jobs_.count(State::kWaiting) + jobs_.doomed();
  jobs_.each_ready([&](const Job& job) {
    status.oldest = job.born;
    return false;
  });
}

}  // namespace daftar::queue
