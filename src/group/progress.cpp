#include <algorithm>

#include "daftar/group/coordinator.h"
#include "shard.h"

// The coordinator's calls on how far groups have come, and what they lost on the way.
namespace daftar::group {
namespace {

Progress progress_of(const Group& group, const partition::Topics& topics) {
  Progress progress{std::string{group.id()}};
  for (const auto& [name, partitions] : group.offsets.topics()) {
    Progress::Topic entry{topics.find(name)};
    if (!entry.topic) continue;  // It is being deleted.
    entry.partitions.reserve(partitions.size());
    for (const auto& [index, offset] : partitions) {
      if (!entry.topic->find(index) || (raw(offset.offset) < 0 && offset.offset != kAtLogStart)) continue;
      entry.partitions.push_back({index, offset.offset, offset.committed_at, group.losses.of(name, index)});
    }
    if (!entry.partitions.empty()) progress.topics.push_back(std::move(entry));
  }
  return progress;
}

}  // namespace

void Losses::apply(const LossRecord& record) {
  Key key{record.topic, record.partition};
  if (record.value) {
    counts_.insert_or_assign(std::move(key), *record.value);
  } else {
    counts_.erase(key);
  }
}

std::int64_t Losses::of(std::string_view topic, std::int32_t partition) const {
  if (counts_.empty()) return 0;
  const auto found = counts_.find(Key{topic, partition});
  return found == counts_.end() ? 0 : found->second;
}

void Losses::forget(std::string_view group, std::optional<std::string_view> topic, Turn& turn) const {
  for (const auto& [key, count] : counts_) {
    if (!topic || key.first == topic) turn.records.emplace_back(LossRecord{group, key.first, key.second});
  }
}

replay::Held<std::vector<Progress>> Coordinator::progress() const {
  replay::Held<std::vector<Progress>> all;
  for (const auto& shard : shards_) {
    const auto look = [&](const GroupTable& table) {
      for (const Group& group : table.groups()) {
        if (!group.share) all.reply.push_back(progress_of(group, topics_));
      }
      return std::monostate{};
    };
    all.ticket = std::max(all.ticket, shard->read(look).ticket);
  }
  std::ranges::sort(all.reply, {}, &Progress::group);
  return all;
}

replay::Held<Progress> Coordinator::progress(std::string_view id) const {
  return shard_for(id).read([&](const GroupTable& table) {
    const Group* const group = table.find(id);
    return group ? progress_of(*group, topics_) : Progress{std::string{id}};
  });
}

std::vector<partition::TopicPtr> Coordinator::topics_read_by(std::string_view id) const {
  const auto look = [&](const GroupTable& table) {
    const Group* const group = table.find(id);
    std::vector<partition::TopicPtr> read = topics_.all();
    std::erase_if(read, [&](const partition::TopicPtr& topic) {
      return !group || group->share ||
             !(group->offsets.find(topic->name) || group->membership().subscribes(topic->name));
    });
    return read;
  };
  return shard_for(id).read(look).reply;
}

void Coordinator::count(const Loss& loss) {
  shard_for(loss.group).tell([&](const GroupTable& table, Turn& turn) {
    const Group* const group = table.find(loss.group);
    if (!group || !topics_.find(loss.topic->id)) return;
    const std::string& topic = loss.topic->name;
    turn.records.emplace_back(LossRecord{loss.group, topic, loss.partition,
                                         group->losses.of(topic, loss.partition) + loss.records});
  });
}

}  // namespace daftar::group
