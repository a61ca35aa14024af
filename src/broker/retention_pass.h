#pragma once

#include <functional>
#include <span>
#include <vector>

#include "daftar/broker/services.h"
#include "daftar/group/progress.h"
#include "daftar/partition/holds.h"

namespace daftar::broker {

// Adds what it needs kept. It is called on a worker, at the start of each pass.
using HoldSource = std::function<void(partition::Holds&)>;

// The source for consumer groups with `daftar.retention.hold`.
void add_consumer_holds(const Services& services, partition::Holds& holds);

// Applies retention to the topics, and answers with what that cost consumer groups. It waits for the disk.
std::vector<group::Loss> apply_retention(const Services& services,
                                         std::span<const partition::TopicPtr> topics,
                                         const partition::Holds& holds);

}  // namespace daftar::broker
