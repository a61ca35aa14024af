#include <re2/re2.h>

#include <array>
#include <cmath>

#include "group_settings.h"
#include "store.h"

namespace daftar::config {
namespace {

constexpr std::int64_t kTwelveHours = Millis{std::chrono::hours{12}}.count();

std::optional<OffsetReset> parse_reset(std::string_view value) {
  if (value == "latest") return OffsetReset{OffsetReset::To::kLatest};
  if (value == "earliest") return OffsetReset{OffsetReset::To::kEarliest};
  // The durations that Kafka takes: days, hours, minutes and seconds.
  std::array<std::string, 4> parts;
  const RE2 duration{R"(by_duration:(?i)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?)"};
  if (!RE2::FullMatch(std::string{value}, duration, &parts[0], &parts[1], &parts[2], &parts[3]) ||
      std::string_view{"PpTt"}.find(value.back()) != std::string_view::npos) {
    return std::nullopt;
  }
  const auto count = [&](std::size_t part) { return parse_number<double>(parts[part]).value_or(0); };
  const double millis = (((count(0) * 24 + count(1)) * 60 + count(2)) * 60 + count(3)) * 1000;
  return OffsetReset{OffsetReset::To::kAge,
                     Millis{std::llround(std::min(millis, static_cast<double>(kCentury.count())))}};
}

constexpr auto kShareSettings = std::to_array<Setting>({
    {.group_key = "share.session.timeout.ms",
     .key = "group.share.session.timeout.ms",
     .type = Type::kInt,
     .initial = "45000",
     .min = 1,
     .store = into<&GroupConfig::share_session_timeout>,
     .doc = "A share group's member is removed once it has been silent for this long."},
    {.key = "group.share.min.session.timeout.ms",
     .type = Type::kInt,
     .initial = "45000",
     .min = 1,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_session_timeout>,
     .doc = "The least that a group may set `share.session.timeout.ms` to."},
    {.key = "group.share.max.session.timeout.ms",
     .type = Type::kInt,
     .initial = "60000",
     .min = 1,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_session_timeout>,
     .doc = "The most that a group may set `share.session.timeout.ms` to."},

    {.group_key = "share.heartbeat.interval.ms",
     .key = "group.share.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "5000",
     .min = 1,
     .store = into<&GroupConfig::share_heartbeat_interval>,
     .doc = "How often a share group's member is told to send a heartbeat."},
    {.key = "group.share.min.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "5000",
     .min = 1,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_heartbeat_interval>,
     .doc = "The least that a group may set `share.heartbeat.interval.ms` to."},
    {.key = "group.share.max.heartbeat.interval.ms",
     .type = Type::kInt,
     .initial = "15000",
     .min = 1,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_heartbeat_interval>,
     .doc = "The most that a group may set `share.heartbeat.interval.ms` to."},

    {.group_key = "share.assignment.interval.ms",
     .key = "group.share.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "1000",
     .min = 0,
     .change = Change::kLive,
     .store = into<&GroupConfig::share_assignment_interval>,
     .doc = "The least time between two assignments that even out a share group's members."},
    {.key = "group.share.min.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "0",
     .min = 0,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_assignment_interval>,
     .doc = "The least that a group may set `share.assignment.interval.ms` to."},
    {.key = "group.share.max.assignment.interval.ms",
     .type = Type::kInt,
     .initial = "15000",
     .min = 0,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_assignment_interval>,
     .doc = "The most that a group may set `share.assignment.interval.ms` to."},

    {.group_key = "share.record.lock.duration.ms",
     .key = "group.share.record.lock.duration.ms",
     .type = Type::kInt,
     .initial = "30000",
     .min = 1,
     .max = kTwelveHours,
     .store = into<&GroupConfig::share_lock_duration>,
     .doc = "How long a worker may hold a job before it must settle or renew it."},
    {.key = "group.share.min.record.lock.duration.ms",
     .type = Type::kInt,
     .initial = "1000",
     .min = 1,
     .max = kTwelveHours,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_lock_duration>,
     .doc = "The least that a group may set `share.record.lock.duration.ms` to."},
    {.key = "group.share.max.record.lock.duration.ms",
     .type = Type::kInt,
     .initial = "43200000",
     .min = 1,
     .max = kTwelveHours,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_lock_duration>,
     .doc = "The most that a group may set `share.record.lock.duration.ms` to."},

    {.group_key = "share.delivery.count.limit",
     .key = "group.share.delivery.count.limit",
     .type = Type::kInt,
     .initial = "5",
     .min = 1,
     .max = 1000,
     .store = into<&GroupConfig::share_delivery_limit>,
     .doc = "How many times a job is handed out before it is dead-lettered."},
    {.key = "group.share.min.delivery.count.limit",
     .type = Type::kInt,
     .initial = "1",
     .min = 1,
     .max = 1000,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_delivery_limit>,
     .doc = "The least that a group may set `share.delivery.count.limit` to."},
    {.key = "group.share.max.delivery.count.limit",
     .type = Type::kInt,
     .initial = "1000",
     .min = 1,
     .max = 1000,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_delivery_limit>,
     .doc = "The most that a group may set `share.delivery.count.limit` to."},

    {.group_key = "share.partition.max.record.locks",
     .key = "group.share.partition.max.record.locks",
     .type = Type::kInt,
     .initial = "2000",
     .min = 1,
     .max = 1'000'000,
     .store = into<&GroupConfig::share_max_locks>,
     .doc = "The most jobs of one partition that workers hold at a time."},
    {.key = "group.share.min.partition.max.record.locks",
     .type = Type::kInt,
     .initial = "1",
     .min = 1,
     .max = 1'000'000,
     .store = bound<&BrokerConfig::group_least, &GroupConfig::share_max_locks>,
     .doc = "The least that a group may set `share.partition.max.record.locks` to."},
    {.key = "group.share.max.partition.max.record.locks",
     .type = Type::kInt,
     .initial = "100000",
     .min = 1,
     .max = 1'000'000,
     .store = bound<&BrokerConfig::group_most, &GroupConfig::share_max_locks>,
     .doc = "The most that a group may set `share.partition.max.record.locks` to."},

    {.group_key = "share.renew.acknowledge.enable",
     .type = Type::kBoolean,
     .initial = "true",
     .store = into<&GroupConfig::share_renew_enable>,
     .doc = "Whether workers may renew their locks."},
    {.group_key = "share.auto.offset.reset",
     .initial = "latest",
     .rule = {[](std::string_view value) { return parse_reset(value).has_value(); },
              "`earliest`, `latest`, or `by_duration:` and an ISO 8601 duration such as `PT2H`"},
     .store = [](BrokerConfig& config, const Setting&,
                 std::string_view value) { config.group_defaults.share_offset_reset = *parse_reset(value); },
     .doc = "Where a share group starts in a partition that is new to it. For a queue the default is "
            "`earliest`."},
    {.group_key = "share.isolation.level",
     .initial = "read_uncommitted",
     .choices = "read_uncommitted,read_committed",
     .store = into<&GroupConfig::share_isolation>,
     .doc =
         "Whether a share group gets only committed records. For a queue the default is `read_committed`."},
    {.group_key = "share.assignor.offload.enable",
     .key = "group.share.assignor.offload.enable",
     .type = Type::kBoolean,
     .initial = "true",
     .change = Change::kLive,
     .doc = "No effect: an assignment is computed within the heartbeat that needs it."},
    {.key = "group.share.max.size",
     .type = Type::kInt,
     .initial = "200",
     .min = 1,
     .store = into<&BrokerConfig::group_share_max_size>,
     .doc = "The most members that a share group may have."},
    {.key = "group.share.max.share.sessions",
     .type = Type::kInt,
     .initial = "2000",
     .min = 1,
     .store = into<&BrokerConfig::max_share_sessions>,
     .doc = "The most workers, of all share groups, that may be fetching."},
});

}  // namespace

std::span<const Setting> share_settings() { return kShareSettings; }

}  // namespace daftar::config
