#pragma once

#include <map>
#include <optional>
#include <string>

#include "daftar/client/cluster.h"

// Finding offsets in partitions, and a consumer group's commits.
namespace daftar::client {

using Offsets = std::map<TopicPartition, Offset>;

Partitions partitions_in(const Offsets& offsets);
std::optional<Offset> offset_in(const Offsets& offsets, const TopicPartition& partition);

// A place that has a meaning in any partition.
struct Place {
  enum class Kind { kAfterStart, kBeforeEnd, kOffset, kTime };

  Kind kind = Kind::kAfterStart;
  std::int64_t value = 0;  // Records, an offset or a timestamp.

  bool operator==(const Place&) const = default;
};
inline constexpr Place kStart{Place::Kind::kAfterStart};
inline constexpr Place kEnd{Place::Kind::kBeforeEnd};

// A time names the first record at or after it. What lies outside a partition comes to its start or its end.
Offsets locate(Cluster& cluster, const Partitions& partitions, Place place,
               protocol::IsolationLevel isolation = protocol::IsolationLevel::kReadUncommitted);

// The commits of a group, without the partitions that have none. A commit of -2 stands for the start.
inline constexpr Offset kCommittedStart{-2};
Offsets committed_offsets(Cluster& cluster, const std::string& group, bool await_transactions = false);

// Who commits. The default is no member, which a group takes only while it has none.
struct Committer {
  std::string member_id;
  std::int32_t generation = -1;
};
void commit_offsets(Cluster& cluster, const std::string& group, const Offsets& offsets,
                    const Committer& by = {});

// Deletes what lies before these offsets, and answers with each partition's new start.
Offsets delete_records(Cluster& cluster, const Offsets& before);

}  // namespace daftar::client
