#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "daftar/config/values.h"
#include "daftar/replay/runtime.h"
#include "daftar/storage/journal.h"
#include "daftar/txn/table.h"

namespace daftar::txn {

struct Answer {
  ErrorCode error = ErrorCode::kNone;
  ProducerEpoch producer;
};

// Every transactional id, in one shard for each partition of `__transaction_state`. Any thread may call it.
// It must outlive the running of its environment's executors.
//
// A transaction ends in one step: its new state and all its markers are one round of the journal, so there is
// nothing to resume after a crash, and the next transaction can begin at once.
class Coordinator {
 public:
  // The last two are called under a shard's lock. What they append is in the journal before the shard's
  // records.
  struct Outside {
    std::function<std::shared_ptr<const config::BrokerConfig>()> config;
    std::function<bool()> has_room;  // While there is none, timers put off their writes.
    Table::NewProducerId new_producer_id;
    std::function<void(const TopicPartition&, const record::Marker&)> write_marker;
  };

  // Replays `logs`, which are the partitions of `__transaction_state` in order.
  Coordinator(const Environment& environment, storage::Journal& journal, Outside outside,
              std::vector<std::unique_ptr<replay::StateLog>> logs);

  replay::Held<Answer> init(const Claim& claim, std::int32_t timeout_ms);
  replay::Held<ErrorCode> add(const Claim& claim, std::span<const TopicPartition> partitions);
  replay::Held<Answer> end(const Claim& claim, record::Outcome outcome, Generation generation);

  // Calls `write` if the partition is in the claimant's transaction, which cannot end until `write` returns.
  template <class Write>
  replay::Held<ErrorCode> within(const Claim& claim, const TopicPartition& partition,
                                 const Write& write) const {
    return shard_for(claim.id).read([&](const Table& table) {
      const ErrorCode error = table.verify(claim, partition);
      if (error == ErrorCode::kNone) write();
      return error;
    });
  }

  replay::Held<std::optional<Transaction>> describe(std::string_view id) const;
  // `visit` is called under a shard's lock.
  Ticket each(const std::function<void(const std::string& id, const Transaction&)>& visit) const;

 private:
  using Shard = replay::Runtime<Table>;

  // A periodic job whose timer runs only while it may have something to do.
  struct Chore {
    Millis config::BrokerConfig::* interval;
    bool (Coordinator::*run)();  // Returns whether it is still needed.
    std::atomic<bool> scheduled = false;
  };

  Shard& shard_for(std::string_view id) const;
  replay::Held<Answer> enact(Shard& shard, const std::function<Verdict(const Table&)>& decide);
  bool has_room_for(std::string_view id, std::int32_t most) const;
  void schedule(Chore& chore);
  bool abort_overdue();
  bool forget_idle();

  Environment environment_;
  storage::Journal& journal_;
  Outside outside_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::atomic<std::int64_t> id_count_ = 0;
  Chore timeouts_{&config::BrokerConfig::transaction_abort_check_interval, &Coordinator::abort_overdue};
  Chore expiry_{&config::BrokerConfig::transactional_id_check_interval, &Coordinator::forget_idle};
};

}  // namespace daftar::txn
