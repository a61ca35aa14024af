#include "process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>

namespace daftar::http {
namespace {

const auto kStarted = std::chrono::system_clock::now();

}  // namespace

ProcessUsage process_usage() {
  ProcessUsage usage{.started_at = std::chrono::duration<double>{kStarted.time_since_epoch()}.count(),
                     .cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
  std::ifstream{"/proc/self/statm"} >> usage.virtual_bytes >> usage.resident_bytes;
  const auto page_size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  usage.virtual_bytes *= page_size;
  usage.resident_bytes *= page_size;

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  usage.max_descriptors = limit.rlim_cur;
  std::error_code ignored;
  const std::filesystem::directory_iterator listing{"/proc/self/fd", ignored};
  usage.open_descriptors = static_cast<std::uint64_t>(std::distance(listing, {}));
  return usage;
}

}  // namespace daftar::http
