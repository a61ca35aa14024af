#include "host.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

namespace daftar::server {
namespace {

// A cgroup's quota in whole cores, rounded up; 0 if it has none.
std::int64_t cores_in_quota(std::istream&& quota_file, std::istream* period_file = nullptr) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  quota_file >> quota;
  (period_file != nullptr ? *period_file : quota_file) >> period;
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

// Where the process is in a controller's hierarchy, or with none named, in the unified one: the root in a
// container, its unit's path under systemd.
std::string own_cgroup(const std::string& controller = "") {
  const std::string mark = ':' + controller + ':';
  std::ifstream groups{"/proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    if (const auto at = line.find(':'); at != std::string::npos && line.compare(at, mark.size(), mark) == 0)
      return line.substr(at + mark.size());
  }
  return {};
}

// The least of a limit over a cgroup and its ancestors. One with no limit has a word there, or a huge number.
std::size_t least_limit(const std::string& mount, std::filesystem::path group, const char* file) {
  std::size_t least = SIZE_MAX;
  for (;; group = group.parent_path()) {
    std::ifstream in{mount + group.string() + '/' + file};
    if (std::size_t limit = 0; in >> limit) least = std::min(least, limit);
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

Timestamp SystemClock::wall() const {
  return std::chrono::floor<Millis>(std::chrono::system_clock::now()).time_since_epoch().count();
}

Instant SystemClock::now() const { return std::chrono::floor<Millis>(std::chrono::steady_clock::now()); }

std::uint64_t SystemRandom::next() {
  thread_local std::random_device device{"getentropy"};
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

int cores_allowed() {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  std::ifstream v1_period{"/sys/fs/cgroup/cpu/cpu.cfs_period_us"};
  for (const std::int64_t quota :
       {cores_in_quota(std::ifstream{"/sys/fs/cgroup" + own_cgroup() + "/cpu.max"}),
        cores_in_quota(std::ifstream{"/sys/fs/cgroup/cpu/cpu.cfs_quota_us"}, &v1_period)}) {
    if (quota > 0) cores = std::min(cores, quota);
  }
  return static_cast<int>(cores);
}

std::size_t memory_allowed() {
  return std::min({static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                   least_limit("/sys/fs/cgroup", own_cgroup(), "memory.max"),
                   least_limit("/sys/fs/cgroup/memory", own_cgroup("memory"), "memory.limit_in_bytes")});
}

void keep_heaps_small() {
  constexpr int kMostKept = 512 * 1024;
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  mallopt(M_MMAP_THRESHOLD, kMostKept);
  mallopt(M_TRIM_THRESHOLD, kMostKept);
  // NOLINTEND(concurrency-mt-unsafe)
}

std::size_t claim_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace daftar::server
