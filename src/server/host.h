#pragma once

#include <cstddef>

#include "daftar/base/environment.h"

// What the machine gives the process.
namespace daftar::server {

class SystemClock final : public Clock {
 public:
  Timestamp wall() const override;
  Instant now() const override;
};

class SystemRandom final : public Random {
 public:
  std::uint64_t next() override;
};

// By CPU affinity, and by a container's CPU quota.
int cores_allowed();

// By the machine's memory, and by the limit of the process's cgroup and of those above it.
std::size_t memory_allowed();

// Raises the limit on open descriptors as far as it may, and returns it.
std::size_t claim_descriptors();

// By default each thread's heap keeps the most that it has ever needed, so memory would creep up as the
// workers took turns at large jobs. Call it before any thread starts.
void keep_heaps_small();

}  // namespace daftar::server
