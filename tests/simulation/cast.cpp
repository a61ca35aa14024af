#include "cast.h"

#include "clients/consumer.h"

namespace daftar::sim {
namespace {

// So short that everything which runs in the background runs many times.
config::ServerConfig hasty_config() {
  config::Properties settings{{"offsets.topic.num.partitions", "2"},
                              {"transaction.state.log.num.partitions", "2"},
                              {"transaction.abort.timed.out.transaction.cleanup.interval.ms", "500"},
                              {"log.retention.check.interval.ms", "700"},
                              {"log.cleaner.backoff.ms", "1200"},
                              {"log.roll.ms", "3000"},
                              {"group.min.session.timeout.ms", "1"},
                              {"group.share.min.record.lock.duration.ms", "1"}};
  for (const char* kind : {"consumer", "share"}) {
    for (const char* bound : {"", "min."}) {
      settings[fmt::format("group.{}.{}session.timeout.ms", kind, bound)] =
          std::to_string(Consumer::kSessionTimeout.count());
      settings[fmt::format("group.{}.{}heartbeat.interval.ms", kind, bound)] = "500";
    }
  }
  config::ServerConfig config = config::with_settings(settings);
  config.broker.journal_max_bytes = 512 * kKiB;
  return config;
}

config::Properties configs_of(const QueueRules& rules) {
  config::Properties configs{{"share.record.lock.duration.ms", std::to_string(rules.lock.count())},
                             {"share.delivery.count.limit", std::to_string(rules.attempts)},
                             {"daftar.retry.backoff.ms", std::to_string(rules.backoff.count())},
                             {"daftar.key.order", rules.key_order ? "true" : "false"},
                             {"daftar.topic.priority", rules.topics.back()}};
  if (rules.prefetch) configs["daftar.prefetch"] = std::to_string(*rules.prefetch);
  if (rules.ttl_ms) configs["daftar.ttl.ms"] = std::to_string(*rules.ttl_ms);
  return configs;
}

}  // namespace

Cast::Cast(Stage& stage) : stage_(stage), dice_(stage.world.dice), config_(stage.world.host.config) {
  config_ = hasty_config();
  if (dice_.one_in(2)) add_queues();
  if (dice_.one_in(3)) add_routes();
  if (topics_.empty() || dice_.one_in(3)) add_log_topics();
  if (dice_.one_in(3)) add_groups();
  add_admin(stage_, topics_);
  add_writers();
  // The other verdicts rely on what the audit's has learned.
  add_auditor(stage_);
  std::rotate(stage_.verdicts.begin(), std::prev(stage_.verdicts.end()), stage_.verdicts.end());
}

void Cast::add_log_topics() {
  topics_.push_back({.name = "ledger", .partitions = 1, .permanent = true});
  topics_.push_back({.name = "kept"});
  topics_.push_back({.name = "expiring", .partitions = 1, .retention_ms = 2'000});
  topics_.push_back({.name = "compacted", .partitions = 1, .compacted = true, .permanent = dice_.one_in(2)});
  if (dice_.one_in(2)) topics_.push_back({.name = "os", .partitions = 1, .durable = false});
  add_clerk(stage_);
}

void Cast::add_groups() {
  topics_.push_back({.name = "orders", .partitions = 2, .permanent = true});
  const bool classic = dice_.one_in(2);
  GroupModel& group = groups_.emplace_back(GroupModel{classic ? "classic" : "modern", "orders"});
  for (int left = 2 + dice_.below(2); left > 0; --left)
    classic ? add_classic_member(stage_, group) : add_consumer_member(stage_, group);
  add_group_verdict(stage_, group);
}

// Retention would take its records at once, if it did not wait.
TopicRules Cast::job_topic(std::string name, std::int32_t partitions) {
  return {.name = std::move(name),
          .partitions = partitions,
          .retention_ms = dice_.one_of({1, 1'000, -1}),
          .permanent = true,
          .has_jobs = true};
}

void Cast::add_queues() {
  topics_.push_back(job_topic("jobs", 1 + dice_.below(2)));
  std::vector<std::string> topics{"jobs"};
  if (dice_.one_in(3)) topics.push_back(topics_.emplace_back(job_topic("urgent", 1)).name);
  add_queue("billing", topics);
  if (dice_.one_in(4)) add_queue("mail", {"jobs"});
}

void Cast::add_queue(std::string group, std::vector<std::string> topics) {
  QueueRules rules{.group = std::move(group),
                   .topics = std::move(topics),
                   .lock = Millis{dice_.one_of({500, 2'000})},
                   .attempts = dice_.one_of({1, 2, 3, 5}),
                   .backoff = Millis{dice_.one_of({0, 30, 150})},
                   .key_order = dice_.one_in(2)};
  if (dice_.one_in(3)) rules.prefetch = dice_.one_of({1, 4});
  if (dice_.one_in(5)) rules.ttl_ms = 2'500;
  config::Properties configs = configs_of(rules);
  if (dice_.one_in(4)) configs["share.partition.max.record.locks"] = "5";
  // Any other share group can be told to keep a queue's promises.
  rules.is_queue = !dice_.one_in(4);
  configs.merge(!rules.is_queue ? config::Properties{{"share.auto.offset.reset", "earliest"},
                                                     {"share.isolation.level", "read_committed"},
                                                     {"daftar.retention.hold", "true"}}
                                : config::Properties{{"daftar.queue", "true"}});
  config_.groups.push_back({rules.group, configs});
  for (TopicRules& topic : topics_) {
    if (std::ranges::count(rules.topics, topic.name) > 0) topic.queues.insert(rules.group);
  }

  QueueModel& queue = queues_.emplace_back(stage_.world, stage_.ledger, std::move(rules));
  for (int left = 2 + dice_.below(2); left > 0; --left) add_worker(stage_, queue);
  add_queue_keeper(stage_, queue, dice_.one_in(2));
}

// One has a declared target that refuses large records. The other creates its own.
void Cast::add_routes() {
  if (topics_.empty() || dice_.one_in(2)) topics_.push_back(job_topic("events", 2));
  const std::string source = topics_.back().name;
  config_.topics.push_back({"copies", 3, {{"max.message.bytes", "8000"}}});
  config_.routes = {{"fanout", source, "copies"}, {"texts", source, "sms", "sms.*"}};
  routes_.emplace_back(stage_.world, stage_.ledger,
                       RouteModel::Rules{"fanout", source, "copies", 3, "", 7'000});
  routes_.emplace_back(stage_.world, stage_.ledger, RouteModel::Rules{"texts", source, "sms", 1, "sms."});
  for (RouteModel& route : routes_) add_route_keeper(stage_, route);
}

void Cast::add_writers() {
  add_idempotent_producer(stage_);
  if (dice_.one_in(2)) add_plain_producer(stage_);
  if (!dice_.one_in(3)) add_transactor(stage_, "first", false);
  if (!dice_.one_in(3)) add_transactor(stage_, "second", true);
}

}  // namespace daftar::sim
