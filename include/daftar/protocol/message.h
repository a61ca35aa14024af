#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daftar/base/bytes.h"
#include "daftar/base/error_code.h"
#include "daftar/base/ids.h"

// What every wire message is made of.
//
// A message is a plain struct whose `fields` names its members in wire order. That one function serves both
// directions and all versions, because `wire` either encodes or decodes, and knows the version:
//
//   wire(a, b)                  in every version
//   wire.since(3, a)            from version 3 on; `until` and `between` include their bounds too
//   wire.bytes(a)               a byte array, which C++ would otherwise take for a string
//   wire.nullable_since(2, a)   an optional that older versions cannot leave null: they send it empty
//
// A member that a version lacks is not sent, and keeps its default when read. A struct with tagged fields
// lists them in `tags`, as `wire.tag(number, member)` in ascending order: an optional travels when it is set,
// an array when it is not empty. Tags that are not listed are skipped, and those that only pass between
// brokers, or lead to another broker, are not listed.
namespace daftar::protocol {

enum class ApiKey : std::int16_t {
  kProduce = 0,
  kFetch = 1,
  kListOffsets = 2,
  kMetadata = 3,
  kOffsetCommit = 8,
  kOffsetFetch = 9,
  kFindCoordinator = 10,
  kJoinGroup = 11,
  kHeartbeat = 12,
  kLeaveGroup = 13,
  kSyncGroup = 14,
  kDescribeGroups = 15,
  kListGroups = 16,
  kSaslHandshake = 17,
  kApiVersions = 18,
  kCreateTopics = 19,
  kDeleteTopics = 20,
  kDeleteRecords = 21,
  kInitProducerId = 22,
  kOffsetForLeaderEpoch = 23,
  kAddPartitionsToTxn = 24,
  kAddOffsetsToTxn = 25,
  kEndTxn = 26,
  kWriteTxnMarkers = 27,
  kTxnOffsetCommit = 28,
  kDescribeAcls = 29,
  kCreateAcls = 30,
  kDeleteAcls = 31,
  kDescribeConfigs = 32,
  kAlterConfigs = 33,
  kAlterReplicaLogDirs = 34,
  kDescribeLogDirs = 35,
  kSaslAuthenticate = 36,
  kCreatePartitions = 37,
  kDeleteGroups = 42,
  kElectLeaders = 43,
  kIncrementalAlterConfigs = 44,
  kAlterPartitionReassignments = 45,
  kListPartitionReassignments = 46,
  kOffsetDelete = 47,
  kDescribeClientQuotas = 48,
  kAlterClientQuotas = 49,
  kDescribeUserScramCredentials = 50,
  kAlterUserScramCredentials = 51,
  kDescribeQuorum = 55,
  kUpdateFeatures = 57,
  kDescribeCluster = 60,
  kDescribeProducers = 61,
  kUnregisterBroker = 64,
  kDescribeTransactions = 65,
  kListTransactions = 66,
  kConsumerGroupHeartbeat = 68,
  kConsumerGroupDescribe = 69,
  kListConfigResources = 74,
  kDescribeTopicPartitions = 75,
  kShareGroupHeartbeat = 76,
  kShareGroupDescribe = 77,
  kShareFetch = 78,
  kShareAcknowledge = 79,
  kDescribeShareGroupOffsets = 90,
  kAlterShareGroupOffsets = 91,
  kDeleteShareGroupOffsets = 92,
};

struct VersionRange {
  std::int16_t min = 0;
  std::int16_t max = 0;

  constexpr bool contains(std::int16_t version) const { return min <= version && version <= max; }
};

inline constexpr std::int16_t kNeverFlexible = std::numeric_limits<std::int16_t>::max();

struct ApiSpec {
  ApiKey key{};
  std::string_view name;
  VersionRange versions;
  std::int16_t flexible_from = kNeverFlexible;  // The first version with varint lengths and tagged fields.

  constexpr bool flexible(std::int16_t version) const { return version >= flexible_from; }
};

enum class IsolationLevel : std::int8_t { kReadUncommitted = 0, kReadCommitted = 1 };

// The authorized operations of a resource, when the request did not ask for them.
inline constexpr std::int32_t kOperationsOmitted = std::numeric_limits<std::int32_t>::min();

}  // namespace daftar::protocol
