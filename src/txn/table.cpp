#include "daftar/txn/table.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace daftar::txn {
namespace {

using record::Outcome;

// One short of the largest, which is left for the marker that fences the last holder of a producer id.
constexpr std::int16_t kLastEpoch = std::numeric_limits<std::int16_t>::max() - 1;

ErrorCode check(const Claim& claim, const Transaction* current) {
  if (claim.id.empty()) return ErrorCode::kInvalidRequest;
  if (current == nullptr || claim.producer.id != current->producer.id)
    return ErrorCode::kInvalidProducerIdMapping;
  return claim.producer.epoch == current->producer.epoch ? ErrorCode::kNone : ErrorCode::kProducerFenced;
}

void bump(Transaction& transaction, const Table::NewProducerId& new_id) {
  ProducerEpoch& producer = transaction.producer;
  transaction.previous = producer;
  if (producer.id == kNoProducer || producer.epoch >= kLastEpoch) {
    producer = {new_id(), 0};
  } else {
    ++producer.epoch;
  }
}

// With a bump the markers carry the next epoch, so that the partitions too refuse what the producer still
// sends.
void finish(Transaction& transaction, Outcome outcome, const Table::NewProducerId* bump_with, Timestamp now,
            Verdict& verdict) {
  const auto epoch = static_cast<std::int16_t>(transaction.producer.epoch + (bump_with != nullptr ? 1 : 0));
  verdict.endings.push_back(
      {{transaction.producer.id, epoch, outcome}, std::exchange(transaction.partitions, {})});
  if (transaction.status != Status::kOngoing) transaction.started_at = now;
  transaction.status = outcome == Outcome::kCommit ? Status::kCompleteCommit : Status::kCompleteAbort;
  transaction.updated_at = now;
  if (bump_with != nullptr) bump(transaction, *bump_with);
}

Verdict storing(std::string_view id, Transaction transaction, Verdict verdict = {}) {
  verdict.producer = transaction.producer;
  verdict.records.push_back({std::string{id}, std::move(transaction)});
  return verdict;
}

bool ended_in(const Transaction& transaction, Outcome outcome) {
  return transaction.status ==
         (outcome == Outcome::kCommit ? Status::kCompleteCommit : Status::kCompleteAbort);
}

}  // namespace

void Table::apply(const Record& record) {
  if (record.value && record.value->status == Status::kOngoing) {
    ongoing_.insert(record.id);
  } else {
    ongoing_.erase(record.id);
  }
  if (record.value) {
    transactions_.insert_or_assign(record.id, *record.value);
  } else {
    transactions_.erase(record.id);
  }
}

const Transaction* Table::find(std::string_view id) const {
  const auto found = transactions_.find(id);
  return found == transactions_.end() ? nullptr : &found->second;
}

Verdict Table::init(const Claim& claim, std::int32_t timeout_ms, Timestamp now,
                    const NewProducerId& new_id) const {
  const Transaction* current = find(claim.id);
  Transaction next = current != nullptr ? *current : Transaction{};
  const bool returning = current != nullptr && claim.producer.id != kNoProducer;
  // It did not hear of its latest bump: a reply was lost, or its transaction timed out.
  const bool catching_up = returning && claim.producer == next.previous && next.status != Status::kOngoing;
  if (returning && !catching_up && claim.producer != next.producer) return {ErrorCode::kProducerFenced};

  Verdict verdict;
  const bool aborts = next.status == Status::kOngoing;
  if (aborts) finish(next, Outcome::kAbort, &new_id, now, verdict);
  if (!returning || (!aborts && !catching_up)) bump(next, new_id);
  if (!returning) next.previous = {};  // So the one that was fenced cannot catch up.
  next.timeout_ms = timeout_ms;
  next.status = Status::kEmpty;
  next.started_at = kNoTimestamp;
  next.updated_at = now;
  return storing(claim.id, std::move(next), std::move(verdict));
}

Verdict Table::add(const Claim& claim, std::span<const TopicPartition> partitions, Timestamp now) const {
  const Transaction* current = find(claim.id);
  if (const ErrorCode error = check(claim, current); error != ErrorCode::kNone) return {error};
  const auto has = [&](const TopicPartition& each) { return current->partitions.contains(each); };
  if (current->status == Status::kOngoing && std::ranges::all_of(partitions, has)) return {};

  Transaction next = *current;
  if (std::exchange(next.status, Status::kOngoing) != Status::kOngoing) next.started_at = now;
  next.partitions.insert(partitions.begin(), partitions.end());
  next.updated_at = now;
  return storing(claim.id, std::move(next));
}

ErrorCode Table::verify(const Claim& claim, const TopicPartition& partition) const {
  const Transaction* current = find(claim.id);
  if (const ErrorCode error = check(claim, current); error != ErrorCode::kNone) return error;
  return current->partitions.contains(partition) ? ErrorCode::kNone : ErrorCode::kTransactionAbortable;
}

Verdict Table::end(const Claim& claim, Outcome outcome, Generation generation, Timestamp now,
                   const NewProducerId& new_id) const {
  const Transaction* current = find(claim.id);
  const bool bumps = generation == Generation::kSecond;
  const bool complete =
      current != nullptr && (ended_in(*current, Outcome::kCommit) || ended_in(*current, Outcome::kAbort));
  const bool repeated = complete && claim.producer == (bumps ? current->previous : current->producer);
  if (repeated) {
    return ended_in(*current, outcome) ? Verdict{.producer = current->producer}
                                       : Verdict{ErrorCode::kInvalidTxnState};
  }
  if (const ErrorCode error = check(claim, current); error != ErrorCode::kNone) return {error};
  // A producer that adds partitions by writing cannot know whether it has begun, so it may always abort.
  const bool always_allowed = bumps && outcome == Outcome::kAbort;
  if (current->status != Status::kOngoing && !always_allowed) return {ErrorCode::kInvalidTxnState};

  Verdict verdict;
  Transaction next = *current;
  finish(next, outcome, bumps ? &new_id : nullptr, now, verdict);
  return storing(claim.id, std::move(next), std::move(verdict));
}

Verdict Table::abort_overdue(Timestamp now, const NewProducerId& new_id) const {
  Verdict verdict;
  for (const std::string& id : ongoing_) {
    const Transaction& current = *find(id);
    if (now - current.started_at <= current.timeout_ms) continue;
    Transaction next = current;
    finish(next, Outcome::kAbort, &new_id, now, verdict);
    verdict.records.push_back({id, std::move(next)});
  }
  return verdict;
}

Verdict Table::forget_idle_since(Timestamp time) const {
  Verdict verdict;
  for (const auto& [id, transaction] : transactions_) {
    if (transaction.status != Status::kOngoing && transaction.updated_at <= time)
      verdict.records.push_back({id});
  }
  return verdict;
}

}  // namespace daftar::txn
