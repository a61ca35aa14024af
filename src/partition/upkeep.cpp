#include "daftar/partition/upkeep.h"

#include "daftar/base/log.h"
#include "daftar/storage/retention.h"

namespace daftar::partition {
namespace {

storage::CompactionPolicy policy_of(const config::TopicConfig& config) {
  return {.min_dirty_ratio = config.min_cleanable_dirty_ratio,
          .min_lag_ms = config.min_compaction_lag_ms,
          .max_lag_ms = config.max_compaction_lag_ms,
          .delete_retention_ms = config.delete_retention_ms,
          .segment_bytes = static_cast<std::uint64_t>(config.segment_bytes),
          .segment_ms = config.segment_ms};
}

storage::ProducerFacts facts_of(storage::LogState& state) {
  Producers& producers = Partition::producers_of(state);
  storage::ProducerFacts facts{Partition::watermarks_of(state).stable, producers.transactions().aborted()};
  for (const auto& [id, producer] : producers.all()) {
    if (!producer.batches.empty()) facts.last_batches.emplace(id, producer.batches.back().base_offset);
  }
  return facts;
}

std::optional<Offset> next_start(const storage::LogState& state, const config::TopicConfig& config,
                                 Timestamp now, std::optional<Offset> hold) {
  if (!config.cleanup_policy.remove) return std::nullopt;
  const Offset start =
      storage::retained_start(state, {config.retention_ms, config.retention_bytes, hold}, now);
  return start > state.start ? std::optional{start} : std::nullopt;
}

}  // namespace

std::optional<Offset> retention_due(const Partition& partition, const config::TopicConfig& config,
                                    Timestamp now, std::optional<Offset> hold) {
  return next_start(*partition.log()->lock(), config, now, hold);
}

void apply_retention(Partition& partition, const config::TopicConfig& config, Timestamp now,
                     std::optional<Offset> hold) {
  storage::Log& log = *partition.log();
  std::optional<Offset> start;
  {
    const storage::Log::Lock state = log.lock();
    Partition::producers_of(*state).transactions().forget_aborted_before(state->committed_start);
    start = next_start(*state, config, now, hold);
    if (!start) return;
    log.trim(*state, *start);
  }
  logging::info("retention moved the start of {} to offset {}", log.name(), raw(*start));
}

void expire_producers(Partition& partition, Timestamp idle_since) {
  Partition::producers_of(*partition.log()->lock()).forget_idle_since(idle_since);
}

bool compaction_due(Partition& partition, const config::TopicConfig& config, Timestamp now) {
  if (!config.cleanup_policy.compact) return false;
  const storage::Log::Lock state = partition.log()->lock();
  return storage::compaction_due(*state, policy_of(config), Partition::watermarks_of(*state).stable, now);
}

void compact(const std::shared_ptr<Partition>& partition, const config::TopicConfig& config,
             std::size_t memory_bytes, Task done) {
  const storage::LogPtr& log = partition->log();
  storage::CompactionPolicy policy = policy_of(config);
  policy.memory_bytes = memory_bytes;
  storage::ProducerFacts facts = facts_of(*log->lock());
  storage::compact(log, policy, std::move(facts), [log, done = std::move(done)](Offset rewritten_end) {
    Partition::producers_of(*log->lock()).transactions().forget_aborted_before(rewritten_end);
    done();
  });
}

}  // namespace daftar::partition
