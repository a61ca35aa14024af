#pragma once

#include "world/world.h"

namespace daftar::sim {

// Troubles the broker for that long, and then puts everything right. Each seed has some kinds of fault
// and lacks others, since a frequent one hides what a rare one would find.
Story<> cause_faults(World& world, Millis storm);

}  // namespace daftar::sim
