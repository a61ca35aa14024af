#include "daftar/security/rules.h"

#include <algorithm>

#include "daftar/config/text.h"

namespace daftar::security {
namespace {

using acl::Operation;
using acl::Operations;
using acl::PatternType;
using enum acl::Operation;

constexpr std::string_view kEveryone = "User:*";
constexpr ErrorCode kInvalid = ErrorCode::kInvalidRequest;

// Only leave to act implies leave to look: a denial covers just what it names.
std::int32_t bits_of(const acl::Rule& rule) {
  if (rule.operation == kAll) return kEverything.bits;
  Operations covered = Operations::of({rule.operation});
  if (rule.permission == acl::Permission::kDeny) return covered.bits;
  if (Operations::of({kRead, kWrite, kDelete, kAlter}).has(rule.operation)) {
    covered = Operations::of({rule.operation, kDescribe});
  }
  if (rule.operation == kAlterConfigs) covered = Operations::of({kAlterConfigs, kDescribeConfigs});
  return covered.bits;
}

bool has_known_codes(const auto& acl) {
  return !name_of(acl.resource_type).empty() && !name_of(acl.pattern_type).empty() &&
         !name_of(acl.operation).empty() && !name_of(acl.permission).empty();
}

}  // namespace

Result<> check_rule(const acl::Rule& rule) {
  if (!has_known_codes(rule) || rule.resource_type == acl::ResourceType::kAny || rule.operation == kAny ||
      rule.pattern_type < PatternType::kLiteral || rule.permission == acl::Permission::kAny) {
    return refuse(kInvalid, "a rule needs one known resource type, pattern type, operation and permission");
  }
  if (rule.resource_type == acl::ResourceType::kCluster && rule.name != acl::kClusterName) {
    return refuse(kInvalid, "The only valid name for the CLUSTER resource is {}", acl::kClusterName);
  }
  if (rule.name.empty()) return refuse(kInvalid, "Invalid empty resource name");
  if (rule.principal.find(':') == std::string::npos) {
    return refuse(kInvalid, "the principal {} has no type, as in User:shop", config::quote(rule.principal));
  }
  if (rule.host.empty() || (rule.host.find('/') != std::string::npos && !AddressRange::parse(rule.host))) {
    return refuse(kInvalid, "the host {} is no address, range or *", config::quote(rule.host));
  }
  return {};
}

Result<> check_filter(const acl::Filter& filter) {
  if (has_known_codes(filter)) return {};
  return refuse(kInvalid, "the filter has an unknown resource type, pattern type, operation or permission");
}

struct Rules::Tally {
  bool covered = false;
  std::int32_t allowed = 0;
  std::int32_t denied = 0;
};

void Rules::add(const acl::Rule& rule, Origin origin) {
  rules_[rule] = {origin, AddressRange::parse(rule.host)};
}

void Rules::remove_declared() {
  std::erase_if(rules_, [](const auto& entry) { return entry.second.origin == Origin::kDeclared; });
}

std::optional<Origin> Rules::origin_of(const acl::Rule& rule) const {
  const auto found = rules_.find(rule);
  return found == rules_.end() ? std::nullopt : std::optional{found->second.origin};
}

std::vector<acl::Rule> Rules::find(const acl::Filter& filter) const {
  auto [next, end] = std::pair{rules_.begin(), rules_.end()};
  if (filter.resource_type != acl::ResourceType::kAny && filter.pattern_type >= PatternType::kLiteral &&
      filter.name) {
    const Pattern only{filter.resource_type, filter.pattern_type, *filter.name};
    std::tie(next, end) = rules_.equal_range(only);
  }
  std::vector<acl::Rule> found;
  for (; next != end; ++next) {
    if (filter.matches(next->first)) found.push_back(next->first);
  }
  return found;
}

void Rules::weigh(const Caller& caller, const Pattern& pattern, Tally& tally) const {
  if (!rules_.contains(pattern)) return;
  tally.covered = true;
  for (const std::string_view principal : {std::string_view{caller.principal}, kEveryone}) {
    for (auto next = rules_.lower_bound(Holder{pattern, principal}); next != rules_.end(); ++next) {
      const auto& [rule, facts] = *next;
      if (rule.principal != principal || Order::pattern_of(rule) != pattern) break;
      if (rule.host == acl::kWildcard ||
          (facts.hosts && caller.parsed && facts.hosts->contains(*caller.parsed))) {
        (rule.permission == acl::Permission::kAllow ? tally.allowed : tally.denied) |= bits_of(rule);
      }
    }
  }
}

std::optional<Operations> Rules::operations(const Caller& caller, acl::Resource resource) const {
  Tally tally;
  weigh(caller, {resource.type, PatternType::kLiteral, resource.name}, tally);
  weigh(caller, {resource.type, PatternType::kLiteral, acl::kWildcard}, tally);
  // The last prefix at or before a name either covers it, or shows how much of it any other could share.
  for (std::string_view rest = resource.name; !rest.empty();) {
    const auto after = rules_.upper_bound(Pattern{resource.type, PatternType::kPrefixed, rest});
    if (after == rules_.begin()) break;
    const auto [type, pattern_type, prefix] = Order::pattern_of(std::prev(after)->first);
    if (type != resource.type || pattern_type != PatternType::kPrefixed) break;
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(rest, prefix).in1 - rest.begin());
    if (shared == prefix.size()) weigh(caller, {type, pattern_type, prefix}, tally);
    rest = rest.substr(0, std::min(shared, prefix.size() - 1));
  }
  if (!tally.covered) return std::nullopt;
  return Operations{tally.allowed & ~tally.denied};
}

bool Rules::allow_any(const Caller& caller, Operation operation, acl::ResourceType type) const {
  return std::ranges::any_of(rules_, [&](const auto& entry) {
    const acl::Rule& rule = entry.first;
    if (rule.resource_type != type || (rule.principal != caller.principal && rule.principal != kEveryone))
      return false;
    // A prefix is tried with a name that no narrower rule is likely to have.
    const std::string name = rule.pattern_type == PatternType::kPrefixed ? rule.name + '\n' : rule.name;
    return operations(caller, {type, name}).value_or(Operations{}).has(operation);
  });
}

}  // namespace daftar::security
