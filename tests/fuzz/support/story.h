#pragma once

#include <map>

#include "unit/broker/test_broker.h"

namespace daftar::fuzz {

inline constexpr const char* kTopic = "s47";  // The first string of most frames in frames.txt.

// A broker that has yet to start, on a copy of a small data directory. That has a topic with an index, groups
// of each kind, a queue with a dead letter, an open transaction, and a journal that its checkpoint lacks.
std::unique_ptr<testing::TestBroker> used_broker();

// The files of that directory, by path.
const std::map<std::string, Bytes>& used_files();

}  // namespace daftar::fuzz
