#include "subscriptions.h"

#include "daftar/group/consumer_protocol.h"

namespace daftar::group {

std::optional<TopicNames> subscribed_topics(const Roster& roster, std::string_view protocol) {
  TopicNames topics;
  for (const Member& member : roster.members()) {
    const auto subscription = read_subscription(member.terms.metadata(protocol));
    if (!subscription) return std::nullopt;
    for (const std::string_view topic : *subscription) topics.emplace(topic);
  }
  return topics;
}

std::optional<std::string> topic_left_unassigned(const Roster& roster, const PartitionCounts& topics) {
  if (topics.empty()) return std::nullopt;
  std::map<std::string_view, std::set<std::int32_t>> assigned;
  for (const Member& member : roster.members()) {
    const auto assignment = read_assignment(member.assignment);
    if (!assignment) return std::nullopt;
    for (const auto& [topic, index] : *assignment) {
      const auto wanted = topics.find(topic);
      if (wanted != topics.end() && index >= 0 && index < wanted->second) assigned[topic].insert(index);
    }
  }
  for (const auto& [topic, partitions] : topics) {
    if (std::ssize(assigned[topic]) < partitions) return topic;
  }
  return std::nullopt;
}

}  // namespace daftar::group
