#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/group/coordinator.h"
#include "support/fake_state_log.h"
#include "support/fake_topics.h"
#include "support/simulation.h"

namespace daftar::group {

using namespace std::chrono_literals;
using enum ErrorCode;

// The bytes of the consumer protocol.
Bytes subscription(const std::vector<std::string>& topics);
Bytes assignment(const std::string& topic, const std::vector<std::int32_t>& partitions);

// An answer that may not have come yet.
template <class Response>
struct Awaited {
  std::optional<Response> response;
  Ticket ticket{};
  int calls = 0;
};

// One client of a group. It remembers what it was last told, as a real one does.
struct Client {
  std::string name;
  std::string group = "email";
  std::optional<std::string> instance;
  std::int16_t version = 9;
  std::string protocol_type = "consumer";
  std::vector<protocol::JoinGroupRequest::Protocol> protocols{{"range", subscription({"orders"})}};
  std::int32_t session_ms = 10'000;
  std::int32_t rebalance_ms = 60'000;

  std::string id;
  std::int32_t generation = -1;
  std::shared_ptr<Awaited<protocol::JoinGroupResponse>> join;
  std::shared_ptr<Awaited<protocol::SyncGroupResponse>> sync;

  bool waits() const { return (join && !join->response) || (sync && !sync->response); }
  const protocol::JoinGroupResponse& joined() const { return join->response.value(); }
  const protocol::SyncGroupResponse& synced() const { return sync->response.value(); }
};

using Assignments = std::vector<protocol::SyncGroupRequest::Assignment>;

// A coordinator with the topics `orders` and `refunds`, of three partitions each. Every story ends by
// checking that a restart, before and after compaction, shows what the live coordinator did.
class GroupStory : public ::testing::Test {
 protected:
  explicit GroupStory(std::size_t shards = 1, std::uint64_t seed = 1);
  void TearDown() override;

  void restart();
  void make_topic(const std::string& name, std::int32_t partitions);
  void delete_topic(const std::string& name);

  // Sends one JoinGroup.
  void send_join(Client& client);
  // The same, and another if the first only gave the client an id.
  void join(Client& client);
  void sync(Client& client, const Assignments& assignments = {});
  ErrorCode heartbeat(const Client& client);
  ErrorCode leave(const Client& client);
  // Makes a stable group of them. The first is its leader, and each is assigned its own name.
  void form(const std::vector<Client*>& clients);
  // Lets time pass while the clients send heartbeats.
  void pass(Millis duration, const std::vector<const Client*>& alive = {});

  static protocol::OffsetCommitRequest commit_request(const Client& client, const std::string& topic,
                                                      std::int64_t offset);
  // For the first partition in the request.
  ErrorCode commit(const protocol::OffsetCommitRequest& request, std::int16_t version = 9);
  // Both are about partition 0.
  ErrorCode commit(const Client& client, std::int64_t offset, const std::string& topic = "orders");
  std::int64_t committed(const std::string& topic = "orders", const std::string& group = "email");

  protocol::DescribeGroupsResponse::Group describe(const std::string& group = "email");
  std::string state(const std::string& group = "email") { return describe(group).group_state; }
  // All that a restart must keep: each group's offsets, and its members unless it is rebalancing.
  std::map<std::string, std::string> picture();

  // The timers of the simulation, counted.
  struct Timers final : Executor {
    explicit Timers(Executor& real) : inner(real) {}
    void post(Task task) override { inner.post(std::move(task)); }
    void post_after(Millis delay, Task task) override;

    Executor& inner;
    int posted = 0;
    int outstanding = 0;
    int epoch = 0;  // A restart drops the timers of the coordinator before.
  };

  testing::Simulation simulation;
  Timers timers{simulation.environment().timers};
  testing::FakeTopics topics;
  config::BrokerConfig config;
  std::vector<testing::StoredEntries> logs;
  std::unique_ptr<Coordinator> groups;
};

}  // namespace daftar::group
