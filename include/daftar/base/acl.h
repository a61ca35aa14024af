#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "daftar/base/ids.h"

// Kafka's vocabulary for access control, which the file, the wire and the rules share. Each enum is numbered
// as on the wire, and `kAny` and `kMatch` belong only in filters.
namespace daftar::acl {

enum class ResourceType : std::int8_t {
  kAny = 1,
  kTopic,
  kGroup,
  kCluster,
  kTransactionalId,
  kDelegationToken,
  kUser,
};
enum class PatternType : std::int8_t { kAny = 1, kMatch, kLiteral, kPrefixed };
enum class Permission : std::int8_t { kAny = 1, kDeny, kAllow };
enum class Operation : std::int8_t {
  kAny = 1,
  kAll,
  kRead,
  kWrite,
  kCreate,
  kDelete,
  kAlter,
  kDescribe,
  kClusterAction,
  kDescribeConfigs,
  kAlterConfigs,
  kIdempotentWrite,
  kCreateTokens,
  kDescribeTokens,
  kTwoPhaseCommit,
};

// As a literal name, a user or a host, it stands for all.
inline constexpr std::string_view kWildcard = "*";
inline constexpr std::string_view kClusterName = "kafka-cluster";
// A principal is this and a user's name.
inline constexpr std::string_view kUserPrefix = "User:";
// The user of a connection that has neither logged in nor shown a certificate.
inline constexpr std::string_view kAnonymous = "ANONYMOUS";

std::string principal_of(std::string_view user);

// A set of operations, whose bits are those of a reply's authorized operations.
struct Operations {
  std::int32_t bits = 0;

  static constexpr Operations of(std::initializer_list<Operation> operations) {
    Operations set;
    for (const Operation operation : operations) set.bits |= 1 << raw(operation);
    return set;
  }
  constexpr bool has(Operation operation) const { return (bits >> raw(operation) & 1) != 0; }
  bool operator==(const Operations&) const = default;
};

// Those that mean something for this type.
Operations operations_on(ResourceType type);

// A view of what is acted on.
struct Resource {
  ResourceType type{};
  std::string_view name;
};
constexpr Resource topic(std::string_view name) { return {ResourceType::kTopic, name}; }
constexpr Resource group(std::string_view id) { return {ResourceType::kGroup, id}; }
constexpr Resource transactional_id(std::string_view id) { return {ResourceType::kTransactionalId, id}; }
inline constexpr Resource kCluster{ResourceType::kCluster, kClusterName};

// Rules sort by their resource first.
struct Rule {
  ResourceType resource_type{};
  PatternType pattern_type = PatternType::kLiteral;
  std::string name;
  std::string principal;
  std::string host{kWildcard};  // An address, or a range of them in CIDR form.
  Operation operation{};
  Permission permission = Permission::kAllow;

  // Whether its pattern takes in this name.
  bool covers(std::string_view resource_name) const;
  auto operator<=>(const Rule&) const = default;
};

// By default it matches every rule.
struct Filter {
  ResourceType resource_type = ResourceType::kAny;
  PatternType pattern_type = PatternType::kAny;  // `kMatch` finds the patterns that take in `name`.
  std::optional<std::string> name;
  std::optional<std::string> principal;
  std::optional<std::string> host;
  Operation operation = Operation::kAny;
  Permission permission = Permission::kAny;

  bool matches(const Rule& rule) const;
};

// In lower case with underscores, as in `describe_configs`. Empty for a number that means nothing.
std::string_view name_of(ResourceType type);
std::string_view name_of(PatternType type);
std::string_view name_of(Permission permission);
std::string_view name_of(Operation operation);

// In any letter case, with or without `_` or `-` between words. `any` is not one.
std::optional<Operation> parse_operation(std::string_view text);

// As people write names: `*` is every one, and a final `*` makes a prefix. Nothing if it is empty, or has a
// star anywhere else.
struct Pattern {
  PatternType type = PatternType::kLiteral;
  std::string name;
};
std::optional<Pattern> parse_pattern(std::string_view text);

// For the log, as in `allow "User:shop" from "*" to read topic "orders"*`.
std::string to_string(const Rule& rule);

}  // namespace daftar::acl
