#include <algorithm>

#include "commands.h"
#include "context.h"
#include "extensions.h"

namespace daftar::cli {
namespace {

Description queue_description(Context& context, const std::string& name) {
  client::Cluster& cluster = context.cluster();
  const QueueStatus status = read_queue_status(cluster, name);
  if (status.partitions.empty())
    context.note(fmt::format(
        "{} has no topic yet, so no job is counted. A queue learns its topics from its first worker.", name));
  const Heading oldest{"OLDEST", "oldest_seconds"};
  Table table{{"TOPIC", "PARTITION", "START-OFFSET", "READY", "IN-FLIGHT", "WAITING", oldest, "LOST"}};
  QueueStatus::Partition total;
  for (const QueueStatus::Partition& each : status.partitions) {
    table.rows.push_back({each.partition.topic, each.partition.index, each.start, each.ready, each.in_flight,
                          each.waiting, each.oldest, each.lost});
    total.ready += each.ready;
    total.in_flight += each.in_flight;
    total.waiting += each.waiting;
    total.lost += each.lost;
    total.oldest = std::max(total.oldest, each.oldest);
  }
  return {.facts = {{"QUEUE", name},
                    {"PAUSED", read_flag(cluster, name, "daftar.paused")},
                    {"WORKERS", status.workers},
                    {"READY", total.ready},
                    {"IN-FLIGHT", total.in_flight},
                    {"WAITING", total.waiting},
                    {"DEAD", status.dead},
                    {"LOST", total.lost},
                    {oldest, total.oldest},
                    {"DEAD-LETTER-TOPIC",
                     status.dead_letter_topic.empty() ? Cell{} : Cell{status.dead_letter_topic}}},
          .tables = {{"PARTITIONS", std::move(table)}}};
}

int describe_queues(Context& context) {
  std::vector<Description> descriptions;
  for (const std::string& name : distinct(context.args.all("GROUP")))
    descriptions.push_back(queue_description(context, name));
  context.print(descriptions);
  return EXIT_SUCCESS;
}

int settle_dead_letters(Context& context, bool redrive) {
  const std::string name = context.args.text("GROUP");
  const std::int64_t dead = read_queue_status(context.cluster(), name).dead;
  if (!note_dry_run(context) && dead > 0) {
    if (!redrive)
      context.confirm(
          fmt::format("Drop {} of {}?", counted(static_cast<std::uint64_t>(dead), "dead letter"), name));
    set_extension(context.cluster(), name, redrive ? "daftar.redrive" : "daftar.purge", "true");
  }
  context.print(Facts{{"QUEUE", name}, {redrive ? "REDRIVEN" : "PURGED", dead}});
  return EXIT_SUCCESS;
}

}  // namespace

Commands queue_commands() {
  constexpr Option kQueue = argument("GROUP", "A queue's group, or a route");
  return {{.name = "queue",
           .summary = "Run and mend job queues",
           .example = "daftar queue work invoices --topic jobs -- ./bill"},
          {.name = "queue describe",
           .summary = "Show how many jobs are ready, in flight, waiting and dead",
           .details = "WAITING jobs have a delay or a backoff to sit out. OLDEST is how long ago the first "
                      "job that is\nready or in flight became due. LOST jobs were deleted, by retention or a "
                      "trim, before they\nwere finished.",
           .example = "daftar queue describe invoices",
           .options = {many(kQueue)},
           .run = describe_queues},
          {.name = "queue redrive",
           .summary = "Give a queue's dead letters back to it, once",
           .details = "No other group sees them again, and nothing is written to their topic.",
           .example = "daftar queue redrive invoices",
           .options = {kQueue, kDryRun},
           .run = [](Context& context) { return settle_dead_letters(context, true); }},
          {.name = "queue purge",
           .summary = "Drop a queue's dead letters",
           .example = "daftar queue purge invoices --yes",
           .options = {kQueue, kDryRun, kYes},
           .run = [](Context& context) { return settle_dead_letters(context, false); }}};
}

}  // namespace daftar::cli
