#include "selection.h"

#include <algorithm>
#include <deque>
#include <set>

#include "daftar/client/groups.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "daftar/group/name_pattern.h"
#include "places.h"

namespace daftar::cli {
namespace {

std::vector<std::string> choose(const Arguments& args, std::string_view key, std::string_view kind,
                                const std::function<std::vector<std::string>()>& list_all) {
  if (!args.flag(kRegex.key())) return distinct(args.all(key));
  std::vector<std::string> names = matching(args, key, list_all());
  if (names.empty()) throw Failure(fmt::format("no {0} matches. `daftar {0} list` shows them all", kind));
  return names;
}

}  // namespace

std::vector<std::string> matching(const Arguments& args, std::string_view key,
                                  std::vector<std::string> names) {
  std::deque<group::NamePattern> patterns;
  for (const std::string& text : args.all(key)) {
    const Result<> valid = patterns.emplace_back(text).validity();
    if (!valid) args.reject(key, valid.error().message);
  }
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(patterns,
                                [&](const group::NamePattern& pattern) { return pattern.matches(name); });
  });
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> chosen_topics(Context& context, std::string_view key) {
  return choose(context.args, key, "topic", [&] { return context.cluster().topic_names(); });
}

std::vector<std::string> chosen_groups(Context& context, std::string_view key) {
  return choose(context.args, key, "group", [&] { return client::group_ids(context.cluster()); });
}

client::Partitions chosen_partitions(Context& context, const std::vector<std::string>& topics) {
  std::set<std::int32_t> indexes;
  for (const std::string& item : context.args.list(kPartitionList.key())) {
    const std::int64_t index = config::parse_quantity(item, {}).value_or(-1);
    if (index < 0 || index > INT32_MAX)
      context.args.reject(kPartitionList.key(),
                          fmt::format("{} is not a partition's number", config::quote(item)));
    indexes.insert(static_cast<std::int32_t>(index));
  }
  client::Cluster& cluster = context.cluster();
  client::Partitions partitions = patiently(cluster, [&] { return cluster.partitions_of(topics); });
  std::ranges::sort(partitions);
  if (indexes.empty()) return partitions;
  for (const std::string& topic : topics)
    client::require_partition(topic, *indexes.rbegin(), cluster.topic(topic).partitions.size());
  std::erase_if(partitions,
                [&](const client::TopicPartition& partition) { return !indexes.contains(partition.index); });
  return partitions;
}

client::Place chosen_place(const Arguments& args, std::string_view key) {
  if (const auto place = parse_place(args.text(key), wall_time())) return *place;
  args.reject(key, fmt::format("{} is not a place, such as {}", config::quote(args.text(key)), kPlaceForms));
}

record::Codec chosen_codec(const Arguments& args) {
  return static_cast<record::Codec>(args.choice(kCompression.key()));
}

std::vector<client::ConfigChange> chosen_configs(const Arguments& args, std::string_view key,
                                                 protocol::ConfigOperation operation) {
  std::vector<client::ConfigChange> changes;
  for (const std::string_view text : args.all(key)) {
    const std::size_t equals = text.find('=');
    client::ConfigChange change{std::string{config::trim(text.substr(0, equals))}, operation};
    if (operation != protocol::ConfigOperation::kDelete) {
      if (equals == std::string_view::npos || change.name.empty())
        args.reject(key, fmt::format("{} is not KEY=VALUE", config::quote(text)));
      const std::string_view value = config::trim(text.substr(equals + 1));
      const config::Unit unit = config::unit_of(change.name);
      const auto quantity =
          unit.measure == config::Measure::kCount ? std::nullopt : config::parse_quantity(value, unit);
      change.value = quantity ? std::to_string(*quantity) : std::string{value};
    }
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace daftar::cli
