#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "commands.h"
#include "daftar/client/groups.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "extensions.h"
#include "places.h"
#include "selection.h"
#include "text_file.h"

namespace daftar::cli {
namespace {

using client::Group;
using client::Offsets;
using client::Place;

Offsets positions_of(client::Cluster& cluster, const Group& group) {
  if (!group.shares()) return committed_offsets(cluster, group.id);
  Offsets starts;
  for (const auto& [partition, position] : share_positions(cluster, group.id))
    starts[partition] = position.start;
  return starts;
}

std::vector<std::string> topics_to_move(const Arguments& args, const Group& group, const Offsets& prior) {
  std::set<std::string> read;
  for (const auto& [partition, offset] : prior) read.insert(partition.topic);
  for (const Group::Member& member : group.members) {
    for (const client::TopicPartition& partition : member.assigned) read.insert(partition.topic);
  }
  if (!args.has("--topics")) {
    if (read.empty())
      throw Failure(fmt::format("{} has read no topic. Name some with --topics, and add --allow-new-topics",
                                client::group_subject(group.id)));
    return {read.begin(), read.end()};
  }
  for (const std::string& topic : args.list("--topics")) {
    if (read.contains(topic) || args.flag("--allow-new-topics")) continue;
    throw Failure(fmt::format("{} has not read {}. To start it there, add --allow-new-topics",
                              client::group_subject(group.id), client::topic_subject(topic)));
  }
  return args.list("--topics");
}

void note_nearest(Context& context, const client::TopicPartition& partition, Offset asked, Offset nearest) {
  context.note(fmt::format("{} has no offset {}; the nearest is {}.", subject_of(partition), raw(asked),
                           raw(nearest)));
}

Offsets to_place(Context& context, const std::vector<std::string>& topics) {
  client::Cluster& cluster = context.cluster();
  const Place place = chosen_place(context.args, "--to");
  const client::Partitions partitions = chosen_partitions(context, topics);
  Offsets found = locate(cluster, partitions, place);
  if (place.kind != Place::Kind::kOffset) return found;

  const auto ends_before = [&](const auto& entry) { return entry.second < Offset{place.value}; };
  // rpk takes a bare Unix time, which can be told from an offset when no partition is that long.
  const std::optional<Place> time = parse_place(fmt::format("@{}", place.value), 0);
  if (time && std::ranges::all_of(found, ends_before)) return locate(cluster, partitions, *time);
  for (const auto& [partition, offset] : found) {
    if (offset != Offset{place.value}) note_nearest(context, partition, Offset{place.value}, offset);
  }
  return found;
}

// Each line is a topic, a partition and an offset.
Offsets read_offsets(const std::string& path) {
  Offsets offsets;
  std::size_t number = 0;
  for (const std::string& line : read_lines(path)) {
    ++number;
    std::istringstream stream{line};
    const std::vector<std::string> words(std::istream_iterator<std::string>{stream}, {});
    if (words.empty() || words[0].starts_with('#')) continue;
    const auto number_at = [&](std::size_t index) {
      return words.size() == 3 ? config::parse_quantity(words[index], {}).value_or(-1) : -1;
    };
    if (number_at(1) < 0 || number_at(1) > INT32_MAX || number_at(2) < 0) {
      throw Failure(
          fmt::format("{}:{}: {} is not TOPIC PARTITION OFFSET", path, number, config::quote(line)));
    }
    if (!offsets
             .emplace(client::TopicPartition{words[0], static_cast<std::int32_t>(number_at(1))},
                      Offset{number_at(2)})
             .second) {
      throw Failure(fmt::format("{}:{}: an earlier line names the same partition", path, number));
    }
  }
  return offsets;
}

Offsets to_given(Context& context) {
  const Arguments& args = context.args;
  client::Cluster& cluster = context.cluster();
  Offsets given = args.has("--to-file")
                      ? read_offsets(args.text("--to-file"))
                      : positions_of(cluster, describe_group(cluster, args.text("--to-group")));
  const std::vector<std::string> topics = args.list("--topics");
  std::erase_if(given, [&](const auto& entry) {
    return !topics.empty() && std::ranges::count(topics, entry.first.topic) == 0;
  });
  if (given.empty()) throw Failure("there are no offsets to seek to");
  // At an offset below the start, a consumer would follow its auto.offset.reset, perhaps to the end.
  for (const auto& [partition, start] : locate(cluster, partitions_in(given), client::kStart)) {
    Offset& offset = given.at(partition);
    if (offset < start && offset != client::kCommittedStart) note_nearest(context, partition, offset, start);
    offset = std::max(offset, start);
  }
  for (const auto& [partition, end] : locate(cluster, partitions_in(given), client::kEnd)) {
    const Offset offset = given.at(partition);
    if (offset > end)
      throw Failure(
          fmt::format("{} ends at offset {}, before {}", subject_of(partition), raw(end), raw(offset)));
  }
  return given;
}

std::string why_running(const Group& group) {
  const std::string subject = client::group_subject(group.id);
  if (group.shares())
    return fmt::format("{} has workers. Stop them first; --live does not move a share group", subject);
  return fmt::format("{} is running. Stop its members first, or add --live to move them as they run",
                     subject);
}

void move(client::Cluster& cluster, const Group& group, const Offsets& offsets, bool live) {
  if (group.shares()) return move_share_group(cluster, group.id, offsets);
  if (live) return seek_live(cluster, group.id, offsets);
  try {
    commit_offsets(cluster, group.id, offsets);
  } catch (const client::Refused& refused) {
    using enum ErrorCode;
    if (refused.code != kUnknownMemberId && refused.code != kRebalanceInProgress &&
        refused.code != kIllegalGeneration)
      throw;
    throw Failure(why_running(group));
  }
}

int seek(Context& context) {
  const Arguments& args = context.args;
  if (std::ranges::count(std::array{args.has("--to"), args.has("--to-group"), args.has("--to-file")}, true) !=
      1) {
    throw Misuse("give one of --to, --to-group and --to-file");
  }
  if (args.has("--partitions") && !args.has("--to")) args.reject("--partitions", "it goes only with --to");
  if (args.has("--to")) chosen_place(args, "--to");

  client::Cluster& cluster = context.cluster();
  const std::string id = args.text("GROUP");
  const bool may_be_new = !args.has("--to") || args.flag("--allow-new-topics");
  const std::optional<Group> found = may_be_new ? find_group(cluster, id) : describe_group(cluster, id);
  const Offsets prior = found ? positions_of(cluster, *found) : Offsets{};
  // A commit would make a consumer group of a queue that no worker has joined yet.
  const Group group =
      found ? *found
            : Group{.id = id,
                    .type = std::string{read_flag(cluster, id, "daftar.queue") == true ? client::kShareGroup
                                                                                       : ""}};
  const Offsets next =
      args.has("--to") ? to_place(context, topics_to_move(args, group, prior)) : to_given(context);

  const bool live = args.flag("--live") && found;
  const bool refused = !group.members.empty() && (!live || group.shares());
  if (note_dry_run(context)) {
    if (refused) context.note(why_running(group) + '.');
  } else if (refused) {
    throw Failure(why_running(group));
  } else {
    move(cluster, group, next, live);
  }
  Table table{{"TOPIC", "PARTITION", "PRIOR-OFFSET", "CURRENT-OFFSET"}};
  for (const auto& [partition, offset] : next)
    table.rows.push_back({partition.topic, partition.index, offset_in(prior, partition), offset});
  context.print(table);
  return EXIT_SUCCESS;
}

}  // namespace

Commands seek_commands() {
  return {
      {.name = "group seek",
       .summary = "Move a group, to read again or to skip",
       .details =
           R"(A PLACE is start, end, an offset, +2 (after the start), -3 (before the end), -2h (ago), 2026-01-31,
2026-01-31T09:30:00Z, or @ and a Unix time.)",
       .example = "daftar group seek email --to start\n  daftar group seek email --to -2h --live",
       .options = {argument("GROUP", "The group"),
                   {"--to", "PLACE", "Where to move it"},
                   {"--to-group", "GROUP", "Move it to another group's offsets"},
                   {"--to-file", "FILE", "Move it to the offsets in a file of lines like `orders 0 42`"},
                   many({"--topics", "TOPIC", "Only these topics, between commas"}),
                   kPartitionList,
                   {"--allow-new-topics", "",
                    "Also topics that it has not read, or a group that does not exist yet"},
                   {"--live", "", "Move a running group: its members rejoin by themselves, at the new place"},
                   kDryRun},
       .run = seek}};
}

}  // namespace daftar::cli
