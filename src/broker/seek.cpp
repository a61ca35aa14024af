#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "daftar/broker/services.h"
#include "daftar/config/text.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/partition.h"
#include "group_actions.h"

namespace daftar::broker {
namespace {

using SortedJson = nlohmann::json;
using protocol::OffsetCommitRequest;

// Enough for every partition that one commit can hold.
constexpr std::size_t kLongestValue = 4 * kMiB;

auto malformed() {
  return refuse(
      ErrorCode::kInvalidConfig,
      R"(daftar.seek takes offsets by topic and partition, as in {{"orders": {{"0": 42, "1": 0}}}})");
}

// An offset that retention has passed since it was chosen becomes the start, lest the consumer's own policy
// send it to the end.
Result<OffsetCommitRequest::Partition> target_in(const partition::Topic& topic, std::string_view name,
                                                 const SortedJson& offset) {
  std::int32_t index = -1;
  const auto [stop, error] = std::from_chars(name.data(), name.data() + name.size(), index);
  if (error != std::errc{} || stop != name.data() + name.size() || !offset.is_number_unsigned())
    return malformed();
  const partition::Partition* const partition = topic.find(index);
  if (partition == nullptr)
    return refuse(ErrorCode::kUnknownTopicOrPartition, "topic {} has no partition {}", topic.name, index);
  const Result<partition::Watermarks> marks = partition->watermarks();
  if (!marks) return refusal_of(marks);
  if (offset.get<std::uint64_t>() > static_cast<std::uint64_t>(raw(marks->high))) {
    return refuse(ErrorCode::kOffsetOutOfRange, "offset {} is past the end of {}-{}, which is {}",
                  offset.get<std::uint64_t>(), topic.name, index, raw(marks->high));
  }
  return OffsetCommitRequest::Partition{
      .partition_index = index,
      .committed_offset = std::max(Offset{offset.get<std::int64_t>()}, marks->start)};
}

Result<OffsetCommitRequest::Topic> targets_in(const partition::Topics& topics, const std::string& name,
                                              const SortedJson& offsets) {
  if (!offsets.is_object() || offsets.empty()) return malformed();
  const partition::TopicPtr topic = topics.find(name);
  if (!topic) return refuse(ErrorCode::kUnknownTopicOrPartition, "there is no topic {}", config::quote(name));
  OffsetCommitRequest::Topic targets{.name = name};
  for (const auto& each : offsets.items()) {
    Result<OffsetCommitRequest::Partition> target = target_in(*topic, each.key(), each.value());
    if (!target) return refusal_of(target);
    targets.partitions.push_back(std::move(*target));
  }
  return targets;
}

}  // namespace

Result<> seek_group(const Action& action) {
  if (action.value.size() > kLongestValue)
    return refuse(ErrorCode::kInvalidConfig, "daftar.seek is over the limit of {} bytes", kLongestValue);
  const auto shallow = [](int depth, SortedJson::parse_event_t, SortedJson&) {
    return depth <= 2;
  };  // Deeper costs no memory.
  const SortedJson topics = SortedJson::parse(action.value, shallow, false);
  if (!topics.is_object() || topics.empty()) return malformed();

  Services& services = action.call.services;
  OffsetCommitRequest request{.group_id = std::string{action.group}};
  for (const auto& each : topics.items()) {
    if (!action.call.access().grants(acl::Operation::kRead, acl::topic(each.key()))) {
      return refuse(ErrorCode::kTopicAuthorizationFailed, "daftar.seek needs leave to read {}",
                    config::quote(each.key()));
    }
    Result<OffsetCommitRequest::Topic> targets = targets_in(services.topics, each.key(), each.value());
    if (!targets) return refusal_of(targets);
    request.topics.push_back(std::move(*targets));
  }
  return action.call.take(services.groups.seek(request, action.validate_only));
}

}  // namespace daftar::broker
