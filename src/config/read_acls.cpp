#include <algorithm>

#include "daftar/base/address_range.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"
#include "read_security.h"

namespace daftar::config {
namespace {

using acl::Operation;
using acl::ResourceType;

constexpr std::size_t kMostRules = 100'000;
constexpr std::size_t kLongestAclName = 1024;
constexpr std::string_view kExample = "`- {user: shop, allow: [read, write], topic: \"orders*\"}`";

// One entry of `acls`, which stands for a rule for each combination of its parts.
class EntryReader : SectionReader {
 public:
  explicit EntryReader(const SectionReader& file) : SectionReader(file) {}

  void read(const YamlNode& node) {
    if (!is_map(node, fmt::format("an entry of acls must be a map, as in {}", kExample))) return;
    const std::size_t errors = draft_.error_count();
    for (const YamlNode& entry : node.children) read_part(entry);
    if (draft_.error_count() > errors) return;
    if (principals_.empty() || effects_.empty() || resources_.empty()) {
      return draft_.error(at(node), fmt::format("a rule needs a user, allow or deny, and a topic, group, "
                                                "transactional_id or cluster, as in {}",
                                                kExample));
    }
    if (hosts_.empty()) hosts_.emplace_back(acl::kWildcard);
    if (all_parts_count(node)) expand(node);
  }

 private:
  struct Effect {
    acl::Permission permission;
    Operation operation;
  };
  struct Target {
    ResourceType type;
    acl::Pattern pattern;
  };

  static bool applies(const Effect& effect, const Target& target) {
    return effect.operation == Operation::kAll || acl::operations_on(target.type).has(effect.operation);
  }

  void read_part(const YamlNode& entry) {
    const std::string& key = entry.key;
    if (std::ranges::count(split_list("user,host,allow,deny,topic,group,transactional_id,cluster"), key) ==
        0) {
      return unknown(entry,
                     {"user", "host", "allow", "deny", "topic", "group", "transactional_id", "cluster"});
    }
    for (const YamlNode* item : one_or_more(entry)) {
      const Result<> added =
          item->text.size() > kLongestAclName
              ? refuse(ErrorCode::kInvalidConfig, "it must have at most {} bytes", kLongestAclName)
              : add(key, item->text);
      if (!added) {
        draft_.error(at(*item),
                     fmt::format("{} cannot be {}: {}", key, quote(item->text), added.error().message));
      }
    }
  }

  Result<> add(std::string_view key, std::string_view text) {
    if (key == "user") return add_user(text);
    if (key == "host") return add_host(text);
    if (key == "allow") return add_effects(acl::Permission::kAllow, text);
    if (key == "deny") return add_effects(acl::Permission::kDeny, text);
    if (key == "topic") return add_resource(ResourceType::kTopic, text);
    if (key == "group") return add_resource(ResourceType::kGroup, text);
    if (key == "transactional_id") return add_resource(ResourceType::kTransactionalId, text);
    if (!equal_but_for_case(text, "true") && !equal_but_for_case(text, "yes") && text != acl::kClusterName) {
      return refuse(ErrorCode::kInvalidConfig, "it must be true");
    }
    return add_resource(ResourceType::kCluster, acl::kClusterName);
  }

  Result<> add_user(std::string_view name) {
    if (name.starts_with(acl::kUserPrefix)) name.remove_prefix(acl::kUserPrefix.size());
    if (name.empty() || (name.ends_with('*') && name != acl::kWildcard)) {
      return refuse(ErrorCode::kInvalidConfig, "it must be a whole name, or \"*\" for everyone");
    }
    // Only a certificate's subject has commas.
    if (name.find(',') != std::string_view::npos && name.find('=') == std::string_view::npos) {
      return refuse(ErrorCode::kInvalidConfig, "several users go in a list, as in [alice, bob]");
    }
    principals_.push_back(acl::principal_of(name));
    return {};
  }

  Result<> add_host(std::string_view host) {
    if (host != acl::kWildcard && !AddressRange::parse(host)) {
      return refuse(ErrorCode::kInvalidConfig, "it must be an IP address, or a range such as 10.0.0.0/8");
    }
    hosts_.emplace_back(host);
    return {};
  }

  Result<> add_effects(acl::Permission permission, std::string_view names) {
    for (const std::string_view name : split_list(names)) {
      const std::optional<Operation> operation = acl::parse_operation(name);
      if (!operation) {
        return refuse(ErrorCode::kInvalidConfig,
                      "the operations are read, write, create, delete, alter, describe, describe_configs, "
                      "alter_configs, cluster_action, idempotent_write and all");
      }
      effects_.push_back({permission, *operation});
    }
    return {};
  }

  Result<> add_resource(ResourceType type, std::string_view text) {
    std::optional<acl::Pattern> pattern = acl::parse_pattern(text);
    if (!pattern)
      return refuse(ErrorCode::kInvalidConfig, "it must be a name, a prefix with a final *, or \"*\"");
    if (type == ResourceType::kTopic && text != acl::kWildcard) {
      if (Result<> legal = check_topic_name(pattern->name); !legal) return legal;
    }
    resources_.push_back({type, std::move(*pattern)});
    return {};
  }

  // A part that makes no rule is a slip, and with `deny` a dangerous one.
  bool all_parts_count(const YamlNode& node) {
    for (const Effect& effect : effects_) {
      if (std::ranges::any_of(resources_, [&](const Target& target) { return applies(effect, target); }))
        continue;
      draft_.error(at(node), fmt::format("{} means nothing for a {}", name_of(effect.operation),
                                         name_of(resources_.front().type)));
      return false;
    }
    for (const Target& target : resources_) {
      if (std::ranges::any_of(effects_, [&](const Effect& effect) { return applies(effect, target); }))
        continue;
      draft_.error(at(node), fmt::format("{} means nothing for a {}", name_of(effects_.front().operation),
                                         name_of(target.type)));
      return false;
    }
    return true;
  }

  void expand(const YamlNode& node) {
    std::vector<acl::Rule>& rules = draft_.security().acls;
    for (const Target& target : resources_) {
      for (const Effect& effect : effects_) {
        if (!applies(effect, target)) continue;
        if (rules.size() + principals_.size() * hosts_.size() > kMostRules) {
          return draft_.error(at(node), fmt::format("acls comes to more than {} rules", kMostRules));
        }
        for (const std::string& principal : principals_) {
          for (const std::string& host : hosts_) {
            rules.push_back({target.type, target.pattern.type, target.pattern.name, principal, host,
                             effect.operation, effect.permission});
          }
        }
      }
    }
  }

  std::vector<std::string> principals_;
  std::vector<std::string> hosts_;
  std::vector<Effect> effects_;
  std::vector<Target> resources_;
};

}  // namespace

void read_acls(const SectionReader& file, const YamlNode& node) {
  file.draft().enable_acls(file.at(node));
  if (node.kind != YamlNode::Kind::kList && node.kind != YamlNode::Kind::kNull) {
    return file.draft().error(file.at(node), fmt::format("acls must be a list, as in {}", kExample));
  }
  for (const YamlNode& entry : node.children) EntryReader{file}.read(entry);
}

}  // namespace daftar::config
