#include <algorithm>
#include <set>

#include "commands.h"
#include "context.h"
#include "daftar/client/access_admin.h"
#include "daftar/config/text.h"

// The three commands take the same options, and every combination of those is one filter, or one new rule.
namespace daftar::cli {
namespace {

using acl::Filter;
using acl::PatternType;
using Filters = std::vector<Filter>;

// Each of `filters` with each of `items`. With no items, a filter matches any.
Filters crossed(const Filters& filters, const std::vector<std::string>& items,
                const std::function<void(Filter&, const std::string&)>& apply) {
  if (items.empty()) return filters;
  Filters product;
  for (const Filter& filter : filters) {
    for (const std::string& item : items) apply(product.emplace_back(filter), item);
  }
  return product;
}

void set_pattern(const Arguments& args, std::string_view key, const std::string& text, Filter& filter) {
  if (args.has("--resource-pattern-type")) {
    filter.pattern_type = static_cast<PatternType>(args.choice("--resource-pattern-type") + 1);
    filter.name = text;
    return;
  }
  const std::optional<acl::Pattern> pattern = acl::parse_pattern(text);
  if (!pattern) args.reject(key, fmt::format("{} may have a * only at its end", config::quote(text)));
  filter.name = pattern->name;
  if (pattern->type == PatternType::kPrefixed) filter.pattern_type = pattern->type;
}

Filters by_resource(const Arguments& args) {
  using enum acl::ResourceType;
  Filters filters;
  for (const auto& [key, type] :
       {std::pair{"--topic", kTopic}, {"--group", kGroup}, {"--transactional-id", kTransactionalId}}) {
    for (const std::string& name : args.list(key)) set_pattern(args, key, name, filters.emplace_back(type));
  }
  if (args.flag("--cluster"))
    filters.push_back({kCluster, PatternType::kLiteral, std::string{acl::kClusterName}});
  if (filters.empty()) filters.emplace_back();
  return filters;
}

Filters by_caller(const Arguments& args, const Filters& filters, acl::Permission permission) {
  const std::string principals = fmt::format("--{}-principal", name_of(permission));
  const std::string hosts = fmt::format("--{}-host", name_of(permission));
  if (!args.has(principals) && !args.has(hosts)) return {};
  // A certificate's name has commas, so these are not split.
  Filters product = crossed(filters, args.all(principals), [&](Filter& filter, const std::string& user) {
    if (user.empty()) args.reject(principals, "it is empty");
    filter.principal = user.starts_with(acl::kUserPrefix) ? user : acl::principal_of(user);
  });
  product =
      crossed(product, args.list(hosts), [](Filter& filter, const std::string& host) { filter.host = host; });
  for (Filter& filter : product) filter.permission = permission;
  return product;
}

Filters chosen_filters(const Arguments& args) {
  const Filters filters =
      crossed(by_resource(args), args.list("--operation"), [&](Filter& filter, const std::string& name) {
        const std::optional<acl::Operation> operation =
            config::equal_but_for_case(name, "any") ? acl::Operation::kAny : acl::parse_operation(name);
        if (!operation)
          args.reject("--operation", fmt::format("{} is no operation, such as read, write, describe or all",
                                                 config::quote(name)));
        filter.operation = *operation;
      });
  Filters named = by_caller(args, filters, acl::Permission::kAllow);
  std::ranges::move(by_caller(args, filters, acl::Permission::kDeny), std::back_inserter(named));
  return named.empty() ? filters : named;
}

acl::Rule rule_of(const Filter& filter) {
  if (!filter.principal) throw Misuse("name a user with --allow-principal or --deny-principal");
  if (!filter.name) throw Misuse("name a resource with --topic, --group, --transactional-id or --cluster");
  if (filter.operation == acl::Operation::kAny)
    throw Misuse("name an operation with --operation, such as read, write or all");
  if (filter.pattern_type == PatternType::kMatch)
    throw Misuse("a new rule's --resource-pattern-type is literal or prefixed");
  return {filter.resource_type,
          filter.pattern_type == PatternType::kAny ? PatternType::kLiteral : filter.pattern_type,
          *filter.name,
          *filter.principal,
          filter.host.value_or(std::string{acl::kWildcard}),
          filter.operation,
          filter.permission};
}

std::vector<acl::Rule> matching_rules(Context& context) {
  std::set<acl::Rule> rules;
  for (const Filter& filter : chosen_filters(context.args)) {
    for (acl::Rule& rule : list_rules(context.cluster(), filter)) rules.insert(std::move(rule));
  }
  return {rules.begin(), rules.end()};
}

Table table_of(const std::vector<acl::Rule>& rules) {
  Table table{{"PRINCIPAL", "HOST", "RESOURCE-TYPE", "RESOURCE-NAME", "RESOURCE-PATTERN-TYPE", "OPERATION",
               "PERMISSION"}};
  for (const acl::Rule& rule : rules) {
    table.rows.push_back({rule.principal, rule.host, name_of(rule.resource_type), rule.name,
                          name_of(rule.pattern_type), name_of(rule.operation), name_of(rule.permission)});
  }
  return table;
}

int create_rules(Context& context) {
  std::vector<acl::Rule> rules;
  std::ranges::transform(chosen_filters(context.args), std::back_inserter(rules), rule_of);
  return act_on_rows(context, table_of(rules),
                     [&](std::size_t row) { create_rule(context.cluster(), rules[row]); });
}

int print_rules(Context& context) {
  context.print(table_of(matching_rules(context)));
  return EXIT_SUCCESS;
}

int remove_rules(Context& context) {
  const Filter first = chosen_filters(context.args).front();
  if (!first.name && first.permission == acl::Permission::kAny && !context.args.has("--operation")) {
    throw Misuse("say which rules to delete; --operation any matches every one");
  }
  const std::vector<acl::Rule> rules = matching_rules(context);
  if (rules.empty()) throw Failure("no rule matches. `daftar acl list` shows them all");
  if (note_dry_run(context)) return print_rules(context);
  context.confirm(fmt::format("Delete {}?", counted(rules.size(), "rule")), to_text(table_of(rules)));
  return act_on_rows(context, table_of(rules),
                     [&](std::size_t row) { delete_rule(context.cluster(), rules[row]); });
}

std::vector<Option> rule_options(std::initializer_list<Option> more = {}) {
  std::vector<Option> options{many({"--allow-principal", "USER", "A user who is allowed; * is everyone"}),
                              many({"--allow-host", "ADDRESS", "From where, if not from anywhere"}),
                              many({"--deny-principal", "USER", "A user who is denied"}),
                              many({"--deny-host", "ADDRESS", "From where, if not from anywhere"}),
                              many({"--operation", "LIST", "As in read,write, or all"}),
                              many({"--topic", "TOPIC", "A topic; a final * makes it a prefix"}),
                              many({"--group", "GROUP", "A group, likewise"}),
                              many({"--transactional-id", "ID", "A transactional id, likewise"}),
                              {"--cluster", "", "The cluster itself"},
                              // In the order of acl::PatternType.
                              {"--resource-pattern-type",
                               "TYPE",
                               "Take names as they are, and as",
                               {},
                               {},
                               "any,match,literal,prefixed"}};
  options.insert(options.end(), more);
  return options;
}

}  // namespace

Commands acl_commands() {
  return {
      {.name = "acl", .summary = "Manage what users may do", .example = "daftar acl list"},
      {.name = "acl create",
       .summary = "Create a rule for each combination of user, host, operation and resource",
       .details = "The operations are all, read, write, create, delete, alter, describe, "
                  "describe_configs,\nalter_configs, cluster_action and idempotent_write. Deny beats allow.",
       .example = "daftar acl create --allow-principal shop --operation read,write --topic 'orders*'",
       .options = rule_options(),
       .run = create_rules},
      {.name = "acl list",
       .summary = "List rules; what is not named matches anything",
       .example = "daftar acl list --topic orders --resource-pattern-type match",
       .options = rule_options(),
       .run = print_rules,
       .alias = "ls"},
      {.name = "acl delete",
       .summary = "Delete the rules that `acl list` would show",
       .example = "daftar acl delete --allow-principal shop --topic 'orders*'",
       .options = rule_options({kDryRun, kYes}),
       .run = remove_rules}};
}

}  // namespace daftar::cli
