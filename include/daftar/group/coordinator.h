#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/config/values.h"
#include "daftar/partition/topics.h"
#include "daftar/replay/runtime.h"

namespace daftar::group {

// Every group's members and committed offsets, in one shard for each partition of `__consumer_offsets`.
// Any thread may call it. It must outlive the running of its environment's executors.
class Coordinator {
 public:
  using ConfigSource = std::function<std::shared_ptr<const config::BrokerConfig>()>;

  // Replays `logs`, which are the partitions of `__consumer_offsets` in order.
  Coordinator(Environment environment, ConfigSource config, const partition::Topics& topics,
              std::vector<std::unique_ptr<replay::StateLog>> logs);
  ~Coordinator();

  // Deletes every group's offsets for a topic that `topics` no longer finds.
  Ticket topic_deleted(std::string_view name);
  // Rebalances the consumer groups that want a topic which was just created or given more partitions.
  void topic_grew(std::string_view name);
};

}  // namespace daftar::group
