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
constexpr std::size_t kLanesCounted = 64;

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
  if (line_.empty() || lanes_.offering().empty()) return;
  const auto [jobs, bytes] = supply();
  const std::int64_t share = fair_share(jobs, now);
  for (auto next = line_.begin(); next != line_.end() && !lanes_.offering().empty();) {
    Worker& worker = *next++->second;
    if (worker.waiting->deadline > now && bytes < worker.waiting->appetite.min_bytes) continue;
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

// With many lanes, the first stand for the rest.
Workers::Supply Workers::supply() const {
  const Lanes::ByTurn& offering = lanes_.offering();
  Supply supply;
  std::size_t seen = 0;
  for (auto each = offering.begin(); each != offering.end() && seen < kLanesCounted; ++each, ++seen) {
    Lane& lane = *each->second;
    if (each->first.rank == offering.begin()->first.rank)
      supply.jobs += lane.backlog.jobs().count(State::kReady) + lane.unread();
    // A lane that has stopped reading ahead has as much as anyone should wait for.
    supply.bytes += lane.unread() > 0 && !lane.reading ? kGiB : lane.backlog.jobs().ready_bytes();
  }
  const std::size_t scale = offering.size() / seen;
  return {supply.jobs * static_cast<std::int64_t>(scale), supply.bytes * scale};
}

std::int64_t Workers::fair_share(std::int64_t jobs, Instant now) {
  if (!config_.queue) return kNoLimit;
  std::erase_if(between_polls_, [&](const auto& each) { return each.second < now - kBackSoon; });
  const auto hungry = static_cast<std::int64_t>(line_.size() + between_polls_.size());
  return hungry == 1 ? kNoLimit : std::max<std::int64_t>(1, (jobs + hungry - 1) / hungry);
}

// Up to `most` of the lanes that a worker may take jobs from, in turn. They are of one urgency, since a
// client works through a reply in no particular order, and there are none while a more urgent lane is being
// read.
std::vector<LanePtr> Workers::lanes_for(const Worker& worker, std::int64_t most) const {
  const auto& may_read = worker.waiting->appetite.may_read;
  const auto wanted = [&](const Lane& lane) {
    return worker.partitions.contains(lane.id) && (!may_read || may_read(lane.topic));
  };
  // Few of many lanes are found sooner from the worker's side.
  Lanes::ByTurn own;
  const bool has_few = 8 * worker.partitions.size() < lanes_.offering().size();
  for (auto id = worker.partitions.begin(); has_few && id != worker.partitions.end(); ++id) {
    if (const LanePtr lane = lanes_.find(*id); lane && lane->backlog.offers()) own.emplace(lane->turn, lane);
  }
  std::vector<LanePtr> found;
  for (const auto& [turn, lane] : has_few ? own : lanes_.offering()) {
    if (std::ssize(found) >= most || (!found.empty() && turn.rank > found.front()->turn.rank)) break;
    if (wanted(*lane)) found.push_back(lane);
  }
  for (const auto& [turn, lane] : lanes_.reading()) {
    if (found.empty() || turn.rank >= found.front()->turn.rank) break;
    if (wanted(*lane)) return {};
  }
  return found;
}

std::vector<Errand> Workers::serve(Worker& worker, std::int64_t share, Instant now) {
  const Appetite& appetite = worker.waiting->appetite;
  const std::int64_t room = config_.prefetch ? *config_.prefetch - leases_.held_by(worker.id) : kNoLimit;
  Quota quota{std::min({std::int64_t{appetite.max_records}, share, room}), appetite.max_bytes,
              appetite.whole_batches && !config_.queue && !config_.prefetch};
  std::vector<Errand> errands;
  for (const LanePtr& lane : lanes_for(worker, quota.jobs)) {
    if (quota.jobs <= 0) break;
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
