#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daftar/base/ids.h"
#include "daftar/config/values.h"

namespace daftar::partition {

class Partition;

inline constexpr std::string_view kOffsetsTopic = "__consumer_offsets";
inline constexpr std::string_view kTransactionsTopic = "__transaction_state";

// A topic as it stood at one moment. It never changes: a new partition count or config makes a new Topic
// over the same partitions.
struct Topic {
  std::string name;
  TopicId id;
  config::TopicConfig config;
  std::vector<std::shared_ptr<Partition>> partitions;

  // Written by the broker alone.
  bool internal() const { return name == kOffsetsTopic || name == kTransactionsTopic; }

  // Null if there is no such partition.
  Partition* find(std::int32_t index) const {
    const bool known = index >= 0 && static_cast<std::size_t>(index) < partitions.size();
    return known ? partitions[static_cast<std::size_t>(index)].get() : nullptr;
  }
};

using TopicPtr = std::shared_ptr<const Topic>;

}  // namespace daftar::partition
