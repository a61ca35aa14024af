#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "../../tests/support/fake_topics.h"
#include "daftar/base/log.h"
#include "daftar/group/coordinator.h"

// The coordinator's own share of a request: no socket, no codec and no disk.
namespace daftar::group {
namespace {

class DiscardingLog final : public replay::StateLog {
 public:
  Ticket append(std::span<const replay::Entry> entries) override {
    benchmark::DoNotOptimize(entries.data());
    return {};
  }
  void replay(const std::function<void(ByteView, std::optional<ByteView>)>&) override {}
};

// Time moves at every reading, so each request moves a session's deadline. No timer ever fires.
class Surroundings final : public Clock, public Random, public Executor {
 public:
  Timestamp wall() const override { return ticks_; }
  Instant now() const override { return Instant{Millis{++ticks_}}; }
  std::uint64_t next() override { return static_cast<std::uint64_t>(++ticks_); }
  void post(Task) override {}
  void post_after(Millis, Task) override {}

 private:
  mutable std::int64_t ticks_ = 0;
};

// Stable groups of one size, and a commit of three offsets for each member.
class Groups {
 public:
  Groups(std::int64_t count, std::int64_t size) {
    logging::set_level(logging::Level::kWarn);
    topics_.serve("order-events-by-customer", surroundings_.uuid(), 3, {});
    const auto config = std::make_shared<const config::BrokerConfig>(config::default_broker_config());
    std::vector<std::unique_ptr<replay::StateLog>> logs(
        static_cast<std::size_t>(config->offsets_topic_num_partitions));
    for (auto& log : logs) log = std::make_unique<DiscardingLog>();
    coordinator = std::make_unique<Coordinator>(
        Environment{surroundings_, surroundings_, surroundings_, surroundings_, surroundings_},
        [config] { return config; }, topics_, std::move(logs));
    for (std::int64_t i = 0; i < count; ++i) form(fmt::format("order-confirmation-{}", i), size);
  }

  std::unique_ptr<Coordinator> coordinator;
  std::vector<protocol::OffsetCommitRequest> commits;

 private:
  void form(const std::string& group, std::int64_t size) {
    protocol::JoinGroupRequest request{group, 1'800'000, 1'800'000, "", {}, "consumer", {{"range", ""}}};
    const auto remember = [&](const protocol::JoinGroupResponse& joined, Ticket) {
      commits.push_back({group,
                         joined.generation_id,
                         joined.member_id,
                         {},
                         -1,
                         {{"order-events-by-customer", {}, {{0}, {1}, {2}}}}});
    };
    // The first to join leads. It joins again once the others wait.
    std::string leader;
    coordinator->join({3, "bench"}, request, [&](const auto& joined, Ticket) { leader = joined.member_id; });
    for (std::int64_t i = 1; i < size; ++i) coordinator->join({3, "bench"}, request, remember);
    request.member_id = leader;
    coordinator->join({3, "bench"}, request, remember);
    coordinator->sync({group, commits.back().generation_id_or_member_epoch, leader},
                      [](const auto&, Ticket) {});
  }

  Surroundings surroundings_;
  testing::FakeTopics topics_;
};

// `send(coordinator, commit)` gives the error.
template <class Send>
void from_each_member(benchmark::State& state, Send send) {
  const Groups groups{state.range(0), state.range(1)};
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    if (send(*groups.coordinator, groups.commits[next++ % groups.commits.size()]) != ErrorCode::kNone) {
      state.SkipWithError("the request was refused");
      break;
    }
  }
  state.SetItemsProcessed(state.iterations());
}

void commit_three_offsets(benchmark::State& state) {
  from_each_member(state, [](Coordinator& coordinator, const protocol::OffsetCommitRequest& commit) {
    return coordinator.commit_offsets(commit, 9).reply.topics[0].partitions[0].error;
  });
}
BENCHMARK(commit_three_offsets)
    ->ArgNames({"groups", "members"})
    ->Args({32, 1})
    ->Args({10'000, 1})
    ->Args({1, 1'000});

void heartbeat(benchmark::State& state) {
  from_each_member(state, [](Coordinator& coordinator, const protocol::OffsetCommitRequest& commit) {
    return coordinator.heartbeat({commit.group_id, commit.generation_id_or_member_epoch, commit.member_id})
        .reply.error;
  });
}
BENCHMARK(heartbeat)->ArgNames({"groups", "members"})->Args({32, 1})->Args({1, 1'000});

}  // namespace
}  // namespace daftar::group
