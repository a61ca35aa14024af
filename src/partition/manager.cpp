#include "daftar/partition/manager.h"

#include <fmt/core.h>

#include <mutex>

namespace daftar::partition {
namespace {

// A lone node leads every partition from its creation on, so the epoch never has cause to rise.
constexpr LeaderEpoch kFirstEpoch{0};

}  // namespace

std::shared_ptr<Partition> PartitionManager::open(const std::string& topic, const TopicId& id,
                                                  std::int32_t index) {
  storage::LogPtr log = store_.find({id, index});
  if (!log) log = store_.create({id, index}, fmt::format("{}-{}", topic, index));
  return std::make_shared<Partition>(std::move(log), kFirstEpoch);
}

TopicPtr PartitionManager::find(std::string_view name) const {
  const std::shared_lock lock{mutex_};
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

TopicPtr PartitionManager::find(const TopicId& id) const {
  const std::shared_lock lock{mutex_};
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::vector<TopicPtr> PartitionManager::all() const {
  const std::shared_lock lock{mutex_};
  std::vector<TopicPtr> topics;
  topics.reserve(by_name_.size());
  for (const auto& [name, topic] : by_name_) topics.push_back(topic);
  return topics;
}

Leadership PartitionManager::leadership(const Topic& topic, std::int32_t partition) const {
  return {node_id_, topic.find(partition)->leader_epoch()};
}

void PartitionManager::serve(const std::string& name, const TopicId& id, std::int32_t partitions,
                             const config::TopicConfig& config) {
  const auto topic = std::make_shared<Topic>(Topic{name, id, config});
  if (const TopicPtr before = find(id)) topic->partitions = before->partitions;
  const auto had = static_cast<std::int32_t>(topic->partitions.size());
  for (std::int32_t index = had; index < partitions; ++index)
    topic->partitions.push_back(open(name, id, index));
  {
    const std::scoped_lock lock{mutex_};
    by_name_[name] = topic;
    by_id_[id] = topic;
  }
  if (partitions > had && on_growth_) on_growth_(name);
}

void PartitionManager::remove(const TopicId& id) {
  const TopicPtr topic = find(id);
  if (!topic) return;
  {
    const std::scoped_lock lock{mutex_};
    by_name_.erase(topic->name);
    by_id_.erase(id);
  }
  for (const auto& partition : topic->partitions) store_.drop(*partition->log());
}

}  // namespace daftar::partition
