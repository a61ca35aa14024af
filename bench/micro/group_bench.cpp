#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <random>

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
  void pass(Millis duration) { ticks_ += duration.count(); }

 private:
  mutable std::int64_t ticks_ = 0;
};

// Stable groups of one size, and a commit of three offsets for each member.
class Groups {
 public:
  Groups(std::int64_t count, std::int64_t size) {
    logging::set_level(logging::Level::kWarn);
    topics_.serve("order-events-by-customer", surroundings_.uuid(), 3, {});
    auto config = std::make_shared<const config::BrokerConfig>(config::default_broker_config());
    std::vector<std::unique_ptr<replay::StateLog>> logs(
        static_cast<std::size_t>(config->offsets_topic_num_partitions));
    for (auto& log : logs) log = std::make_unique<DiscardingLog>();
    coordinator = std::make_unique<Coordinator>(
        Environment{surroundings_, surroundings_, surroundings_, surroundings_, surroundings_},
        [config]() mutable { return config; }, topics_, std::move(logs));
    for (std::int64_t i = 0; i < count; ++i) form(fmt::format("order-confirmation-{}", i), size);
  }

  void add_topic(const std::string& name, std::int32_t partitions) {
    topics_.serve(name, surroundings_.uuid(), partitions, {});
  }
  void pass(Millis duration) { surroundings_.pass(duration); }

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

// One KIP-848 group over 10,000 partitions in 100 topics. Members come in `kinds`, and each kind but the
// first subscribes to its own half of the topics.
class Consumers {
 public:
  Consumers(std::int64_t size, std::int64_t kinds, const std::string& assignor) {
    for (int topic = 0; topic < kTopics; ++topic) groups_.add_topic(fmt::format("topic-{}", topic), 100);
    for (std::int64_t i = 0; i < size; ++i) {
      std::mt19937 random{static_cast<std::uint32_t>(i % kinds)};
      std::vector<std::string> names;
      for (int topic = 0; topic < kTopics; ++topic) {
        if (i % kinds == 0 || random() % 2 == 0) names.push_back(fmt::format("topic-{}", topic));
      }
      members.push_back({"billing",
                         fmt::format("member-{}", i),
                         0,
                         {},
                         {},
                         300'000,
                         names,
                         {},
                         assignor,
                         std::vector<Request::Topic>{}});
    }
    // Each says that it owns nothing, so what it must give up is free at once.
    for (int round = 0; round < 4; ++round) {
      for (Request& member : members) member.member_epoch = send(member).member_epoch;
      groups_.pass(std::chrono::seconds{1});
    }
  }

  using Request = protocol::ConsumerGroupHeartbeatRequest;
  Request::Response send(const Request& request) const {
    return groups_.coordinator->heartbeat({1, "bench"}, request, kConfig).reply;
  }
  void pass(Millis duration) { groups_.pass(duration); }

  std::vector<Request> members;

 private:
  static constexpr int kTopics = 100;
  static constexpr config::GroupConfig kConfig{.consumer_session_timeout = std::chrono::seconds{45}};

  Groups groups_{0, 0};
};

void consumer_heartbeat(benchmark::State& state) {
  Consumers group{state.range(0), 1, "uniform"};
  for (auto& member : group.members) member = {member.group_id, member.member_id, member.member_epoch};
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    if (group.send(group.members[next++ % group.members.size()]).error != ErrorCode::kNone) {
      state.SkipWithError("the request was refused");
      break;
    }
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(consumer_heartbeat)->ArgName("members")->Arg(1)->Arg(1'000);

// A member leaves and joins again, for which the assignor runs once.
void consumer_rejoin(benchmark::State& state, const std::string& assignor) {
  Consumers group{1'000, state.range(0), assignor};
  Consumers::Request join = group.members.back();
  join.member_epoch = 0;
  std::int32_t epoch = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    group.send({join.group_id, join.member_id, -1});
    group.pass(std::chrono::seconds{1});
    if (const std::int32_t before = std::exchange(epoch, group.send(join).member_epoch); epoch <= before) {
      state.SkipWithError("the assignor did not run");
      break;
    }
  }
}
BENCHMARK_CAPTURE(consumer_rejoin, uniform, "uniform")
    ->ArgName("kinds")
    ->Arg(1)
    ->Arg(10)
    ->Arg(1'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(consumer_rejoin, range, "range")
    ->ArgName("kinds")
    ->Arg(1)
    ->Arg(1'000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace daftar::group
