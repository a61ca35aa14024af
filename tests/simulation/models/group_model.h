#pragma once

#include <functional>
#include <map>
#include <string>

#include "models/offset_model.h"

namespace daftar::sim {

// What the members of one consumer group, of either protocol, have been told.
struct GroupModel {
  // The latest that a partition was given to anyone.
  struct Grant {
    std::string member;
    std::int32_t epoch = -1;
    std::function<bool()> surely_held = [] { return false; };
  };

  std::string name;
  std::string topic;
  std::map<std::int32_t, OffsetModel> offsets;
  std::map<std::int32_t, Grant> grants;
};

}  // namespace daftar::sim
