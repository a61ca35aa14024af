#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "daftar/client/cluster.h"
#include "daftar/group/consumer_protocol.h"

// What the members of a classic consumer group tell each other through their coordinator.
namespace daftar::client {

using group::kConsumerProtocol;
// By preference. The last is kafkajs's name for the second.
inline constexpr std::array<std::string_view, 3> kAssignors{"range", "roundrobin", "RoundRobinAssigner"};

// Version 0 is written, which is how every later one begins.
Bytes encode_subscription(const std::vector<std::string>& topics);
Bytes encode_assignment(const Partitions& partitions);
// Bytes that make no sense hold no partitions.
Partitions decode_assignment(ByteView bytes);

struct Subscribed {
  std::int32_t partitions = 0;
  std::vector<std::string> members;  // In order.
};

// Shares out each topic's partitions, by member id.
std::map<std::string, Partitions> assign(std::string_view assignor,
                                         const std::map<std::string, Subscribed>& topics);

}  // namespace daftar::client
