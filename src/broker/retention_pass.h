#pragma once

#include <span>
#include <vector>

#include "daftar/broker/services.h"
#include "daftar/group/progress.h"

namespace daftar::broker {

// Applies retention to the topics, as far as groups and routes let it, and answers with what that cost
// consumer groups. It waits for the disk.
std::vector<group::Loss> apply_retention(const Services& services,
                                         std::span<const partition::TopicPtr> topics);

}  // namespace daftar::broker
