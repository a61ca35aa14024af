#pragma once

#include <atomic>
#include <memory>

#include "backlog.h"

namespace daftar::partition {
class Partition;
}

namespace daftar::queue {

// A queue's part in one partition. What is not const or atomic is guarded by the queue's lock.
struct Lane {
  // Lanes offer their jobs by their topic's urgency, and then take turns.
  struct Turn {
    std::size_t rank = 0;
    std::uint64_t last_served = 0;
    PartitionId id;
    auto operator<=>(const Turn&) const = default;
  };

  Lane(const PartitionId& partition_id, std::string topic_name, std::shared_ptr<partition::Partition> source,
       Offset start, const config::GroupConfig& config)
      : id(partition_id),
        topic(std::move(topic_name)),
        partition(std::move(source)),
        backlog(id, start, config),
        turn{.id = id} {}

  std::int64_t unread() const { return std::max<std::int64_t>(0, visible_end - backlog.read_end()); }

  const PartitionId id;
  const std::string topic;
  const std::shared_ptr<partition::Partition> partition;
  Backlog backlog;
  Offset visible_end{};
  Offset log_start{};
  Offset scouted_end{};  // No unread record before it has a delay that is running.

  bool reading = false;  // A chore of each kind is under way.
  bool burying = false;
  bool forwarding = false;
  bool resting = false;  // Its log could not be read just now.
  bool removed = false;
  std::atomic<bool> listening = false;  // It has room for more jobs, and wants to hear of the next.
  std::unique_ptr<storage::Watcher> watch;
  std::map<Offset, std::string> refusals;  // Why a route's target refused jobs, until they are buried.

  // How the board has it filed.
  Turn turn;
  bool stirred = false;
  Timestamp alarm = storage::kNever;
};

using LanePtr = std::shared_ptr<Lane>;

// Some of a lane's jobs, to be worked on without the lock.
struct Errand {
  Errand(LanePtr from, std::vector<Job> taken) : lane(std::move(from)), jobs(std::move(taken)) {
    for (const Job& job : jobs) {
      if (job.redriven) letters.emplace(job.offset, lane->backlog.jobs().letter_of(job));
    }
  }

  LanePtr lane;
  std::vector<Job> jobs;
  std::map<Offset, Address> letters;
};

}  // namespace daftar::queue
