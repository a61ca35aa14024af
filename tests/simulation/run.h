#pragma once

#include <cstdint>

#include "world/tally.h"

namespace daftar::sim {

// Plays one seed in a process of its own, so that nothing carries over between seeds and a broker that aborts
// or hangs fails only its seed. Returns whether it passed; if not, it has printed why.
bool run_seed(std::uint64_t seed, Tally& tally);

}  // namespace daftar::sim
