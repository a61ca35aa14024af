#include "daftar/catalog/catalog.h"

#include <stdexcept>

#include "daftar/base/log.h"
#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/replay/publishing_log.h"
#include "log_overrides.h"
#include "rules.h"

namespace daftar::catalog {
namespace {

template <class Reply>
using Decision = replay::Decision<State::Record, Reply>;

constexpr std::int64_t kProducerIdBlock = 1000;

void log_creation(const TopicEntry& topic) {
  std::string overrides;
  for (const auto& [key, value] : topic.overrides)
    overrides += fmt::format(", {}={}", key, config::quote(value));
  logging::info("created topic {}: id {}, {} partition(s){}", topic.name, to_string(topic.id),
                topic.partitions, overrides);
}

void log_changes(const TopicEntry& before, const TopicEntry& after) {
  if (before.partitions != after.partitions) {
    logging::info("topic {} grew from {} to {} partitions", after.name, before.partitions, after.partitions);
  }
  log_overrides(fmt::format("topic {}", after.name), before.overrides, after.overrides,
                config::find_topic_setting);
}

}  // namespace

Catalog::Catalog(const config::ServerConfig& config, Environment environment,
                 std::unique_ptr<replay::StateLog> log, partition::Topics& topics)
    : in_force_(config),
      random_(environment.random),
      topics_(topics),
      runtime_(State{}, std::make_unique<replay::PublishingLog>(std::move(log), ticket_)) {
  resume();
  keep_internal_topic(partition::kOffsetsTopic, config.broker.offsets_topic_num_partitions,
                      config.broker.offsets_topic_segment_bytes);
  keep_internal_topic(partition::kTransactionsTopic, config.broker.transaction_topic_num_partitions,
                      config.broker.transaction_topic_segment_bytes);
  declare_all(config);
}

void Catalog::declare_all(const config::ServerConfig& config) {
  for (const config::DeclaredTopic& declared : config.topics) declare(declared);
  for (const config::DeclaredGroup& declared : config.groups) declare(declared);
}

void Catalog::resume() {
  runtime_.write([&](const State& state) {
    in_force_.follow_broker(state);
    if (const auto conflict = config::find_conflict(*broker_config())) {
      logging::warn("with the overrides that clients have set on the broker, {}", conflict->message);
    }
    serve_all(state);
    next_producer_id_ = state.producer_ids_end();
    const Uuid id = state.cluster_id() ? state.cluster_id() : random_.uuid();
    cluster_id_ = to_string(id);
    Decision<std::monostate> decision;
    if (!state.cluster_id()) decision.records.emplace_back(ClusterId{id});
    return decision;
  });
}

// Its partition count says where each group or transaction is stored, so it can never change.
void Catalog::keep_internal_topic(std::string_view name, std::int32_t partitions,
                                  std::int64_t segment_bytes) {
  const Result<TopicEntry> kept = put(Mode::kApply, [&](const State& state) {
    const TopicEntry* found = state.find(name);
    TopicEntry topic = found != nullptr ? *found : TopicEntry{std::string{name}, random_.uuid(), partitions};
    topic.overrides["cleanup.policy"] = "compact";
    topic.overrides["compression.type"] = "producer";
    topic.overrides["segment.bytes"] = std::to_string(segment_bytes);
    return topic;
  });
  if (kept->partitions != partitions) {
    logging::warn("{} keeps the {} partitions that it was made with, though the settings ask for {}", name,
                  kept->partitions, partitions);
  }
}

void Catalog::declare(const config::DeclaredTopic& declared) {
  // The file was checked against its own settings, and nothing that a client has set may stop the start.
  const auto broker = in_force_.at_start();
  const auto plan = [&](const State& state) { return plan_declared(state, *broker, declared, random_); };
  const Result<TopicEntry> kept = put(Mode::kApply, plan);
  if (!kept) {
    // What even an empty catalog would refuse is the declaration's own fault.
    if (const Result<TopicEntry> alone = plan(State{}); !alone) {
      throw std::runtime_error(
          fmt::format("cannot keep the topic {} as declared: {}", declared.name, alone.error().message));
    }
    logging::error("the declaration of the topic {} is skipped: {}", declared.name, kept.error().message);
    return;
  }
  if (declared.partitions.value_or(kept->partitions) < kept->partitions) {
    logging::warn("topic {} is declared with {} partition(s) but keeps its {}: a topic is never shrunk",
                  kept->name, *declared.partitions, kept->partitions);
  }
}

replay::Held<ProducerId> Catalog::next_producer_id() {
  return runtime_.write([&](const State& state) {
    Decision<ProducerId> decision{.reply = next_producer_id_};
    const std::int64_t id = raw(next_producer_id_);
    if (next_producer_id_ == state.producer_ids_end()) {
      decision.records.emplace_back(ProducerIdsReserved{ProducerId{id + kProducerIdBlock}});
    }
    next_producer_id_ = ProducerId{id + 1};
    return decision;
  });
}

Result<TopicEntry> Catalog::describe_topic(std::string_view name) const {
  return runtime_.read([&](const State& state) { return existing(state, name); }).reply;
}

Result<> Catalog::check_new_name(std::string_view name) const {
  return runtime_.read([&](const State& state) { return catalog::check_new_name(state, name); }).reply;
}

Result<TopicEntry> Catalog::create_topic(std::string_view name, std::int32_t partitions,
                                         const config::Properties& overrides, Mode mode) {
  return put(mode, [&](const State& state) {
    return plan_creation(state, *broker_config(), {std::string{name}, random_.uuid(), partitions, overrides});
  });
}

Result<TopicEntry> Catalog::grow_topic(std::string_view name, std::int32_t partitions, Mode mode) {
  return put(mode, [&](const State& state) {
    return existing(state, name).and_then([&](TopicEntry topic) {
      return plan_growth(state, *broker_config(), std::move(topic), partitions);
    });
  });
}

Result<> Catalog::alter_topic(std::string_view name, const config::Alteration& alteration, Mode mode) {
  const auto plan = [&](const State& state) {
    return plan_alteration(state, *broker_config(), name, alteration);
  };
  return put(mode, plan).map([](const TopicEntry&) {});
}

Result<TopicEntry> Catalog::delete_topic(std::string_view name) {
  return erase([&](const State& state) { return existing(state, name); });
}

Result<TopicEntry> Catalog::delete_topic(const TopicId& id) {
  return erase([&](const State& state) { return existing(state, id); });
}

Result<TopicEntry> Catalog::put(Mode mode, const Plan& plan) {
  Result<TopicEntry> before;
  bool changed = false;
  const auto decide = [&](const State& state) {
    Decision<Result<TopicEntry>> decision{.reply = plan(state)};
    if (!decision.reply || mode == Mode::kValidateOnly) return decision;
    before = existing(state, decision.reply->name);
    changed = !before || *before != *decision.reply;
    if (changed) decision.records.emplace_back(*decision.reply);
    return decision;
  };
  const auto then = [&](const State&, const Result<TopicEntry>& topic) {
    if (changed) serve(*topic);
  };
  Result<TopicEntry> after = runtime_.write(decide, then).reply;
  if (changed) before ? log_changes(*before, *after) : log_creation(*after);
  return after;
}

Result<TopicEntry> Catalog::erase(const Plan& plan) {
  const auto decide = [&](const State& state) {
    Decision<Result<TopicEntry>> decision{.reply = plan(state).and_then(changeable)};
    if (decision.reply) decision.records.emplace_back(TopicDeleted{decision.reply->name});
    return decision;
  };
  const auto then = [&](const State&, const Result<TopicEntry>& topic) {
    if (topic) topics_.remove(topic->id);
  };
  Result<TopicEntry> deleted = runtime_.write(decide, then).reply;
  if (deleted) logging::info("deleted topic {}, which had the id {}", deleted->name, to_string(deleted->id));
  return deleted;
}

void Catalog::serve(const TopicEntry& topic) {
  topics_.serve(topic.name, topic.id, topic.partitions,
                config::resolve_topic(*broker_config(), topic.overrides));
}

void Catalog::follow_broker(const State& state) {
  const config::TopicConfig old_defaults = broker_config()->topic_defaults;
  in_force_.follow_broker(state);
  if (broker_config()->topic_defaults != old_defaults) serve_all(state);
}

void Catalog::serve_all(const State& state) {
  for (const auto& [key, topic] : state.topics()) serve(topic);
}

}  // namespace daftar::catalog
