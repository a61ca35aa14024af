#include <algorithm>

#include "daftar/group/coordinator.h"
#include "shard.h"

// The coordinator's calls on how far groups have come, and what they lost on the way.
namespace daftar::group {
namespace {

// Those that it has committed for, and those that its members subscribe to. By name.
std::vector<std::string_view> topic_names_of(const Group& group) {
  std::vector<std::string_view> names = group.membership().subscriptions();
  for (const auto& [name, partitions] : group.offsets.topics()) names.emplace_back(name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// Members share out whole topics, so a partition without a commit is unread from its start. Consumers that
// assign themselves partitions join no group, and only their commits tell which ones they read.
std::vector<Progress::Partition> progress_in(const partition::Topic& topic, const Group& group) {
  std::vector<Progress::Partition> read;
  const auto add = [&](std::int32_t index, const CommittedOffset* commit, bool counts_without) {
    const std::int64_t lost = group.losses.of(topic.name, index);
    if (commit != nullptr && (raw(commit->offset) >= 0 || commit->offset == kAtLogStart)) {
      read.push_back({index, commit->offset, commit->committed_at, lost});
    } else if (counts_without) {
      read.push_back({index, kAtLogStart, kNoTimestamp, lost});
    }
  };
  if (group.membership().consumes()) {
    read.reserve(topic.partitions.size());
    for (std::int32_t index = 0; topic.find(index) != nullptr; ++index)
      add(index, group.offsets.find(topic.name, index), true);
  } else if (const OffsetTable::Partitions* const commits = group.offsets.find(topic.name)) {
    for (const auto& [index, commit] : *commits) {
      if (topic.find(index) != nullptr) add(index, &commit, false);
    }
  }
  return read;
}

Progress progress_of(const Group& group, const partition::Topics& topics) {
  Progress progress{std::string{group.id()}};
  for (const std::string_view name : topic_names_of(group)) {
    Progress::Topic entry{topics.find(name)};
    if (!entry.topic) continue;  // It is being deleted, or is yet to be made.
    entry.partitions = progress_in(*entry.topic, group);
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
    return group && !group->share ? progress_of(*group, topics_) : Progress{std::string{id}};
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
