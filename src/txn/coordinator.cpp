#include "daftar/txn/coordinator.h"

#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/base/log_limit.h"
#include "daftar/group/java_string.h"

namespace daftar::txn {

using replay::Held;

Coordinator::Coordinator(const Environment& environment, storage::Journal& journal, Outside outside,
                         std::vector<std::unique_ptr<replay::StateLog>> logs)
    : environment_(environment), journal_(journal), outside_(std::move(outside)) {
  for (auto& log : logs) shards_.push_back(std::make_unique<Shard>(Table{}, std::move(log)));
  each([this](const std::string&, const Transaction&) { ++id_count_; });
  schedule(timeouts_);
  schedule(expiry_);
}

Coordinator::Shard& Coordinator::shard_for(std::string_view id) const {
  return *shards_[group::shard_of(id, shards_.size())];
}

Held<Answer> Coordinator::enact(Shard& shard, const std::function<Verdict(const Table&)>& decide) {
  std::optional<storage::Journal::Together> together;
  return shard.write([&](const Table& table) {
    Verdict verdict = decide(table);
    for (const Record& record : verdict.records) {
      const bool known = table.find(record.id) != nullptr;
      if (known != record.value.has_value()) id_count_ += known ? -1 : 1;
    }
    if (!verdict.endings.empty()) together.emplace(journal_);
    for (const Ending& ending : verdict.endings) {
      for (const TopicPartition& partition : ending.partitions)
        outside_.write_marker(partition, ending.marker);
    }
    return replay::Decision<Record, Answer>{std::move(verdict.records), {verdict.error, verdict.producer}};
  });
}

bool Coordinator::has_room_for(std::string_view id, std::int32_t most) const {
  if (id_count_ < most || describe(id).reply) return true;
  static logging::Limit limit;
  if (limit.admits(environment_.clock.now())) {
    logging::warn(
        "the transactional id {:.200} is refused: there are {}, which is all that "
        "daftar.max.transactional.ids allows",
        id, id_count_.load());
  }
  return false;
}

Held<Answer> Coordinator::init(const Claim& claim, std::int32_t timeout_ms) {
  if (claim.id.empty()) return {{ErrorCode::kInvalidRequest}};
  if (timeout_ms <= 0 || Millis{timeout_ms} > outside_.config()->transaction_max_timeout) {
    return {{ErrorCode::kInvalidTransactionTimeout}};
  }
  if (!has_room_for(claim.id, outside_.config()->max_transactional_ids))
    return {{ErrorCode::kPolicyViolation}};
  const auto held = enact(shard_for(claim.id), [&](const Table& table) {
    return table.init(claim, timeout_ms, environment_.clock.wall(), outside_.new_producer_id);
  });
  schedule(expiry_);
  return held;
}

Held<ErrorCode> Coordinator::add(const Claim& claim, std::span<const TopicPartition> partitions) {
  const auto held = enact(shard_for(claim.id), [&](const Table& table) {
    return table.add(claim, partitions, environment_.clock.wall());
  });
  schedule(timeouts_);
  return {held.reply.error, held.ticket};
}

Held<Answer> Coordinator::end(const Claim& claim, record::Outcome outcome, Generation generation) {
  return enact(shard_for(claim.id), [&](const Table& table) {
    return table.end(claim, outcome, generation, environment_.clock.wall(), outside_.new_producer_id);
  });
}

Held<std::optional<Transaction>> Coordinator::describe(std::string_view id) const {
  return shard_for(id).read([&](const Table& table) {
    const Transaction* found = table.find(id);
    return found != nullptr ? std::optional{*found} : std::nullopt;
  });
}

Ticket Coordinator::each(const std::function<void(const std::string&, const Transaction&)>& visit) const {
  Ticket latest{};
  for (const auto& shard : shards_) {
    const auto visited = shard->read([&](const Table& table) {
      for (const auto& [id, transaction] : table.all()) visit(id, transaction);
      return table.all().size();
    });
    latest = std::max(latest, visited.ticket);
  }
  return latest;
}

void Coordinator::schedule(Chore& chore) {
  if (chore.scheduled || chore.scheduled.exchange(true)) return;
  environment_.workers.post_after((*outside_.config()).*chore.interval, [this, &chore] {
    chore.scheduled = false;
    if ((this->*chore.run)()) schedule(chore);
  });
}

bool Coordinator::abort_overdue() {
  if (!outside_.has_room()) return true;
  bool any_ongoing = false;
  std::vector<std::string> aborted;
  for (const auto& shard : shards_) {
    enact(*shard, [&](const Table& table) {
      any_ongoing = any_ongoing || table.any_ongoing();
      Verdict verdict = table.abort_overdue(environment_.clock.wall(), outside_.new_producer_id);
      for (const Record& record : verdict.records) aborted.push_back(record.id);
      return verdict;
    });
  }
  for (const std::string& id : aborted) logging::info("the transaction of {} timed out, and is aborted", id);
  return any_ongoing;
}

bool Coordinator::forget_idle() {
  if (!outside_.has_room()) return true;
  const Timestamp before = environment_.clock.wall() - outside_.config()->transactional_id_expiration.count();
  bool any = false;
  for (const auto& shard : shards_) {
    enact(*shard, [&](const Table& table) {
      any = any || !table.all().empty();
      return table.forget_idle_since(before);
    });
  }
  return any;
}

}  // namespace daftar::txn
