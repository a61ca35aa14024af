#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/bytes.h"
#include "daftar/base/environment.h"
#include "partition_ids.h"

// What is stored of a KIP-848 or share group: its epoch, and two records for each member. A member's profile
// may be large and seldom changes, and its holding changes with every rebalance.
namespace daftar::group {

// Every record says which it belongs to, since compaction can leave any of them first.
enum class Kind { kConsumer, kShare };

struct Subscription {
  std::vector<std::string> names;  // Sorted, and none twice.
  std::string pattern;             // Empty for none.

  auto operator<=>(const Subscription&) const = default;
};
using SubscriptionPtr = std::shared_ptr<const Subscription>;  // Never null.

// What a member has said of itself.
struct Profile {
  std::optional<std::string> instance;  // Set for a static member.
  std::optional<std::string> rack;
  std::optional<std::string> assignor;
  std::string client_id;
  std::string client_host;
  Millis rebalance_timeout{};
  Millis session_timeout{};  // The group's, so that a restart has it before it has the group's config.
  SubscriptionPtr subscription;

  // Subscriptions are compared by address.
  bool operator==(const Profile&) const = default;
};

// Partitions, each with the epoch in which the member was given it.
using Grants = std::map<PartitionId, std::int32_t>;

// How far a member has come, and what it may be reading.
struct Holding {
  std::int32_t epoch = 0;
  std::int32_t previous_epoch = -1;
  Grants assigned;
  Grants revoking;  // It has been told to give these up, and has not yet said that it did.
};

struct EpochRecord {
  std::string_view group;
  std::optional<std::int32_t> value;
  Kind kind = Kind::kConsumer;
};

struct ProfileRecord {
  std::string_view group;
  std::string_view member;
  std::optional<Profile> value;
  Kind kind = Kind::kConsumer;
};

struct HoldingRecord {
  std::string_view group;
  std::string_view member;
  std::optional<Holding> value;
  Kind kind = Kind::kConsumer;
};

Bytes encode_value(std::int32_t epoch);
Bytes encode_value(const Profile& profile);
Bytes encode_value(const Holding& holding);

// These throw Malformed.
std::int32_t decode_epoch(ByteReader in);
Profile decode_profile(ByteReader in);
Holding decode_holding(ByteReader in);

}  // namespace daftar::group
