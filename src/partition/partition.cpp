#include "daftar/partition/partition.h"

#include <algorithm>

#include "daftar/record/records.h"
#include "read_failures.h"

namespace daftar::partition {
namespace {

using storage::Log;
using storage::LogState;

auto deleted() { return refuse(ErrorCode::kUnknownTopicOrPartition, "the topic has been deleted"); }

bool has_no_records(ByteView batches) {
  return storage::each_batch(
      batches, [](const record::Batch& batch, ByteView) { return batch.header.record_count == 0; });
}

}  // namespace

ErrorCode Partition::check_epoch(LeaderEpoch claimed) const {
  if (claimed == kNoLeaderEpoch || claimed == epoch_) return ErrorCode::kNone;
  return claimed < epoch_ ? ErrorCode::kFencedLeaderEpoch : ErrorCode::kUnknownLeaderEpoch;
}

Ticket Partition::store(LogState& state, record::Batch& batch, const config::TopicConfig& config,
                        Timestamp now) {
  batch.header.base_offset = state.end;
  batch.header.leader_epoch = epoch_;
  return log_->append(state, batch,
                      {.now = now,
                       .segment_bytes = static_cast<std::uint64_t>(config.segment_bytes),
                       .segment_ms = config.segment_ms,
                       .sync = config.durability == config::Durability::kDisk});
}

Result<Appended> Partition::append(record::Batch batch, const config::TopicConfig& config, Timestamp now,
                                   Ticket& ticket, const Admission& admission) {
  const Log::Lock state = log_->lock();
  ticket = std::max(ticket, state->latest.ticket);
  if (state->dropped) return deleted();
  const auto original = producers_of(*state).check(batch.header, admission.first_sequence);
  if (!original) return refusal_of(original);
  if (*original)
    return Appended{(*original)->base_offset, (*original)->max_timestamp, state->committed_start};
  const auto most = static_cast<std::size_t>(config.max_producers);
  if (const Result<> room = producers_of(*state).make_room(batch.header.producer, most, now); !room)
    return refusal_of(room);
  if (admission.not_now) {
    producers_of(*state).hold_place(batch.header, now);
    return tl::unexpected{*admission.not_now};
  }
  ticket = std::max(ticket, store(*state, batch, config, now));
  records_in_.add(static_cast<std::uint64_t>(batch.header.record_count));
  bytes_in_.add(batch.header.size());
  return Appended{batch.header.base_offset, batch.header.max_timestamp, state->committed_start};
}

Result<> Partition::end_transaction(const record::Marker& marker, const config::TopicConfig& config,
                                    Timestamp now, Ticket& ticket) {
  const Bytes bytes = record::build_marker(marker, now);
  record::Batch batch = record::Batch::view(bytes);
  const Log::Lock state = log_->lock();
  if (state->dropped) return deleted();
  const auto& producers = producers_of(*state).all();
  if (const auto known = producers.find(marker.producer); known != producers.end()) {
    if (marker.producer_epoch < known->second.epoch) {
      return refuse(ErrorCode::kInvalidProducerEpoch, "the marker's epoch is older than the producer's");
    }
    if (marker.coordinator_epoch < known->second.coordinator_epoch) {
      return refuse(ErrorCode::kTransactionCoordinatorFenced, "a later coordinator has written a marker");
    }
  }
  ticket = std::max(ticket, store(*state, batch, config, now));
  watermarks_of(*state);  // It forgets settled transactions, which no reader may ever make it do.
  return {};
}

Result<Offset> Partition::trim(std::optional<Offset> before, Ticket& ticket) {
  const Log::Lock state = log_->lock();
  if (state->dropped) return deleted();
  const Offset start = before.value_or(state->committed_end);
  if (raw(start) < 0 || start > state->committed_end) {
    return refuse(ErrorCode::kOffsetOutOfRange, "offset {} is not within the log, which ends at {}",
                  raw(start), raw(state->committed_end));
  }
  ticket = std::max(ticket, log_->trim(*state, start));
  return state->start;
}

// With one copy of the log, a record is replicated as soon as the journal commits it.
Watermarks Partition::watermarks_of(LogState& state) {
  const Offset high = state.committed_end;
  const Offset stable = producers_of(state).transactions().stable_end(high);
  return {state.committed_start, std::max(stable, state.committed_start), high, state.committed_bytes};
}

Result<Watermarks> Partition::watermarks() const {
  const Log::Lock state = log_->lock();
  if (state->dropped) return deleted();
  return watermarks_of(*state);
}

// kafkajs moves on only past records that it decodes, so a reply of nothing but emptied batches would stall
// it.
std::optional<storage::Batches> Partition::read(Offset from, Offset limit, const FetchLimits& limits,
                                                storage::Wait wait) const {
  for (;;) {
    auto batches = storage::read(*log_, {from, limit, limits.max_bytes, limits.at_least_one}, wait);
    if (!batches || batches->slice.bytes.empty() || batches->next >= limit ||
        !has_no_records(batches->slice.bytes)) {
      return batches;
    }
    from = batches->next;
  }
}

std::optional<Result<Fetched>> Partition::fetch(Offset from, const FetchLimits& limits,
                                                storage::Wait wait) const {
  return refusing_failures(*log_, [&]() -> std::optional<Result<Fetched>> {
    std::optional<storage::Batches> batches;
    Fetched fetched;
    std::uint64_t revision = 0;
    // A read is done without the lock, so retention or compaction may overtake it. Then it does not count.
    for (;;) {
      {
        const Log::Lock state = log_->lock();
        if (state->dropped) return deleted();
        if (from < state->committed_start || from > state->end) {
          return refuse(ErrorCode::kOffsetOutOfRange, "offset {} is not within the log", raw(from));
        }
        if (batches && state->revision == revision) {
          if (limits.isolation == Isolation::kCommitted && !batches->slice.bytes.empty()) {
            const Offset first = record::BatchHeader::read(batches->slice.bytes.data()).base_offset;
            fetched.aborted =
                producers_of(*state).transactions().aborted_in(std::max(from, first), batches->next);
          }
          fetched.more = batches->next < fetched.watermarks.visible_end(limits.isolation);
          fetched.records = std::move(batches->slice);
          return fetched;
        }
        fetched.watermarks = watermarks_of(*state);
        revision = state->revision;
      }
      const Offset limit = fetched.watermarks.visible_end(limits.isolation);
      fetched.more = from < limit;
      if (!fetched.more || (limits.max_bytes < record::BatchHeader::kSize && !limits.at_least_one))
        return fetched;
      batches = read(from, limit, limits, wait);
      if (!batches) return std::nullopt;
    }
  });
}

// Damage with no older record after it may hide the answer, so it is the answer: nothing is silently skipped.
std::optional<TimedOffset> Partition::first_as_new_as(Timestamp time, Offset from, Offset limit) const {
  const std::optional<Offset> near = storage::skip_older(*log_, from, time);
  std::optional<TimedOffset> found;
  const auto look = [&](const record::Batch& batch, ByteView) {
    if (batch.header.max_timestamp < time) {
      found.reset();
      return true;
    }
    record::RecordReader records{batch};
    while (const auto record = records.next()) {
      if (record->offset >= from && record->timestamp >= time) {
        if (!found) found = TimedOffset{record->offset, record->timestamp, batch.header.leader_epoch};
        return false;
      }
      found.reset();
    }
    return true;
  };
  storage::scan(*log_, near.value_or(limit), limit, look, [&](const storage::Damage& damage) {
    if (!found) found = TimedOffset{std::max(from, damage.from.offset), time, epoch_};
  });
  return found;
}

Result<std::optional<TimedOffset>> Partition::find_time(Timestamp time, Isolation isolation) const {
  return refusing_failures(*log_, [&] {
    return watermarks().map([&](const Watermarks& marks) {
      return first_as_new_as(time, marks.start, marks.visible_end(isolation));
    });
  });
}

Result<std::optional<TimedOffset>> Partition::find_newest(Isolation isolation) const {
  Watermarks marks;
  Timestamp newest = kNoTimestamp;
  {
    const Log::Lock state = log_->lock();
    if (state->dropped) return deleted();
    marks = watermarks_of(*state);
    for (const auto& segment : state->segments) {
      if (segment->info.end > marks.start) newest = std::max(newest, segment->committed_max_timestamp);
    }
  }
  return refusing_failures(*log_, [&]() -> Result<std::optional<TimedOffset>> {
    if (newest < 0) return std::nullopt;
    auto found = first_as_new_as(newest, marks.start, marks.high);
    if (found) return found->offset < marks.visible_end(isolation) ? found : std::nullopt;
    // The newest record has been deleted from the start of its segment, so only looking can tell.
    storage::scan(
        *log_, marks.start, marks.visible_end(isolation),
        [&](const record::Batch& batch, ByteView) {
          if (found && batch.header.max_timestamp <= found->timestamp) return true;
          record::RecordReader records{batch};
          while (const auto record = records.next()) {
            if (record->offset < marks.start ||
                record->timestamp <= (found ? found->timestamp : kNoTimestamp))
              continue;
            found = TimedOffset{record->offset, record->timestamp, batch.header.leader_epoch};
          }
          return true;
        },
        [](const storage::Damage&) {});
    return found;
  });
}

std::vector<std::pair<ProducerId, Producer>> Partition::producers(Ticket& ticket) const {
  const Log::Lock state = log_->lock();
  ticket = std::max(ticket, state->latest.ticket);
  const auto& all = producers_of(*state).all();
  return {all.begin(), all.end()};
}

std::uint64_t Partition::size_in_bytes() const {
  const Log::Lock state = log_->lock();
  std::uint64_t size = 0;
  for (const auto& segment : state->segments) size += segment->committed;
  return size;
}

Timestamp Partition::latest_arrival_near(Offset offset) const {
  const Log::Lock state = log_->lock();
  const auto segment =
      std::ranges::upper_bound(state->segments, offset, {}, [](const auto& each) { return each->info.end; });
  return segment == state->segments.end() ? log_->context().environment.clock.wall()
                                          : (*segment)->info.appended_at;
}

}  // namespace daftar::partition
