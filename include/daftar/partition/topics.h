#pragma once

#include <string_view>
#include <vector>

#include "daftar/partition/topic.h"

namespace daftar::partition {

// Who leads a partition, and since when. This is the one place that answers it.
struct Leadership {
  std::int32_t node = 0;
  LeaderEpoch epoch{};
};

// The topics being served. Any thread may call it. PartitionManager is the real one.
class Topics {
 public:
  virtual ~Topics() = default;

  // Null if there is none.
  virtual TopicPtr find(std::string_view name) const = 0;
  virtual TopicPtr find(const TopicId& id) const = 0;
  // Sorted by name.
  virtual std::vector<TopicPtr> all() const = 0;

  virtual Leadership leadership(const Topic& topic, std::int32_t partition) const = 0;

  // For the catalog alone, which calls them in the same journal round as the record that says so, and calls
  // `serve` for every topic at start. Neither waits for the disk, and neither can fail.
  //
  // Makes the topic, or brings it up to this partition count and config.
  virtual void serve(const std::string& name, const TopicId& id, std::int32_t partitions,
                     const config::TopicConfig& config) = 0;
  // Deletes the topic and its records for good.
  virtual void remove(const TopicId& id) = 0;
};

}  // namespace daftar::partition
