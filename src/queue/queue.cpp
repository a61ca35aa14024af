#include "queue.h"

#include <algorithm>
#include <utility>

#include "daftar/catalog/catalog.h"
#include "daftar/config/resolve.h"
#include "daftar/storage/store.h"

// A queue's loop, and its workers' calls.
namespace daftar::queue {
namespace {

using storage::Wait;

// Chores in a row, on an event loop and on a worker thread. Jobs wait for the first few to be split fairly.
constexpr int kTurnsOnALoop = 4;
constexpr int kTurnsOnAWorker = 64;
constexpr Millis kRest{1'000};
// The wall clock may jump, and a timer cannot be cancelled.
constexpr Millis kLongestTimer{10'000};

}  // namespace

Queue::Queue(Common& common, Owner owner) : common_(common), owner_(std::move(owner)), changes_(owner_) {
  config_ = owner_.kind == Owner::Kind::kGroup
                ? *common_.outside.catalog.group_config(owner_.name)
                : config::resolve_group(*common_.outside.catalog.broker_config(), {{"daftar.queue", "true"}});
}

// A lane may outlive its queue in a task, and must not wake it then.
Queue::~Queue() {
  for (const auto& [id, lane] : lanes_.all()) lane->watch.reset();
}

Now Queue::now() const {
  return {common_.outside.environment.clock.wall(), common_.outside.environment.clock.now()};
}

Result<> Queue::visit(Visit& visit) {
  const Lock lock{mutex_};
  if (retired_) return refuse(ErrorCode::kShareSessionNotFound, "the group has been deleted");
  if (visit.epoch == protocol::kOpenShareSession && !workers_.knows(visit.member)) {
    const std::int32_t limit = common_.outside.catalog.broker_config()->max_share_sessions;
    if (common_.sessions >= limit) {
      return refuse(ErrorCode::kShareSessionLimitReached,
                    "the broker has {} share sessions, which is group.share.max.share.sessions", limit);
    }
  }
  if (!visit.acks.empty() && !common_.outside.store.has_room_for_state()) {
    for (Acks& acks : visit.acks)
      acks.outcome = refuse(ErrorCode::kKafkaStorageError, "the broker's data volume is full");
  }
  const Now time = now();
  follow_config(time.wall);
  Result<> outcome = workers_.visit(visit, time);
  count_sessions();
  const bool unopened =
      std::ranges::any_of(visit.joining, [&](const PartitionId& id) { return !lanes_.all().contains(id); });
  if (outcome && unopened) {
    for (const partition::TopicPtr& topic : visit.topics) start_lanes(*topic, 0, config_.share_offset_reset);
  }
  return outcome;
}

Ticket Queue::settle() {
  advance(Wait::kNo);
  const Lock lock{mutex_};
  return ticket_;
}

void Queue::take(std::string_view member, Appetite appetite, OnDelivery deliver) {
  {
    const Lock lock{mutex_};
    workers_.await(member, std::move(appetite), std::move(deliver), now().steady);
  }
  advance(Wait::kNo);
}

void Queue::see(std::string_view member, ConnectionId connection) {
  const Lock lock{mutex_};
  workers_.see(member, connection);
}

bool Queue::holds_jobs(std::string_view member) {
  const Lock lock{mutex_};
  return workers_.holds_jobs(member);
}

void Queue::disconnect(std::string_view member, ConnectionId connection) {
  {
    const Lock lock{mutex_};
    workers_.disconnect(member, connection, now());
    count_sessions();
  }
  advance(Wait::kNo);
}

void Queue::count_sessions() {
  common_.sessions +=
      static_cast<std::int64_t>(workers_.size() - std::exchange(counted_sessions_, workers_.size()));
}

void Queue::advance(Wait wait, Chore begun) {
  const int turns = wait == Wait::kNo ? kTurnsOnALoop : kTurnsOnAWorker;
  Chore chore = std::move(begun);
  for (int turn = 0;; ++turn) {
    const bool handed_over = chore && (turn > turns || !chore(wait));
    if (handed_over) {
      common_.outside.environment.workers.post(
          [self = shared_from_this(), chore] { self->advance(Wait::kForDisk, chore); });
    }
    Step next = step(!handed_over && !common_.stopping, turn < kTurnsOnALoop);
    for (Grant& grant : next.grants) deliver(std::make_shared<Grant>(std::move(grant)), next.ticket, wait);
    if (!next.chore) return;
    chore = std::move(next.chore);
  }
}

Queue::Step Queue::step(bool takes_chore, bool patient) {
  const Lock lock{mutex_};
  const Now time = now();
  follow_config(time.wall);
  for (const PartitionId& id : std::exchange(*news_.lock(), {}).partitions) {
    if (const LanePtr lane = lanes_.find(id)) lanes_.stir(lane);
  }
  workers_.expire_leases(time);
  tend(time);

  Step next;
  if (!takes_chore || !patient || chores_.empty()) {
    // While acks cannot be stored, handing jobs out would only use up their attempts.
    const bool open = !config_.paused && !common_.stopping && common_.outside.store.has_room_for_state();
    if (open) workers_.dispatch(time.steady);
    next.grants = workers_.answers(common_.stopping ? Instant::max() : time.steady, chores_unfinished_ > 0);
    tend(time);
  }
  if (takes_chore && !chores_.empty()) {
    next.chore = std::move(chores_.front());
    chores_.pop_front();
  }
  next.ticket = save();
  set_timer(time);
  return next;
}

void Queue::follow_config(Timestamp now) {
  if (owner_.kind != Owner::Kind::kGroup) return;
  auto in_force = common_.outside.catalog.group_config(owner_.name);
  if (in_force == followed_) return;
  followed_ = std::move(in_force);
  const config::GroupConfig old = std::exchange(config_, *followed_);
  const bool rearranged = old.key_order != config_.key_order || old.ttl != config_.ttl;
  if (rearranged) {
    for (const auto& [id, lane] : lanes_.all()) lane->backlog.rearrange(now);
  }
  if (rearranged || old.topic_priority != config_.topic_priority ||
      old.share_max_locks != config_.share_max_locks || old.share_isolation != config_.share_isolation) {
    lanes_.rank_again();
  }
}

// Brings each lane that something has happened to up to date, and plans its chores.
void Queue::tend(const Now& now) {
  lanes_.stir_alarmed(now.wall);
  while (const LanePtr lane = lanes_.take_stirred()) {
    lane->backlog.tick(now.wall);
    if (!dormant()) {
      plan_reading(lane);
      if (lane->removed) continue;
      plan_burial(lane);
      plan_forwarding(lane);
    }
    lane->backlog.jobs().save(changes_);
    lanes_.file(lane);
  }
}

Ticket Queue::save() { return ticket_ = std::max(ticket_, changes_.append_to(*common_.log)); }

void Queue::add_chore(Chore chore) {
  chores_.push_back(std::move(chore));
  ++chores_unfinished_;
}

void Queue::end_chore() { --chores_unfinished_; }

// A task that runs `resume` under the lock, if the queue is still there, and then goes on.
Task Queue::resuming(Task resume) {
  return [weak = weak_from_this(), resume = std::move(resume)] {
    const auto self = weak.lock();
    if (!self) return;
    {
      const Lock lock{self->mutex_};
      resume();
    }
    self->advance(Wait::kNo);
  };
}

void Queue::rest(Task resume) {
  common_.outside.environment.timers.post_after(kRest, resuming(std::move(resume)));
}

// A busy queue has a new deadline at every step, so a timer that is running is left to run.
void Queue::set_timer(const Now& now) {
  Instant due = workers_.next_deadline(chores_unfinished_ > 0);
  if (const Timestamp alarm = lanes_.next_alarm(); alarm != storage::kNever) {
    due = std::min(due, now.steady + std::min(Millis{alarm - now.wall}, kLongestTimer));
  }
  if (due == Instant::max()) return;
  due = std::clamp(due, now.steady + Millis{1}, now.steady + kLongestTimer);
  if (due >= timer_) return;
  timer_ = due;
  common_.outside.environment.timers.post_after(timer_ - now.steady, resuming([this, set = timer_] {
                                                  if (timer_ == set) timer_ = Instant::max();
                                                }));
}

void Queue::hear_of(const PartitionId& partition) {
  news_.lock()->partitions.push_back(partition);
  advance_soon();
}

void Queue::advance_soon() {
  if (std::exchange(news_.lock()->posted, true)) return;
  common_.outside.environment.timers.post([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->advance(Wait::kNo);
  });
}

void Queue::deliver(const std::shared_ptr<Grant>& grant, Ticket ticket, Wait wait) {
  std::vector<Cargo> cargoes;
  for (const Errand& errand : grant->errands) {
    std::optional<Cargo> cargo = Cargo::load(errand, common_.pages, common_.outside.topics, wait);
    if (!cargo) {
      return common_.outside.environment.workers.post(
          [self = shared_from_this(), grant, ticket] { self->deliver(grant, ticket, Wait::kForDisk); });
    }
    cargoes.push_back(std::move(*cargo));
  }
  std::vector<Portion> portions;
  for (std::size_t index = 0; index < cargoes.size(); ++index) {
    const LanePtr& lane = grant->errands[index].lane;
    portions.push_back(portion_of(*lane, cargoes[index], grant->batch_size));
    if (!cargoes[index].gone.empty() || !cargoes[index].unreadable.empty()) take_back(lane, cargoes[index]);
  }
  grant->deliver(std::move(portions), ticket);
}

// The jobs of a grant that could not be sent.
void Queue::take_back(const LanePtr& lane, const Cargo& cargo) {
  const Lock lock{mutex_};
  for (const Job& granted : cargo.gone) {
    if (Job* job = workers_.reclaim(*lane, granted)) lane->backlog.finish(*job);
  }
  for (const Job& granted : cargo.unreadable) {
    if (Job* job = workers_.reclaim(*lane, granted)) lane->backlog.give_back(*job, now().wall, kRest);
  }
  hear_of(lane->id);
}

}  // namespace daftar::queue
