#include <algorithm>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/config/text.h"
#include "intake.h"
#include "queue.h"

// How a queue's lanes begin and end, and how records become their jobs.
namespace daftar::queue {
namespace {

using storage::Wait;

// How far a queue reads ahead of its workers, shared among its lanes. Jobs that wait do not count, so they
// hold up none behind them.
constexpr std::int64_t kMostReadyJobs = 32'768;
constexpr std::int64_t kReadyJobsWithNoWorker = 4'096;  // Enough to fill the first fetch of one that comes.
constexpr std::size_t kMostReadyBytes = 8 * kMiB;
constexpr std::int64_t kMostBlockedJobs = 1'000'000;
constexpr std::int64_t kLeastJobsOfALane = 256;
constexpr std::size_t kLeastBytesOfALane = 16 * kKiB;
constexpr std::size_t kPageBytes = 256 * kKiB;

}  // namespace

class Queue::Watch final : public storage::Watcher {
 public:
  Watch(Queue& queue, Lane& lane) : queue_(queue), lane_(lane), log_(lane.partition->log()) {
    const storage::Log::Lock state = log_->lock();
    state_ = &*state;
    start_ = state->committed_start;
    storage::Log::watch(*state, *this, 0);
  }
  ~Watch() override { log_->unwatch(*this); }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  void wake(std::size_t) override {
    const bool trimmed = std::exchange(start_, state_->committed_start) != state_->committed_start;
    if (lane_.listening.exchange(false) || trimmed) queue_.hear_of(lane_.id);
  }

 private:
  Queue& queue_;
  Lane& lane_;
  storage::LogPtr log_;
  const storage::LogState* state_;  // A watcher is woken with its lock held.
  Offset start_{};
};

void Queue::load(const Slots& slots) {
  const Lock lock{mutex_};
  for (const auto& [slot, bytes] : slots) {
    const partition::TopicPtr topic = common_.outside.topics.find(slot.partition.topic);
    if (!topic) {
      changes_.erase(slot);
    } else if (slot.kind == Slot::Kind::kFrontier) {
      add_lane(*topic, slot.partition.partition, {})->backlog.load(slots, now().wall);
    } else if (slot.kind != Slot::Kind::kBlock) {
      if (const auto [book, fresh] = books_.try_emplace(slot.partition, slot.partition); fresh)
        book->second.load(slots);
    }
  }
  // A topic may have grown in this start, or just before a crash, when no queue was told.
  for (const auto& [id, lane] : std::map{lanes_.all()}) {
    if (!lanes_.all().contains({id.topic, id.partition + 1}))
      start_lanes(*common_.outside.topics.find(id.topic), id.partition + 1, config_.share_offset_reset);
  }
  plan_redrives();
  advance_soon();
}

void Queue::set_route(std::optional<config::Route> route) {
  {
    const Lock lock{mutex_};
    route_ = route ? std::make_shared<const config::Route>(std::move(*route)) : nullptr;
    // A route that has been pointed at another source leaves the old one's records behind.
    for (const auto& [id, lane] : std::map{lanes_.all()}) {
      route_ && lane->topic != route_->from ? remove_lane(lane) : lanes_.stir(lane);
    }
    if (const partition::TopicPtr source = route_ ? common_.outside.topics.find(route_->from) : nullptr)
      start_lanes(*source, 0, config_.share_offset_reset);
  }
  advance_soon();
}

Ticket Queue::open(const partition::Topic& topic) {
  {
    const Lock lock{mutex_};
    follow_config(now().wall);
    if (!start_lanes(topic, 0, config_.share_offset_reset)) return ticket_;
  }
  return settle();
}

// All that a new partition holds was sent while the queue was there, so it starts at its beginning.
void Queue::topic_grew(const partition::Topic& topic) {
  {
    const Lock lock{mutex_};
    const std::optional<std::int32_t> first = first_new_partition(topic);
    if (!first) return;
    start_lanes(topic, *first, {config::OffsetReset::To::kEarliest});
  }
  advance(Wait::kNo);
}

// The one after its last lane, if the queue reads that topic.
std::optional<std::int32_t> Queue::first_new_partition(const partition::Topic& topic) const {
  const auto after = lanes_.all().upper_bound({topic.id, std::numeric_limits<std::int32_t>::max()});
  if (after != lanes_.all().begin() && std::prev(after)->first.topic == topic.id)
    return std::prev(after)->first.partition + 1;
  return route_ && route_->from == topic.name ? std::optional{0} : std::nullopt;
}

Ticket Queue::forget_topic(const TopicId& topic) {
  const Lock lock{mutex_};
  for (auto lane = lanes_.all().lower_bound({topic, 0});
       lane != lanes_.all().end() && lane->first.topic == topic;) {
    remove_lane(LanePtr{lane++->second});
  }
  std::erase_if(starting_, [&](const PartitionId& id) { return id.topic == topic; });
  return save();
}

Ticket Queue::seek(const partition::Topic& topic, std::int32_t partition, Offset start) {
  {
    const Lock lock{mutex_};
    if (retired_) return ticket_;
    if (const LanePtr old = lanes_.find({topic.id, partition})) remove_lane(old);
    starting_.erase({topic.id, partition});
    add_lane(topic, partition, start);
  }
  return settle();
}

Ticket Queue::retire() {
  const Lock lock{mutex_};
  retired_ = true;
  workers_.dismiss_all(now().wall);
  count_sessions();
  while (!lanes_.all().empty()) remove_lane(LanePtr{lanes_.all().begin()->second});
  for (const auto& [id, book] : std::exchange(books_, {})) book.erase_stored(changes_);
  starting_.clear();
  common_.outside.environment.timers.post([self = shared_from_this()] { self->advance(Wait::kNo); });
  return save();
}

// Returns whether any was missing.
bool Queue::start_lanes(const partition::Topic& topic, std::int32_t first, const config::OffsetReset& reset) {
  bool missing = false;
  for (std::int32_t index = first; !retired_ && topic.find(index) != nullptr; ++index) {
    if (lanes_.all().contains({topic.id, index}) || starting_.contains({topic.id, index})) continue;
    start_lane(topic, index, reset);
    missing = true;
  }
  return missing;
}

void Queue::start_lane(const partition::Topic& topic, std::int32_t partition,
                       const config::OffsetReset& reset) {
  const Result<partition::Watermarks> marks = topic.find(partition)->watermarks();
  if (!marks) return;
  const Offset end = marks->visible_end(isolation());
  if (reset.to != config::OffsetReset::To::kAge) {
    add_lane(topic, partition, reset.to == config::OffsetReset::To::kEarliest ? marks->start : end);
    return;
  }
  const PartitionId id{topic.id, partition};
  starting_.insert(id);
  add_chore([this, id, since = now().wall - reset.age.count(), start = marks->start, end](Wait wait) {
    if (wait == Wait::kNo) return false;
    const partition::TopicPtr current = common_.outside.topics.find(id.topic);
    Offset found = start;  // Where the log cannot be searched, nothing is skipped.
    if (current) {
      const auto first = current->find(id.partition)->find_time(since, partition::Isolation::kUncommitted);
      if (first) found = *first ? std::min((*first)->offset, end) : end;
    }
    const Lock lock{mutex_};
    end_chore();
    if (starting_.erase(id) > 0 && current) add_lane(*current, id.partition, found);
    return true;
  });
}

LanePtr Queue::add_lane(const partition::Topic& topic, std::int32_t partition, Offset start) {
  auto lane =
      std::make_shared<Lane>(PartitionId{topic.id, partition}, topic.name,
                             topic.partitions.at(static_cast<std::size_t>(partition)), start, config_);
  lane->watch = std::make_unique<Watch>(*this, *lane);
  lanes_.add(lane);
  return lane;
}

void Queue::remove_lane(const LanePtr& lane) {
  lane->watch.reset();
  workers_.drop_leases_in(lane->id);
  lane->backlog.jobs().erase_stored(changes_);
  lanes_.remove(*lane);
}

// False if the partition is gone, and the lane with it.
bool Queue::follow_log(const LanePtr& lane) {
  const Result<partition::Watermarks> marks = lane->partition->watermarks();
  if (!marks) {
    remove_lane(lane);
    return false;
  }
  lane->visible_end = marks->visible_end(isolation());
  if (std::exchange(lane->log_start, marks->start) == marks->start) return true;
  if (const std::int64_t lost = lane->backlog.follow_log_start(marks->start); lost > 0) {
    logging::warn("{} never got up to {} record(s) of {}, which were deleted first", title(), lost,
                  lane->partition->log()->name());
  }
  return true;
}

void Queue::plan_reading(const LanePtr& lane) {
  lane->listening = true;  // Before looking, so that nothing can come between unheard.
  if (!follow_log(lane)) return;
  // With records unread, the lane is tended again when it reads them or makes room. Until then news is no
  // use.
  if (lane->unread() == 0) return;
  lane->listening = false;

  const std::int64_t lanes = std::ssize(lanes_.all());
  const bool abandoned = !config_.queue && workers_.size() == 0;
  const std::int64_t most_jobs =
      std::max(kLeastJobsOfALane, (abandoned ? kReadyJobsWithNoWorker : kMostReadyJobs) / lanes);
  const std::size_t most_bytes = std::max(kLeastBytesOfALane, kMostReadyBytes / lanes_.all().size());
  const JobTable& jobs = lane->backlog.jobs();
  const std::int64_t room = most_jobs - jobs.count(State::kReady);
  const bool hungry = room >= most_jobs / 2 && jobs.ready_bytes() <= most_bytes / 2 &&
                      jobs.doomed() < most_jobs &&
                      jobs.count(State::kBlocked) < std::max(most_jobs, kMostBlockedJobs / lanes);
  if (!hungry || lane->reading || lane->resting) return;
  lane->reading = true;
  const Pages::Wanted wanted{lane->backlog.read_end(), isolation(), std::min(kPageBytes, most_bytes / 2)};
  add_chore([this, lane, wanted, room, route = route_](Wait wait) {
    return read_ahead(lane, wanted, static_cast<std::size_t>(room), route, wait);
  });
}

bool Queue::read_ahead(const LanePtr& lane, const Pages::Wanted& wanted, std::size_t most,
                       const RoutePtr& route, Wait wait) {
  const std::optional<Result<PagePtr>> page = common_.pages.at(*lane->partition, wanted, wait);
  if (!page) return false;
  const Arrivals arrivals =
      *page ? jobs_in(***page, wanted, most, route.get()) : Arrivals{.end = wanted.offset};
  const auto waits = [time = now().wall](const Job& job) { return job.due > time; };
  if (!arrivals.jobs.empty() && arrivals.end == (**page)->end && std::ranges::all_of(arrivals.jobs, waits))
    common_.pages.forget(lane->id, ***page);

  const Lock lock{mutex_};
  end_chore();
  lane->reading = false;
  lanes_.stir(lane);
  if (lane->removed || !follow_log(lane) || lane->backlog.read_end() != wanted.offset || route != route_)
    return true;
  if (!*page) put_off(lane, &Lane::resting, page->error());
  if (*page && (**page)->damaged) {
    logging::error("{} passes over offsets {} to {} of {}, which are damaged on disk", title(),
                   raw(wanted.offset), raw(arrivals.end) - 1, lane->partition->log()->name());
  }
  lane->backlog.take_in(arrivals.jobs, arrivals.end, now().wall);
  return true;
}

std::string Queue::title() const {
  return fmt::format("the {} {}", owner_.kind == Owner::Kind::kRoute ? "route" : "share group",
                     config::quote(owner_.name));
}

// Keeps a kind of chore from being planned for a while.
void Queue::put_off(const LanePtr& lane, bool Lane::* under_way, const Refusal& why) {
  if (std::exchange(trouble_, why.message) != why.message)
    logging::error("jobs of {} have to wait: {}", title(), why.message);
  (*lane).*under_way = true;
  rest([this, lane, under_way] {
    (*lane).*under_way = false;
    lanes_.stir(lane);
  });
}

}  // namespace daftar::queue
