#pragma once

#include <map>
#include <optional>
#include <string>

#include "turn.h"

namespace daftar::group {

// How many records retention has taken before one group read them. A count lasts as long as both the group
// and the topic.
class Losses {
 public:
  void apply(const LossRecord& record);

  std::int64_t of(std::string_view topic, std::int32_t partition) const;
  // Those of one topic, or all.
  void forget(std::string_view group, std::optional<std::string_view> topic, Turn& turn) const;

 private:
  using Key = std::pair<std::string, std::int32_t>;

  std::map<Key, std::int64_t> counts_;
};

}  // namespace daftar::group
