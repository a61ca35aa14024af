#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "roster.h"

// What can be told of a consumer group from inside its members' subscriptions and assignments.
namespace daftar::group {

using TopicNames = std::set<std::string, std::less<>>;
using PartitionCounts = std::map<std::string, std::int32_t, std::less<>>;

// Nothing if a subscription cannot be read.
std::optional<TopicNames> subscribed_topics(const Roster& roster, std::string_view protocol);

// The first of the topics with a partition that no member was given. Nothing if there is none, or if an
// assignment cannot be read.
std::optional<std::string> topic_left_unassigned(const Roster& roster, const PartitionCounts& topics);

}  // namespace daftar::group
