#include <algorithm>
#include <map>

#include "daftar/broker/services.h"
#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "record_handlers.h"

namespace daftar::broker {
namespace {

using partition::TimedOffset;
using Request = protocol::ListOffsetsRequest;
using Response = protocol::ListOffsetsResponse;

bool reads_records(const Request::Partition& asked) {
  return asked.timestamp >= 0 || asked.timestamp == Request::kMaxTimestamp;
}

bool is_known_at(Timestamp timestamp, std::int16_t version) {
  switch (timestamp) {
    case Request::kMaxTimestamp:
      return version >= 7;
    case Request::kEarliestLocal:
      return version >= 8;
    case Request::kLatestTiered:
      return version >= 9;
    case Request::kEarliestPendingUpload:
      return version >= 11;
    default:
      return timestamp >= Request::kEarliest;
  }
}

Result<std::optional<TimedOffset>> look_up(const partition::Partition& partition, Timestamp timestamp,
                                           partition::Isolation isolation) {
  if (timestamp >= 0) return partition.find_time(timestamp, isolation);
  if (timestamp == Request::kMaxTimestamp) return partition.find_newest(isolation);
  if (timestamp <= Request::kLatestTiered) return std::nullopt;  // Nothing is tiered.
  return partition.watermarks().map([&](const partition::Watermarks& marks) {
    const Offset offset = timestamp == Request::kLatest ? marks.visible_end(isolation) : marks.start;
    return std::optional{TimedOffset{offset, kNoTimestamp, partition.leader_epoch()}};
  });
}

// Version 0 asks for a list of places from which a reader misses nothing written since the time. The best one
// is given: the first such record, or else the end.
Response::Partition answer_old_style(const partition::Partition& partition, const Request::Partition& asked,
                                     partition::Isolation isolation) {
  Response::Partition answer{asked.partition_index};
  if (asked.max_num_offsets < 1) return answer;
  // The end is read first, so that a record which arrives meanwhile is not passed over.
  const auto end = look_up(partition, Request::kLatest, isolation);
  const auto found = end ? look_up(partition, asked.timestamp, isolation) : end;
  if (!found) return {asked.partition_index, found.error().code};
  if (const std::optional<TimedOffset>& best = *found ? *found : *end)
    answer.old_style_offsets = {best->offset};
  return answer;
}

Response::Partition answer(const partition::TopicPtr& topic, const Request::Partition& asked,
                           partition::Isolation isolation, std::int16_t version) {
  const std::int32_t index = asked.partition_index;
  if (!is_known_at(asked.timestamp, version)) return {index, ErrorCode::kUnsupportedVersion};
  const partition::Partition* partition = topic ? topic->find(index) : nullptr;
  if (partition == nullptr) return {index, ErrorCode::kUnknownTopicOrPartition};
  if (const ErrorCode error = partition->check_epoch(asked.current_leader_epoch); error != ErrorCode::kNone) {
    return {index, error};
  }
  if (version == 0) return answer_old_style(*partition, asked, isolation);
  const auto found = look_up(*partition, asked.timestamp, isolation);
  if (!found) return {index, found.error().code};
  if (!*found) return {index};
  return {index, ErrorCode::kNone, (*found)->timestamp, (*found)->offset, (*found)->leader_epoch};
}

Response answer(const partition::Topics& topics, const Request& request, std::int16_t version) {
  const auto isolation =
      partition::Isolation{request.isolation_level == protocol::IsolationLevel::kReadCommitted};
  std::map<std::string_view, std::map<std::int32_t, int>> times_named;
  for (const Request::Topic& named : request.topics) {
    auto& counts = times_named[named.name];
    for (const Request::Partition& asked : named.partitions) ++counts[asked.partition_index];
  }
  Response response;
  for (const Request::Topic& named : request.topics) {
    const partition::TopicPtr topic = topics.find(named.name);
    auto& answers = response.topics.emplace_back(Response::Topic{named.name}).partitions;
    auto& counts = times_named[named.name];
    for (const Request::Partition& asked : named.partitions) {
      const int times = std::exchange(counts[asked.partition_index], 0);
      if (times == 1) answers.push_back(answer(topic, asked, isolation, version));
      if (times > 1) answers.push_back({asked.partition_index, ErrorCode::kInvalidRequest});
    }
  }
  return response;
}

}  // namespace

void handle(Call& call, Request request, Reply<Response> reply) {
  const bool needs_disk = std::ranges::any_of(request.topics, [](const Request::Topic& topic) {
    return std::ranges::any_of(topic.partitions, reads_records);
  });
  Task work = [&topics = call.services.topics, version = call.version, asked = std::move(request),
               done = std::move(reply)] { done(answer(topics, asked, version), {}); };
  if (needs_disk) return call.services.environment.workers.post(std::move(work));
  work();
}

protocol::OffsetForLeaderEpochResponse handle(Call& call,
                                              const protocol::OffsetForLeaderEpochRequest& request) {
  protocol::OffsetForLeaderEpochResponse response;
  for (const auto& named : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(named.topic);
    response.topics.push_back({named.topic});
    for (const auto& asked : named.partitions) {
      auto& ended = response.topics.back().partitions.emplace_back();
      ended.partition = asked.partition;
      const partition::Partition* partition = topic ? topic->find(asked.partition) : nullptr;
      ended.error = partition ? partition->check_epoch(asked.current_leader_epoch)
                              : ErrorCode::kUnknownTopicOrPartition;
      if (ended.error != ErrorCode::kNone) continue;
      const auto marks = partition->watermarks();
      if (!marks) {
        ended.error = marks.error().code;
      } else if (asked.leader_epoch == partition->leader_epoch()) {
        ended.leader_epoch = asked.leader_epoch;
        ended.end_offset = marks->high;
      }
    }
  }
  return response;
}

}  // namespace daftar::broker
