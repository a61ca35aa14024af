#pragma once

#include <functional>
#include <set>

#include "daftar/replay/state_log.h"

namespace daftar::group {

// For a log that no coordinator has open: discards the offsets that were sent in transactions which are no
// longer ongoing, and returns their producers. Fetches of stable offsets would wait for those for ever.
std::set<ProducerId> discard_orphaned_offsets(replay::StateLog& log,
                                              const std::function<bool(ProducerId)>& is_ongoing);

}  // namespace daftar::group
