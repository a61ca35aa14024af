#include "daftar/base/acl.h"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <utility>

namespace daftar::acl {
namespace {

using enum Operation;

constexpr auto kResourceTypes = std::to_array<std::string_view>(
    {"any", "topic", "group", "cluster", "transactional_id", "delegation_token", "user"});
constexpr auto kPatternTypes = std::to_array<std::string_view>({"any", "match", "literal", "prefixed"});
constexpr auto kPermissions = std::to_array<std::string_view>({"any", "deny", "allow"});
constexpr auto kOperations = std::to_array<std::string_view>(
    {"any", "all", "read", "write", "create", "delete", "alter", "describe", "cluster_action",
     "describe_configs", "alter_configs", "idempotent_write", "create_tokens", "describe_tokens",
     "two_phase_commit"});

std::string_view name_in(const auto& names, auto value) {
  const bool known = raw(value) >= 1 && std::cmp_less_equal(raw(value), names.size());
  return known ? names[static_cast<std::size_t>(raw(value) - 1)] : "";
}

std::string squeezed(std::string_view words) {
  std::string letters;
  for (const unsigned char letter : words) {
    if (letter != '_' && letter != '-') letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

template <class Enum>
bool admits(Enum wanted, Enum found) {
  return wanted == Enum::kAny || wanted == found;
}

bool admits(const std::optional<std::string>& wanted, const std::string& found) {
  return !wanted || *wanted == found;
}

}  // namespace

std::string principal_of(std::string_view user) { return fmt::format("{}{}", kUserPrefix, user); }

Operations operations_on(ResourceType type) {
  switch (type) {
    case ResourceType::kTopic:
      return Operations::of(
          {kRead, kWrite, kCreate, kDelete, kAlter, kDescribe, kDescribeConfigs, kAlterConfigs});
    case ResourceType::kGroup:
      return Operations::of({kRead, kDelete, kDescribe, kDescribeConfigs, kAlterConfigs});
    case ResourceType::kCluster:
      return Operations::of(
          {kCreate, kAlter, kDescribe, kClusterAction, kDescribeConfigs, kAlterConfigs, kIdempotentWrite});
    case ResourceType::kTransactionalId:
      return Operations::of({kWrite, kDescribe, kTwoPhaseCommit});
    default:
      return {};
  }
}

bool Rule::covers(std::string_view resource_name) const {
  if (pattern_type == PatternType::kPrefixed) return resource_name.starts_with(name);
  return name == kWildcard || name == resource_name;
}

bool Filter::matches(const Rule& rule) const {
  const bool named = pattern_type == PatternType::kMatch
                         ? !name || rule.covers(*name)
                         : admits(pattern_type, rule.pattern_type) && admits(name, rule.name);
  return named && admits(resource_type, rule.resource_type) && admits(principal, rule.principal) &&
         admits(host, rule.host) && admits(operation, rule.operation) && admits(permission, rule.permission);
}

std::string_view name_of(ResourceType type) { return name_in(kResourceTypes, type); }
std::string_view name_of(PatternType type) { return name_in(kPatternTypes, type); }
std::string_view name_of(Permission permission) { return name_in(kPermissions, permission); }
std::string_view name_of(Operation operation) { return name_in(kOperations, operation); }

std::optional<Operation> parse_operation(std::string_view text) {
  const std::string wanted = squeezed(text);
  for (std::int8_t number = raw(kAll); number <= raw(kTwoPhaseCommit); ++number) {
    if (squeezed(name_of(Operation{number})) == wanted) return Operation{number};
  }
  return std::nullopt;
}

std::optional<Pattern> parse_pattern(std::string_view text) {
  if (text == kWildcard) return Pattern{PatternType::kLiteral, std::string{text}};
  const bool prefix = text.ends_with('*');
  if (prefix) text.remove_suffix(1);
  if (text.empty() || text.find('*') != std::string_view::npos) return std::nullopt;
  return Pattern{prefix ? PatternType::kPrefixed : PatternType::kLiteral, std::string{text}};
}

std::string to_string(const Rule& rule) {
  return fmt::format("{} {:?} from {:?} to {} {} {:?}{}", name_of(rule.permission), rule.principal, rule.host,
                     name_of(rule.operation), name_of(rule.resource_type), rule.name,
                     rule.pattern_type == PatternType::kPrefixed ? "*" : "");
}

}  // namespace daftar::acl
