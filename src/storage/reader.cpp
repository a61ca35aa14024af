#include "daftar/storage/reader.h"

#include <algorithm>
#include <cstring>

#include "cursor.h"
#include "filler.h"

namespace daftar::storage {
namespace {

constexpr std::size_t kScanWindow = kMiB;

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

// Fills the run of empty slots that begins at `gap`, by reading on from the entry before it. False if it met
// damage. There are then fewer entries than slots, so the last is repeated; and since the times of the
// damaged records are unknown, the entries after them send a lookup by time back to before them.
bool rebuild_run(Log& log, const Plan& plan, Slots& slots, Slots::iterator gap) {
  const bool first = gap == slots.begin();
  const IndexEntry from = first ? IndexEntry{.offset = plan.info.base} : **std::prev(gap);
  const auto run_end = std::find_if(gap, slots.end(), [](const auto& slot) { return slot.has_value(); });
  SegmentInfo rebuilt{.size = from.position,
                      .max_timestamp = from.max_timestamp_before,
                      .last_indexed_position = from.position};
  auto next = first || from.position > 0 ? gap : std::prev(gap);  // A segment's first batch always gives one.
  bool sound = true;
  scan_segment(
      log, *plan.segment, {from.position, from.offset},
      run_end == slots.end() ? plan.committed : (*run_end)->position,
      [&](const record::Batch& batch, ByteView) {
        if (next == run_end) return false;
        if (const auto entry = rebuilt.extend(batch.header)) *next++ = entry;
        return next != run_end;
      },
      [&](const Damage& damage) {
        sound = false;
        if (damage.from.position == 0) *next++ = from;
        rebuilt.size = damage.to.position;
        rebuilt.max_timestamp = plan.info.max_timestamp;
      });
  sound = sound && next == run_end;
  for (; next != run_end; ++next) *next = next == slots.begin() ? from : *std::prev(next);
  return sound;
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

// Clients need a filler only to get to the end of what they may read.
void drop_fillers(Slice& slice, Offset limit) {
  std::size_t kept = 0;
  each_batch(slice.bytes, [&](const record::Batch& batch, ByteView whole) {
    if (is_filler(batch.header) && batch.header.end_offset() < limit) return true;
    std::memmove(slice.owner.data() + kept, whole.data(), whole.size());
    kept += whole.size();
    return true;
  });
  slice.bytes = slice.bytes.substr(0, kept);
}

// A reply is bounded by the bytes that it carries, so it must not hold on to many more.
Slice fitted(const Slice& slice) {
  if (slice.bytes.empty()) return {};
  if (slice.owner.capacity() <= std::max(kBlockSize, 4 * slice.bytes.size())) return slice;
  const Buffer smaller{slice.bytes.size()};
  return {smaller, {smaller.data(), slice.bytes.copy(smaller.data(), slice.bytes.size())}};
}

}  // namespace

std::optional<Batches> read(Log& log, const ReadRequest& request, Wait wait) {
  for (ReadRequest rest = request;;) {
    const std::optional<Plan> plan = rest.from < rest.limit ? plan_read(log, rest.from) : std::nullopt;
    if (!plan) return Batches{.next = std::max(rest.from, rest.limit)};
    if (!plan->entry) {
      if (wait == Wait::kNo) return std::nullopt;
      load_index(log, *plan);
      continue;
    }
    Cursor cursor{log, *plan->segment, plan->info.base, Bounds::of(plan->info), plan->committed, wait};
    cursor.move_to({plan->entry->position, plan->entry->offset});
    std::optional<Slice> slice = cursor.take(rest);
    if (!slice && wait == Wait::kNo) return std::nullopt;
    if (!slice) continue;
    const bool took = !slice->bytes.empty();
    if (plan->info.revision != 0) drop_fillers(*slice, rest.limit);
    // Compaction may have left nothing here from that offset on.
    rest.from = std::max(rest.from, !took && cursor.done() ? plan->info.end : cursor.at().offset);
    if (!slice->bytes.empty() || (!took && !cursor.done())) return Batches{fitted(*slice), rest.from};
  }
}

bool scan(Log& log, Offset from, Offset limit, const BatchVisitor& visit, const OnDamage& on_damage) {
  // Small at first, since many scans stop at once.
  for (std::size_t window = 2 * kIndexInterval; from < limit; window = std::min(4 * window, kScanWindow)) {
    Batches batches;
    try {
      batches = *read(log, {from, limit, window}, Wait::kForDisk);
    } catch (const Damaged& met) {
      if (!on_damage) throw;
      on_damage(met.damage);
      batches.next = met.damage.to.offset;
    }
    if (!each_batch(batches.slice.bytes, visit)) return false;
    from = batches.next;
  }
  return true;
}

void scan_segment(Log& log, Segment& segment, Spot from, std::uint64_t to, const BatchVisitor& visit,
                  const OnDamage& on_damage) {
  const SegmentInfo info = [&] {
    const Log::Lock state = log.lock();
    return segment.info;
  }();
  Bounds bounds = Bounds::of(info);
  if (to > info.size)
    bounds = {to, kUnknownEnd, info.leader_epoch};  // Recovery is finding out where it ends.
  Cursor cursor{log, segment, info.base, bounds, to, Wait::kForDisk};
  cursor.move_to(from);
  while (!cursor.done()) {
    const std::optional<Slice> slice = cursor.take({from.offset, kUnknownEnd, kScanWindow}, on_damage);
    if (!slice || slice->bytes.empty() || !each_batch(slice->bytes, visit)) return;
  }
}

bool still_damaged(Log& log, Segment& segment) {
  std::vector<Damage> known;
  Bounds bounds;
  {
    const Log::Lock state = log.lock();
    known = segment.damage;
    bounds = Bounds::of(segment.info);
  }
  const auto file = known.empty() ? nullptr : segment.file.open();
  if (!file) return false;
  Survey survey{[&](std::uint64_t position, std::span<char> into) { read_or_zero(*file, position, into); },
                bounds};
  std::erase_if(known, [&](const Damage& each) { return survey.fault_at(each.from) == nullptr; });
  const Log::Lock state = log.lock();
  segment.damage = std::move(known);
  return !segment.damage.empty();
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
