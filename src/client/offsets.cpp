#include "daftar/client/offsets.h"

#include <algorithm>

#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::client {
namespace {

using protocol::IsolationLevel;
using protocol::ListOffsetsRequest;

// The last versions that name one group, and its topics by name.
constexpr std::int16_t kOffsetFetchVersion = 7;
constexpr std::int16_t kOffsetCommitVersion = protocol::OffsetCommitRequest::kTopicIdsFrom - 1;

// Asks each leader about its partitions. `add` puts one in a request, and `read` gives a reply's offset.
template <class Request>
Offsets ask_leaders(Cluster& cluster, const Partitions& partitions, const Request& empty, const auto& add,
                    const auto& read) {
  return patiently(cluster, [&] {
    Offsets found;
    for (const auto& [leader, led] : cluster.by_leader(partitions)) {
      Request request = empty;
      for (const TopicPartition& partition : led) {
        entry_for(partition.topic, request.topics).partitions.push_back(add(partition));
      }
      for (const auto& topic : cluster.node(leader).call(request).topics) {
        for (const auto& answer : topic.partitions) {
          TopicPartition partition{topic.name, answer.partition_index};
          if (answer.error != ErrorCode::kNone) require_ok(answer.error, subject_of(partition));
          found[std::move(partition)] = read(answer);
        }
      }
    }
    return found;
  });
}

Offsets list_offsets(Cluster& cluster, const Partitions& partitions, Timestamp time,
                     IsolationLevel isolation) {
  return ask_leaders(
      cluster, partitions,
      ListOffsetsRequest{.isolation_level = isolation, .timeout_ms = cluster.timeout_ms()},
      [&](const TopicPartition& partition) {
        return ListOffsetsRequest::Partition{.partition_index = partition.index, .timestamp = time};
      },
      [](const auto& answer) { return answer.offset; });
}

}  // namespace

Partitions partitions_in(const Offsets& offsets) {
  Partitions partitions;
  for (const auto& [partition, offset] : offsets) partitions.push_back(partition);
  return partitions;
}

std::optional<Offset> offset_in(const Offsets& offsets, const TopicPartition& partition) {
  const auto found = offsets.find(partition);
  return found == offsets.end() ? std::nullopt : std::optional{found->second};
}

Offsets locate(Cluster& cluster, const Partitions& partitions, Place place, IsolationLevel isolation) {
  using enum Place::Kind;
  const auto list = [&](Timestamp time) { return list_offsets(cluster, partitions, time, isolation); };
  if (place == kStart) return list(ListOffsetsRequest::kEarliest);
  // The end comes first, so that a record that arrives between the two lookups is not passed over.
  Offsets found = list(ListOffsetsRequest::kLatest);
  if (place == kEnd) return found;
  if (place.kind == kTime) {
    for (const auto& [partition, offset] : list(std::max<Timestamp>(place.value, 0))) {
      if (offset != kNoOffset) found[partition] = offset;
    }
    return found;
  }
  for (const auto& [partition, start] : list(ListOffsetsRequest::kEarliest)) {
    const Offset end = std::max(found[partition], start);
    const std::int64_t records = std::min(place.value, end - start);
    found[partition] = place.kind == kOffset       ? std::clamp(Offset{place.value}, start, end)
                       : place.kind == kAfterStart ? start + records
                                                   : end - records;
  }
  return found;
}

Offsets committed_offsets(Cluster& cluster, const std::string& group, bool await_transactions) {
  const protocol::OffsetFetchRequest request{.group_id = group, .require_stable = await_transactions};
  return patiently(cluster, [&] {
    const auto reply = cluster.coordinator(group).call(request, kOffsetFetchVersion);
    const std::string subject = group_subject(group);
    require_ok(reply.error, subject);
    Offsets found;
    for (const auto& topic : reply.topics) {
      for (const auto& partition : topic.partitions) {
        require_ok(partition.error, subject);
        if (partition.committed_offset >= Offset{} || partition.committed_offset == kCommittedStart) {
          found[{topic.name, partition.partition_index}] = partition.committed_offset;
        }
      }
    }
    return found;
  });
}

void commit_offsets(Cluster& cluster, const std::string& group, const Offsets& offsets, const Committer& by) {
  protocol::OffsetCommitRequest request{
      .group_id = group, .generation_id_or_member_epoch = by.generation, .member_id = by.member_id};
  for (const auto& [partition, offset] : offsets) {
    entry_for(partition.topic, request.topics)
        .partitions.push_back(
            {.partition_index = partition.index, .committed_offset = offset, .committed_metadata = ""});
  }
  const std::string subject = group_subject(group);
  patiently(cluster, [&] {
    for (const auto& topic : cluster.coordinator(group).call(request, kOffsetCommitVersion).topics) {
      for (const auto& partition : topic.partitions) require_ok(partition.error, subject);
    }
  });
}

Offsets delete_records(Cluster& cluster, const Offsets& before) {
  using protocol::DeleteRecordsRequest;
  return ask_leaders(
      cluster, partitions_in(before), DeleteRecordsRequest{.timeout_ms = cluster.timeout_ms()},
      [&](const TopicPartition& partition) {
        return DeleteRecordsRequest::Partition{partition.index, before.at(partition)};
      },
      [](const auto& answer) { return answer.low_watermark; });
}

}  // namespace daftar::client
