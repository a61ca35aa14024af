#include <algorithm>
#include <utility>

#include "job_table.h"

// How a table of jobs is stored. docs/storage.md has the layout.
namespace daftar::queue {
namespace {

constexpr std::uint8_t kStateMask = 0x07;  // Zero, or what doomed it.
constexpr std::uint8_t kHasDue = 0x08;
constexpr std::uint8_t kHasTtl = 0x10;
constexpr std::uint8_t kHasKey = 0x20;
constexpr std::uint8_t kEndsBatch = 0x40;
constexpr std::uint8_t kHasLetter = 0x80;

bool has_due(const Job& job) { return job.due != 0 && !job.resting; }

std::uint8_t flags_of(const Job& job) {
  return static_cast<std::uint8_t>((job.doomed() ? raw(job.state) : 0) | (has_due(job) ? kHasDue : 0) |
                                   (job.ttl_ms != Job::kNoTtl ? kHasTtl : 0) | (job.key != 0 ? kHasKey : 0) |
                                   (job.ends_batch ? kEndsBatch : 0) | (job.redriven ? kHasLetter : 0));
}

// Times come from producers and may be anything, so their differences wrap.
Timestamp plus(Timestamp time, std::int64_t more) {
  return static_cast<Timestamp>(static_cast<std::uint64_t>(time) + static_cast<std::uint64_t>(more));
}
std::int64_t minus(Timestamp time, Timestamp earlier) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(earlier));
}

}  // namespace

Bytes JobTable::encode(const Block& block) const {
  Bytes bytes;
  ByteWriter out{bytes};
  Timestamp previous = 0;
  for (const Job& job : block.jobs) {
    if (job.offset >= stored_end_) break;
    out.write(static_cast<std::uint8_t>(raw(job.offset) % kBlockOffsets));
    out.write(flags_of(job));
    // Locks end with the broker, which is no fault of the job's.
    out.varint(job.state == State::kHeld ? job.attempts - 1 : job.attempts);
    out.varint(job.size);
    out.varint(minus(job.born, std::exchange(previous, job.born)));
    if (has_due(job)) out.varint(minus(job.due, job.born));
    if (job.ttl_ms != Job::kNoTtl) out.varint(job.ttl_ms);
    if (job.key != 0) out.write(job.key);
    if (!job.redriven) continue;
    const Address& letter = letter_of(job);
    out.uuid(letter.partition.topic);
    out.write(letter.partition.partition);
    out.write(letter.offset);
  }
  return bytes;
}

void JobTable::decode(std::int64_t index, ByteView bytes) {
  Timestamp previous = 0;
  for (ByteReader in{bytes}; !in.done();) {
    Job job{.offset = Offset{index * kBlockOffsets + in.read<std::uint8_t>()}};
    const auto flags = in.read<std::uint8_t>();
    job.state = static_cast<State>(flags & kStateMask);
    job.ends_batch = (flags & kEndsBatch) != 0;
    job.attempts = static_cast<std::int16_t>(in.varint());
    job.size = static_cast<std::uint32_t>(in.varint());
    job.born = previous = plus(previous, in.varint());
    if ((flags & kHasDue) != 0) job.due = plus(job.born, in.varint());
    if ((flags & kHasTtl) != 0) job.ttl_ms = in.varint();
    if ((flags & kHasKey) != 0) job.key = in.read<std::uint32_t>();
    Job& kept = insert(job);
    if ((flags & kHasLetter) != 0)
      set_letter(kept, {{in.uuid(), in.read<std::int32_t>()}, in.read<Offset>()});
  }
  block_at(index).stored = true;
}

void JobTable::save(Changes& changes) {
  if (std::exchange(stored_lost_, lost_) != lost_ || changed_end_ > stored_end_) {
    const auto end = blocks_.upper_bound(block_of(changed_end_ - 1));
    for (auto each = blocks_.lower_bound(block_of(stored_end_)); each != end; ++each)
      touch(each->first, each->second);
    stored_end_ = changed_end_;
    Bytes frontier = encode_offsets({stored_end_});
    if (lost_ > 0) ByteWriter{frontier}.write(lost_);
    changes.put({partition_, Slot::Kind::kFrontier}, std::move(frontier));
  }
  for (const std::int64_t index : std::exchange(touched_, {})) {
    Block& block = block_at(index);
    Bytes bytes = encode(block);
    const Slot slot{partition_, Slot::Kind::kBlock, index};
    const bool was_stored = std::exchange(block.stored, !bytes.empty());
    if (block.stored) changes.put(slot, std::move(bytes));
    if (was_stored && !block.stored) changes.erase(slot);
    block.touched = false;
    const auto waits = [](const Job& job) { return job.state == State::kWaiting; };
    if (std::ranges::all_of(block.jobs, waits)) block.jobs.shrink_to_fit();
    if (!block.jobs.empty()) continue;
    alarms_.erase({block.alarm, index});
    with_ready_.erase(index);
    with_doomed_.erase(index);
    blocks_.erase(index);
    latest_ = {-1, nullptr};
  }
}

void JobTable::load(const Slots& slots) {
  ByteReader frontier{slots.at({partition_, Slot::Kind::kFrontier})};
  stored_end_ = changed_end_ = frontier.read<Offset>();
  stored_lost_ = lost_ = frontier.done() ? 0 : frontier.read<std::int64_t>();
  const auto end = slots.lower_bound({partition_, Slot::Kind::kCursor});
  for (auto each = slots.lower_bound({partition_, Slot::Kind::kBlock}); each != end; ++each)
    decode(each->first.index, each->second);
}

void JobTable::erase_stored(Changes& changes) const {
  changes.erase({partition_, Slot::Kind::kFrontier});
  for (const auto& [index, block] : blocks_) {
    if (block.stored) changes.erase({partition_, Slot::Kind::kBlock, index});
  }
}

}  // namespace daftar::queue
