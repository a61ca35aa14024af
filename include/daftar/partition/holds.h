#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "daftar/base/ids.h"

namespace daftar::partition {

// For each partition, the lowest offset that someone still needs. Retention does not pass it.
class Holds {
 public:
  void add(const TopicId& topic, std::int32_t partition, Offset needed) {
    Offset& lowest = lowest_.try_emplace({topic, partition}, needed).first->second;
    lowest = std::min(lowest, needed);
  }

  std::optional<Offset> of(const TopicId& topic, std::int32_t partition) const {
    const auto found = lowest_.find({topic, partition});
    return found == lowest_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  std::map<std::pair<TopicId, std::int32_t>, Offset> lowest_;
};

}  // namespace daftar::partition
