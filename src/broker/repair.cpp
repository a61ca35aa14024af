#include "daftar/broker/repair.h"

#include <deque>

#include "daftar/catalog/catalog.h"
#include "daftar/config/resolve.h"
#include "daftar/group/repair.h"
#include "daftar/partition/manager.h"
#include "daftar/replay/partition_log.h"
#include "daftar/txn/table.h"

namespace daftar::broker {
namespace {

using partition::Partition;
using storage::LogPtr;

// More than the reservations that one damaged stretch can have held.
constexpr std::int64_t kProducerIdMargin = 1'000'000;

// The topics that are in no catalog have small numbers for ids.
bool is_hidden(const TopicId& id) {
  return std::all_of(id.bytes.begin(), id.bytes.end() - 1, [](char byte) { return byte == 0; });
}

std::string topic_of(std::string_view log_name) {
  return std::string{log_name.substr(0, log_name.rfind('-'))};
}

storage::LogRules log_rules() {
  return {.make_derived = partition::PartitionManager::make_derived,
          .aborted =
              [](storage::Derived& derived) {
                return static_cast<partition::Producers&>(derived).transactions().aborted();
              },
          .holds_state =
              [](const storage::LogId& id, std::string_view name) {
                return is_hidden(id.topic) || partition::Topic{topic_of(name)}.internal();
              }};
}

// Runs tasks in turn, when it is told to. Nothing that a repair needs waits for a timer.
class Turns final : public Executor {
 public:
  void post(Task task) override { tasks_.push_back(std::move(task)); }
  void post_after(Millis, Task) override {}

  void run() {
    for (; !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
  }

 private:
  std::deque<Task> tasks_;
};

// Mends what the broker's own state may have forgotten of the logs.
class Reconciler {
 public:
  Reconciler(storage::Store& store, const Clock& clock, storage::Report& report)
      : store_(store), partitions_(store, 0), clock_(clock), report_(report) {}

  void run() {
    for (const LogPtr& log : store_.logs()) {
      if (topic_of(log->name()) == partition::kTransactionsTopic) learn_transactions(log);
    }
    for (const LogPtr& log : store_.logs()) {
      abort_forgotten_transactions(log);
      if (topic_of(log->name()) == partition::kOffsetsTopic) discard_forgotten_offsets(log);
    }
    replay::Runtime catalog{catalog::State{},
                            state_log(open("__daftar_catalog", {catalog::kCatalogTopicId, 0}))};
    catalog.write([&](const catalog::State& state) {
      replay::Decision<catalog::State::Record, std::monostate> decision{adopt_topics(state)};
      // A producer that was given a used id would have its batches taken for duplicates.
      if (report_.holds_deletions) {
        const std::int64_t used = std::max(raw(state.producer_ids_end()), raw(highest_producer_));
        decision.records.emplace_back(catalog::ProducerIdsReserved{ProducerId{used + kProducerIdMargin}});
      }
      return decision;
    });
  }

 private:
  partition::TopicPtr open(const std::string& topic, const storage::LogId& id) {
    return std::make_shared<partition::Topic>(
        partition::Topic{topic,
                         id.topic,
                         config::default_broker_config().topic_defaults,
                         {partitions_.open(topic, id.topic, id.partition)}});
  }

  std::unique_ptr<replay::StateLog> state_log(const partition::TopicPtr& lone) const {
    return std::make_unique<replay::PartitionLog>([lone] { return lone; }, 0, clock_);
  }

  void learn_transactions(const LogPtr& log) {
    const replay::Runtime shard{txn::Table{}, state_log(open(topic_of(log->name()), log->id()))};
    shard.read([&](const txn::Table& table) {
      for (const auto& [id, transaction] : table.all()) {
        highest_producer_ = std::max(highest_producer_, transaction.producer.id);
        if (transaction.status != txn::Status::kOngoing) continue;
        for (const txn::TopicPartition& each : transaction.partitions)
          ongoing_.emplace(transaction.producer.id, fmt::format("{}-{}", each.topic, each.partition));
      }
      return true;
    });
  }

  // No timeout would ever end them, and readers of committed records would wait for ever.
  void abort_forgotten_transactions(const LogPtr& log) {
    const partition::TopicPtr topic = open(topic_of(log->name()), log->id());
    Partition& partition = *topic->partitions.front();
    Ticket ticket{};
    for (const auto& [id, producer] : partition.producers(ticket)) {
      highest_producer_ = std::max(highest_producer_, id);
      if (!producer.in_transaction() || ongoing_.contains({id, log->name()})) continue;
      const record::Marker marker{id, producer.epoch, record::Outcome::kAbort,
                                  std::max(producer.coordinator_epoch, 0)};
      const Result<> ended = partition.end_transaction(marker, topic->config, clock_.wall(), ticket);
      invariant(ended.has_value(), "a marker with its producer's own epochs is taken");
      note(log->name(),
           fmt::format("how the transaction of producer {} from offset {} ended is lost, so it is aborted",
                       raw(id), raw(producer.transaction_start)));
    }
  }

  void discard_forgotten_offsets(const LogPtr& log) {
    const auto is_ongoing = [&](ProducerId id) { return ongoing_.contains({id, log->name()}); };
    const auto offsets = state_log(open(topic_of(log->name()), log->id()));
    for (const ProducerId id : group::discard_orphaned_offsets(*offsets, is_ongoing)) {
      note(log->name(),
           fmt::format(
               "how a transaction of producer {} ended is lost, so the offsets that it sent are discarded",
               raw(id)));
    }
  }

  // A log that the catalog did not know would be out of reach, and a new topic could take its directory.
  std::vector<catalog::State::Record> adopt_topics(const catalog::State& state) {
    std::map<TopicId, catalog::TopicEntry> found;
    for (const LogPtr& log : store_.logs()) {
      const auto& [id, partition] = log->id();
      if (is_hidden(id)) continue;
      const catalog::TopicEntry* known = state.find(id);
      auto& topic =
          found.try_emplace(id, known != nullptr ? *known : catalog::TopicEntry{topic_of(log->name()), id})
              .first->second;
      topic.partitions = std::max(topic.partitions, partition + 1);
    }
    std::vector<catalog::State::Record> records;
    for (const auto& [id, topic] : found) {
      const catalog::TopicEntry* known = state.find(id);
      if (known != nullptr && *known == topic) continue;
      note(topic.name, fmt::format("the catalog has this topic again, with {} partition(s){}",
                                   topic.partitions, known == nullptr ? " and none of its configs" : ""));
      records.emplace_back(topic);
    }
    return records;
  }

  void note(std::string subject, std::string what) {
    report_.findings.push_back({std::move(subject), std::move(what)});
  }

  storage::Store& store_;
  partition::PartitionManager partitions_;
  const Clock& clock_;
  storage::Report& report_;
  std::set<std::pair<ProducerId, std::string>> ongoing_;  // With the name of a log that it has written to.
  ProducerId highest_producer_{};
};

}  // namespace

storage::Report verify(storage::FileSystem& file_system) { return storage::verify(file_system, log_rules()); }

storage::Report repair(storage::FileSystem& file_system, Clock& clock, Random& random) {
  std::optional<storage::Store> store;  // Outlives the tasks, which hold its logs.
  Turns turns;
  const Environment environment{clock, random, turns, turns, turns};
  return storage::repair(file_system, environment, log_rules(), [&](storage::Report& report) {
    store.emplace(environment, file_system, storage::StoreLimits{.open_files = 64},
                  partition::PartitionManager::make_derived);
    Reconciler{*store, clock, report}.run();
    bool stored = false;
    store->close([&](bool outcome) { stored = outcome; });
    turns.run();
    if (!stored)
      throw std::runtime_error("the volume has no room to finish the repair; free some and run it again");
  });
}

}  // namespace daftar::broker
