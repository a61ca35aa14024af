#pragma once

#include <functional>
#include <map>
#include <shared_mutex>
#include <unordered_map>

#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "daftar/storage/store.h"

namespace daftar::partition {

// Gives each topic its partitions, and each partition its log.
class PartitionManager final : public Topics {
 public:
  // Told the name of a topic that has been created or has gained partitions. It must not call back.
  using OnGrowth = std::function<void(const std::string& name)>;

  PartitionManager(storage::Store& store, std::int32_t node_id, OnGrowth on_growth = {})
      : store_(store), node_id_(node_id), on_growth_(std::move(on_growth)) {}

  // What a Store of partitions keeps with each log.
  static std::unique_ptr<storage::Derived> make_derived() { return std::make_unique<Producers>(); }

  // A partition that need not belong to any topic that clients can find.
  std::shared_ptr<Partition> open(const std::string& topic, const TopicId& id, std::int32_t index);

  TopicPtr find(std::string_view name) const override;
  TopicPtr find(const TopicId& id) const override;
  std::vector<TopicPtr> all() const override;
  Leadership leadership(const Topic& topic, std::int32_t partition) const override;
  void serve(const std::string& name, const TopicId& id, std::int32_t partitions,
             const config::TopicConfig& config) override;
  void remove(const TopicId& id) override;

 private:
  storage::Store& store_;
  const std::int32_t node_id_;
  const OnGrowth on_growth_;

  mutable std::shared_mutex mutex_;
  std::map<std::string, TopicPtr, std::less<>> by_name_;
  std::unordered_map<TopicId, TopicPtr> by_id_;
};

}  // namespace daftar::partition
