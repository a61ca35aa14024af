#include "group_settings.h"

#include <array>
#include <vector>

#include "store.h"

namespace daftar::config {
namespace {

constexpr auto kGroupSettings = std::to_array<Setting>({
    {.group_key = "consumer.session.timeout.ms",
     .key = "group.consumer.session.timeout.ms",
     .type = Type::kInt,
     .initial = "45000",
     .min = 1,
     .store = into<&GroupConfig::consumer_session_timeout>,
     .doc = "A member with `group.protocol=consumer` is removed once it has been silent for this long."},
    {.key = "group.consumer.min.session.timeout.ms",
     .type = Type::kInt,
     .initial = "45000",
     .min = 1,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::consumer_session_timeout>,
     .doc = "The least that a group may set `consumer.session.timeout.ms` to."},
    {.key = "group.consumer.max.session.timeout.ms",
     .type = Type::kInt,
     .initial = "60000",
     .min = 1,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::consumer_session_timeout>,
     .doc = "The most that a group may set `consumer.session.timeout.ms` to."},

    {.group_key = "consumer.heartbeat.interval.ms",
     .key = "group.consumer.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "5000",
     .min = 1,
     .store = into<&GroupConfig::consumer_heartbeat_interval>,
     .doc = "How often a member with `group.protocol=consumer` is told to send a heartbeat."},
    {.key = "group.consumer.min.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "5000",
     .min = 1,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::consumer_heartbeat_interval>,
     .doc = "The least that a group may set `consumer.heartbeat.interval.ms` to."},
    {.key = "group.consumer.max.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "15000",
     .min = 1,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::consumer_heartbeat_interval>,
     .doc = "The most that a group may set `consumer.heartbeat.interval.ms` to."},

    {.group_key = "consumer.assignment.interval.ms",
     .key = "group.consumer.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "1000",
     .min = 0,
     .change = Change::kLive,
     .store = into<&GroupConfig::consumer_assignment_interval>,
     .doc = "The least time between two assignments that the broker computes for one consumer group."},
    {.key = "group.consumer.min.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "0",
     .min = 0,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::consumer_assignment_interval>,
     .doc = "The least that a group may set `consumer.assignment.interval.ms` to."},
    {.key = "group.consumer.max.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "15000",
     .min = 0,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::consumer_assignment_interval>,
     .doc = "The most that a group may set `consumer.assignment.interval.ms` to."},

    {.group_key = "consumer.assignor.offload.enable",
     .key = "group.consumer.assignor.offload.enable",
     .type = Type::kBoolean,
     .initial = "true",
     .change = Change::kLive,
     .doc = "No effect: an assignment is computed within the heartbeat that needs it."},
});

}  // namespace

std::span<const Setting> group_settings() {
  static const std::vector<Setting> all = [] {
    std::vector<Setting> rows{kGroupSettings.begin(), kGroupSettings.end()};
    for (const auto more : {share_settings, queue_settings})
      std::ranges::copy(more(), std::back_inserter(rows));
    return rows;
  }();
  return all;
}

}  // namespace daftar::config
