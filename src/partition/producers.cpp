#include "daftar/partition/producers.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace daftar::partition {
namespace {

using record::BatchHeader;

// Sequences wrap from INT32_MAX to 0.
std::int32_t advance(std::int32_t sequence, std::int32_t count) {
  return static_cast<std::int32_t>((std::int64_t{sequence} + count) &
                                   std::numeric_limits<std::int32_t>::max());
}

Producer::Stored stored_as(const BatchHeader& header) {
  return {header.base_sequence, advance(header.base_sequence, header.last_offset_delta), header.base_offset,
          header.max_timestamp};
}

auto out_of_order(const BatchHeader& header, std::int32_t expected) {
  return refuse(ErrorCode::kOutOfOrderSequenceNumber,
                "producer {} at epoch {} sent sequence {} where {} is next", raw(header.producer),
                header.producer_epoch, header.base_sequence, expected);
}

}  // namespace

Result<std::optional<Producer::Stored>> Producers::check(const BatchHeader& header,
                                                         FirstSequence first) const {
  if (raw(header.producer) < 0) return std::nullopt;
  const auto found = producers_.find(header.producer);
  if (found == producers_.end()) {
    if (first == FirstSequence::kZero && header.base_sequence != 0) return out_of_order(header, 0);
    const auto held = held_places_.find(header.producer);
    if (held != held_places_.end() && held->second.epoch == header.producer_epoch &&
        held->second.sequence < header.base_sequence) {
      return out_of_order(header, held->second.sequence);
    }
    return std::nullopt;  // It may have been forgotten, so it can start anywhere.
  }
  const Producer& producer = found->second;
  if (header.producer_epoch < producer.epoch) {
    return refuse(ErrorCode::kInvalidProducerEpoch, "producer {} sent epoch {}, which epoch {} has replaced",
                  raw(header.producer), header.producer_epoch, producer.epoch);
  }
  const bool same_epoch = header.producer_epoch == producer.epoch;
  const std::int32_t expected = same_epoch ? advance(producer.last_sequence(), 1) : 0;
  if (header.base_sequence != expected) {
    const Producer::Stored sent = stored_as(header);
    const auto original = std::ranges::find_if(producer.batches, [&](const Producer::Stored& each) {
      return each.first_sequence == sent.first_sequence && each.last_sequence == sent.last_sequence;
    });
    if (same_epoch && original != producer.batches.end()) return *original;
    return out_of_order(header, expected);
  }
  if (producer.in_transaction() && !header.has(BatchHeader::kTransactional)) {
    return refuse(ErrorCode::kInvalidTxnState, "producer {} sent a plain batch inside its transaction",
                  raw(header.producer));
  }
  return std::nullopt;
}

Result<> Producers::make_room(ProducerId producer, std::size_t most, Timestamp now) {
  constexpr Timestamp kIdleMs = 900'000;  // Well past the five minutes for which clients retry a batch.
  constexpr Timestamp kBetweenThinningsMs = 1000;
  const auto full = [&] { return producers_.size() + held_places_.size() >= most; };
  if (raw(producer) < 0 || !full() || producers_.contains(producer) || held_places_.contains(producer))
    return {};
  if (std::abs(now - thinned_at_) >= kBetweenThinningsMs) {
    thinned_at_ = now;
    forget_idle_since(now - kIdleMs);
  }
  if (!full()) return {};
  return refuse(
      ErrorCode::kPolicyViolation,
      "the partition has {} recent producers, which is all that daftar.max.producers.per.partition allows",
      most);
}

void Producers::hold_place(const BatchHeader& header, Timestamp now) {
  if (raw(header.producer) < 0 || producers_.contains(header.producer)) return;
  held_places_[header.producer] = {header.producer_epoch, header.base_sequence, now};
}

void Producers::observe(const record::Batch& batch, Timestamp now) {
  const BatchHeader& header = batch.header;
  if (raw(header.producer) < 0) return;
  if (!held_places_.empty()) held_places_.erase(header.producer);
  Producer& producer = producers_[header.producer];
  if (header.producer_epoch != producer.epoch) producer.batches.clear();
  producer.epoch = header.producer_epoch;
  producer.last_seen = now;
  producer.last_timestamp = header.max_timestamp;

  if (!header.has(BatchHeader::kControl)) {
    if (producer.batches.size() == Producer::kRemembered) producer.batches.erase(producer.batches.begin());
    producer.batches.push_back(stored_as(header));
    if (header.has(BatchHeader::kTransactional) && !producer.in_transaction()) {
      producer.transaction_start = header.base_offset;
      transactions_.begin(header.base_offset);
    }
  } else if (const auto marker = record::read_marker(batch)) {
    if (producer.in_transaction()) {
      transactions_.end(header.producer, producer.transaction_start, header.base_offset, marker->outcome);
    }
    producer.transaction_start = kNoOffset;
    producer.coordinator_epoch = marker->coordinator_epoch;
  }
}

void Producers::forget_idle_since(Timestamp time) {
  std::erase_if(held_places_, [&](const auto& each) { return each.second.since <= time; });
  std::erase_if(producers_, [&](const auto& each) {
    return each.second.last_seen <= time && !each.second.in_transaction();
  });
}

void Producers::save(ByteWriter& out) const {
  transactions_.save(out);
  for (const auto& [id, producer] : producers_) {
    out.write(id);
    out.write(producer.epoch);
    out.write(producer.last_seen);
    out.write(producer.last_timestamp);
    out.write(producer.transaction_start);
    out.write(producer.coordinator_epoch);
    out.write(static_cast<std::uint8_t>(producer.batches.size()));
    for (const Producer::Stored& batch : producer.batches) {
      out.write(batch.first_sequence);
      out.write(batch.last_sequence);
      out.write(batch.base_offset);
      out.write(batch.max_timestamp);
    }
  }
}

void Producers::load(ByteReader& in) {
  transactions_.load(in);
  while (!in.done()) {
    Producer& producer = producers_[in.read<ProducerId>()];
    producer = {.epoch = in.read<std::int16_t>(),
                .last_seen = in.read<Timestamp>(),
                .last_timestamp = in.read<Timestamp>(),
                .transaction_start = in.read<Offset>(),
                .coordinator_epoch = in.read<std::int32_t>()};
    for (auto count = in.read<std::uint8_t>(); count > 0; --count) {
      if (producer.batches.size() == Producer::kRemembered)
        throw Malformed("a checkpoint lists too many batches for a producer");
      producer.batches.push_back(
          {in.read<std::int32_t>(), in.read<std::int32_t>(), in.read<Offset>(), in.read<Timestamp>()});
    }
    if (producer.in_transaction()) transactions_.begin(producer.transaction_start);
  }
}

}  // namespace daftar::partition
