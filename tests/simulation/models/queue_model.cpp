#include "models/queue_model.h"

#include <limits>

#include "daftar/base/log.h"
#include "daftar/record/schedule.h"

namespace daftar::sim {

std::string QueueModel::title(const Sent& sent) const {
  return fmt::format("job {} of {} in {}", raw(sent.record.offset), sent.log->name, rules.group);
}

bool QueueModel::is_live(const LockPtr& lock) const {
  return lock && !lock->given_up && has_time_left(*lock) && lock->connected();
}

void QueueModel::delivered(const LockPtr& lock, const Moment& asked) {
  const Sent& sent = *lock->job;
  logging::debug("sim: {} is delivered for attempt {}", title(sent), lock->attempt);
  Job& job = jobs_[sent.serial];
  lock->until = asked.steady + rules.lock;
  sent.fate->settle(true, title(sent) + " is delivered");
  demand(lock->attempt >= 1 && lock->attempt <= rules.attempts, "{} is on attempt {}", title(sent),
         lock->attempt);

  const bool after_its_end = job.finished_at != 0 && (job.finished_at < asked.tick || is_live(lock));
  demand(!after_its_end || (!job.accepted && may_be_redriven(sent)),
         "{} came back after its end was confirmed", title(sent));
  judge_timing(*lock, job, asked);
  if (is_live(lock)) judge_exclusion(lock, job);
  if (rules.key_order && sent.record.key) judge_order(sent, asked);
  if (lock->attempt > 1) world_.tally.count(Event::kJobRetried);
}

void QueueModel::judge_timing(const Lock& lock, const Job& job, const Moment& asked) {
  const Sent& sent = *lock.job;
  const Timestamp latest = world_.clock().highest_wall();
  demand(latest >= sent.due(), "{} is {} ms early", title(sent), sent.due() - latest);
  if (may_be_redriven(sent)) return;
  if (const auto ttl = ttl_of(sent); ttl && asked.jumps == world_.moment().jumps)
    demand(asked.wall <= sent.due() + *ttl, "{} is handed out after its expiry", title(sent));
  if (!has_time_left(lock)) return;  // It may be an old grant, whose reply was slow.
  demand(lock.attempt > job.failed_attempt, "attempt {} of {} did not count", job.failed_attempt,
         title(sent));
  demand(latest >= job.backoff_end, "{} is retried {} ms early", title(sent), job.backoff_end - latest);
}

void QueueModel::judge_exclusion(const LockPtr& lock, Job& job) {
  const Sent& sent = *lock->job;
  demand(!is_live(job.lock), "{} has two live locks", title(sent));
  job.lock = lock;
  if (rules.key_order && sent.record.key) {
    LockPtr& of_key = keys_[{sent.log, *sent.record.key}].lock;
    demand(!is_live(of_key), "the key of {} has two live locks", title(sent));
    of_key = lock;
  }
  std::vector<LockPtr>& held = held_[lock->worker];
  std::erase_if(held, [this](const LockPtr& each) { return !is_live(each); });
  held.push_back(lock);
  demand(!rules.prefetch || std::ssize(held) <= *rules.prefetch, "a worker of {} holds {} jobs", rules.group,
         held.size());
}

void QueueModel::judge_order(const Sent& sent, const Moment& asked) {
  auto& deliveries = keys_[{sent.log, *sent.record.key}].first_deliveries;
  const auto own = deliveries.emplace(sent.record.offset, world_.moment().tick).first;
  if (sent.delay_ms || may_be_redriven(sent)) return;
  for (auto later = std::next(own); later != deliveries.end(); ++later)
    demand(later->second > asked.tick, "{} was overtaken by job {} of its key", title(sent),
           raw(later->first));
}

void QueueModel::ack_sent(Lock& lock, Ack ack) {
  logging::debug("sim: {} gets an ack of type {}", title(*lock.job), raw(ack));
  Job& job = jobs_[lock.job->serial];
  lock.given_up = ack != Ack::kRenew;
  job.accepts += ack == Ack::kAccept ? 1 : 0;
  job.rejects += ack == Ack::kReject ? 1 : 0;
}

void QueueModel::ack_refused(const Lock& lock, Ack ack) {
  Job& job = jobs_[lock.job->serial];
  job.accepts -= ack == Ack::kAccept ? 1 : 0;
  job.rejects -= ack == Ack::kReject ? 1 : 0;
}

void QueueModel::ack_confirmed(Lock& lock, Ack ack, const Moment& asked, bool closing) {
  logging::debug("sim: the ack of {} is confirmed", title(*lock.job));
  Job& job = jobs_[lock.job->serial];
  const Moment now = world_.moment();
  if (ack == Ack::kAccept || ack == Ack::kReject) job.finished_at = now.tick;
  // As in Kafka, a group that is no queue confirms a late ack if the job has been finished meanwhile.
  if (!has_time_left(lock) && (ack != Ack::kAccept || !rules.is_queue)) return;
  if (ack == Ack::kAccept) {
    demand(!std::exchange(job.accepted, true), "{} was accepted twice", title(*lock.job));
    world_.tally.count(Event::kJobAccepted);
  } else if (ack == Ack::kRenew) {
    lock.until = asked.steady + rules.lock;
    world_.tally.count(Event::kLockRenewed);
  } else if (ack == Ack::kReject || (!closing && lock.attempt == rules.attempts)) {
    job.killed = true;
  } else if (!closing) {
    job.failed_attempt = lock.attempt;
    if (asked.jumps == now.jumps)
      job.backoff_end = asked.wall + (rules.backoff.count() << (lock.attempt - 1));
  }
}

void QueueModel::redrive_begins(Offset end) {
  redrives_.push_back({end});
  redriven_below_ = std::numeric_limits<std::int64_t>::max();
}

void QueueModel::redrive_ends(Offset end) {
  redrives_.back().possibly = end;
  redriven_below_ = ledger_.next_serial();
}

void QueueModel::judge_ends(const std::vector<TestRecord>& letters) {
  std::map<std::int64_t, std::vector<Offset>> letters_of;
  for (const TestRecord& letter : letters) {
    Sent& sent = ledger_.original_of(letter);
    judge_letter(sent, letter);
    letters_of[sent.serial].push_back(letter.offset);
  }
  for (const Sent& sent : ledger_.all()) {
    if (sent.stands() && std::ranges::count(rules.topics, sent.log->topic.rules.name) > 0)
      judge_end(sent, letters_of[sent.serial]);
  }
}

void QueueModel::judge_letter(const Sent& sent, const TestRecord& letter) {
  const auto told = [&](std::string_view what) {
    return header_of(letter, fmt::format("__dlq.errors.{}", what)).value_or("");
  };
  sent.fate->settle(true, title(sent) + " has a dead letter");
  demand(told("topic") + '-' + told("partition") == sent.log->name && told("group") == rules.group &&
             (sent.record.offset == kNoOffset || told("offset") == std::to_string(raw(sent.record.offset))) &&
             !header_of(letter, record::kDelayHeader) && !header_of(letter, record::kTtlHeader),
         "the dead letter of {} has the wrong headers", title(sent));
  const std::string cause = told("message");
  demand((cause.starts_with("rejected") && jobs_[sent.serial].rejects > 0) ||
             (cause.starts_with("out of attempts") &&
              told("delivery.count") == std::to_string(rules.attempts)) ||
             (cause.starts_with("expired") && ttl_of(sent) &&
              world_.clock().highest_wall() > sent.due() + *ttl_of(sent)),
         "{} died for no reason: {}", title(sent), cause);
}

void QueueModel::judge_end(const Sent& sent, const std::vector<Offset>& letters) {
  const Job& job = jobs_[sent.serial];
  const auto any_redrive = [this](const auto& fits) { return std::ranges::any_of(redrives_, fits); };
  for (std::size_t later = 1; later < letters.size(); ++later) {
    demand(any_redrive([&](const Redrive& each) {
             return letters[later - 1] < each.possibly && letters[later] >= each.surely;
           }),
           "{} has dead letters at both {} and {}", title(sent), raw(letters[later - 1]),
           raw(letters[later]));
  }
  demand(!job.killed || !letters.empty(), "{} failed for good, and has no dead letter", title(sent));
  const bool may_be_dead =
      !letters.empty() && !any_redrive([&](const Redrive& each) { return letters.back() < each.surely; });
  demand(may_be_dead || job.accepts > 0, "{} has vanished", title(sent));
  const bool is_dead =
      !letters.empty() && !any_redrive([&](const Redrive& each) { return letters.back() < each.possibly; });
  demand(!is_dead || !job.accepted, "{} was both accepted and dead-lettered", title(sent));
}

}  // namespace daftar::sim
