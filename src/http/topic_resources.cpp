#include "daftar/catalog/catalog.h"
#include "daftar/config/resolve.h"
#include "resources.h"

namespace daftar::http::resources {
namespace {

using partition::Topic;

partition::Watermarks watermarks_of(const partition::Partition& partition) {
  return partition.watermarks().value_or(partition::Watermarks{});
}

Json summary_of(const Topic& topic, const View& view, const std::map<std::string, float>& rates) {
  std::int64_t records = 0;
  for (const auto& partition : topic.partitions) {
    const partition::Watermarks marks = watermarks_of(*partition);
    records += marks.high - marks.start;
  }
  const auto rate = rates.find(topic.name);
  const config::TopicConfig& config = topic.config;
  const Json cleanup{{"compact", config.cleanup_policy.compact},
                     {"delete", config.cleanup_policy.remove},
                     {"retention_ms", config.retention_ms},
                     {"retention_bytes", config.retention_bytes}};
  return {{"name", topic.name},
          {"internal", topic.internal()},
          {"partitions", topic.partitions.size()},
          {"records", records},
          {"bytes", size_of(topic)},
          {"rate", rate != rates.end() ? rate->second : 0},
          {"cleanup", view.may(acl::Operation::kDescribeConfigs, acl::topic(topic.name)) ? cleanup : Json()}};
}

}  // namespace

Json topics(Question& question) {
  std::vector<partition::TopicPtr> all = question.view.topics();
  std::erase_if(all, [&](const auto& each) { return !question.matches(each->name); });
  const std::map<std::string, float> rates = question.history.latest_rates(question.span());
  const auto rate_of = [&](const partition::TopicPtr& each) {
    return rates.contains(each->name) ? rates.at(each->name) : 0;
  };
  const bool by_rate = question.text("order") == "rate";
  std::ranges::sort(all, {}, [&](const partition::TopicPtr& each) {
    return std::tuple{each->internal(), by_rate ? -rate_of(each) : 0, std::string_view{each->name}};
  });
  return page_of(question, all.size(),
                 [&](std::size_t place) { return summary_of(*all[place], question.view, rates); });
}

Json one_topic(Question& question) {
  const partition::TopicPtr found = question.view.topic(question.required("name"));
  Json details = summary_of(*found, question.view, question.history.latest_rates(question.span()));
  details["id"] = to_string(found->id);
  details["most_browsed"] = kMostBrowsedPartitions;
  return details;
}

Json partitions(Question& question) {
  const partition::TopicPtr found = question.view.topic(question.required("topic"));
  return page_of(question, found->partitions.size(), [&](std::size_t index) -> Json {
    const partition::Partition& partition = *found->partitions[index];
    const partition::Watermarks marks = watermarks_of(partition);
    return {{"index", index},
            {"start", raw(marks.start)},
            {"stable", raw(marks.stable)},
            {"end", raw(marks.high)},
            {"bytes", partition.size_in_bytes()}};
  });
}

// Those that the topic sets for itself come first.
Json topic_settings(Question& question) {
  const std::string_view name = question.required("topic");
  question.view.require(acl::Operation::kDescribeConfigs, acl::topic(name));
  const catalog::Catalog& catalog = question.view.services.catalog;
  const Result<catalog::TopicEntry> entry = catalog.describe_topic(name);
  if (!entry) throw Failure(Status::kNotFound, entry.error().message);
  const auto layers = catalog.broker_layers();
  std::vector<const config::Setting*> settings;
  for (const config::Setting& setting : config::topic_settings()) {
    if (config::has_effect(setting) || entry->overrides.contains(setting.topic_key))
      settings.push_back(&setting);
  }
  std::ranges::sort(settings, {}, [&](const config::Setting* each) {
    return std::pair{!entry->overrides.contains(each->topic_key), each->topic_key};
  });
  return page_of(question, settings.size(), [&](std::size_t place) -> Json {
    const config::Description described =
        config::describe_for_topic(*settings[place], *layers, entry->overrides);
    const config::Source source = described.source();
    return {{"key", settings[place]->topic_key},
            {"value", or_null(described.value)},
            {"source", source == config::Source::kTopic     ? "topic"
                       : source == config::Source::kDefault ? "default"
                                                            : "broker"}};
  });
}

}  // namespace daftar::http::resources
