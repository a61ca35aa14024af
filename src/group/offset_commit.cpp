#include <algorithm>
#include <limits>

#include "daftar/group/java_string.h"
#include "offsets.h"

namespace daftar::group {
namespace {

using Request = protocol::OffsetCommitRequest;
using Response = protocol::OffsetCommitResponse;

constexpr std::int16_t kGroupIdNotFoundFrom = 9;

Timestamp expiry_time(const Request& request, Timestamp now) {
  constexpr std::int64_t kBrokerDefault = -1;
  if (request.retention_time_ms == kBrokerDefault) return kNoTimestamp;
  return now +
         std::clamp(request.retention_time_ms, Timestamp{0}, std::numeric_limits<Timestamp>::max() - now);
}

bool too_large(const std::optional<std::string>& metadata, const config::BrokerConfig& config) {
  // Despite the setting's name, Kafka counts characters.
  const auto limit = static_cast<std::size_t>(config.offset_metadata_max_bytes);
  return metadata && metadata->size() > limit && java_length(*metadata) > limit;
}

// Answers for one topic's partitions as if the group took the commit, and adds a record for each good one.
Response::Topic propose(const Request::Topic& asked, const Commit& commit, Turn& turn) {
  const bool by_id = commit.version >= Request::kTopicIdsFrom;
  const partition::TopicPtr topic =
      by_id ? commit.topics.find(asked.topic_id) : commit.topics.find(asked.name);
  if (topic && by_id) turn.pinned.push_back(topic);

  Response::Topic answer{asked.name, asked.topic_id};
  answer.partitions.reserve(asked.partitions.size());
  for (const Request::Partition& offered : asked.partitions) {
    ErrorCode error = ErrorCode::kNone;
    if (!topic || !topic->find(offered.partition_index)) {
      error = !topic && by_id ? ErrorCode::kUnknownTopicId : ErrorCode::kUnknownTopicOrPartition;
    } else if (too_large(offered.committed_metadata, commit.config)) {
      error = ErrorCode::kOffsetMetadataTooLarge;
    } else {
      turn.records.emplace_back(OffsetRecord{
          commit.request.group_id, by_id ? topic->name : asked.name, offered.partition_index,
          CommittedOffset{.offset = offered.committed_offset,
                          .leader_epoch = offered.committed_leader_epoch,
                          .metadata = offered.committed_metadata.value_or(""),
                          .committed_at = offered.commit_timestamp < 0 ? turn.wall : offered.commit_timestamp,
                          .expires_at = expiry_time(commit.request, turn.wall)}});
    }
    answer.partitions.push_back({offered.partition_index, error});
  }
  return answer;
}

ErrorCode admit(GroupTable& table, const Commit& commit, Turn& turn) {
  std::size_t bytes = 0;
  for (const Record& record : turn.records) bytes += stored_size(std::get<OffsetRecord>(record));
  if (bytes > kMaxCommitBytes) return ErrorCode::kInvalidCommitOffsetSize;

  const Request& request = commit.request;
  const Claim claim{request.member_id, request.group_instance_id, request.generation_id_or_member_epoch};
  if (claim.generation < 0) table.create(request.group_id, commit.config, turn);

  ErrorCode error =
      commit.version >= kGroupIdNotFoundFrom ? ErrorCode::kGroupIdNotFound : ErrorCode::kIllegalGeneration;
  table.with_membership(request.group_id,
                        [&](ClassicGroup& membership) { error = membership.admit_commit(claim, turn); });
  return error;
}

bool exists(const Response::Partition& partition) {
  return partition.error != ErrorCode::kUnknownTopicOrPartition &&
         partition.error != ErrorCode::kUnknownTopicId;
}

}  // namespace

Response commit_offsets(GroupTable& table, const Commit& commit, Turn& turn) {
  std::size_t partitions = 0;
  for (const Request::Topic& asked : commit.request.topics) partitions += asked.partitions.size();
  turn.records.reserve(partitions);

  Response response;
  response.topics.reserve(commit.request.topics.size());
  bool any_exists = false;
  for (const Request::Topic& asked : commit.request.topics) {
    response.topics.push_back(propose(asked, commit, turn));
    any_exists = any_exists || std::ranges::any_of(response.topics.back().partitions, exists);
  }

  // A group that `admit` creates is Empty and takes the commit, so a refusal drops no record but the offsets.
  const ErrorCode error = any_exists ? admit(table, commit, turn) : ErrorCode::kNone;
  if (error == ErrorCode::kNone) return response;
  turn.records.clear();
  for (Response::Topic& topic : response.topics) {
    for (Response::Partition& partition : topic.partitions) {
      if (exists(partition)) partition.error = error;
    }
  }
  return response;
}

}  // namespace daftar::group
