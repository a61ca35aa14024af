#include "daftar/record/check.h"

#include <algorithm>

#include "codec.h"
#include "daftar/record/records.h"
#include "daftar/record/schedule.h"
#include "layout.h"

// Where a batch breaks several rules, the order of the checks gives the error that Kafka gives.
namespace daftar::record {
namespace {

using enum ErrorCode;

constexpr std::size_t kMaxFaults = 100;

// Says what is wrong with bytes that are not exactly one batch in the current format.
tl::unexpected<Refusal> refuse_framing(ByteView records) {
  constexpr std::size_t kMagicAt = 16;             // In every format.
  constexpr std::int32_t kShortestOldLength = 14;  // Anything shorter is in no format at all.
  if (records.size() < BatchHeader::kLengthEnd) return refuse(kInvalidRecord, "there is no record batch");
  const auto length = load_big_endian<std::int32_t>(records.data() + sizeof(Offset));
  if (length < kShortestOldLength) return refuse(kCorruptMessage, "the batch's length is {}", length);

  const std::size_t size = BatchHeader::kLengthEnd + static_cast<std::size_t>(length);
  const auto magic = records.size() > kMagicAt ? load_big_endian<std::uint8_t>(&records[kMagicAt]) : 0;
  if (magic > BatchHeader::kMagic) return refuse(kCorruptMessage, "the batch's magic byte is {}", magic);
  if (size > records.size()) {
    return refuse(kInvalidRecord, "the batch is cut short at {} of its {} bytes", records.size(), size);
  }
  if (magic != BatchHeader::kMagic) {
    return refuse(kInvalidRecord, "the records are in the old format {}, and only format 2 is stored", magic);
  }
  if (size < records.size()) {
    return refuse(kInvalidRecord, "a partition takes one batch, and {} bytes follow it",
                  records.size() - size);
  }
  return refuse(kCorruptMessage, "the batch's {} bytes are too few for its header", size);
}

tl::unexpected<Refusal> refuse_size(std::size_t size, const ProduceRules& rules) {
  return refuse(kMessageTooLarge, "the batch takes {} bytes, and the limit is {}", size,
                rules.max_batch_bytes);
}

Result<> check_header(const BatchHeader& header, ByteView whole, const ProduceRules& rules) {
  if (header.codec() == Codec::kZstd && !rules.allow_zstd) {
    return refuse(kUnsupportedCompressionType, "zstd needs version 7 or later of the Produce request");
  }
  if (header.base_offset != Offset{0}) {
    return refuse(kInvalidRecord, "the batch's base offset is {}, not 0", raw(header.base_offset));
  }
  if (whole.size() > rules.max_batch_bytes) return refuse_size(whole.size(), rules);
  if (!crc_holds(whole)) return refuse(kCorruptMessage, "the batch's CRC does not match its bytes");
  if (header.record_count <= 0 || header.record_count - 1 != header.last_offset_delta) {
    return refuse(kInvalidRecord, "the batch counts {} records, and its last offset delta is {}",
                  header.record_count, header.last_offset_delta);
  }
  if (header.has(BatchHeader::kControl))
    return refuse(kInvalidRecord, "a client may not write a control batch");
  if (header.has(BatchHeader::kDeleteHorizon)) {
    return refuse(kInvalidRecord, "a client may not set a batch's delete horizon");
  }
  if (raw(header.producer) >= 0 && header.base_sequence < 0) {
    return refuse(kInvalidRecord, "the batch of producer {} has the sequence {}", raw(header.producer),
                  header.base_sequence);
  }
  return {};
}

// The times that a record may carry, besides none.
struct TimeWindow {
  explicit TimeWindow(const ProduceRules& rules) {
    if (rules.log_append_time) return;
    if (Timestamp bound = 0; !__builtin_sub_overflow(rules.now, rules.before_max_ms, &bound))
      earliest = bound;
    if (Timestamp bound = 0; !__builtin_add_overflow(rules.now, rules.after_max_ms, &bound)) latest = bound;
  }

  bool admits(Timestamp time) const { return (time >= earliest && time <= latest) || time == kNoTimestamp; }

  Timestamp earliest = std::numeric_limits<Timestamp>::min();
  Timestamp latest = std::numeric_limits<Timestamp>::max();
};

// Why single records are refused. One bad time makes the whole refusal INVALID_TIMESTAMP.
class Faults {
 public:
  explicit Faults(std::vector<RecordFault>& listed) : listed_(listed) {}

  // `describe` is called only for a fault that is reported, so a batch full of them costs little.
  [[gnu::cold, gnu::noinline]] void add(std::int32_t index, ErrorCode code, auto describe) {
    if (!refusal_ || (code == kInvalidTimestamp && refusal_->code != code)) {
      refusal_ = Refusal{code, fmt::format("record {}: {}", index, describe())};
    }
    if (listed_.size() < kMaxFaults) listed_.push_back({index, describe()});
  }

  const std::optional<Refusal>& refusal() const { return refusal_; }

 private:
  std::vector<RecordFault>& listed_;
  std::optional<Refusal> refusal_;
};

[[noreturn, gnu::cold]] void reject_offset(std::int32_t index, std::int64_t delta) {
  throw Malformed(fmt::format("record {} has the offset delta {}", index, delta));
}

[[gnu::noinline]] void check_schedule(std::int32_t index, ByteView headers, Faults& faults) {
  if (const Result<Schedule> schedule = read_schedule(headers); !schedule) {
    faults.add(index, kInvalidRecord, [&] { return schedule.error().message; });
  }
}

// Returns the latest of the records' own times.
Timestamp walk(const BatchHeader& header, ByteView plain, const ProduceRules& rules, Faults& faults) {
  const TimeWindow window{rules};
  // Kafka overlooks a client's LogAppendTime bit where the time that it claims would do as a CreateTime.
  const bool false_stamp =
      header.has(BatchHeader::kLogAppendTime) &&
      (rules.log_append_time || header.max_timestamp == kNoTimestamp || !window.admits(header.max_timestamp));

  Timestamp latest = kNoTimestamp;
  RecordCursor cursor{plain};
  for (std::int32_t index = 0; index < header.record_count; ++index) {
    const StoredRecord record = cursor.next();
    if (record.offset_delta != index) reject_offset(index, record.offset_delta);
    const Timestamp time = timestamp_at(header.base_timestamp, record.timestamp_delta);
    latest = std::max(latest, time);
    if (!record.key && rules.require_keys) [[unlikely]] {
      faults.add(index, kInvalidRecord, [] { return "a compacted topic takes no record without a key"; });
    } else if (false_stamp) [[unlikely]] {
      faults.add(index, kInvalidTimestamp, [] { return "a client may not set LogAppendTime"; });
    } else if (!window.admits(time)) [[unlikely]] {
      faults.add(index, kInvalidTimestamp, [time, window] {
        return fmt::format("the timestamp {} is not within [{}, {}]", time, window.earliest, window.latest);
      });
    } else if (!record.headers.empty()) {
      check_schedule(index, record.headers, faults);
    }
  }
  cursor.expect_end();
  return latest;
}

// Lends the thread's buffer for inflating. It stays warm in the cache between batches, unless one made it
// huge.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (buffer_.capacity() > kOwnScratch) buffer_ = {};
  }

  Buffer& buffer() { return buffer_; }

 private:
  static Buffer& of_this_thread() {
    thread_local Buffer buffer;
    return buffer;
  }

  Buffer& buffer_ = of_this_thread();
};

// Gives the batch the time and the codec that it is to be stored with.
Result<CheckedBatch> adopt(const Batch& sent, ByteView plain, Timestamp latest, const ProduceRules& rules) {
  CheckedBatch checked{sent};
  BatchHeader& header = checked.batch.header;
  set_attribute(header, BatchHeader::kLogAppendTime, rules.log_append_time);
  header.max_timestamp = rules.log_append_time ? rules.now : latest;

  if (rules.target_codec && *rules.target_codec != header.codec()) {
    Slice body = compress(*rules.target_codec, rules.level, plain);
    const std::size_t size = BatchHeader::kSize + body.bytes.size();
    if (size > rules.max_batch_bytes) return refuse_size(size, rules);
    set_codec(header, *rules.target_codec);
    checked.batch.body = body.bytes;
    checked.rewritten = std::move(body.owner);
  }
  if (header.attributes != sent.header.attributes || header.max_timestamp != sent.header.max_timestamp) {
    seal(header, checked.batch.body);
  }
  return checked;
}

}  // namespace

Result<CheckedBatch> check_produced(ByteView records, const ProduceRules& rules,
                                    std::vector<RecordFault>& faults) {
  if (records.size() < BatchHeader::kSize) return refuse_framing(records);
  const Batch sent = Batch::view(records);
  if (sent.header.magic != BatchHeader::kMagic || sent.header.size() != records.size()) {
    return refuse_framing(records);
  }
  if (const Result<> sound = check_header(sent.header, records, rules); !sound) return refusal_of(sound);

  try {
    std::optional<MemoryLease> lease;
    if (rules.inflating != nullptr) lease.emplace(*rules.inflating);
    Scratch scratch;
    const std::size_t limit = std::min(rules.max_inflated_bytes, RecordReader::kMaxInflatedBytes);
    const bool metered = rules.inflated_bytes != nullptr && sent.header.codec() != Codec::kNone;
    if (metered) *rules.inflated_bytes += limit;  // All that a failure may have cost.
    const ByteView plain =
        decompress(sent.header.codec(), sent.body, limit, scratch.buffer(), lease ? &*lease : nullptr);
    if (metered) *rules.inflated_bytes -= limit - plain.size();
    Faults found{faults};
    const Timestamp latest = walk(sent.header, plain, rules, found);
    if (found.refusal()) return tl::unexpected{*found.refusal()};
    return adopt(sent, plain, latest, rules);
  } catch (const Malformed& malformed) {
    return refuse(kInvalidRecord, "{}", malformed.what());
  } catch (const ShortOfMemory&) {
    return refuse(ErrorCode::kRequestTimedOut,
                  "other batches are inflating, and daftar.memory.bytes is used up");
  }
}

}  // namespace daftar::record
