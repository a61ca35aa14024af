#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "daftar/base/bytes.h"

// What members of a group of type "consumer" put in the bytes that are otherwise opaque to the coordinator.
// Every version begins as version 0 does, and only that much is read. The results point into the bytes, and
// are absent if those make no sense.
namespace daftar::group {

inline constexpr std::string_view kConsumerProtocol = "consumer";

struct AssignedPartition {
  std::string_view topic;
  std::int32_t index = 0;
};

std::optional<std::vector<std::string_view>> read_subscription(ByteView metadata);
std::optional<std::vector<AssignedPartition>> read_assignment(ByteView assignment);

}  // namespace daftar::group
