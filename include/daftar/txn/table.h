#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/error_code.h"
#include "daftar/record/marker.h"
#include "daftar/txn/transaction.h"

namespace daftar::txn {

// Who a request says it is from.
struct Claim {
  std::string_view id;
  ProducerEpoch producer;
};

// KIP-98's producers keep one epoch for many transactions; KIP-890's get a new one at the end of each.
enum class Generation : bool { kFirst, kSecond };

// The markers that end one transaction.
struct Ending {
  record::Marker marker;
  std::set<TopicPartition> partitions;
};

// What a decision comes to. Its records and markers must be one round of the journal.
struct Verdict {
  ErrorCode error = ErrorCode::kNone;
  ProducerEpoch producer;  // For the client to go on with.
  std::vector<Record> records;
  std::vector<Ending> endings;
};

// The state machine of one shard of transactional ids.
class Table {
 public:
  using Record = txn::Record;
  using NewProducerId = std::function<ProducerId()>;

  static replay::Entry encode(const Record& record) { return txn::encode(record); }
  static std::optional<Record> decode(ByteView key, std::optional<ByteView> value) {
    return txn::decode(key, value);
  }
  void apply(const Record& record);

  // Null if there is none.
  const Transaction* find(std::string_view id) const;
  const std::map<std::string, Transaction, std::less<>>& all() const { return transactions_; }
  bool any_ongoing() const { return !ongoing_.empty(); }

  // Fences whoever has the id, unless that is the caller, who then says so in the claim.
  Verdict init(const Claim& claim, std::int32_t timeout_ms, Timestamp now, const NewProducerId& new_id) const;
  Verdict add(const Claim& claim, std::span<const TopicPartition> partitions, Timestamp now) const;
  // Whether the claimant may write to the partition just now.
  ErrorCode verify(const Claim& claim, const TopicPartition& partition) const;
  Verdict end(const Claim& claim, record::Outcome outcome, Generation generation, Timestamp now,
              const NewProducerId& new_id) const;

  Verdict abort_overdue(Timestamp now, const NewProducerId& new_id) const;
  Verdict forget_idle_since(Timestamp time) const;

 private:
  std::map<std::string, Transaction, std::less<>> transactions_;
  std::set<std::string, std::less<>> ongoing_;
};

}  // namespace daftar::txn
