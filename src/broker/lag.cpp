#include "daftar/broker/lag.h"

#include <algorithm>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/backlog.h"

namespace daftar::broker {
namespace {

using group::Progress;
using partition::Oldest;
using partition::Partition;

constexpr Millis kNoHurry = std::chrono::hours{1};
// A sighting that a group has moved past overstates its lag by at most about this much.
constexpr Millis kOldestStandIn = std::chrono::minutes{2};

// What a reader at `from` was found to have ahead of it.
struct Sighting {
  Offset from{};
  Oldest oldest;
  Instant confirmed_at;

  // Whether it is known that nothing lies between this position and `oldest.offset`.
  bool covers(Offset position, std::uint64_t revision) const {
    return oldest.revision == revision && from <= position && position <= oldest.offset;
  }
};

void add_to_totals(GroupLag& group, const PartitionLag& lag) {
  group.records += lag.records;
  group.lost += lag.lost;
  if (lag.behind) group.behind = std::max(*group.behind, *lag.behind);
  if (lag.until_retention)
    group.until_retention = std::min(group.until_retention.value_or(Millis::max()), *lag.until_retention);
}

}  // namespace

GroupLag sum_up(std::string group, std::vector<PartitionLag> partitions) {
  GroupLag sum{std::move(group), std::move(partitions)};
  for (const PartitionLag& lag : sum.partitions) add_to_totals(sum, lag);
  const auto unknown = [](const PartitionLag& lag) { return !lag.behind; };
  if (sum.behind == Millis{0} && std::ranges::any_of(sum.partitions, unknown)) sum.behind.reset();
  return sum;
}

struct Lag::Sightings : std::map<std::pair<TopicId, std::int32_t>, Sighting> {};

// One call's reading of logs. Groups that stand at the same place share a look.
class Lag::Survey {
 public:
  Survey(const Clock& clock, Millis patience)
      : wall(clock.wall()), clock_(clock), began_(clock.now()), deadline_(began_ + patience) {}

  bool ran_out() const { return ran_out_; }

  // Nothing if the log cannot be read, or there is neither time for that nor a stand-in.
  std::optional<Sighting> sight(const Partition& partition, Offset position, Offset end,
                                const Sighting* last) {
    const bool covered = last != nullptr && last->covers(position, partition.log()->lock()->revision);
    if (covered && (last->oldest.found || last->oldest.offset >= end))
      return Sighting{last->from, last->oldest, began_};
    const Offset from = covered ? last->oldest.offset : position;
    auto known = looks_.find({&partition, from});
    if (known == looks_.end()) {
      ran_out_ = ran_out_ || clock_.now() >= deadline_;
      if (ran_out_) return stand_in(last, position);
      known = looks_.emplace(Place{&partition, from}, partition::oldest_from(partition, from)).first;
    }
    if (!known->second) return std::nullopt;
    return Sighting{position, *known->second, began_};
  }

  const Timestamp wall;

 private:
  using Place = std::pair<const Partition*, Offset>;

  std::optional<Sighting> stand_in(const Sighting* last, Offset position) const {
    const bool fits = last != nullptr && last->oldest.found && last->from <= position &&
                      began_ - last->confirmed_at <= kOldestStandIn;
    return fits ? std::optional{*last} : std::nullopt;
  }

  const Clock& clock_;
  const Instant began_;
  const Instant deadline_;
  bool ran_out_ = false;
  std::map<Place, Result<Oldest>> looks_;  // The progress being measured keeps the partitions alive.
};

namespace {

// Fills in what follows from the oldest unread record.
void judge(PartitionLag& lag, const Sighting* sighting, bool held, Timestamp now) {
  Offset first = std::max(lag.committed, lag.start);
  if (sighting != nullptr) first = std::max(first, sighting->oldest.offset);
  lag.records = std::max<std::int64_t>(lag.end - first, 0);
  if (lag.records == 0) {
    lag.behind = Millis{0};
    return;
  }
  if (sighting != nullptr && sighting->oldest.timestamp >= 0)
    lag.behind = Millis{std::max<std::int64_t>(now - sighting->oldest.timestamp, 0)};
  if (!held)
    lag.until_retention =
        time_until_retention(*lag.topic->find(lag.partition), lag.topic->config, first, now);
}

// Nothing if the topic has just been deleted.
std::optional<PartitionLag> standing(const partition::TopicPtr& topic, const Progress::Partition& progress) {
  const Result<partition::Watermarks> marks = topic->find(progress.index)->watermarks();
  if (!marks) return std::nullopt;
  return PartitionLag{
      .topic = topic,
      .partition = progress.index,
      .committed = progress.committed == group::kAtLogStart ? marks->start : progress.committed,
      .committed_at = progress.committed_at,
      .start = marks->start,
      .end = marks->high,
      .lost = progress.lost};
}

}  // namespace

GroupLag Lag::measure(const Progress& progress, Survey& survey) {
  const std::shared_ptr<const Sightings> before = recall(progress.group);
  const bool held = services_.catalog.group_config(progress.group)->retention_hold.value_or(false);
  Sightings after;
  const auto sight = [&](const PartitionLag& lag) -> const Sighting* {
    const Offset position = std::max(lag.committed, lag.start);
    if (position >= lag.end) return nullptr;
    const Sightings::key_type key{lag.topic->id, lag.partition};
    const auto last = before->find(key);
    const auto fresh = survey.sight(*lag.topic->find(lag.partition), position, lag.end,
                                    last == before->end() ? nullptr : &last->second);
    return fresh ? &after.emplace(key, *fresh).first->second : nullptr;
  };

  std::vector<PartitionLag> measured;
  for (const auto& [topic, partitions] : progress.topics) {
    for (const Progress::Partition& each : partitions) {
      std::optional<PartitionLag> lag = standing(topic, each);
      if (!lag) continue;
      judge(*lag, sight(*lag), held, survey.wall);
      measured.push_back(std::move(*lag));
    }
  }
  remember(progress.group, std::move(after));
  return sum_up(progress.group, std::move(measured));
}

std::shared_ptr<const Lag::Sightings> Lag::recall(std::string_view group) const {
  static const auto kNone = std::make_shared<const Sightings>();
  const auto memory = memory_.lock();
  const auto found = memory->find(group);
  return found == memory->end() ? kNone : found->second;
}

void Lag::remember(const std::string& group, Sightings sightings) {
  if (sightings.empty()) {
    memory_.lock()->erase(group);
  } else {
    memory_.lock()->insert_or_assign(group, std::make_shared<const Sightings>(std::move(sightings)));
  }
}

replay::Held<std::vector<GroupLag>> Lag::measure_all(Survey& survey) {
  const auto [groups, ticket] = services_.groups.progress();
  std::vector<GroupLag> all;
  all.reserve(groups.size());
  for (const Progress& group : groups) all.push_back(measure(group, survey));
  std::erase_if(*memory_.lock(), [&](const auto& entry) {
    return !std::ranges::binary_search(all, entry.first, {}, &GroupLag::group);
  });
  return {std::move(all), ticket};
}

std::vector<GroupLag> Lag::at_a_glance() {
  Survey survey{services_.environment.clock, Millis{0}};
  return measure_all(survey).reply;
}

replay::Held<std::vector<GroupLag>> Lag::of_all(Millis patience) {
  Survey survey{services_.environment.clock, patience};
  replay::Held<std::vector<GroupLag>> all = measure_all(survey);
  if (survey.ran_out() && !catching_up_.exchange(true)) {
    services_.environment.workers.post([this] {
      of_all(kNoHurry);
      catching_up_ = false;
    });
  }
  return all;
}

replay::Held<GroupLag> Lag::of(std::string_view group) {
  const auto [progress, ticket] = services_.groups.progress(group);
  Survey survey{services_.environment.clock, kNoHurry};
  return {measure(progress, survey), ticket};
}

}  // namespace daftar::broker
