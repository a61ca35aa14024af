#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "scratch_topic.h"

namespace daftar::load {

struct Plan {
  Target target;
  Seconds duration{3};
  TopicConfigs topic_configs;
  std::optional<pid_t> broker_pid;
  bool pause = false;  // At each end of the timed part, for whoever watches the broker.

  // In place of a workload's own.
  std::optional<double> rate;
  std::optional<std::int32_t> partitions;
  std::optional<std::int32_t> connections;
  std::optional<std::int32_t> groups;
  std::optional<std::uint32_t> backlog_megabytes;
};

// Of the timed part of a run, from its first request to its last reply.
struct Measurement {
  std::string_view unit;
  double work = 0;
  Seconds elapsed{};
  Seconds load_cpu{};
  std::optional<Seconds> broker_cpu;
  std::optional<Seconds> median_latency;
  std::optional<Seconds> p99_latency;  // Only if it was paced.
};

// Makes a topic, runs the load, checks the broker's state against its replies, and deletes the topic. Throws
// if anything was refused or is amiss.
struct Workload {
  std::function<Measurement(const Plan&)> run;
  std::set<std::string> options;  // Those that it heeds, of the ones that not all workloads do.
};

const std::map<std::string, Workload>& workloads();

}  // namespace daftar::load
