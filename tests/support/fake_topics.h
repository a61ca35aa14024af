#pragma once

#include <map>
#include <memory>

#include "daftar/partition/topics.h"

namespace daftar::testing {

// Topics with no logs behind them, for one thread. A partition is a pointer to test, never to follow.
class FakeTopics final : public partition::Topics {
 public:
  partition::TopicPtr find(std::string_view name) const override {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  partition::TopicPtr find(const TopicId& id) const override {
    const auto found = names_.find(id);
    return found == names_.end() ? nullptr : find(found->second);
  }

  std::vector<partition::TopicPtr> all() const override {
    std::vector<partition::TopicPtr> topics;
    topics.reserve(by_name_.size());
    for (const auto& [name, topic] : by_name_) topics.push_back(topic);
    return topics;
  }

  partition::Leadership leadership(const partition::Topic&, std::int32_t) const override { return leader; }

  void serve(const std::string& name, const TopicId& id, std::int32_t partitions,
             const config::TopicConfig& config) override {
    const std::shared_ptr<partition::Partition> present{std::shared_ptr<void>{},
                                                        reinterpret_cast<partition::Partition*>(this)};
    by_name_[name] = std::make_shared<partition::Topic>(
        partition::Topic{name, id, config, std::vector(static_cast<std::size_t>(partitions), present)});
    names_[id] = name;
  }

  void remove(const TopicId& id) override {
    by_name_.erase(names_.at(id));
    names_.erase(id);
  }

  partition::Leadership leader{.node = 1};

 private:
  std::map<std::string, partition::TopicPtr, std::less<>> by_name_;
  std::map<TopicId, std::string> names_;
};

}  // namespace daftar::testing
