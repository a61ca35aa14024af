#pragma once

#include <vector>

#include "daftar/base/ids.h"

namespace daftar::group {

// A topic that is deleted and made again has other partitions.
struct PartitionId {
  TopicId topic;
  std::int32_t index = 0;

  auto operator<=>(const PartitionId&) const = default;
};

using PartitionIds = std::vector<PartitionId>;  // Sorted.

// As the wire has them: one `Topic` for each run of partitions with the same topic.
template <class Topic>
std::vector<Topic> by_topic(const auto& partitions) {
  std::vector<Topic> topics;
  for (const PartitionId& partition : partitions) {
    if (topics.empty() || topics.back().topic_id != partition.topic) topics.push_back({partition.topic});
    topics.back().partitions.push_back(partition.index);
  }
  return topics;
}

}  // namespace daftar::group
