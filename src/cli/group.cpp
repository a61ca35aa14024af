#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "configs.h"
#include "daftar/client/groups.h"
#include "daftar/config/text.h"
#include "extensions.h"
#include "selection.h"

namespace daftar::cli {
namespace {

using client::Group;
using client::TopicPartition;

// One partition of one group.
struct Standing {
  std::optional<Offset> position;
  std::optional<Offset> start;  // Like the next two, unknown for a topic that is gone or hidden.
  std::optional<Offset> end;
  std::optional<std::int64_t> lag;
  std::vector<const Group::Member*> members;
};
using Standings = std::map<TopicPartition, Standing>;

int print_groups(Context& context) {
  const std::vector<std::string> states = context.args.list("--states");
  Table table{{"BROKER", "GROUP", "TYPE", "STATE"}};
  for (const Group& group : list_groups(context.cluster())) {
    const auto is_its = [&](const std::string& state) {
      return config::equal_but_for_case(state, group.state);
    };
    if (states.empty() || std::ranges::any_of(states, is_its))
      table.rows.push_back({group.coordinator, group.id, group.type, group.state});
  }
  context.print(table);
  return EXIT_SUCCESS;
}

void add_ends(client::Cluster& cluster, Standings& standings) {
  client::Partitions named;
  for (const auto& [partition, standing] : standings) named.push_back(partition);
  const client::Partitions there = cluster.with_leaders(named);
  for (const auto& [partition, start] : locate(cluster, there, client::kStart))
    standings[partition].start = start;
  for (const auto& [partition, end] : locate(cluster, there, client::kEnd)) {
    Standing& standing = standings[partition];
    standing.end = end;
    if (standing.position == client::kCommittedStart) standing.position = standing.start;
    // Only the broker says what a partition without a commit comes to.
    if (standing.lag || !standing.position) continue;
    const Offset unread = std::max(*standing.position, standing.start.value_or(Offset{}));
    standing.lag = std::max<std::int64_t>(end - unread, 0);
  }
}

Standings standings_of(client::Cluster& cluster, const Group& group,
                       const std::optional<GroupLag>& true_lag) {
  Standings standings;
  if (group.shares()) {
    for (const auto& [partition, share] : share_positions(cluster, group.id))
      standings[partition] = {.position = share.start, .lag = share.unfinished};
  } else {
    for (const auto& [partition, commit] : committed_offsets(cluster, group.id))
      standings[partition].position = commit;
  }
  for (const Group::Member& member : group.members) {
    for (const TopicPartition& partition : member.assigned) standings[partition].members.push_back(&member);
  }
  if (true_lag) {
    for (const auto& [partition, lag] : true_lag->partitions) standings[partition].lag = lag.records;
  }
  add_ends(cluster, standings);
  return standings;
}

const std::array<Heading, 3>& time_headings() {
  static const std::array<Heading, 3> headings{
      {{"BEHIND", "lag_seconds"}, {"EXPIRES-IN", "seconds_until_retention"}, "LOST"}};
  return headings;
}

Row time_cells(const Lag& lag) { return {lag.behind, lag.until_retention, lag.lost}; }

Table partition_table(const Standings& standings, const std::optional<GroupLag>& true_lag) {
  Table table{{"TOPIC", "PARTITION", "CURRENT-OFFSET", "LOG-START-OFFSET", "LOG-END-OFFSET", "LAG"}};
  if (true_lag) std::ranges::copy(time_headings(), std::back_inserter(table.headings));
  table.headings.insert(table.headings.end(), {"MEMBER-ID", "CLIENT-ID", "HOST"});
  for (const auto& [partition, standing] : standings) {
    Row row{partition.topic, partition.index, standing.position, standing.start, standing.end, standing.lag};
    if (true_lag && true_lag->partitions.contains(partition))
      std::ranges::move(time_cells(true_lag->partitions.at(partition)), std::back_inserter(row));
    row.resize(table.headings.size() - 3);
    // A share group's partition may have several, which the table of members shows.
    if (const auto& members = standing.members; members.size() == 1)
      row.insert(row.end(), {members[0]->id, members[0]->client_id, members[0]->host});
    row.resize(table.headings.size());
    table.rows.push_back(std::move(row));
  }
  return table;
}

Table member_table(const Group& group) {
  Table table{{"MEMBER-ID", "INSTANCE-ID", "CLIENT-ID", "HOST", "PARTITIONS"}};
  for (const Group::Member& member : group.members) {
    table.rows.push_back(
        {member.id, member.instance_id, member.client_id, member.host, member.assigned.size()});
  }
  return table;
}

Facts summary_of(client::Cluster& cluster, const Group& group, const Standings& standings,
                 const std::optional<GroupLag>& true_lag) {
  Facts facts{
      {"GROUP", group.id}, {"COORDINATOR", group.coordinator}, {"TYPE", group.type}, {"STATE", group.state}};
  if (const std::optional<bool> paused = read_flag(cluster, group.id, "daftar.paused"))
    facts.emplace_back("PAUSED", *paused);
  std::int64_t total = 0;
  for (const auto& [partition, standing] : standings) total += standing.lag.value_or(0);
  facts.emplace_back("BALANCER", group.assignor.empty() ? Cell{} : Cell{group.assignor});
  facts.emplace_back(Heading{"MEMBERS", "member_count"}, group.members.size());
  facts.emplace_back("TOTAL-LAG", total);
  if (!true_lag) return facts;
  const Row cells = time_cells(true_lag->total);
  for (std::size_t i = 0; i < cells.size(); ++i) facts.emplace_back(time_headings().at(i), cells[i]);
  return facts;
}

Description group_description(Context& context, const std::string& id) {
  const Arguments& args = context.args;
  client::Cluster& cluster = context.cluster();
  const Group group = describe_group(cluster, id);
  const std::optional<GroupLag> true_lag = group.shares() ? std::nullopt : read_lag(cluster, id);
  const Standings standings = standings_of(cluster, group, true_lag);

  const bool chosen = args.flag("--print-summary") || args.flag("--print-commits") ||
                      args.flag("--print-members") || args.flag("--print-configs");
  Description shown{.facts = {{"GROUP", id}}};
  if (!chosen || args.flag("--print-summary")) shown.facts = summary_of(cluster, group, standings, true_lag);
  if (!chosen || args.flag("--print-commits"))
    shown.tables.emplace_back("PARTITIONS", partition_table(standings, true_lag));
  if (chosen ? args.flag("--print-members") : context.json() || group.shares())
    shown.tables.emplace_back("MEMBERS", member_table(group));
  if (args.flag("--print-configs"))
    shown.tables.emplace_back("CONFIGS", config_table(cluster, client::group_resource(id)));
  return shown;
}

int describe_groups(Context& context) {
  std::vector<Description> descriptions;
  for (const std::string& id : chosen_groups(context, "GROUP"))
    descriptions.push_back(group_description(context, id));
  context.print(descriptions);
  return EXIT_SUCCESS;
}

int set_paused(Context& context, bool paused) {
  client::Cluster& cluster = context.cluster();
  return act_on_each(context, "GROUP", distinct(context.args.all("GROUP")), [&](const std::string& id) {
    // Any name can be given a config, so a misspelt one would seem to work. A queue may be yet to have a
    // worker.
    const bool known =
        read_flag(cluster, id, "daftar.queue") == true || read_flag(cluster, id, "daftar.paused") == true;
    if (!known) describe_group(cluster, id);
    set_extension(cluster, id, "daftar.paused", paused ? "true" : "false");
  });
}

int remove_groups(Context& context) {
  const std::vector<std::string> ids = chosen_groups(context, "GROUP");
  context.confirm(fmt::format("Delete {}, and with that, how far {} read?", fmt::join(ids, ", "),
                              ids.size() == 1 ? "it has" : "they have"));
  return act_on_each(context, "GROUP", ids,
                     [&](const std::string& id) { delete_group(context.cluster(), id); });
}

}  // namespace

Commands group_commands() {
  constexpr Option kGroups = many(argument("GROUP", "One or more"));
  return {{.name = "group",
           .summary = "See how far groups have read, and steer them",
           .example = "daftar group describe email"},
          {.name = "group list",
           .summary = "List groups",
           .example = "daftar group list --states stable",
           .options = {many({"-s,--states", "LIST", "Only those in these states, as in stable,empty"})},
           .run = print_groups,
           .alias = "ls"},
          {.name = "group describe",
           .summary = "Show groups' members, commits and lag",
           .details = "BEHIND is the age of the oldest unread record, EXPIRES-IN the time until retention "
                      "takes it, and\n"
                      "LOST how many unread records retention has taken. Kafka does not report those three.",
           .example = "daftar group describe email",
           .options = {kGroups,
                       kRegex,
                       {"-s,--print-summary", "", "Show the summary"},
                       {"-c,--print-commits", "", "Show the partitions"},
                       {"-m,--print-members", "", "Show the members"},
                       {"--print-configs", "", "Show the group's configs"}},
           .run = describe_groups},
          {.name = "group pause",
           .summary = "Withhold groups' partitions or jobs; their members stay",
           .example = "daftar group pause email",
           .options = {kGroups},
           .run = [](Context& context) { return set_paused(context, true); }},
          {.name = "group resume",
           .summary = "Let paused groups go on",
           .example = "daftar group resume email",
           .options = {kGroups},
           .run = [](Context& context) { return set_paused(context, false); }},
          {.name = "group alter",
           .summary = "Change groups' configs; a group need not exist yet",
           .example = "daftar group alter invoices --set daftar.retry.backoff.ms=2s",
           .options = alter_options(kGroups),
           .run = [](Context& context) { return alter(context, "GROUP", client::group_resource); }},
          {.name = "group delete",
           .summary = "Delete groups that have no members",
           .example = "daftar group delete email --yes",
           .options = {kGroups, kRegex, kYes},
           .run = remove_groups}};
}

}  // namespace daftar::cli
