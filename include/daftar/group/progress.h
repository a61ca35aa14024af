#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daftar/partition/topic.h"

namespace daftar::group {

// What kafkajs commits to mean "wherever the log starts".
inline constexpr Offset kAtLogStart{-2};

// How far a consumer group has come, by its committed offsets.
struct Progress {
  struct Partition {
    std::int32_t index = 0;
    Offset committed{};                     // Not negative, or kAtLogStart, which also stands for no commit.
    Timestamp committed_at = kNoTimestamp;  // So it stays if there is no commit.
    std::int64_t lost = 0;                  // Records that retention took before the group had read them.
  };
  struct Topic {
    partition::TopicPtr topic;
    std::vector<Partition> partitions;  // Ascending, and all in `topic`.
  };

  std::string group;
  std::vector<Topic> topics;  // By name.
};

// Records that retention has just taken from under a group.
struct Loss {
  std::string group;
  partition::TopicPtr topic;
  std::int32_t partition = 0;
  std::int64_t records = 0;
};

}  // namespace daftar::group
