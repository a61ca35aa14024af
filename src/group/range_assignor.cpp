#include <algorithm>
#include <numeric>
#include <tuple>

#include "assignor.h"

namespace daftar::group {
namespace {

// Static members come first, by instance id, so that their restarts move nothing.
std::vector<std::size_t> pecking_order(const AssignmentProblem& problem) {
  std::vector<std::size_t> order(problem.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t member) {
    const auto& instance = problem.members[member].instance;
    return std::tuple{!instance, instance.value_or(""), member};
  });
  return order;
}

// What remains of a topic while it is being cut.
struct Rest {
  std::int32_t next = 0;
  std::int32_t takers = 0;
};

}  // namespace

Shares assign_ranges(const AssignmentProblem& problem) {
  std::vector<std::int32_t> members_of(problem.subscriptions.size());
  for (const auto& member : problem.members) ++members_of[member.subscription];
  std::vector<Rest> rests(problem.topics.size());
  for (std::size_t subscription = 0; subscription < members_of.size(); ++subscription) {
    for (const std::size_t topic : problem.subscriptions[subscription]) {
      rests[topic].takers += members_of[subscription];
    }
  }

  // A topic that has run out is struck off, so that many members of many small topics cost no product.
  std::vector<std::vector<std::size_t>> open = problem.subscriptions;
  Shares shares(problem.members.size());
  for (const std::size_t member : pecking_order(problem)) {
    std::vector<std::size_t>& topics = open[problem.members[member].subscription];
    std::erase_if(topics,
                  [&](std::size_t topic) { return rests[topic].next == problem.topics[topic].partitions; });
    for (const std::size_t topic : topics) {
      const auto& [id, partitions] = problem.topics[topic];
      auto& [next, takers] = rests[topic];
      const std::int32_t end = next + (partitions - next + takers - 1) / takers;
      for (std::int32_t index = next; index < end; ++index) shares[member].push_back({id, index});
      next = end;
      --takers;
    }
  }
  return shares;
}

}  // namespace daftar::group
