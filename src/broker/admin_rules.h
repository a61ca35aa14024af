#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "daftar/base/result.h"
#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"

// What several admin handlers have in common.
namespace daftar::broker {

// Every ACL operation that applies to the resource, as a bit for each operation's code. Nothing is forbidden.
inline constexpr std::int32_t kAllTopicOperations =
    1 << 3 | 1 << 4 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 10 | 1 << 11;
inline constexpr std::int32_t kAllClusterOperations =
    1 << 5 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 11 | 1 << 12;

inline catalog::Mode mode_of(const auto& request) {
  return request.validate_only ? catalog::Mode::kValidateOnly : catalog::Mode::kApply;
}

// Puts a refusal into a reply, or into one of its entries.
template <class Entry>
Entry refused(Entry entry, const Refusal& refusal) {
  entry.error = refusal.code;
  entry.error_message = refusal.message;
  return entry;
}

template <class Entry, class Value>
Entry with_outcome(Entry entry, const Result<Value>& result) {
  return result ? std::move(entry) : refused(std::move(entry), result.error());
}

// Answers each named topic with `answer(topic)`, but one that is named again only once, with a refusal.
template <class Entry, class Topic, class Answer>
std::vector<Entry> answer_each_once(const std::vector<Topic>& topics, const Answer& answer) {
  std::unordered_map<std::string_view, int> times;
  for (const Topic& topic : topics) ++times[topic.name];
  std::vector<Entry> entries;
  entries.reserve(times.size());
  for (const Topic& topic : topics) {
    const int count = std::exchange(times[topic.name], 0);
    if (count == 1) entries.push_back(answer(topic));
    if (count > 1) {
      entries.push_back(refused(Entry{.name = topic.name},
                                {ErrorCode::kInvalidRequest, "the request names this topic more than once"}));
    }
  }
  return entries;
}

// The name of a broker's resource is the broker's id.
inline Result<> check_node(const catalog::Catalog& catalog, std::string_view name) {
  const std::int32_t node_id = catalog.broker_config()->node_id;
  if (name == std::to_string(node_id)) return {};
  return refuse(ErrorCode::kInvalidRequest, "this is broker {}, not {}", node_id, config::quote(name));
}

inline bool has_partition(const partition::TopicPtr& topic, std::int32_t index) {
  return topic && topic->find(index) != nullptr;
}

inline Result<> check_replicas(const std::vector<std::int32_t>& brokers, std::int32_t node_id) {
  if (brokers.size() == 1 && brokers.front() == node_id) return {};
  return refuse(ErrorCode::kInvalidReplicaAssignment,
                "a partition must be assigned to broker {} alone, since there is no other", node_id);
}

}  // namespace daftar::broker
