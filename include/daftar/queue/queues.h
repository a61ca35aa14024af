#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/config/server_config.h"
#include "daftar/partition/topics.h"
#include "daftar/queue/status.h"
#include "daftar/queue/visit.h"
#include "daftar/replay/runtime.h"

namespace daftar::catalog {
class Catalog;
}
namespace daftar::storage {
class Store;
}

namespace daftar::queue {

// The hidden topic that holds every queue's state.
inline constexpr std::string_view kStateTopic = "__share_group_state";
inline constexpr TopicId kStateTopicId{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2}};

struct Surroundings {
  Environment environment;
  storage::Store& store;
  const partition::Topics& topics;
  catalog::Catalog& catalog;
  std::function<bool()> acls_enabled = [] { return false; };
  // Whether a group's jobs from `source` may go to `target`, which is `marked` if it is meant for dead
  // letters.
  std::function<Result<>(const std::string& group, std::string_view source, std::string_view target,
                         bool marked)>
      check_dead_letters = [](const auto&...) { return Result<>{}; };
};

// The jobs of every share group and every route. Any thread may call it. It must outlive the running of its
// environment's executors. What a call has changed or shows is durable when its ticket is committed.
class Queues {
 public:
  Queues(Surroundings outside, std::unique_ptr<replay::StateLog> log,
         const std::vector<config::Route>& routes);
  ~Queues();

  // A route that is left out keeps its progress, should it come back, but holds no retention.
  void set_routes(const std::vector<config::Route>& routes);

  // Fixes where a group starts in those of a topic's partitions that are new to it.
  Ticket open(std::string_view group, const partition::Topic& topic);

  // Takes a worker's session one step, and settles its acks. `settle` or `take` must follow, and gives the
  // ticket.
  Result<> visit(std::string_view group, Visit& visit);
  Ticket settle(std::string_view group);
  void take(std::string_view group, std::string_view member, Appetite appetite, OnDelivery deliver);
  // Notes a connection that a worker sends its heartbeats on.
  void see(std::string_view group, std::string_view member, ConnectionId connection);
  bool holds_jobs(std::string_view group, std::string_view member) const;
  // For each connection that a worker was seen on. Losing the one that it fetches on ends its session, unless
  // it is at work on a queue's slow job and has another.
  void disconnect(std::string_view group, std::string_view member, ConnectionId connection);
  // Answers every fetch at once and hands out no more. The connections that close from now on cost no
  // attempt.
  void stop();

  // Both forget all that the group knew of the partitions, but for its dead letters.
  Ticket seek(std::string_view group, const partition::Topic& topic, std::int32_t partition, Offset start);
  Ticket forget_topic(std::string_view group, const TopicId& topic);

  // These three take the name of a share group or, if there is none of that name, of a route. The first two
  // answer with how many letters they concern; a redrive goes on in the background, and across a restart.
  Result<replay::Held<std::int64_t>> redrive(std::string_view name);
  Result<replay::Held<std::int64_t>> purge(std::string_view name);
  replay::Held<std::optional<Status>> status(std::string_view name) const;
  replay::Held<std::vector<Status>> statuses() const;
  std::vector<std::string> topics_of(std::string_view name) const;
  // Where its dead letters go, and wherever else some still are.
  std::vector<std::string> dead_letter_topics_of(std::string_view name) const;

  // How far retention may move a partition's start, if it would move it to `proposed`. It waits for the disk.
  Offset hold(const PartitionId& partition, Offset proposed) const;

  // Each deletion belongs in the journal round that has its cause.
  Ticket group_deleted(std::string_view group);
  Ticket topic_deleted(const TopicId& topic);
  void topic_grew(std::string_view name);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::queue
