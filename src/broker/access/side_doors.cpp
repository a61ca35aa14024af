#include "side_doors.h"

#include <array>

#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/group/coordinator.h"
#include "daftar/queue/queues.h"
#include "daftar/security/security.h"
#include "verdicts.h"

namespace daftar::broker::access {
namespace {

using security::kDeadLetterTopic;
constexpr std::string_view kDeadLetterPrefix = "errors.deadletterqueue.topic.name.prefix";
constexpr std::string_view kRedrive = "daftar.redrive";
constexpr std::string_view kPurge = "daftar.purge";

// They decide where dead letters go, what they carry, and how soon a job becomes one.
constexpr auto kBurying = std::to_array<std::string_view>(
    {kDeadLetterTopic, "errors.deadletterqueue.copy.record.enable", "daftar.ttl.ms",
     "share.delivery.count.limit", "share.record.lock.duration.ms"});
// A seek also asks for leave to read each topic that it names.
constexpr auto kSteering =
    std::to_array<std::string_view>({"daftar.paused", "daftar.seek", kRedrive, kPurge});

// What an alteration does to one key.
struct Effect {
  std::optional<std::string_view> value;  // If it is set.
  bool changes = false;
};

Effect effect_on(std::string_view key, const config::Alteration& alteration,
                 const config::Properties& before) {
  const auto edit = std::ranges::find(alteration.edits, key, &config::Edit::key);
  const auto old = before.find(key);
  if (edit == alteration.edits.end()) return {.changes = alteration.replaces_all && old != before.end()};
  if (edit->operation == config::Operation::kDelete) return {.changes = old != before.end()};
  const std::string_view value = config::trim(edit->value);
  return {value, old == before.end() || old->second != value};
}

Result<> need(Call& call, acl::Operation operation, std::string_view topic, std::string_view key,
              std::string_view which) {
  if (call.access().grants(operation, acl::topic(topic))) return {};
  return refuse(kTopicDenied, "{} needs leave to {} {}", key, name_of(operation), which);
}

// The refusal names no topic, since the caller may have no leave to know of it.
Result<> check_reader(Call& call, const std::string& group, std::string_view key) {
  if (!call.access().grants(kRead, acl::group(group)))
    return refuse(kGroupDenied, "{} needs leave to read the group", key);
  std::vector<std::string> topics = call.services.queues.topics_of(group);
  for (const partition::TopicPtr& topic : call.services.groups.topics_read_by(group))
    topics.push_back(topic->name);
  for (const std::string& topic : topics) {
    if (Result<> met = need(call, kRead, topic, key, "every topic that the group reads"); !met) return met;
  }
  return {};
}

Result<> check_target(Call& call, std::string_view topic) {
  return need(call, kWrite, topic, kDeadLetterTopic, "that topic").and_then([&]() -> Result<> {
    if (call.services.topics.find(topic) || grants_creation(call, topic)) return {};
    return refuse(kTopicDenied, "{} needs leave to create that topic", kDeadLetterTopic);
  });
}

Result<> check_letters(Call& call, const std::string& group, std::string_view key) {
  for (const std::string& topic : call.services.queues.dead_letter_topics_of(group)) {
    Result<> met = need(call, kRead, topic, key, "the group's dead letters");
    if (met && key == kPurge) met = need(call, kDelete, topic, key, "the group's dead letters");
    if (!met) return met;
  }
  const std::optional<queue::Status> status = call.services.queues.status(group).reply;
  if (key != kRedrive || !status || !status->route) return {};
  return need(call, kWrite, status->target, key, "the route's target");
}

}  // namespace

Result<std::vector<std::string>> check_group_alteration(Call& call, const std::string& group,
                                                        const config::Alteration& alteration) {
  const config::Properties before = call.services.catalog.group_overrides(group);
  for (const std::string_view key : kSteering) {
    if (!effect_on(key, alteration, before).changes) continue;
    Result<> met = check_reader(call, group, key);
    if (met && (key == kRedrive || key == kPurge)) met = check_letters(call, group, key);
    if (!met) return refusal_of(met);
  }
  std::vector<std::string> sponsored;
  for (const std::string_view key : kBurying) {
    const Effect effect = effect_on(key, alteration, before);
    if (!effect.changes && !effect.value) continue;
    Result<> met = check_reader(call, group, key);
    if (met && key == kDeadLetterTopic && !effect.value.value_or("").empty())
      met = check_target(call, *effect.value);
    // Anyone may set again the value that is there, but only someone with the rights takes it over.
    if (!met && effect.changes) return refusal_of(met);
    if (met) sponsored.emplace_back(key);
  }
  return sponsored;
}

// It moves the dead letters of every group, so it is for those who could grant themselves any right.
Result<> check_broker_alteration(Call& call, bool for_all_brokers, const config::Alteration& alteration) {
  const auto layers = call.services.catalog.broker_layers();
  const Effect effect =
      effect_on(kDeadLetterPrefix, alteration, for_all_brokers ? layers->cluster : layers->node);
  if (!effect.changes || call.access().grants(kAlter, acl::kCluster)) return {};
  return refuse(kClusterDenied, "{} needs leave to alter the cluster", kDeadLetterPrefix);
}

}  // namespace daftar::broker::access
