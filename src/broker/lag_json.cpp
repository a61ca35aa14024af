#include <nlohmann/json.hpp>

#include "computed_configs.h"
#include "daftar/broker/lag.h"
#include "daftar/broker/services.h"

namespace daftar::broker {
namespace {

using Json = nlohmann::ordered_json;

Json milliseconds(std::optional<Millis> time) { return time ? Json(time->count()) : Json(); }

// What a group and a partition both have.
Json measures(const auto& lag) {
  return {{"records", lag.records},
          {"behind_ms", milliseconds(lag.behind)},
          {"until_retention_ms", milliseconds(lag.until_retention)},
          {"lost", lag.lost}};
}

}  // namespace

replay::Held<std::string> lag_as_json(Services& services, std::string_view group, security::Access& asker) {
  auto [whole_lag, ticket] = services.lag.of(group);
  std::erase_if(whole_lag.partitions, [&](const PartitionLag& each) {
    return !asker.allows(acl::Operation::kDescribe, acl::topic(each.topic->name));
  });
  const GroupLag lag = sum_up(std::move(whole_lag.group), std::move(whole_lag.partitions));
  Json partitions = Json::array();
  for (const PartitionLag& each : lag.partitions) {
    Json entry{{"topic", each.topic->name},
               {"partition", each.partition},
               {"committed", each.has_commit() ? Json(raw(each.committed)) : Json()},
               {"start", raw(each.start)},
               {"end", raw(each.end)}};
    entry.update(measures(each));
    partitions.push_back(std::move(entry));
  }
  Json whole = measures(lag);
  whole["partitions"] = std::move(partitions);
  return {whole.dump(), ticket};
}

}  // namespace daftar::broker
