#include <algorithm>
#include <limits>
#include <utility>

#include "workers.h"

// Who gets which jobs.
namespace daftar::queue {
namespace {

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
// A fetch whose time is up still waits this long for records that are being read.
constexpr Millis kLinger{100};
// A worker that was sent away empty-handed counts as waiting for this long, since clients pause between
// polls.
constexpr Millis kBackSoon{250};
constexpr Millis kLongestWaitOfAHolder{100};

}  // namespace

void Workers::await(std::string_view member, Appetite appetite, OnDelivery deliver, Instant now) {
  const auto found = workers_.find(member);
  if (found == workers_.end() || found->second.partitions.empty() || appetite.max_records <= 0 ||
      appetite.max_bytes == 0) {
    return answered_.push_back({std::move(deliver)});
  }
  Worker& worker = found->second;
  if (worker.waiting) answer(worker, {});
  between_polls_.erase(worker.id);
  Millis wait = appetite.max_wait;
  // A client that fetches ahead cannot send its acks until this fetch is answered, and other jobs wait on
  // those.
  if ((config_.queue || config_.key_order || config_.prefetch) && leases_.held_by(worker.id) > 0) {
    wait = std::min({wait, now - worker.last_granted + Millis{1}, kLongestWaitOfAHolder});
  }
  const Waiting& waiting =
      worker.waiting.emplace(Waiting{std::move(appetite), std::move(deliver), now + wait, ++serial_});
  line_.emplace(waiting.place, &worker);
  deadlines_.emplace(waiting.deadline, waiting.place);
}

void Workers::answer(Worker& worker, std::vector<Errand> errands) {
  Waiting waiting = *std::exchange(worker.waiting, std::nullopt);
  line_.erase(waiting.place);
  deadlines_.erase({waiting.deadline, waiting.place});
  answered_.push_back({std::move(waiting.deliver), waiting.appetite.batch_size, std::move(errands)});
}

void Workers::dispatch(Instant now) {
  const std::int64_t share = line_.empty() ? kNoLimit : fair_share(now);
  for (auto next = line_.begin(); next != line_.end() && !lanes_.offering().empty();) {
    Worker& worker = *next++->second;
    if (worker.waiting->deadline > now && !has_enough_for(worker.waiting->appetite)) continue;
    if (std::vector<Errand> errands = serve(worker, share, now); !errands.empty())
      answer(worker, std::move(errands));
  }
}

std::vector<Grant> Workers::answers(Instant now, bool busy) {
  while (!deadlines_.empty() && deadlines_.begin()->first + (busy ? kLinger : Millis{0}) <= now) {
    Worker& worker = *line_.at(deadlines_.begin()->second);
    if (leases_.held_by(worker.id) == 0) between_polls_[worker.id] = now;
    answer(worker, {});
  }
  return std::exchange(answered_, {});
}

Instant Workers::next_deadline(bool busy) const {
  if (deadlines_.empty()) return leases_.next_deadline();
  return std::min(leases_.next_deadline(), deadlines_.begin()->first + (busy ? kLinger : Millis{0}));
}

// Of the most urgent jobs that there are.
std::int64_t Workers::fair_share(Instant now) {
  if (!config_.queue || lanes_.offering().empty()) return kNoLimit;
  std::erase_if(between_polls_, [&](const auto& each) { return each.second < now - kBackSoon; });
  const auto hungry = static_cast<std::int64_t>(line_.size() + between_polls_.size());
  if (hungry == 1) return kNoLimit;
  std::int64_t supply = 0;
  for (const auto& [turn, lane] : lanes_.offering()) {
    if (turn.rank != lanes_.offering().begin()->first.rank) break;
    supply += lane->backlog.jobs().count(State::kReady) + lane->unread();
  }
  return std::max<std::int64_t>(1, (supply + hungry - 1) / hungry);
}

bool Workers::has_enough_for(const Appetite& appetite) const {
  std::size_t bytes = 0;
  for (const auto& [turn, lane] : lanes_.offering()) {
    bytes += lane->backlog.jobs().ready_bytes();
    if (bytes >= appetite.min_bytes || (lane->unread() > 0 && !lane->reading)) return true;
  }
  return false;
}

// One reply has jobs of one urgency only, since a client works through it in no particular order.
std::vector<Errand> Workers::serve(Worker& worker, std::int64_t share, Instant now) {
  const Appetite& appetite = worker.waiting->appetite;
  const std::int64_t room = config_.prefetch ? *config_.prefetch - leases_.held_by(worker.id) : kNoLimit;
  Quota quota{std::min({std::int64_t{appetite.max_records}, share, room}), appetite.max_bytes,
              appetite.whole_batches && !config_.queue && !config_.prefetch};
  std::vector<Errand> errands;
  std::optional<std::size_t> rank;
  for (const auto& [turn, lane] : lanes_.offering()) {
    if (quota.jobs <= 0 || turn.rank > rank.value_or(turn.rank)) break;
    if (!worker.partitions.contains(lane->id) || (appetite.may_read && !appetite.may_read(lane->topic)))
      continue;
    rank = turn.rank;
    std::vector<Job> jobs = lane->backlog.acquire(quota, leases_.next());
    if (jobs.empty()) continue;
    leases_.grant(worker.id, lane->id, jobs, now + config_.share_lock_duration);
    worker.last_granted = now;
    errands.emplace_back(lane, std::move(jobs));
  }
  for (const Errand& errand : errands) {
    lanes_.send_to_back(errand.lane);
    lanes_.stir(errand.lane);
  }
  return errands;
}

}  // namespace daftar::queue
