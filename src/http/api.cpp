#include "api.h"

#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <span>

#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"
#include "daftar/storage/store.h"
#include "process.h"
#include "resources.h"
#include "text.h"

namespace daftar::http {
namespace {

using resources::Json;

Json session(Question& question) { return {{"user", resources::or_null(question.view.user)}}; }

Json broker_facts(broker::Services& services) {
  const storage::VolumeSpace volume = services.store.volume();
  const ProcessUsage usage = process_usage();
  return {{"uptime_seconds", seconds_in(Millis{services.environment.clock.wall()}) - usage.started_at},
          {"memory_bytes", usage.resident_bytes},
          {"connections", meters::read().open_connections()},
          {"disk_capacity_bytes", volume.capacity},
          {"disk_available_bytes", volume.available},
          {"disk_limit_bytes", services.catalog.broker_config()->disk_max_bytes},
          {"disk_full", services.store.full()}};
}

Json overview(Question& question) {
  const View& view = question.view;
  std::vector<partition::TopicPtr> topics = view.topics();
  std::erase_if(topics, [](const partition::TopicPtr& each) { return each->internal(); });
  std::size_t partitions = 0;
  std::uint64_t bytes = 0;
  for (const partition::TopicPtr& topic : topics) {
    partitions += topic->partitions.size();
    bytes += size_of(*topic);
  }
  const std::vector<GroupListing> groups = question.take(view.groups());
  return {{"version", DAFTAR_VERSION},
          {"topics", topics.size()},
          {"partitions", partitions},
          {"bytes", bytes},
          {"groups", groups.size()},
          {"empty_groups", std::ranges::count(groups, "Empty", &GroupListing::group_state)},
          {"broker", view.sees(acl::kCluster) ? broker_facts(view.services) : Json()}};
}

Json history(Question& question) {
  const View& view = question.view;
  const auto topic = question.text("topic");
  const auto group = question.text("group");
  const auto wanted_topic = [&](const std::string& name) {
    return (topic ? name == *topic : !config::is_reserved_topic(name)) && view.sees(acl::topic(name));
  };
  const auto wanted_reader = [&](const History::Reader& reader) {
    return (!group || shown(reader.first) == *group) && wanted_topic(reader.second) &&
           view.sees(acl::group(reader.first));
  };
  const History::Span span = question.span();
  const auto known = [&](const History::Points& points) { return Json(std::span{points}.last(span.known)); };
  const History::Rates rates = question.history.traffic(span, wanted_topic);
  const Clock& clock = view.services.environment.clock;
  return {{"end", clock.wall() - (clock.now() - span.end).count()},
          {"step_ms", History::kStep.count()},
          {"records_in", known(rates.records_in)},
          {"bytes_in", known(rates.bytes_in)},
          {"bytes_out", known(rates.bytes_out)},
          {"lag", known(question.history.lag(span, wanted_reader))}};
}

struct Resource {
  std::string_view name;
  Json (*answer)(Question&);
};

constexpr std::array kResources{
    Resource{"session", session},
    Resource{"overview", overview},
    Resource{"history", history},
    Resource{"topics", resources::topics},
    Resource{"topic", resources::one_topic},
    Resource{"partitions", resources::partitions},
    Resource{"topic-settings", resources::topic_settings},
    Resource{"messages", resources::messages},
    Resource{"message", resources::one_message},
    Resource{"groups", resources::groups},
    Resource{"group", resources::one_group},
    Resource{"members", resources::members},
    Resource{"offsets", resources::offsets},
    Resource{"queues", resources::queues},
    Resource{"queue", resources::one_queue},
    Resource{"queue-partitions", resources::queue_partitions},
};

}  // namespace

std::int64_t parse_number(std::string_view name, std::string_view text, std::int64_t most) {
  std::int64_t number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size() && number >= 0 && number <= most)
    return number;
  throw Failure(Status::kBadRequest, fmt::format("{} must be a whole number from 0 to {}, not {}", name, most,
                                                 config::quote(text)));
}

std::optional<std::string_view> Question::text(std::string_view name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  return found->second;
}

std::string_view Question::required(std::string_view name) const {
  if (const auto given = text(name)) return *given;
  throw Failure(Status::kBadRequest, fmt::format("the query must give {}", name));
}

std::optional<std::int64_t> Question::number(std::string_view name, std::int64_t most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  return parse_number(name, *given, most);
}

bool Question::matches(std::string_view name) const {
  return boost::algorithm::icontains(name, text("match").value_or(""));
}

Response answer(std::string_view resource, Question& question) {
  const auto* found = std::ranges::find(kResources, resource, &Resource::name);
  if (found == kResources.end()) throw Failure(Status::kNotFound, "there is no such resource");
  return {.type = "application/json",
          .body = found->answer(question).dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace daftar::http
