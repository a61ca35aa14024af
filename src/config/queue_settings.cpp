#include <array>

#include "daftar/config/topic_name.h"
#include "group_settings.h"
#include "store.h"

namespace daftar::config {
namespace {

constexpr std::int64_t kYear = Millis{std::chrono::days{365}}.count();
constexpr std::size_t kLongestPrefix = 100;

bool may_take_dead_letters(std::string_view name) {
  return check_topic_name(name) && !name.starts_with("__");
}

bool names_topics(std::string_view list) {
  return std::ranges::all_of(split_list(list), [](auto name) { return check_topic_name(name).has_value(); });
}

constexpr auto kQueueSettings = std::to_array<Setting>({
    {.group_key = "errors.deadletterqueue.topic.name",
     .rule = {[](std::string_view name) { return name.empty() || may_take_dead_letters(name); },
              "empty, or a topic's name that does not begin with `__`"},
     .store = into<&GroupConfig::dead_letter_topic>,
     .doc = "Where a share group's dead letters go: by default to `dlq.<group>`, and if empty, nowhere."},
    {.group_key = "errors.deadletterqueue.copy.record.enable",
     .type = Type::kBoolean,
     .initial = "true",
     .store = into<&GroupConfig::dead_letter_copies_record>,
     .doc = "Whether a dead letter carries its job's key, value and headers. One that does not cannot be "
            "redriven."},
    {.key = "errors.deadletterqueue.auto.create.topics.enable",
     .type = Type::kBoolean,
     .initial = "true",
     .change = Change::kLive,
     .store = into<&BrokerConfig::dead_letter_auto_create>,
     .doc = "Whether a dead-letter topic is created when first needed. If not, the jobs wait for it."},
    {.key = "errors.deadletterqueue.topic.name.prefix",
     .initial = "dlq.",
     .rule = {[](std::string_view prefix) {
                return prefix.size() <= kLongestPrefix && may_take_dead_letters(fmt::format("{}x", prefix));
              },
              "the start of a topic's name, of up to 100 characters, that does not begin with `__`"},
     .change = Change::kLive,
     .store = into<&BrokerConfig::dead_letter_prefix>,
     .doc = "What the default name of a dead-letter topic begins with. A group may name any other."},

    {.group_key = "daftar.queue",
     .type = Type::kBoolean,
     .initial = "false",
     .store = into<&GroupConfig::queue>,
     .doc = "Makes a share group a [queue](queues.md). Declaring the group in the file sets it, and so does "
            "`daftar queue work`."},
    {.group_key = "daftar.paused",
     .type = Type::kBoolean,
     .initial = "false",
     .store = into<&GroupConfig::paused>,
     .doc = "Withholds the group's assignments or jobs."},
    {.group_key = "daftar.retention.hold",
     .type = Type::kBoolean,
     .store = into<&GroupConfig::retention_hold>,
     .doc = "Whether retention waits for this group. By default it waits only for a queue."},
    {.group_key = "daftar.ttl.ms",
     .type = Type::kLong,
     .min = 0,
     .max = kYear,
     .store = into<&GroupConfig::ttl>,
     .doc = "A job with no `daftar-ttl-ms` header is dead-lettered this long after it became due."},
    {.group_key = "daftar.retry.backoff.ms",
     .type = Type::kLong,
     .initial = "0",
     .min = 0,
     .max = kYear,
     .store = into<&GroupConfig::retry_backoff>,
     .doc = "The wait before a job's second attempt. It doubles for each one after."},
    {.group_key = "daftar.retry.backoff.max.ms",
     .type = Type::kLong,
     .initial = "3600000",
     .min = 0,
     .max = kYear,
     .store = into<&GroupConfig::retry_backoff_max>,
     .doc = "The longest such wait."},
    {.group_key = "daftar.key.order",
     .type = Type::kBoolean,
     .initial = "false",
     .store = into<&GroupConfig::key_order>,
     .doc = "Hands out one job of a key at a time, in order."},
    {.group_key = "daftar.prefetch",
     .type = Type::kInt,
     .min = 1,
     .store = into<&GroupConfig::prefetch>,
     .doc = "The most jobs that one worker holds at a time."},
    {.group_key = "daftar.topic.priority",
     .type = Type::kList,
     .initial = "",
     .rule = {names_topics, "a list of topics' names"},
     .store = into<&GroupConfig::topic_priority>,
     .doc = "Topics, the most urgent first. Those that it does not name come last."},
});

}  // namespace

std::span<const Setting> queue_settings() { return kQueueSettings; }

}  // namespace daftar::config
