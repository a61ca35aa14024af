#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "scratch_topic.h"

namespace daftar::load {

using Seconds = std::chrono::duration<double>;

struct Plan {
  Target target;
  Seconds duration{3};
  TopicConfigs topic_configs;
  std::optional<pid_t> broker_pid;
};

// Of the timed part of a run, from its first request to its last reply.
struct Measurement {
  std::string_view unit;
  double work = 0;
  Seconds elapsed{};
  Seconds load_cpu{};
  std::optional<Seconds> broker_cpu;
  std::optional<Seconds> median_latency;
};

// Makes a topic, runs the load, checks the broker's state against its replies, and deletes the topic. Throws
// if anything was refused or is amiss.
using Workload = std::function<Measurement(const Plan&)>;

const std::map<std::string, Workload>& workloads();

}  // namespace daftar::load
