#include "workloads.h"

#include <algorithm>
#include <ctime>
#include <deque>
#include <iostream>
#include <thread>

#include "committer.h"
#include "consumer.h"
#include "producer.h"

namespace daftar::load {
namespace {

using record::Codec;
using Steady = std::chrono::steady_clock;

constexpr std::int32_t kPartitions = 12;
constexpr double kMegabyte = 1e6;

struct Unit {
  std::string_view name;
  double per_link_work = 1;
};

// Of all the process's threads, in user and kernel mode. Zero is this process.
Seconds cpu_time(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &time) != 0) {
    throw std::runtime_error(fmt::format("there is no process {}", process));
  }
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

void pause_if_asked(const Plan& plan) {
  if (!plan.pause) return;
  std::cout << '\n' << std::flush;
  if (std::string line; !std::getline(std::cin, line)) throw std::runtime_error("the input ended in a pause");
}

Seconds percentile(std::vector<Seconds>& latencies, std::ptrdiff_t percent) {
  if (latencies.empty()) throw std::runtime_error("no request was timed");
  const auto found = latencies.begin() + std::ssize(latencies) * percent / 100;
  std::ranges::nth_element(latencies, found);
  return *found;
}

// Starts when it is made.
class Stopwatch {
 public:
  explicit Stopwatch(const Plan& plan) : plan_(plan) {
    pause_if_asked(plan);
    start_ = Steady::now();
    load_cpu_ = cpu_time(0);
    if (plan.broker_pid) broker_cpu_ = cpu_time(*plan.broker_pid);
  }

  bool expired() const { return Steady::now() - start_ >= plan_.duration; }

  Measurement stop(const Unit& unit, std::uint64_t link_work) const {
    Measurement result{unit.name, unit.per_link_work * static_cast<double>(link_work), Steady::now() - start_,
                       cpu_time(0) - load_cpu_};
    if (plan_.broker_pid) result.broker_cpu = cpu_time(*plan_.broker_pid) - broker_cpu_;
    pause_if_asked(plan_);
    return result;
  }

 private:
  const Plan& plan_;
  Steady::time_point start_;
  Seconds load_cpu_{};
  Seconds broker_cpu_{};
};

// Links of one kind that act together.
template <class Member>
class Crew {
 public:
  explicit Crew(const Loop& loop) : loop_(loop) {}

  void add(auto&&... arguments) { loop_.add(members_.emplace_back(arguments...)); }
  std::deque<Member>& members() { return members_; }

  void allow(std::uint64_t requests_each) {
    for (Member& member : members_) member.allow(requests_each);
  }
  void drain() {
    while (!std::ranges::all_of(members_, &Link::idle)) loop_.turn();
  }
  void run(std::uint64_t requests_each) {
    allow(requests_each);
    drain();
  }

  Measurement run_flat_out(const Plan& plan, const Unit& unit) {
    const std::uint64_t before = work();
    const Stopwatch watch{plan};
    allow(Link::kUnlimited);
    while (!watch.expired()) loop_.turn();
    run(0);
    return watch.stop(unit, work() - before);
  }

  // An open loop: a request falls due at every `interval`, for each member in turn, whatever has been
  // answered.
  Measurement run_paced(const Plan& plan, const Unit& unit, Seconds interval) {
    const std::uint64_t before = work();
    const Stopwatch watch{plan};
    const auto start = Steady::now();
    for (std::size_t sent = 0; interval * sent < plan.duration; ++sent) {
      const auto due = start + std::chrono::duration_cast<Steady::duration>(interval * sent);
      do {
        loop_.turn_within(std::max(due - Steady::now(), Steady::duration{}));
      } while (Steady::now() < due);
      members_[sent % members_.size()].allow_one(due);
    }
    drain();
    Measurement result = watch.stop(unit, work() - before);
    std::vector<Seconds> latencies;
    for (const Member& member : members_)
      std::ranges::copy(member.latencies(), std::back_inserter(latencies));
    result.median_latency = percentile(latencies, 50);
    result.p99_latency = percentile(latencies, 99);
    return result;
  }

 private:
  std::uint64_t work() const {
    std::uint64_t total = 0;
    for (const Member& member : members_) total += member.work();
    return total;
  }

  const Loop& loop_;
  std::deque<Member> members_;
};

// Repeats `sample`, which returns one latency. The first is not counted, as it opens the partition's files.
Measurement median_latency(const Plan& plan, const std::function<Seconds()>& sample) {
  sample();
  std::vector<Seconds> latencies;
  const Stopwatch watch{plan};
  do {
    latencies.push_back(sample());
  } while (!watch.expired());
  Measurement result = watch.stop({"records"}, latencies.size());
  result.median_latency = percentile(latencies, 50);
  return result;
}

void write_backlog(ScratchTopic& topic, std::size_t megabytes) {
  const ProduceShape shape{.in_flight = 5,
                           .batches = std::min(kPartitions, topic.partitions()),
                           .records = 16,
                           .record_bytes = kKiB};
  const Loop loop;
  Crew<Producer> producer{loop};
  producer.add(topic, shape, 0);
  producer.run(megabytes * 1'000'000 /
               (shape.record_bytes * static_cast<std::size_t>(shape.records * shape.batches)));
  topic.verify_ends();
}

Workload produce(const Unit& unit, std::int32_t usual_partitions, std::int32_t connections,
                 const ProduceShape& shape) {
  const auto run = [=](const Plan& plan) {
    const std::int32_t partitions = plan.partitions.value_or(usual_partitions);
    if (partitions < shape.batches)
      throw std::runtime_error(fmt::format("this workload needs at least {} partitions", shape.batches));
    ScratchTopic topic{plan.target, partitions, plan.topic_configs};
    if (plan.backlog_megabytes) write_backlog(topic, *plan.backlog_megabytes);
    const Loop loop;
    Crew<Producer> producers{loop};
    for (std::int32_t i = 0; i < plan.connections.value_or(connections); ++i) producers.add(topic, shape, i);
    // A producer's first batch in each partition costs what no later one does, so it is not timed.
    producers.run(static_cast<std::uint64_t>(partitions / shape.batches));
    const double work_each = unit.per_link_work * shape.batches * shape.records;
    const Measurement result = plan.rate ? producers.run_paced(plan, unit, Seconds{work_each / *plan.rate})
                                         : producers.run_flat_out(plan, unit);
    topic.verify_ends();
    return result;
  };
  return {run, {"--rate", "--partitions", "--connections", "--backlog"}};
}

Measurement commit(const Plan& plan) {
  constexpr std::int32_t kConnections = 32;
  constexpr std::int32_t kOffsetsEach = 3;
  const std::int32_t groups = plan.groups.value_or(kConnections);
  ScratchTopic topic{plan.target, kPartitions, plan.topic_configs};
  const Loop loop;
  Crew<Committer> committers{loop};
  for (std::int32_t i = 0; i < std::min(groups, kConnections); ++i) committers.add(topic);
  for (std::int32_t i = 0; i < groups; ++i)
    committers.members()[static_cast<std::size_t>(i % kConnections)].add_group(i, kOffsetsEach);
  committers.run(static_cast<std::uint64_t>((groups + kConnections - 1) / kConnections));
  const Measurement result = committers.run_flat_out(plan, {"commits"});
  for (Committer& committer : committers.members()) committer.verify_and_delete();
  return result;
}

Measurement replay(const Plan& plan) {
  constexpr std::int32_t kShare = kPartitions / 2;
  constexpr std::uint32_t kBacklogMegabytes = 600;
  ScratchTopic topic{plan.target, kPartitions, plan.topic_configs};
  write_backlog(topic, plan.backlog_megabytes.value_or(kBacklogMegabytes));
  const Loop loop;
  Crew<Consumer> consumers{loop};
  for (const std::int32_t first : {0, kShare})
    consumers.add(topic, first, kShare, Consumer::AtEnd::kStartOver);
  while (!std::ranges::all_of(consumers.members(), &Consumer::has_read_all)) consumers.run(1);
  return consumers.run_flat_out(plan, {"MB", 1 / kMegabyte});
}

// From sending one record until its acknowledgement, or with `waiting` consumers, until they all have it.
Workload latency(std::int32_t waiting) {
  const auto run = [=](const Plan& plan) {
    constexpr Millis kTimeToPark{2};
    ScratchTopic topic{plan.target, 1, plan.topic_configs};
    const Loop loop;
    Crew<Producer> producer{loop};
    producer.add(topic, ProduceShape{}, 0);
    Crew<Consumer> consumers{loop};
    for (std::int32_t i = 0; i < waiting; ++i) consumers.add(topic, 0, 1, Consumer::AtEnd::kWait);

    const Measurement result = median_latency(plan, [&] {
      consumers.allow(1);
      if (waiting > 0) std::this_thread::sleep_for(kTimeToPark);
      const auto start = Steady::now();
      producer.allow(1);
      waiting > 0 ? consumers.drain() : producer.drain();
      const Seconds taken = Steady::now() - start;
      producer.drain();
      return taken;
    });
    topic.verify_ends();
    if (!std::ranges::all_of(consumers.members(), &Consumer::has_read_all)) {
      throw std::runtime_error("the consumers did not get exactly the acknowledged records");
    }
    return result;
  };
  return {run};
}

}  // namespace

const std::map<std::string, Workload>& workloads() {
  static const std::map<std::string, Workload> table{
      // The unit, partitions, connections, and {in flight, batches, records, their size, codec}.
      {"bulk", produce({"MB", kKiB / kMegabyte}, kPartitions, 4, {5, 3, 250, kKiB})},
      {"mid", produce({"records"}, kPartitions, 8, {5, 4, 120, 120})},
      {"lz4", produce({"records"}, kPartitions, 4, {5, 3, 500, 200, Codec::kLz4})},
      {"zstd", produce({"records"}, kPartitions, 4, {5, 3, 500, 200, Codec::kZstd})},
      {"single", produce({"requests"}, kPartitions, 64, {1, 1, 1, 200})},
      {"wide", produce({"records"}, 1000, 8, {5, 50, 2, 300})},
      {"commit", {commit, {"--groups"}}},
      {"replay", {replay, {"--backlog"}}},
      {"lone", latency(0)},
      {"tail", latency(8)},
  };
  return table;
}

}  // namespace daftar::load
