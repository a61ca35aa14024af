#include <algorithm>

#include "commands.h"
#include "configs.h"
#include "selection.h"

// Looking at topics.
namespace daftar::cli {
namespace {

using Topic = client::Cluster::Topic;

std::size_t replicas_of(const Topic& topic) {
  return topic.partitions.empty() ? 0 : topic.partitions[0].replica_nodes.size();
}

int list(Context& context) {
  const Arguments& args = context.args;
  client::Cluster& cluster = context.cluster();
  std::vector<std::string> names = distinct(args.all("TOPIC"));
  if (names.empty() || args.flag(kRegex.key())) {
    names = cluster.topic_names(args.flag("--internal"));
    if (args.has("TOPIC")) names = matching(args, "TOPIC", names);
  }
  std::ranges::sort(names);
  Table table{{"NAME", "PARTITIONS", "REPLICAS"}};
  for (const std::string& name : names) {
    const Topic topic = patiently(cluster, [&] { return cluster.topic(name); });
    table.rows.push_back({name, topic.partitions.size(), replicas_of(topic)});
  }
  context.print(table);
  return EXIT_SUCCESS;
}

Table partition_table(client::Cluster& cluster, const std::string& name, const Topic& topic) {
  // One without a leader has no offsets to ask for, and must not hide the others.
  const client::Partitions led = cluster.with_leaders(cluster.partitions_of(name));
  const client::Offsets starts = locate(cluster, led, client::kStart);
  const client::Offsets ends = locate(cluster, led, client::kEnd);
  Table table{{"PARTITION", "LEADER", "EPOCH", "REPLICAS", "LOG-START-OFFSET", "HIGH-WATERMARK"}};
  for (const auto& partition : topic.partitions) {
    const client::TopicPartition which{name, partition.partition_index};
    table.rows.push_back({which.index, partition.leader_id, partition.leader_epoch, partition.replica_nodes,
                          offset_in(starts, which), offset_in(ends, which)});
  }
  return table;
}

int describe(Context& context) {
  const Arguments& args = context.args;
  client::Cluster& cluster = context.cluster();
  const bool chosen =
      args.flag("--print-summary") || args.flag("--print-configs") || args.flag("--print-partitions");
  const auto wanted = [&](std::string_view key) {
    return !chosen || args.flag("--print-all") || args.flag(key);
  };
  const std::vector<std::string> names = chosen_topics(context, "TOPIC");
  std::vector<Description> descriptions;
  for (const std::string& name : names) {
    const Topic topic = patiently(cluster, [&] { return cluster.topic(name); });
    Description& shown = descriptions.emplace_back();
    if (wanted("--print-summary")) {
      shown.facts = {{"NAME", name},
                     {{"PARTITIONS", "partition_count"}, topic.partitions.size()},
                     {"REPLICAS", replicas_of(topic)}};
    } else if (context.json() || names.size() > 1) {
      shown.facts = {{"NAME", name}};
    }
    if (wanted("--print-configs"))
      shown.tables.emplace_back("CONFIGS", config_table(cluster, client::topic_resource(name)));
    if (wanted("--print-partitions"))
      shown.tables.emplace_back("PARTITIONS", partition_table(cluster, name, topic));
    shown.titled = shown.tables.size() + (shown.facts.empty() ? 0 : 1) > 1;
  }
  context.print(descriptions);
  return EXIT_SUCCESS;
}

}  // namespace

Commands topic_commands() {
  return {{.name = "topic",
           .summary = "Manage topics, and write and read their records",
           .example = "daftar topic create orders -p 3\n  echo hello | daftar topic produce orders\n  daftar "
                      "topic consume orders -o :end"},
          {.name = "topic list",
           .summary = "List topics",
           .example = "daftar topic list -r 'orders.*'",
           .options = {maybe(many(argument("TOPIC", "Only these"))),
                       kRegex,
                       {"-i,--internal", "", "Also the broker's own topics"}},
           .run = list,
           .alias = "ls"},
          {.name = "topic describe",
           .summary = "Show topics' configs, partitions and offsets",
           .example = "daftar topic describe orders -p",
           .options = {many(argument("TOPIC", "One or more")),
                       kRegex,
                       {"-s,--print-summary", "", "Show the summary"},
                       {"-c,--print-configs", "", "Show the configs"},
                       {"-p,--print-partitions", "", "Show the partitions"},
                       {"-a,--print-all", "", "Show all three, as when none is named"}},
           .run = describe}};
}

}  // namespace daftar::cli
