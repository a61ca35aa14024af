#include "configs.h"

#include "selection.h"

namespace daftar::cli {
namespace {

std::string_view name_of(protocol::ConfigSource source) {
  switch (source) {
    using enum protocol::ConfigSource;
    case kTopic:
      return "DYNAMIC_TOPIC_CONFIG";
    case kGroup:
      return "DYNAMIC_GROUP_CONFIG";
    case kDynamicBroker:
      return "DYNAMIC_BROKER_CONFIG";
    case kDynamicDefaultBroker:
      return "DYNAMIC_DEFAULT_BROKER_CONFIG";
    case kStaticBroker:
      return "STATIC_BROKER_CONFIG";
    case kDefault:
      return "DEFAULT_CONFIG";
    default:
      return "UNKNOWN";
  }
}

}  // namespace

Table config_table(client::Cluster& cluster, const client::Resource& resource) {
  Table table{{"KEY", "VALUE", "SOURCE"}};
  for (const client::Config& config : describe_configs(cluster, resource)) {
    table.rows.push_back({config.name, config.value, name_of(config.config_source)});
  }
  return table;
}

std::vector<Option> alter_options(Option names) {
  return {many(names),
          many({"-s,--set", "KEY=VALUE", "Set a config"}),
          many({"-d,--delete", "KEY", "Return a config to its default"}),
          many({"--append", "KEY=VALUE", "Add to a config that is a list"}),
          many({"--subtract", "KEY=VALUE", "Take from a config that is a list"}),
          kDryRun};
}

int alter(Context& context, const char* key, client::Resource (*resource)(std::string)) {
  using enum protocol::ConfigOperation;
  const Arguments& args = context.args;
  std::vector<client::ConfigChange> changes;
  for (const auto& [option, operation] :
       {std::pair{"--set", kSet}, {"--delete", kDelete}, {"--append", kAppend}, {"--subtract", kSubtract}}) {
    std::ranges::move(chosen_configs(args, option, operation), std::back_inserter(changes));
  }
  if (changes.empty()) throw Misuse("there is nothing to change; add --set KEY=VALUE or --delete KEY");
  note_dry_run(context);
  return act_on_each(context, key, distinct(args.all(key)), [&](const std::string& name) {
    alter_configs(context.cluster(), resource(name), changes, args.flag(kDryRun.key()));
  });
}

}  // namespace daftar::cli
