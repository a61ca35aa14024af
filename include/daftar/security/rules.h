#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daftar/base/acl.h"
#include "daftar/base/address_range.h"
#include "daftar/base/result.h"

namespace daftar::security {

// Who is asking, and from where.
struct Caller {
  Caller(std::string_view user, std::string_view from)
      : principal(acl::principal_of(user)), address(from), parsed(AddressRange::parse(from)) {}

  std::string_view user() const { return std::string_view{principal}.substr(acl::kUserPrefix.size()); }

  std::string principal;
  std::string address;
  std::optional<AddressRange> parsed;
};

// Whether a user, rule or quota was set by a client, and so is stored, or lasts while the file names it.
enum class Origin { kStored, kDeclared };

inline constexpr acl::Operations kEverything{~0};

// Whether it could be created.
Result<> check_rule(const acl::Rule& rule);
Result<> check_filter(const acl::Filter& filter);

// Access rules, in an order that finds those for one caller and resource without a look at the others.
class Rules {
 public:
  void add(const acl::Rule& rule, Origin origin);
  void remove(const acl::Rule& rule) { rules_.erase(rule); }
  void remove_declared();

  std::size_t size() const { return rules_.size(); }
  std::optional<Origin> origin_of(const acl::Rule& rule) const;
  // In order.
  std::vector<acl::Rule> find(const acl::Filter& filter) const;

  // What is allowed and not denied. Nothing if no rule covers the resource, for this caller or any other.
  std::optional<acl::Operations> operations(const Caller& caller, acl::Resource resource) const;
  // Whether some name of this type could be found for which the rules allow it.
  bool allow_any(const Caller& caller, acl::Operation operation, acl::ResourceType type) const;

 private:
  using Pattern = std::tuple<acl::ResourceType, acl::PatternType, std::string_view>;
  using Holder = std::pair<Pattern, std::string_view>;  // With a principal.

  struct Order {
    using is_transparent = void;
    static Pattern pattern_of(const acl::Rule& rule) {
      return {rule.resource_type, rule.pattern_type, rule.name};
    }
    bool operator()(const acl::Rule& left, const acl::Rule& right) const { return left < right; }
    bool operator()(const acl::Rule& rule, const Pattern& key) const { return pattern_of(rule) < key; }
    bool operator()(const Pattern& key, const acl::Rule& rule) const { return key < pattern_of(rule); }
    bool operator()(const acl::Rule& rule, const Holder& key) const {
      return Holder{pattern_of(rule), rule.principal} < key;
    }
  };
  struct Facts {
    Origin origin{};
    std::optional<AddressRange> hosts;
  };
  struct Tally;

  void weigh(const Caller& caller, const Pattern& pattern, Tally& tally) const;

  std::map<acl::Rule, Facts, Order> rules_;
};

}  // namespace daftar::security
