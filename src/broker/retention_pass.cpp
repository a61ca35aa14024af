#include "retention_pass.h"

#include <algorithm>
#include <map>

#include "daftar/base/log.h"
#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/backlog.h"
#include "daftar/partition/holds.h"
#include "daftar/partition/upkeep.h"
#include "daftar/queue/queues.h"

namespace daftar::broker {
namespace {

using group::Progress;
using partition::Partition;

// The first record that a reader at `from` has not had. If that cannot be told, it is taken to be right
// there.
Offset first_unread(const Partition& partition, Offset from) {
  const Result<partition::Oldest> oldest = partition::oldest_from(partition, from);
  return oldest ? oldest->offset : from;
}

// Where the group has committed nothing, it may need everything.
void hold_topic(const partition::Topic& topic, const Progress& progress, partition::Holds& holds) {
  std::vector<Offset> needed(topic.partitions.size());
  for (const Progress::Topic& read : progress.topics) {
    if (read.topic->id != topic.id) continue;
    for (const Progress::Partition& each : read.partitions) {
      if (topic.find(each.index)) needed[static_cast<std::size_t>(each.index)] = each.committed;
    }
  }
  for (std::size_t index = 0; index < needed.size(); ++index)
    holds.add(topic.id, static_cast<std::int32_t>(index), std::max(needed[index], Offset{0}));
}

// Of the consumer groups with `daftar.retention.hold`.
partition::Holds consumer_holds(const Services& services) {
  partition::Holds holds;
  for (const std::string& group : services.catalog.configured_groups()) {
    if (!services.catalog.group_config(group)->retention_hold.value_or(false)) continue;
    const Progress progress = services.groups.progress(group).reply;
    for (const partition::TopicPtr& topic : services.groups.topics_read_by(group))
      hold_topic(*topic, progress, holds);
  }
  return holds;
}

class Pass {
 public:
  explicit Pass(const Services& services)
      : services_(services), holds_(consumer_holds(services)), now_(services.environment.clock.wall()) {}

  void sweep(const partition::TopicPtr& topic, std::int32_t index) {
    Partition& partition = *topic->find(index);
    const std::optional<Offset> start = next_start(*topic, index);
    if (start) count_losses(topic, index, *start);
    // Held to the start that the losses were counted for, whatever has been appended since.
    partition::apply_retention(partition, topic->config, now_, start.value_or(Offset{0}));
  }

  std::vector<group::Loss> losses() && { return std::move(losses_); }

 private:
  struct Reader {
    const std::string* group;
    const Progress::Partition* progress;
  };
  using Readers = std::map<std::pair<TopicId, std::int32_t>, std::vector<Reader>>;

  std::optional<Offset> next_start(const partition::Topic& topic, std::int32_t index) const {
    const Partition& partition = *topic.find(index);
    const auto due = [&](std::optional<Offset> hold) {
      return partition::retention_due(partition, topic.config, now_, hold);
    };
    std::optional<Offset> start = due(std::nullopt);
    if (const std::optional<Offset> hold = holds_.of(topic.id, index); start && hold && *hold < *start)
      start = due(first_unread(partition, *hold));
    return start ? due(services_.queues.hold({topic.id, index}, *start)) : start;
  }

  void count_losses(const partition::TopicPtr& topic, std::int32_t index, Offset start) {
    const auto found = readers().find({topic->id, index});
    if (found == readers_->end()) return;
    for (const auto& [group, progress] : found->second) {
      const Offset committed = progress->committed;
      if (committed >= start) continue;
      const Offset first = std::max(first_unread(*topic->find(index), committed), Offset{0});
      if (first >= start) continue;
      losses_.push_back({*group, topic, index, start - first});
      // A group that never commits may have wanted none of them, and is warned of only once.
      const bool has_commit = progress->committed_at != kNoTimestamp;
      if (!has_commit && progress->lost > 0) continue;
      logging::warn("group {} loses {} unread record(s) of {}-{} to retention: offsets {} to {}{}",
                    config::quote(*group), start - first, topic->name, index, raw(first), raw(start - 1),
                    has_commit ? ""
                               : ". It has no commit there, and may have meant to skip them; until it has "
                                 "one, further losses are only counted");
    }
  }

  // Most passes delete nothing, and need not look.
  const Readers& readers() {
    if (readers_) return *readers_;
    Readers& readers = readers_.emplace();
    progress_ = services_.groups.progress().reply;
    for (const Progress& group : progress_) {
      for (const auto& [topic, partitions] : group.topics) {
        for (const Progress::Partition& each : partitions)
          readers[{topic->id, each.index}].push_back({&group.group, &each});
      }
    }
    return readers;
  }

  const Services& services_;
  const partition::Holds holds_;
  const Timestamp now_;
  std::vector<Progress> progress_;
  std::optional<Readers> readers_;  // Points into `progress_`.
  std::vector<group::Loss> losses_;
};

}  // namespace

std::vector<group::Loss> apply_retention(const Services& services,
                                         std::span<const partition::TopicPtr> topics) {
  Pass pass{services};
  for (const partition::TopicPtr& topic : topics) {
    for (std::int32_t index = 0; topic->find(index) != nullptr; ++index) pass.sweep(topic, index);
  }
  return std::move(pass).losses();
}

}  // namespace daftar::broker
