#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "partition_ids.h"

// The ways to share out a group's partitions. Each gives every partition of a subscribed topic to one of its
// subscribers, or in a share group to at least one, and changes nothing when it is run on its own result.
namespace daftar::group {

inline constexpr std::string_view kUniform = "uniform";
inline constexpr std::string_view kRange = "range";
inline constexpr std::string_view kSimple = "simple";
inline constexpr std::string_view kAll = "all";

struct AssignmentProblem {
  struct Topic {
    TopicId id;
    std::int32_t partitions = 0;

    auto operator<=>(const Topic&) const = default;
  };

  struct Member {
    std::optional<std::string_view> instance;
    std::size_t subscription = 0;
    std::span<const PartitionId> had;  // Its share so far, which may no longer exist or be its to have.
  };

  std::vector<Topic> topics;                            // Sorted. Each has a subscriber.
  std::vector<std::vector<std::size_t>> subscriptions;  // Each is sorted, and indexes `topics`.
  std::vector<Member> members;                          // Sorted by id.
};

// A share for each member, in the problem's order.
using Shares = std::vector<PartitionIds>;

// No member has a partition that a member with two fewer could take, and partitions move only for that. Among
// members that subscribe alike, as few move as possible.
Shares assign_uniformly(const AssignmentProblem& problem);

// Cuts each topic into one run for each subscriber, so that topics of one size are co-partitioned.
Shares assign_ranges(const AssignmentProblem& problem);

// For share groups. Each subscriber of a topic has at least one of its partitions, and no partition has more
// members than that takes. A member keeps what it can, so that no partition goes unread while they learn.
Shares assign_simply(const AssignmentProblem& problem);

// For queues. Each member has every partition that it subscribes to, so no job waits while a worker is idle.
Shares assign_all(const AssignmentProblem& problem);

}  // namespace daftar::group
