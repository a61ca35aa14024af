#include "world/scheduler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "world/preemption.h"

namespace daftar::sim {
namespace {

constexpr Millis kLongestPreemption{20};
constexpr int kMostTasksInAPreemption = 60;
constexpr int kTasksInAMillisecond = 200;

}  // namespace

void Scheduler::Lane::post(Task task) {
  ready.push_back(std::move(task));
  if (this == &owner->lanes_[kJournal]) owner->journal_woken();
}

void Scheduler::Lane::post_after(Millis delay, Task task) {
  owner->timers_.emplace(owner->now_ + delay, std::pair{this, std::move(task)});
}

Scheduler::Scheduler(Dice& dice, Tally& tally, Task halt)
    : dice_(dice), tally_(tally), halt_(std::move(halt)) {
  for (Lane& lane : lanes_) lane.owner = this;
  preemption::at_each_point([this] { at_point(); });
}

void Scheduler::set_wall(Timestamp wall) {
  highest_wall_ = highest_wall();
  wall_at_zero_ = wall - now_.time_since_epoch().count();
  ++jumps_;
}

void Scheduler::stall_a_thread(Millis duration) {
  lanes_.at(kTimers + dice_.below(kLanes - kTimers)).stalled_until = now_ + duration;
}

bool Scheduler::may_run(const Lane& lane) const {
  const bool taken = &lane == running_.lane && &lane != &lanes_[kWorkers];
  return !lane.ready.empty() && !taken && (running_.lane == nullptr || &lane != &lanes_[kSupervisor]);
}

Scheduler::Lane* Scheduler::choose() {
  if (may_run(lanes_[kClients])) return &lanes_[kClients];
  const std::size_t first = dice_.below(kLanes);
  for (std::size_t turn = 0; turn < kLanes; ++turn) {
    Lane& lane = lanes_[(first + turn) % kLanes];
    if (may_run(lane) && lane.stalled_until <= now_) return &lane;
  }
  return nullptr;
}

Instant Scheduler::next_event() const {
  Instant next = timers_.empty() ? Instant::max() : timers_.begin()->first;
  for (const Lane& lane : lanes_) {
    if (may_run(lane)) next = std::min(next, lane.stalled_until);
  }
  return std::max(next, now_);
}

void Scheduler::move_to(Instant time) {
  now_ = time;
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    auto [lane, task] = std::move(timers_.extract(timers_.begin()).mapped());
    lane->ready.push_back(std::move(task));
  }
}

void Scheduler::run_next_of(Lane& lane) {
  // The workers are many threads, so their tasks overtake each other.
  const auto next =
      lane.ready.begin() + (&lane == &lanes_[kWorkers] ? dice_.below(std::ssize(lane.ready)) : 0);
  const Task task = std::move(*next);
  lane.ready.erase(next);
  if (&lane == &lanes_[kJournal] && dice_.one_in(2)) lane.stalled_until = now_ + dice_.up_to(sync_time_);
  try {
    task();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    halt_();
  }
}

void Scheduler::step() {
  Lane* lane = choose();
  if (lane == nullptr) return move_to(next_event());
  if (lane >= &lanes_[kTimers]) {
    if (dice_.one_in(kTasksInAMillisecond)) move_to(now_ + Millis{1});
    running_ = {.lane = lane};
    if (dice_.percent(preempt_percent_)) running_.fuse = 1 + dice_.below(dice_.one_of({8, 30, 100}));
  }
  run_next_of(*lane);
  running_.fuse = 0;
  preemption::join();
  running_ = {};
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// Just after an append is where a preemption can split what must be stored together.
void Scheduler::journal_woken() {
  if (running_.lane == nullptr || running_.lane == &lanes_[kJournal] || running_.preempted) return;
  if (ambush_ && ++running_.rounds > 1) std::exchange(ambush_, nullptr)();
  if (ambush_ || dice_.percent(preempt_percent_)) running_.fuse = 1 + dice_.below(4);
}

void Scheduler::at_point() {
  if (running_.fuse == 0) return;
  --running_.fuse;
  if (running_.fuse > 0 || failure_) return;
  tally_.count(Event::kPreemption);
  running_.preempted = true;
  preemption::run_aside([this] {
    run_others();
    running_.preempted = false;
  });
}

void Scheduler::run_others() {
  const Instant until = now_ + dice_.up_to(kLongestPreemption);
  for (int left = 1 + dice_.below(kMostTasksInAPreemption); left > 0 && !failure_; --left) {
    if (Lane* lane = choose()) {
      run_next_of(*lane);
    } else if (next_event() <= until) {
      move_to(next_event());
    } else {
      return;
    }
  }
}

// A task may post another as it is destroyed.
void Scheduler::drop_broker_tasks() {
  ambush_ = nullptr;
  for (bool any = true; any;) {
    std::vector<Task> dropped;
    for (auto each = timers_.begin(); each != timers_.end();) {
      const auto timer = each++;
      if (timer->second.first >= &lanes_[kTimers])
        dropped.push_back(std::move(timers_.extract(timer).mapped().second));
    }
    for (std::size_t index = kTimers; index < kLanes; ++index) {
      std::ranges::move(lanes_[index].ready, std::back_inserter(dropped));
      lanes_[index].ready.clear();
    }
    any = !dropped.empty();
  }
}

}  // namespace daftar::sim
