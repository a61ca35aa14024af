#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "story.h"

namespace daftar::group {
namespace {

// Clients join, die, leave and commit at random while the broker restarts and its log is compacted.
class Churn : public GroupStory, public ::testing::WithParamInterface<std::uint64_t> {
 protected:
  static constexpr std::size_t kSeats = 6;

  Churn() : GroupStory(1, GetParam()) {
    config.group_initial_rebalance_delay = simulation.below(2) == 0 ? 0s : 3s;
    for (std::size_t seat = 0; seat < kSeats; ++seat) seats.push_back(&hire(seat));
  }

  // The first two seats are static.
  Client& hire(std::size_t seat) {
    Client& client = clients.emplace_back(Client{.name = fmt::format("client{}", clients.size())});
    if (seat < 2) client.instance = fmt::format("pod-{}", seat);
    client.version = static_cast<std::int16_t>(seat < 2 ? 5 + simulation.below(5) : simulation.below(10));
    client.rebalance_ms = 20'000;
    client.protocols.push_back({"sticky", subscription({"orders"})});
    if (simulation.below(2) == 0) std::ranges::reverse(client.protocols);
    return client;
  }

  // What a real client would do next.
  void step(Client& client) {
    if (client.waits()) return;
    ErrorCode error = client.join ? client.joined().error : kUnknownMemberId;
    if (error == kNone && !client.sync) return send_sync(client);
    if (error == kNone) error = client.synced().error;
    if (error == kNone) error = heartbeat(client);
    if (error == kNone) return;
    ASSERT_NE(error, kFencedInstanceId);
    if (error == kUnknownMemberId) client.id.clear();
    send_join(client);
    calls.emplace_back(client.join, &client.join->calls);
  }

  void send_sync(Client& client) {
    Assignments assignments;
    for (const auto& member : client.joined().members) {
      assignments.push_back({member.member_id, fmt::format("generation {}", client.generation)});
    }
    if (!assignments.empty() && !client.joined().skip_assignment) {
      EXPECT_TRUE(led.insert(client.generation).second) << "generation " << client.generation << " is reused";
    }
    sync(client, assignments);
    calls.emplace_back(client.sync, &client.sync->calls);
  }

  // By anyone who ever had a generation, the dead too.
  void commit_at_random() {
    const Client& client = clients[simulation.below(clients.size())];
    const auto offset = static_cast<std::int64_t>(simulation.below(1'000));
    if (client.generation < 0 || commit(client, offset) != kNone) return;
    EXPECT_GE(client.generation, led.empty() ? 0 : *led.rbegin()) << "a zombie committed";
    acknowledged = offset;
  }

  void disturb() {
    const std::size_t seat = simulation.below(kSeats);
    const std::uint64_t dice = simulation.below(100);
    if (dice < 3) {
      if (dice == 0 && !seats[seat]->id.empty()) leave(*seats[seat]);
      seats[seat] = &hire(seat);
    } else if (dice < 5) {
      if (dice == 3) logs[0].compact();
      restart();
    } else if (dice < 15) {
      simulation.advance(Millis{simulation.below(4'000)});
    } else if (dice < 30) {
      commit_at_random();
    } else {
      step(*seats[seat]);
    }
  }

  std::deque<Client> clients;
  std::vector<Client*> seats;  // The living.
  std::vector<std::shared_ptr<const int>> calls;
  std::set<std::int32_t> led;  // The generations that a leader has assigned for.
  std::int64_t acknowledged = -1;
};

TEST_P(Churn, EveryoneIsAnsweredOnceNoCommitIsLostAndTheGroupSettles) {
  SCOPED_TRACE(fmt::format("seed {}", GetParam()));
  for (int i = 0; i < 1'500; ++i) {
    disturb();
    ASSERT_EQ(committed(), acknowledged);
    ASSERT_LE(timers.outstanding, 5);
  }
  for (int second = 0; second < 90; ++second) {
    for (Client* client : seats) step(*client);
    simulation.advance(1s);
  }

  EXPECT_EQ(state(), "Stable");
  EXPECT_EQ(describe().members.size(), kSeats);
  for (const Client* client : seats) {
    EXPECT_EQ(heartbeat(*client), kNone);
    EXPECT_EQ(client->synced().assignment, fmt::format("generation {}", client->generation));
  }
  for (const auto& count : calls) EXPECT_EQ(*count, 1);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Churn, ::testing::Range<std::uint64_t>(1, 41));

}  // namespace
}  // namespace daftar::group
