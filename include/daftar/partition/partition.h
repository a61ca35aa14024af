#pragma once

#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "daftar/base/meters.h"
#include "daftar/base/result.h"
#include "daftar/config/values.h"
#include "daftar/partition/producers.h"
#include "daftar/record/marker.h"
#include "daftar/storage/reader.h"

namespace daftar::partition {

enum class Isolation : bool { kUncommitted, kCommitted };

// What readers may see of a partition; all of it is durable. Invariant: start <= stable <= high.
struct Watermarks {
  Offset start{};
  Offset stable{};
  Offset high{};
  std::uint64_t bytes = 0;  // Rises by the size of each batch that becomes visible.

  Offset visible_end(Isolation isolation) const { return isolation == Isolation::kCommitted ? stable : high; }
};

struct Admission {
  Producers::FirstSequence first_sequence = Producers::FirstSequence::kAny;
  std::optional<Refusal> not_now;  // A retriable refusal for any batch but a duplicate.
};

struct Appended {
  Offset base_offset{};
  Timestamp max_timestamp = kNoTimestamp;
  Offset log_start{};
};

struct FetchLimits {
  std::size_t max_bytes = 0;
  bool at_least_one = true;
  Isolation isolation = Isolation::kUncommitted;
};

struct Fetched {
  Watermarks watermarks;
  Slice records;
  std::vector<storage::AbortedRange> aborted;
  bool more = false;  // Visible records were left out.
};

struct TimedOffset {
  Offset offset{};
  Timestamp timestamp = kNoTimestamp;
  LeaderEpoch leader_epoch{};
};

// Since the broker started. Bytes are those of whole batches, as stored.
struct Traffic {
  std::uint64_t records_in = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;

  bool operator==(const Traffic&) const = default;
};

// A log as clients see it: idempotent appends, watermarks and transactions. Any thread may call it.
//
// A call that takes a Ticket& raises it to what must be committed before its result is shown, a refusal too.
class Partition {
 public:
  Partition(storage::LogPtr log, LeaderEpoch epoch) : log_(std::move(log)), epoch_(epoch) {}

  const storage::LogPtr& log() const { return log_; }
  LeaderEpoch leader_epoch() const { return epoch_; }
  // Of the epoch that a client believes current.
  ErrorCode check_epoch(LeaderEpoch claimed) const;

  // The batch is a checked one, or the broker's own. A duplicate is answered as its original was.
  Result<Appended> append(record::Batch batch, const config::TopicConfig& config, Timestamp now,
                          Ticket& ticket, const Admission& admission = {});
  Result<> end_transaction(const record::Marker& marker, const config::TopicConfig& config, Timestamp now,
                           Ticket& ticket);
  // Deletes the records before an offset, or before the high watermark. Returns the new start.
  Result<Offset> trim(std::optional<Offset> before, Ticket& ticket);

  Result<Watermarks> watermarks() const;
  // Nothing if it would have to wait for the disk and may not.
  std::optional<Result<Fetched>> fetch(Offset from, const FetchLimits& limits, storage::Wait wait) const;

  // These wait for the disk.
  //
  // The first visible record that is as new as `time`.
  Result<std::optional<TimedOffset>> find_time(Timestamp time, Isolation isolation) const;
  // The first of the visible records with the largest timestamp.
  Result<std::optional<TimedOffset>> find_newest(Isolation isolation) const;

  std::vector<std::pair<ProducerId, Producer>> producers(Ticket& ticket) const;
  std::uint64_t size_in_bytes() const;
  // By the broker's clock, no record up to this offset came later.
  Timestamp latest_arrival_near(Offset offset) const;

  // For bytes that go to a client. `fetch` cannot count them, since its caller may drop what it read.
  void count_served(std::size_t bytes) { bytes_out_.fetch_add(bytes, std::memory_order_relaxed); }
  Traffic traffic() const { return {records_in_.value(), bytes_in_.value(), bytes_out_.load()}; }

  // For the room's own use, with the log locked.
  static Producers& producers_of(storage::LogState& state) { return static_cast<Producers&>(*state.derived); }
  static Watermarks watermarks_of(storage::LogState& state);

 private:
  Ticket store(storage::LogState& state, record::Batch& batch, const config::TopicConfig& config,
               Timestamp now);
  std::optional<storage::Batches> read(Offset from, Offset limit, const FetchLimits& limits,
                                       storage::Wait wait) const;
  std::optional<TimedOffset> first_as_new_as(Timestamp time, Offset from, Offset limit) const;

  storage::LogPtr log_;
  LeaderEpoch epoch_;
  meters::Tally records_in_;  // These two rise with the log locked.
  meters::Tally bytes_in_;
  std::atomic<std::uint64_t> bytes_out_ = 0;
};

}  // namespace daftar::partition
