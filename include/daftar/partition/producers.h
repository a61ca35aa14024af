#pragma once

#include <boost/container/static_vector.hpp>
#include <optional>
#include <unordered_map>

#include "daftar/base/result.h"
#include "daftar/partition/transaction_index.h"
#include "daftar/storage/log.h"

namespace daftar::partition {

// What a partition remembers of one idempotent producer.
struct Producer {
  static constexpr std::size_t kRemembered = 5;  // As many as a client may have in flight.

  struct Stored {
    std::int32_t first_sequence = 0;
    std::int32_t last_sequence = 0;
    Offset base_offset{};
    Timestamp max_timestamp = kNoTimestamp;
  };

  std::int16_t epoch = -1;
  boost::container::static_vector<Stored, kRemembered> batches;  // Of this epoch, oldest first.
  Timestamp last_seen = 0;                                       // By the broker's clock.
  Timestamp last_timestamp = kNoTimestamp;                       // By the producer's.
  Offset transaction_start = kNoOffset;
  std::int32_t coordinator_epoch = -1;

  bool in_transaction() const { return transaction_start != kNoOffset; }
  std::int32_t last_sequence() const { return batches.empty() ? -1 : batches.back().last_sequence; }
};

// A partition's producers and their transactions. The log's lock guards it.
class Producers final : public storage::Derived {
 public:
  enum class FirstSequence : bool { kAny, kZero };

  // Whether a batch may be appended. If it is there already, says where.
  Result<std::optional<Producer::Stored>> check(const record::BatchHeader& header, FirstSequence first) const;

  // Refuses a producer that would be one more than `most`, unless forgetting the idle makes room.
  Result<> make_room(ProducerId producer, std::size_t most, Timestamp now);

  // After a batch passed the check and yet was refused for now: its producer's later ones must not overtake
  // it.
  void hold_place(const record::BatchHeader& header, Timestamp now);

  const std::unordered_map<ProducerId, Producer>& all() const { return producers_; }
  TransactionIndex& transactions() { return transactions_; }
  void forget_idle_since(Timestamp time);

  void observe(const record::Batch& batch, Timestamp now) override;
  void save(ByteWriter& out) const override;
  void load(ByteReader& in) override;

 private:
  // The first batch of an unknown producer, which it will send again. A restart may forget it, since a client
  // that reconnects begins with its oldest batch.
  struct HeldPlace {
    std::int16_t epoch = 0;
    std::int32_t sequence = 0;
    Timestamp since = 0;
  };

  std::unordered_map<ProducerId, Producer> producers_;
  std::unordered_map<ProducerId, HeldPlace> held_places_;
  TransactionIndex transactions_;
  Timestamp thinned_at_ = 0;
};

}  // namespace daftar::partition
