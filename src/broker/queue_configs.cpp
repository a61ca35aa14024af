#include <nlohmann/json.hpp>

#include "computed_configs.h"
#include "daftar/broker/services.h"
#include "daftar/queue/queues.h"
#include "group_actions.h"

// The group configs by which a queue is looked at and its dead letters are dealt with.
namespace daftar::broker {
namespace {

using Json = nlohmann::ordered_json;

// What a queue and a partition both have.
Json measures(const queue::Jobs& row, Timestamp now) {
  const std::optional<Millis> age = row.age_at(now);
  return {{"ready", row.ready},
          {"in_flight", row.in_flight},
          {"waiting", row.waiting},
          {"lost", row.lost},
          {"oldest_ms", age ? Json(age->count()) : Json()}};
}

Result<> act_on_letters(const Action& action,
                        Result<replay::Held<std::int64_t>> (queue::Queues::*act)(std::string_view)) {
  if (action.value != "true")
    return refuse(ErrorCode::kInvalidConfig, "daftar.redrive and daftar.purge can only be set to true");
  if (action.validate_only) return {};
  return (action.call.services.queues.*act)(action.group).map([&](replay::Held<std::int64_t> held) {
    action.call.take(held);
  });
}

}  // namespace

replay::Held<std::string> queue_status_as_json(Services& services, std::string_view group,
                                               security::Access& asker) {
  auto [status, ticket] = services.queues.status(group);
  if (!status) return {"null", ticket};
  status->hide(
      [&](std::string_view topic) { return !asker.allows(acl::Operation::kDescribe, acl::topic(topic)); });
  const Timestamp now = services.environment.clock.wall();
  Json partitions = Json::array();
  for (const queue::PartitionStatus& row : status->partitions) {
    Json entry{{"topic", row.topic}, {"partition", row.partition}, {"start", raw(row.start)}};
    entry.update(measures(row, now));
    partitions.push_back(std::move(entry));
  }
  Json whole = measures(status->total(), now);
  whole.update({{"dead", status->dead},
                {"dead_letter_topic", status->dead_letter_topic},
                {"workers", status->workers},
                {"route", status->route},
                {"partitions", std::move(partitions)}});
  return {whole.dump(), ticket};
}

Result<> redrive_queue(const Action& action) { return act_on_letters(action, &queue::Queues::redrive); }

Result<> purge_queue(const Action& action) { return act_on_letters(action, &queue::Queues::purge); }

}  // namespace daftar::broker
