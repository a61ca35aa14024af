#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/partition/topics.h"
#include "resources.h"
#include "text.h"

namespace daftar::http::resources {
namespace {

Json json_of(const Jobs& jobs, const View& view) {
  return {{"ready", jobs.ready},
          {"in_flight", jobs.in_flight},
          {"waiting", jobs.waiting},
          {"oldest_seconds", seconds_or_null(jobs.age_at(view.services.environment.clock.wall()))}};
}

Json summary_of(const queue::Status& status, const View& view) {
  Json topics = Json::array();
  const std::map<std::string, Jobs> parts = by_topic(status);
  for (const auto& [topic, jobs] : parts) {
    if (topics.size() < kMostTopicsNamed) topics.push_back(topic);
  }
  const std::string& letters = status.dead_letter_topic;
  const bool has_letters = view.services.topics.find(letters) != nullptr;
  return {{"name", shown(status.name)},
          {"route", status.route},
          {"paused", !status.route && view.services.catalog.group_config(status.name)->paused},
          {"workers", status.workers},
          {"topics", std::move(topics)},
          {"topic_count", parts.size()},
          {"jobs", json_of(status.total(), view)},
          {"dead", status.dead},
          {"dead_letter_topic", has_letters ? Json(letters) : Json()}};
}

queue::Status find_queue(Question& question, std::string_view name) {
  for (queue::Status& each : question.take(question.view.queues())) {
    if (shown(each.name) == name) return std::move(each);
  }
  // A share group has no jobs until it is given a partition.
  const std::optional<GroupListing> group = find_group(question, name);
  if (group && group->group_type == "share") return {.name = group->group_id};
  throw Failure(Status::kNotFound, fmt::format("there is no queue {}", config::quote(name)));
}

}  // namespace

Json queues(Question& question) {
  std::vector<queue::Status> all = question.take(question.view.queues());
  std::erase_if(all, [&](const queue::Status& each) { return !question.matches(shown(each.name)); });
  return page_of(question, all.size(),
                 [&](std::size_t place) { return summary_of(all[place], question.view); });
}

Json one_queue(Question& question) {
  return summary_of(find_queue(question, question.required("name")), question.view);
}

Json queue_partitions(Question& question) {
  const queue::Status status = find_queue(question, question.required("group"));
  return page_of(question, status.partitions.size(), [&](std::size_t place) -> Json {
    const queue::PartitionStatus& each = status.partitions[place];
    Jobs jobs;
    jobs.add(each);
    return {{"topic", each.topic},
            {"partition", each.partition},
            {"start", raw(each.start)},
            {"jobs", json_of(jobs, question.view)}};
  });
}

}  // namespace daftar::http::resources
