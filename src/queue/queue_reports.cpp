#include <algorithm>

#include "intake.h"
#include "queue.h"

// What a queue tells operators, and retention.
namespace daftar::queue {
namespace {

// Retention leaves a job that has become due this long for a worker to take it.
constexpr Timestamp kGraceMs = Millis{std::chrono::minutes{5}}.count();
constexpr std::size_t kReportPageBytes = kMiB;

bool is_put_off(const Job& job, Timestamp now) { return job.due != 0 && now < job.due + kGraceMs; }

}  // namespace

replay::Held<Status> Queue::status() {
  const Lock lock{mutex_};
  follow_config(now().wall);
  Status status{owner_.name,
                owner_.kind == Owner::Kind::kRoute,
                {},
                static_cast<std::int64_t>(workers_.size()),
                follow_letters(),
                dead_letter_topic(),
                route_ ? route_->to : ""};
  std::map<PartitionId, Timestamp> oldest_held;
  for (const auto& [id, lease] : workers_.leases().all()) {
    Timestamp& oldest = oldest_held.try_emplace(lease.partition, lease.oldest).first->second;
    oldest = std::min(oldest, lease.oldest);
  }
  for (const auto& [id, lane] : std::map{lanes_.all()}) {
    if (!follow_log(lane)) continue;
    PartitionStatus& row = status.partitions.emplace_back(PartitionStatus{
        {}, lane->topic, id.topic, id.partition, std::max(lane->backlog.start(), lane->log_start)});
    lane->backlog.report(row);
    row.ready += lane->unread();
    if (const auto held = oldest_held.find(id); held != oldest_held.end()) row.add({.oldest = held->second});
    lane->backlog.jobs().save(changes_);
  }
  std::ranges::sort(status.partitions, {},
                    [](const PartitionStatus& row) { return std::tie(row.topic, row.partition); });
  return {std::move(status), save()};
}

Offset Queue::hold(const PartitionId& partition, Offset proposed) {
  const Timestamp time = now().wall;
  LanePtr lane;
  Offset unread{};
  {
    const Lock lock{mutex_};
    if (dormant()) return proposed;
    follow_config(time);
    proposed = first_letter_in_use(partition, proposed);
    const bool holds_all = config_.retention_hold.value_or(config_.queue);
    lane = lanes_.find(partition);
    if (!lane) {
      // It may have yet to hear of a new partition.
      const partition::TopicPtr topic = holds_all ? common_.outside.topics.find(partition.topic) : nullptr;
      return topic && first_new_partition(*topic) ? Offset{0} : proposed;
    }
    lane->backlog.jobs().each([&](const Job& job) {
      if (job.offset < proposed && !job.redriven &&
          (holds_all || job.state >= State::kHeld || is_put_off(job, time)))
        proposed = job.offset;
      return job.offset < proposed;
    });
    if (holds_all) return std::min(proposed, lane->backlog.read_end());
    unread = std::max(lane->backlog.read_end(), lane->scouted_end);
  }
  return unread < proposed ? scout(lane, unread, proposed, time) : proposed;
}

// Looks for a running delay among records that the queue has not come to, and answers with its offset or the
// limit.
Offset Queue::scout(const LanePtr& lane, Offset from, Offset limit, Timestamp now) {
  const Result<partition::Watermarks> marks = lane->partition->watermarks();
  Offset reached = marks ? std::max(from, marks->start) : limit;
  while (reached < limit) {
    const Result<PagePtr> page = *common_.pages.at(
        *lane->partition, {.offset = reached, .bytes = kReportPageBytes}, storage::Wait::kForDisk);
    if (!page || (*page)->end == reached) break;
    const std::span<const Page::Line> lines = (*page)->lines_from(reached);
    const auto delayed = std::ranges::find_if(
        lines, [&](const Page::Line& line) { return is_put_off(job_of(line, (*page)->arrived), now); });
    reached = delayed == lines.end() ? (*page)->end : delayed->record.offset;
    if (delayed != lines.end()) break;
  }
  const Lock lock{mutex_};
  lane->scouted_end = reached;
  return std::min(reached, limit);
}

}  // namespace daftar::queue
