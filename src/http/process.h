#pragma once

#include <cstdint>

namespace daftar::http {

// What the process takes of the machine, as the kernel has it.
struct ProcessUsage {
  double started_at = 0;  // In seconds since the Unix epoch.
  double cpu_seconds = 0;
  std::uint64_t virtual_bytes = 0;
  std::uint64_t resident_bytes = 0;
  std::uint64_t open_descriptors = 0;
  std::uint64_t max_descriptors = 0;
};

ProcessUsage process_usage();

}  // namespace daftar::http
