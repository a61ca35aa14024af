#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daftar/base/result.h"

namespace daftar::config {

// Kafka's rule: 1 to 249 of letters, digits, `.`, `_` and `-`, and neither `.` nor `..`.
Result<> check_topic_name(std::string_view name);

// Kept for the broker's own topics, whether or not they exist yet.
bool is_reserved_topic(std::string_view name);

// The same for names that differ only in `.` and `_`. Metric names confuse those, so they cannot coexist.
std::string collision_key(std::string_view name);

// At least one, and few enough for each `<topic>-<partition>` to be a directory's name.
Result<> check_partition_count(std::string_view name, std::int32_t partitions);

// The prefix and the name of a group or route. Where that is no topic's name it is made one, and ends in a
// checksum that keeps it apart from others.
std::string default_dead_letter_topic(std::string_view prefix, std::string_view owner);

}  // namespace daftar::config
