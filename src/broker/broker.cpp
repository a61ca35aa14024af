#include "daftar/broker/broker.h"

#include <filesystem>

#include "daftar/broker/lag.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/manager.h"
#include "daftar/queue/queues.h"
#include "daftar/replay/partition_log.h"
#include "daftar/security/security.h"
#include "daftar/storage/repair.h"
#include "daftar/txn/coordinator.h"
#include "disk_limit.h"
#include "sweeper.h"
#include "transactional_write.h"

namespace daftar::broker {
namespace {

// A topic for the broker's own state that is in no catalog, so it has a fixed id and settings.
partition::TopicPtr open_hidden_topic(partition::PartitionManager& partitions, std::string_view name,
                                      const TopicId& id, std::size_t segment_bytes) {
  partition::Topic topic{std::string{name}, id, config::default_broker_config().topic_defaults};
  topic.config.cleanup_policy = {.compact = true};
  topic.config.segment_bytes = static_cast<std::int64_t>(segment_bytes);
  topic.config.delete_retention_ms = 0;  // Its only reader starts from the beginning.
  topic.partitions.push_back(partitions.open(topic.name, topic.id, 0));
  return std::make_shared<partition::Topic>(std::move(topic));
}

std::unique_ptr<replay::StateLog> log_in(const partition::TopicPtr& hidden, const Clock& clock) {
  return std::make_unique<replay::PartitionLog>([hidden] { return hidden; }, 0, clock);
}

std::vector<std::unique_ptr<replay::StateLog>> state_logs(const partition::Topics& topics,
                                                          std::string_view name, const Clock& clock) {
  const partition::TopicPtr topic = topics.find(name);
  const auto current = [&topics, id = topic->id] { return topics.find(id); };
  std::vector<std::unique_ptr<replay::StateLog>> logs;
  logs.reserve(topic->partitions.size());
  for (std::int32_t index = 0; topic->find(index) != nullptr; ++index) {
    logs.push_back(std::make_unique<replay::PartitionLog>(current, index, clock));
  }
  return logs;
}

// With no final slash, which `parent_path` takes off.
std::string absolute_directory(const std::string& path) {
  return (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
}

storage::StoreLimits within_settings(storage::StoreLimits limits, const config::BrokerConfig& config,
                                     std::size_t memory_bytes) {
  limits.tail_bytes = std::min(limits.tail_bytes, MemoryBudget::tails_of(memory_bytes));
  limits.journal_bytes = static_cast<std::uint64_t>(config.journal_max_bytes);
  return limits;
}

}  // namespace

struct Broker::Parts {
  Parts(const config::ServerConfig& config, const Environment& environment, storage::FileSystem& file_system,
        const storage::StoreLimits& limits, std::size_t memory_bytes)
      : memory(memory_bytes),
        store(environment, storage::unless_unfinished(file_system),
              within_settings(limits, config.broker, memory_bytes),
              partition::PartitionManager::make_derived),
        starting(std::in_place, store.journal()),
        partitions(store, config.broker.node_id, [this](const std::string& name) { topic_grew(name); }),
        catalog_topic(open_hidden_topic(partitions, "__daftar_catalog", catalog::kCatalogTopicId, kMiB)),
        queue_topic(open_hidden_topic(partitions, queue::kStateTopic, queue::kStateTopicId, 4 * kMiB)),
        catalog(config, environment, log_in(catalog_topic, environment.clock), partitions),
        security(config, environment, log_in(catalog_topic, environment.clock)),
        groups(
            environment, [this] { return catalog.broker_config(); }, partitions,
            state_logs(partitions, partition::kOffsetsTopic, environment.clock),
            [this] { return store.has_room_for_state(); },
            [this](std::string_view group) { return *catalog.group_config(group); }),
        transactions(environment, store.journal(),
                     {.config = [this] { return catalog.broker_config(); },
                      .has_room = [this] { return store.has_room_for_state(); },
                      .new_producer_id = [this] { return catalog.next_producer_id().reply; },
                      // A partition that refuses a marker has been deleted, or has a later one.
                      .write_marker =
                          [this](const auto& where, const auto& marker) {
                            std::ignore = write_marker(services, where, marker);
                          }},
                     state_logs(partitions, partition::kTransactionsTopic, environment.clock)),
        queues({environment, store, partitions, catalog, [this] { return security.acls_enabled(); },
                [this](const auto&... flow) { return security.check_dead_letters(flow...); }},
               log_in(queue_topic, environment.clock), config.routes),
        services{environment,
                 store,
                 partitions,
                 catalog,
                 security,
                 groups,
                 transactions,
                 queues,
                 lag,
                 memory,
                 absolute_directory(config.data_dir)},
        sweeper(services, {catalog_topic, queue_topic}) {
    follow_disk_limit(services);
    starting.reset();
  }

  void topic_grew(const std::string& name) {
    if (!starting)
      services.environment.timers.post([this, name] {
        queues.topic_grew(name);
        groups.topic_grew(name);
      });
  }

  MemoryBudget memory;
  storage::Store store;
  std::optional<storage::Journal::Together> starting;  // All that starting changes is one round.
  partition::PartitionManager partitions;
  partition::TopicPtr catalog_topic;
  partition::TopicPtr queue_topic;
  catalog::Catalog catalog;
  security::Security security;
  group::Coordinator groups;
  txn::Coordinator transactions;
  queue::Queues queues;
  Lag lag{services};
  Services services;
  Sweeper sweeper;
};

Broker::Broker(const config::ServerConfig& config, const Environment& environment,
               storage::FileSystem& file_system, storage::StoreLimits limits, std::size_t memory_bytes)
    : parts_(std::make_unique<Parts>(config, environment, file_system, limits, memory_bytes)) {}

Broker::~Broker() = default;

Services& Broker::services() { return parts_->services; }

Task Broker::prepare(const config::ServerConfig& config) {
  if (const Result<> fits = parts_->catalog.check_reload(config); !fits)
    throw std::runtime_error(fits.error().message);
  return [this, &config] {
    parts_->security.declare(config);  // It hashes passwords, so no round may wait for it.
    const auto together = parts_->store.together();
    parts_->catalog.reload(config);
    parts_->queues.set_routes(config.routes);
    follow_disk_limit(parts_->services);
  };
}

}  // namespace daftar::broker
