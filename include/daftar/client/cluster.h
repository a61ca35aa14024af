#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daftar/client/connection.h"
#include "daftar/config/server_config.h"
#include "daftar/protocol/metadata.h"

namespace daftar::client {

using NodeId = std::int32_t;

struct TopicPartition {
  std::string topic;
  std::int32_t index = 0;
  auto operator<=>(const TopicPartition&) const = default;
};
using Partitions = std::vector<TopicPartition>;

std::string subject_of(const TopicPartition& partition);
// Throws Error unless a topic of `count` partitions has this one.
void require_partition(std::string_view topic, std::int32_t index, std::size_t count);

struct Options {
  std::vector<config::Endpoint> brokers;  // Any one that answers tells of the rest.
  Access access;
  Millis timeout{30'000};                          // For a reply, and for a failure to pass.
  std::function<void(const std::string&)> notice;  // Told of trouble that is not a failure yet.
};

// Knows who leads and who coordinates what, and keeps a connection to each. For one thread.
//
// A reference that it returns lasts until its next call.
class Cluster {
 public:
  using Topic = protocol::MetadataResponse::Topic;

  // How often those that run for long look for new partitions.
  static constexpr Millis kMetadataAge{5000};

  explicit Cluster(Options options) : options_(std::move(options)) {}

  const Options& options() const { return options_; }
  std::int32_t timeout_ms() const { return static_cast<std::int32_t>(options_.timeout.count()); }

  // Asks afresh about these topics, or about all. Each one's partitions are in order.
  protocol::MetadataResponse metadata(const std::optional<std::vector<std::string>>& topics,
                                      bool create = false);
  // Of all topics; the brokers' own only if asked for.
  std::vector<std::string> topic_names(bool internal = false);
  // These throw Refused for a topic or a partition that does not exist.
  const Topic& topic(const std::string& name);
  Partitions partitions_of(const std::string& name);
  Partitions partitions_of(const std::vector<std::string>& topics);
  NodeId leader_of(const TopicPartition& partition);
  std::map<NodeId, Partitions> by_leader(const Partitions& partitions);
  // Those that exist, may be seen and are led.
  Partitions with_leaders(Partitions partitions);
  NodeId coordinator_of(const std::string& group);
  std::vector<NodeId> nodes();

  Connection& any();
  Connection& node(NodeId id);
  Connection& controller();
  Connection& coordinator(const std::string& group) { return node(coordinator_of(group)); }
  // A connection of the caller's own, for requests that stay in flight.
  std::unique_ptr<Connection> dial(NodeId id);

  // Drops what it knows of leaders and coordinators.
  void forget();

 private:
  const config::Endpoint& endpoint_of(NodeId id);
  std::unique_ptr<Connection> dial(const config::Endpoint& endpoint) const;
  Connection& connection_to(const config::Endpoint& endpoint);

  Options options_;
  std::map<std::string, std::unique_ptr<Connection>> connections_;  // By address.
  std::map<NodeId, config::Endpoint> nodes_;
  NodeId controller_ = -1;
  std::map<std::string, Topic, std::less<>> topics_;
  std::map<std::string, NodeId> coordinators_;
};

// Sees a run of failures out, until the cluster's timeout.
class Patience {
 public:
  // A request whose connection was lost may have taken effect, so only some may be sent again.
  enum class With { kRefusals, kDisconnectionsToo };

  Patience(Cluster& cluster, With what) : cluster_(cluster), what_(what), limit_(cluster.options().timeout) {}

  // Runs `attempt` until it returns. Between tries it calls `recover`, pauses, and has the cluster forget.
  template <class Attempt>
  auto retry(const Attempt& attempt, const std::function<void()>& recover = {}) {
    while (true) {
      try {
        return attempt();
      } catch (const Error&) {
        if (recover) recover();
        bear();
      }
    }
  }

  // In a catch block: pauses if the failure may pass and there is time left, and otherwise throws it on.
  void bear();
  // Ends the run of failures.
  void relax() { run_.reset(); }
  void never_give_up() { limit_.reset(); }

 private:
  struct Run {
    Deadline began;
    bool noticed = false;
  };

  Cluster& cluster_;
  With what_;
  std::optional<Millis> limit_;
  std::optional<Run> run_;
};

// For a request that a moved leader or coordinator may refuse.
template <class Attempt>
auto patiently(Cluster& cluster, const Attempt& attempt) {
  return Patience{cluster, Patience::With::kRefusals}.retry(attempt);
}

// The last of a request's topics, which is first added unless it has this name.
template <class Topic>
Topic& entry_for(const std::string& name, std::vector<Topic>& topics,
                 std::string Topic::* field = &Topic::name) {
  if (topics.empty() || topics.back().*field != name) topics.emplace_back().*field = name;
  return topics.back();
}

}  // namespace daftar::client
