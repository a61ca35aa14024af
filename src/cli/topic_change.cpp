#include <fmt/format.h>

#include "commands.h"
#include "configs.h"
#include "selection.h"

// Creating, changing and deleting topics.
namespace daftar::cli {
namespace {

int create(Context& context) {
  const Arguments& args = context.args;
  client::NewTopic topic{.configs = chosen_configs(args, "--topic-config")};
  const auto count = [&](std::string_view key, std::int64_t most) {
    return args.has(key) && args.text(key) != "-1" ? args.number(key, 1, most) : -1;
  };
  topic.partitions = static_cast<std::int32_t>(count("--partitions", INT32_MAX));
  topic.replicas = static_cast<std::int16_t>(count("--replicas", INT16_MAX));
  const bool dry_run = note_dry_run(context);
  return act_on_each(context, "TOPIC", distinct(args.all("TOPIC")), [&](const std::string& name) {
    topic.name = name;
    try {
      create_topic(context.cluster(), topic, dry_run);
    } catch (const client::Refused& refused) {
      if (refused.code != ErrorCode::kTopicAlreadyExists || !args.flag("--if-not-exists")) throw;
    }
  });
}

int add_partitions(Context& context) {
  const std::int64_t more = context.args.number("--num", 1, INT32_MAX);
  client::Cluster& cluster = context.cluster();
  return act_on_each(context, "TOPIC", distinct(context.args.all("TOPIC")), [&](const std::string& name) {
    const std::int64_t before = std::ssize(patiently(cluster, [&] { return cluster.partitions_of(name); }));
    grow_topic(cluster, name, static_cast<std::int32_t>(std::min<std::int64_t>(before + more, INT32_MAX)));
    context.note(fmt::format(
        "{} went from {} to {} partitions, so keys will move: a key's new records may go to another "
        "partition than its old ones, and be read before them.",
        name, before, before + more));
  });
}

int trim(Context& context) {
  client::Cluster& cluster = context.cluster();
  const std::string topic = context.args.text("TOPIC");
  const client::Place place = chosen_place(context.args, "--offset");
  const client::Partitions partitions = chosen_partitions(context, {topic});
  const client::Offsets starts = locate(cluster, partitions, client::kStart);
  const client::Offsets cuts = locate(cluster, partitions, place);

  Table table{{"TOPIC", "PARTITION", "PRIOR-START-OFFSET", "NEW-START-OFFSET"}};
  std::uint64_t records = 0;
  for (const auto& [partition, cut] : cuts) {
    if (place.kind == client::Place::Kind::kOffset && cut < Offset{place.value}) {
      throw Failure(
          fmt::format("{} ends at offset {}, before {}. Choose partitions with -p, or delete all with -o end",
                      subject_of(partition), raw(cut), place.value));
    }
    table.rows.push_back({topic, partition.index, starts.at(partition), cut});
    records += static_cast<std::uint64_t>(cut - starts.at(partition));
  }
  if (!note_dry_run(context) && records > 0) {
    context.confirm(fmt::format("Delete up to {} from {}?", counted(records, "record"), topic),
                    to_text(table));
    std::size_t row = 0;
    for (const auto& [partition, start] : delete_records(cluster, cuts)) table.rows.at(row++).back() = start;
  }
  context.print(table);
  return EXIT_SUCCESS;
}

int remove(Context& context) {
  const std::vector<std::string> names = chosen_topics(context, "TOPIC");
  client::Cluster& cluster = context.cluster();
  // Nobody is asked about a name that is misspelt.
  if (!context.args.flag(kYes.key())) patiently(cluster, [&] { return cluster.partitions_of(names); });
  context.confirm(fmt::format("Delete {}, with all records?", fmt::join(names, ", ")));
  return act_on_each(context, "TOPIC", names, [&](const std::string& name) { delete_topic(cluster, name); });
}

}  // namespace

Commands topic_change_commands() {
  constexpr Option kTopics = many(argument("TOPIC", "One or more"));
  return {
      {.name = "topic create",
       .summary = "Create topics",
       .example = "daftar topic create orders -p 3 -c retention.ms=7d",
       .options = {kTopics,
                   {"-p,--partitions", "N", "How many partitions, if not the broker's num.partitions"},
                   {"-r,--replicas", "N", "How many replicas; Daftar keeps one"},
                   many({"-c,--topic-config", "KEY=VALUE", "A config"}),
                   {"--if-not-exists", "", "Succeed for a topic that exists, and leave it as it is"},
                   kDryRun},
       .run = create},
      {.name = "topic alter",
       .summary = "Change topics' configs",
       .example = "daftar topic alter orders --set retention.ms=30d --delete retention.bytes",
       .options = alter_options(kTopics),
       .run = [](Context& context) { return alter(context, "TOPIC", client::topic_resource); },
       .alias = "alter-config"},
      {.name = "topic add-partitions",
       .summary = "Give topics more partitions",
       .details = "Keys will move to other partitions, and the records that are there stay where they are.",
       .example = "daftar topic add-partitions orders -n 3",
       .options = {kTopics, needed({"-n,--num", "N", "How many to add"})},
       .run = add_partitions},
      {.name = "topic trim",
       .summary = "Delete a topic's oldest records",
       .example = "daftar topic trim orders -o -30d\n  daftar topic trim orders -p 0 -o 120 --yes",
       .options = {argument("TOPIC", "The topic"),
                   needed({"-o,--offset", "PLACE",
                           "The first record to keep: end, 47, -100, -30d or 2026-01-31"}),
                   kPartitionList, kDryRun, kYes},
       .run = trim,
       .alias = "trim-prefix"},
      {.name = "topic delete",
       .summary = "Delete topics",
       .example = "daftar topic delete -r 'test-.*' --yes",
       .options = {kTopics, kRegex, kYes},
       .run = remove}};
}

}  // namespace daftar::cli
