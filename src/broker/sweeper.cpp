#include "sweeper.h"

#include <algorithm>
#include <iterator>

#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/partition/upkeep.h"
#include "daftar/storage/store.h"

namespace daftar::broker {
namespace {

// A broker that is often restarted must still get to its retention.
constexpr Millis kLongestFirstWait{30'000};
// A long backoff is waited out in steps, since a client may shorten it.
constexpr Millis kLongestRestStep{15'000};

}  // namespace

Sweeper::Sweeper(Services& services, std::vector<partition::TopicPtr> unlisted)
    : services_(services), unlisted_(std::move(unlisted)) {
  const auto config = services_.catalog.broker_config();
  Executor& workers = services_.environment.workers;
  workers.post_after(std::min(config->log_retention_check_interval, kLongestFirstWait),
                     [this] { apply_retention(); });
  workers.post_after(config->producer_id_check_interval, [this] { expire_producers(); });
  rest_from_compaction();
}

std::vector<partition::TopicPtr> Sweeper::topics() const {
  std::vector<partition::TopicPtr> all = services_.topics.all();
  all.insert(all.end(), unlisted_.begin(), unlisted_.end());
  return all;
}

void Sweeper::apply_retention() {
  const auto config = services_.catalog.broker_config();
  if (!services_.store.deletions_held())
    std::ranges::move(broker::apply_retention(services_, topics()), std::back_inserter(uncounted_));
  for (; !uncounted_.empty() && services_.store.has_room_for_state(); uncounted_.pop_back())
    services_.groups.count(uncounted_.back());
  services_.store.rest_if_idle();
  services_.environment.workers.post_after(config->log_retention_check_interval,
                                           [this] { apply_retention(); });
}

void Sweeper::expire_producers() {
  const auto config = services_.catalog.broker_config();
  const Timestamp idle_since = services_.environment.clock.wall() - config->producer_id_expiration.count();
  for (const partition::TopicPtr& topic : topics()) {
    for (const auto& partition : topic->partitions) partition::expire_producers(*partition, idle_since);
  }
  services_.environment.workers.post_after(config->producer_id_check_interval,
                                           [this] { expire_producers(); });
}

void Sweeper::rest_from_compaction(Millis rested) {
  const Millis left = services_.catalog.broker_config()->log_cleaner_backoff - rested;
  if (left <= Millis{0}) return find_compactions();
  const Millis step = std::min(left, kLongestRestStep);
  services_.environment.workers.post_after(step,
                                           [this, total = rested + step] { rest_from_compaction(total); });
}

void Sweeper::find_compactions() {
  const Timestamp now = services_.environment.clock.wall();
  const bool held = services_.store.deletions_held();
  for (const partition::TopicPtr& topic : topics()) {
    if (held && !topic->internal() && std::ranges::count(unlisted_, topic) == 0) continue;
    for (std::int32_t index = 0; topic->config.cleanup_policy.compact && topic->find(index) != nullptr;
         ++index) {
      if (partition::compaction_due(*topic->find(index), topic->config, now))
        due_.push_back({topic->id, index});
    }
  }
  if (due_.empty()) return compact_next();
  services_.store.checkpoint([this](bool stored) {
    if (!stored) due_.clear();
    compact_next();
  });
}

void Sweeper::compact_next() {
  const auto config = services_.catalog.broker_config();
  while (!due_.empty()) {
    const Due next = due_.back();
    due_.pop_back();
    // Looked up again, since the topic may have been deleted or have stopped being compacted.
    const auto hidden = std::ranges::find(unlisted_, next.topic, &partition::Topic::id);
    const partition::TopicPtr topic = hidden != unlisted_.end() ? *hidden : services_.topics.find(next.topic);
    if (!topic || !topic->config.cleanup_policy.compact) continue;
    partition::compact(topic->partitions[static_cast<std::size_t>(next.partition)], topic->config,
                       static_cast<std::size_t>(config->log_cleaner_dedupe_buffer_size),
                       [this] { compact_next(); });
    return;
  }
  rest_from_compaction();
}

}  // namespace daftar::broker
