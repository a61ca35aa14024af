#include "daftar/storage/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daftar/base/log.h"

namespace daftar::storage {
namespace {

using record::BatchHeader;

constexpr std::size_t kScanWindow = kMiB;

// Walks the bytes [position, size) of one segment, checking what comes from its file. It is interrupted
// when it would have to wait and may not, or when the segment has just been retired.
class Cursor {
 public:
  Cursor(Log& log, Segment& segment, const SegmentInfo& info, std::uint64_t size, Wait wait)
      : log_(log), segment_(segment), info_(info), size_(size), wait_(wait) {}

  void move_to(std::uint64_t position, Offset expected) {
    position_ = position;
    expected_ = expected;
  }
  bool done() const { return position_ >= size_; }
  Offset expected() const { return expected_; }

  // From an index entry, moves to the first batch that ends after `offset`. False if interrupted.
  bool skip_to(Offset offset) {
    // With a sound index, one window is enough.
    std::array<char, kIndexInterval + BatchHeader::kSize> window;
    while (expected_ < offset && !done()) {
      const std::uint64_t begin = position_;
      const std::size_t size = std::min<std::uint64_t>(window.size(), size_ - begin);
      if (size < BatchHeader::kSize) report("the segment ends inside a batch header");
      if (!copy({window.data(), size})) return false;
      while (position_ + BatchHeader::kSize <= begin + size) {
        const auto header = BatchHeader::read(window.data() + (position_ - begin));
        if (const char* fault = fault_in(header)) report(fault);
        if (header.end_offset() > offset) return true;
        pass(header);
      }
    }
    return true;
  }

  // Whole batches below `limit`. Nothing if interrupted.
  std::optional<Slice> take(std::size_t max_bytes, bool at_least_one, Offset limit) {
    const std::size_t wanted = std::max(max_bytes, BatchHeader::kSize);
    std::optional<Slice> slice = load(std::min<std::uint64_t>(wanted, size_ - position_));
    if (!slice) return std::nullopt;
    if (slice->bytes.size() < BatchHeader::kSize) report("the segment ends inside a batch header");
    const auto first = BatchHeader::read(slice->bytes.data());
    if (const char* fault = fault_in(first)) report(fault);
    if (first.size() > max_bytes) {
      if (!at_least_one) return Slice{};
      slice = load(first.size());
      if (!slice) return std::nullopt;
    }
    slice->bytes = slice->bytes.substr(0, pass_sound_batches(slice->bytes, limit));
    return fitted(*slice);
  }

 private:
  // A reply is bounded by the bytes that it carries, so it must not hold on to many more.
  static Slice fitted(const Slice& slice) {
    if (slice.bytes.empty()) return {};
    if (slice.owner.capacity() <= std::max(kBlockSize, 4 * slice.bytes.size())) return slice;
    const Buffer smaller{slice.bytes.size()};
    return {smaller, {smaller.data(), slice.bytes.copy(smaller.data(), slice.bytes.size())}};
  }

  std::optional<Slice> load(std::size_t size) {
    const Buffer buffer{size};
    if (!copy({buffer.data(), size})) return std::nullopt;
    return Slice{buffer, {buffer.data(), size}};
  }

  bool copy(std::span<char> into) {
    {
      const Log::Lock state = log_.lock();
      in_memory_from_ = std::clamp(segment_.tail.begin(), position_, position_ + into.size());
      segment_.tail.copy(in_memory_from_, into.subspan(in_memory_from_ - position_));
      state->followed = state->followed || in_memory_from_ < position_ + into.size();
    }
    const std::span<char> cold = into.first(in_memory_from_ - position_);
    if (cold.empty()) return true;
    if (wait_ == Wait::kNo) {
      const auto file = segment_.file.if_open();
      return file && file->read_cached(position_, cold);
    }
    const auto file = segment_.file.open();
    if (!file) return false;
    // What a truncated file lacks then fails the checks like any other damage.
    std::ranges::fill(cold.subspan(file->read(position_, cold)), '\0');
    return true;
  }

  // Checks the fields that the CRC does not cover.
  const char* fault_in(const BatchHeader& header) const {
    if (header.magic != BatchHeader::kMagic) return "a batch has the wrong magic byte";
    if (header.length < 0 || header.size() < BatchHeader::kSize || header.size() > size_ - position_) {
      return "a batch has an impossible length";
    }
    const bool gaps = info_.revision != 0;
    if (header.base_offset < expected_ || (!gaps && header.base_offset != expected_) ||
        header.last_offset_delta < 0 || header.last_offset_delta >= info_.end - header.base_offset) {
      return "a batch has the wrong offset";
    }
    if (info_.size > 0 && header.leader_epoch != info_.leader_epoch)
      return "a batch has the wrong leader epoch";
    return nullptr;
  }

  std::size_t pass_sound_batches(ByteView bytes, Offset limit) {
    ByteView rest = bytes;
    while (rest.size() >= BatchHeader::kSize) {
      const auto header = BatchHeader::read(rest.data());
      const char* fault = fault_in(header);
      if (fault == nullptr) {
        if (header.base_offset >= limit) expected_ = std::max(expected_, limit);
        if (header.base_offset >= limit || header.size() > rest.size()) break;
        if (position_ < in_memory_from_ && !record::crc_holds(rest.substr(0, header.size()))) {
          fault = "a batch fails its CRC";
        }
      }
      if (fault != nullptr && rest.size() == bytes.size()) report(fault);
      if (fault != nullptr) break;
      rest.remove_prefix(header.size());
      pass(header);
    }
    return bytes.size() - rest.size();
  }

  void pass(const BatchHeader& header) {
    position_ += header.size();
    expected_ = header.end_offset();
  }

  [[noreturn]] void report(const char* fault) const {
    const std::string message =
        fmt::format("{} is damaged at byte {} (offset {}): {}",
                    log_.directory().path(segment_name(info_.base)), position_, raw(expected_), fault);
    const bool reported = [&] {
      const Log::Lock state = log_.lock();
      return std::exchange(segment_.damage_reported, true);
    }();
    if (!reported) logging::error("{}", message);
    throw Damaged(message);
  }

  Log& log_;
  Segment& segment_;
  SegmentInfo info_;
  std::uint64_t size_;
  Wait wait_;
  std::uint64_t position_ = 0;
  Offset expected_{};
  std::uint64_t in_memory_from_ = 0;  // Of the latest copy.
};

// A segment as it stood when a read was planned, and where in it to start, if that part of its index is
// loaded.
struct Plan {
  SegmentPtr segment;
  SegmentInfo info;
  std::uint64_t committed = 0;
  std::optional<IndexEntry> entry;
};

auto first_segment_after(const LogState& state, Offset offset) {
  return std::ranges::upper_bound(state.segments, offset, {},
                                  [](const SegmentPtr& each) { return each->info.end; });
}

std::optional<Plan> plan_read(Log& log, Offset from) {
  const Log::Lock state = log.lock();
  const auto found = std::find_if(first_segment_after(*state, from), state->segments.cend(),
                                  [](const SegmentPtr& each) { return each->committed > 0; });
  if (found == state->segments.end() || from >= state->committed_end) return std::nullopt;
  Segment& segment = **found;
  return Plan{*found, segment.info, segment.committed, segment.index.before(from)};
}

using Slots = std::vector<std::optional<IndexEntry>>;

// Fills the run of empty slots that begins at `gap`, by reading on from the entry before it. What cannot be
// read past is given that same entry, and the result is then false.
bool rebuild_run(Log& log, const Plan& plan, Slots& slots, Slots::iterator gap) {
  const bool first = gap == slots.begin();
  const IndexEntry from = first ? IndexEntry{.offset = plan.info.base} : **std::prev(gap);
  SegmentInfo rebuilt{.size = from.position,
                      .max_timestamp = from.max_timestamp_before,
                      .last_indexed_position = from.position};
  auto next = first || from.position > 0 ? gap : std::prev(gap);  // A segment's first batch always gives one.
  const auto in_run = [&] { return next != slots.end() && (next < gap || !*next); };
  try {
    scan_segment(log, *plan.segment, from.offset, from.position, plan.committed,
                 [&](const record::Batch& batch, ByteView) {
                   if (const auto entry = rebuilt.extend(batch.header)) *next++ = entry;
                   return in_run();
                 });
  } catch (const Damaged&) {
    logging::debug("the index of {} stops at damage, which whoever reads that far will meet", log.name());
  }
  const bool whole = !in_run();
  for (; in_run(); ++next) *next = next == slots.begin() ? from : *std::prev(next);
  return whole;
}

void load_index(Log& log, const Plan& plan) {
  const std::uint32_t count = [&] {
    const Log::Lock state = log.lock();
    return plan.segment->index.unloaded();
  }();
  if (count == 0) return;
  Slots slots = log.directory().read_index(plan.info, count);
  const bool gaps = std::ranges::count(slots, std::optional<IndexEntry>{}) > 0;
  bool sound = true;
  for (auto slot = slots.begin(); slot != slots.end(); ++slot) {
    if (!*slot) sound = rebuild_run(log, plan, slots, slot) && sound;
  }
  std::vector<IndexEntry> entries(count);
  std::ranges::transform(slots, entries.begin(), [](const auto& slot) { return *slot; });
  if (gaps && sound) log.directory().replace_index(*plan.segment, plan.info, entries);
  const Log::Lock state = log.lock();
  plan.segment->index.load(entries);
}

}  // namespace

std::optional<Batches> read(Log& log, const ReadRequest& request, Wait wait) {
  for (Offset from = request.from;;) {
    const std::optional<Plan> plan = from < request.limit ? plan_read(log, from) : std::nullopt;
    if (!plan) return Batches{.next = std::max(from, request.limit)};
    if (!plan->entry) {
      if (wait == Wait::kNo) return std::nullopt;
      load_index(log, *plan);
      continue;
    }
    Cursor cursor{log, *plan->segment, plan->info, plan->committed, wait};
    cursor.move_to(plan->entry->position, plan->entry->offset);
    if (cursor.skip_to(from)) {
      if (cursor.done()) {  // Compaction left nothing here from that offset on.
        from = plan->info.end;
        continue;
      }
      if (auto slice = cursor.take(request.max_bytes, request.at_least_one, request.limit)) {
        return Batches{std::move(*slice), std::max(from, cursor.expected())};
      }
    }
    if (wait == Wait::kNo) return std::nullopt;
  }
}

bool scan(Log& log, Offset from, Offset limit, const BatchVisitor& visit) {
  // Small at first, since many scans stop at once.
  for (std::size_t window = 2 * kIndexInterval; from < limit; window = std::min(4 * window, kScanWindow)) {
    const Batches batches = *read(log, {from, limit, window}, Wait::kForDisk);
    if (!each_batch(batches.slice.bytes, visit)) return false;
    from = batches.next;
  }
  return true;
}

void scan_segment(Log& log, Segment& segment, Offset expected, std::uint64_t from, std::uint64_t to,
                  const BatchVisitor& visit) {
  constexpr Offset kNoLimit{std::numeric_limits<std::int64_t>::max()};
  SegmentInfo info = [&] {
    const Log::Lock state = log.lock();
    return segment.info;
  }();
  if (to > info.size) info.end = kNoLimit;  // Recovery is finding out where it ends.
  Cursor cursor{log, segment, info, to, Wait::kForDisk};
  cursor.move_to(from, expected);
  while (!cursor.done()) {
    const std::optional<Slice> slice = cursor.take(kScanWindow, true, kNoLimit);
    if (!slice || !each_batch(slice->bytes, visit)) return;
  }
}

std::optional<Offset> skip_older(Log& log, Offset from, Timestamp time) {
  for (;;) {
    Plan plan;
    {
      const Log::Lock state = log.lock();
      const auto found =
          std::find_if(first_segment_after(*state, from), state->segments.cend(),
                       [&](const SegmentPtr& each) { return each->committed_max_timestamp >= time; });
      if (found == state->segments.end()) return std::nullopt;
      plan = {*found, (*found)->info, (*found)->committed, (*found)->index.before_time(time)};
    }
    if (plan.entry) return std::max(from, plan.entry->offset);
    load_index(log, plan);
  }
}

}  // namespace daftar::storage
