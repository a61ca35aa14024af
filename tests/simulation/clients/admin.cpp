#include "clients/calls.h"
#include "clients/clients.h"
#include "daftar/base/log.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

constexpr std::int32_t kMostPartitions = 4;
constexpr Millis kRetryWait{300};

protocol::CreateTopicsRequest creation_of(const TopicRules& rules) {
  return {.topics = {{.name = rules.name,
                      .num_partitions = rules.partitions,
                      .configs = {{"cleanup.policy", rules.compacted ? "compact" : "delete"},
                                  {"min.cleanable.dirty.ratio", "0.1"},
                                  {"delete.retention.ms", "1000"},
                                  {"retention.ms", std::to_string(rules.retention_ms)},
                                  {"segment.ms", "1000"},
                                  {"daftar.durability", rules.durable ? "disk" : "os"}}}}};
}

// It sees each change through before it makes another, so between them it knows exactly what there is.
class Admin {
 public:
  Admin(Stage& stage, std::vector<TopicRules> plans)
      : stage_(stage), world_(stage.world), link_(world_), plans_(std::move(plans)) {}

  Story<> live() {
    for (const TopicRules& plan : plans_) co_await create(plan);
    while (world_.is_stormy()) {
      co_await world_.pause(Millis{1'000});
      const TopicRules& plan = world_.dice.among(plans_);
      co_await check(plan.name);
      TopicModel* topic = stage_.live_topic(plan.name);
      Story<> next = topic != nullptr ? change(*topic) : create(plan);
      co_await next;
    }
  }

  Story<> check_all() {
    for (const TopicRules& plan : plans_) co_await check(plan.name);
  }

 private:
  Story<> change(TopicModel& topic) {
    const int choice = world_.dice.below(8);
    if (choice == 0 && topic.rules.partitions < kMostPartitions) co_await grow(topic);
    if (topic.rules.permanent) co_return;
    if (choice == 1 || choice == 2) co_await remove(topic);
    if (topic.rules.compacted || !topic.rules.durable) co_return;
    if (choice == 3 || choice == 4) co_await alter(topic);
    if (choice >= 5) co_await trim(world_.dice.among(topic.partitions));
  }

  Story<> check(const std::string& name) {
    const TopicModel* topic = stage_.live_topic(name);
    const auto found = co_await describe_topic(link_, name);
    demand(found.has_value() == (topic != nullptr), "the topic {} {}", name,
           found ? "has come back" : "is lost");
    if (!found) co_return;
    const Resource resource{protocol::ConfigResourceType::kTopic, name};
    const std::string retention = co_await get_config(link_, resource, "retention.ms");
    demand(found->topic_id == topic->id && found->partitions.size() == topic->partitions.size() &&
               retention == std::to_string(topic->rules.retention_ms),
           "the topic {} is not as it was left", name);
  }

  // Sends a request until it has had its effect. `done_before` is what a repeat of it is told.
  template <class Request>
  Story<> see_through(const Request& request, ErrorCode (*error_of)(const typename Request::Response&),
                      ErrorCode done_before) {
    const int losses = link_.losses();
    for (;;) {
      const auto reply = co_await link_.insist(request);
      const ErrorCode error = error_of(reply);
      succeeded(Request::kSpec.name, error,
                {kKafkaStorageError, link_.losses() != losses ? done_before : kNone});
      if (error != kKafkaStorageError) co_return;
      co_await world_.pause(kRetryWait);
    }
  }

  void add_logs(TopicModel& topic) {
    for (auto index = static_cast<std::int32_t>(topic.partitions.size()); index < topic.rules.partitions;
         ++index)
      topic.partitions.emplace_back(world_, stage_.ledger, topic, index);
  }

  Story<> create(const TopicRules& plan) {
    logging::info("sim: creating {}", plan.name);
    const protocol::CreateTopicsRequest request = creation_of(plan);
    co_await see_through(request, created, kTopicAlreadyExists);
    const auto found = co_await describe_topic(link_, plan.name);
    demand(found.has_value(), "the new topic {} is lost", plan.name);
    add_logs(stage_.topics.emplace_back(TopicModel{plan, found->topic_id}));
  }

  Story<> remove(TopicModel& topic) {
    logging::info("sim: deleting {}", topic.rules.name);
    topic.doomed = true;
    const protocol::DeleteTopicsRequest request{.topics = {{.topic_id = topic.id}}};
    co_await see_through(request, deleted, kUnknownTopicId);
    world_.tally.count(Event::kTopicDeleted);
  }

  Story<> grow(TopicModel& topic) {
    logging::info("sim: growing {}", topic.rules.name);
    const protocol::CreatePartitionsRequest request{.topics = {{topic.rules.name, ++topic.rules.partitions}}};
    co_await see_through(request, grown, kInvalidPartitions);
    add_logs(topic);
    world_.tally.count(Event::kTopicChange);
  }

  Story<> trim(LogModel& log) {
    const Offset before = std::max(Offset{}, log.marks().end - world_.dice.below(20));
    logging::info("sim: trimming {} to {}", log.name, raw(before));
    log.may_trim(before);
    const protocol::DeleteRecordsRequest request{.topics = {{log.topic.rules.name, {{log.index, before}}}}};
    co_await see_through(request, trimmed, kNone);
    log.starts_at(before, {});
    world_.tally.count(Event::kTopicChange);
  }

  Story<> alter(TopicModel& topic) {
    const std::int64_t retention = topic.rules.retention_ms = world_.dice.one_of({-1, 1'000, 4'000});
    if (retention >= 0 && (topic.shortest_retention_ms < 0 || retention < topic.shortest_retention_ms))
      topic.shortest_retention_ms = retention;
    const Resource resource{protocol::ConfigResourceType::kTopic, topic.rules.name};
    const std::string value = std::to_string(retention);
    for (;;) {
      const ErrorCode error = co_await set_config(link_, resource, "retention.ms", value);
      if (succeeded("a change of retention", error, {kKafkaStorageError})) break;
      co_await world_.pause(kRetryWait);
    }
    world_.tally.count(Event::kTopicChange);
  }

  static ErrorCode created(const protocol::CreateTopicsResponse& reply) { return reply.topics.at(0).error; }
  static ErrorCode deleted(const protocol::DeleteTopicsResponse& reply) {
    return reply.responses.at(0).error;
  }
  static ErrorCode grown(const protocol::CreatePartitionsResponse& reply) {
    return reply.results.at(0).error;
  }
  static ErrorCode trimmed(const protocol::DeleteRecordsResponse& reply) {
    return reply.topics.at(0).partitions.at(0).error;
  }

  Stage& stage_;
  World& world_;
  Link link_;
  std::vector<TopicRules> plans_;
};

}  // namespace

void add_admin(Stage& stage, std::vector<TopicRules> topics) {
  const auto admin = std::make_shared<Admin>(stage, std::move(topics));
  stage.world.spawn("the admin", admin->live());
  stage.verdicts.push_back({"the list of topics", [admin] { return admin->check_all(); }});
}

}  // namespace daftar::sim
