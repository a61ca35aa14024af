#include "daftar/storage/log.h"

#include <array>

#include "daftar/base/result.h"

namespace daftar::storage {

Log::Log(Context& context, const LogId& id, std::string name, std::unique_ptr<Derived> derived)
    : context_(context),
      id_(id),
      name_(std::move(name)),
      state_(LogState{.derived = std::move(derived)}),
      directory_(*this) {}

SegmentPtr Log::make_segment(const SegmentInfo& known, const std::string& file_name) const {
  return std::make_shared<Segment>(known, directory_.path(file_name), context_.files, context_.tail_memory);
}

const SegmentPtr& Log::segment_for(LogState& state, const record::BatchHeader& header,
                                   const AppendOptions& options) const {
  if (!state.segments.empty()) {
    Segment& last = *state.segments.back();
    last.sealed = last.sealed || last.info.size + header.size() > options.segment_bytes ||
                  options.now - last.info.created_at > options.segment_ms ||
                  last.info.leader_epoch != header.leader_epoch;
    if (!last.sealed) return state.segments.back();
  }
  context_.space.promise(Space::kSegmentOverhead);
  const SegmentInfo empty{.base = state.end, .end = state.end, .created_at = options.now};
  return state.segments.emplace_back(make_segment(empty, segment_name(state.end)));
}

Ticket Log::append(LogState& state, const record::Batch& batch, const AppendOptions& options) {
  invariant(!state.dropped && batch.header.base_offset == state.end, "a batch goes at a live log's end");
  const SegmentPtr& segment = segment_for(state, batch.header, options);
  SegmentInfo& info = segment->info;
  const std::uint64_t from = info.size;

  std::array<char, record::BatchHeader::kSize> header;
  batch.header.write(header.data());
  segment->tail.append({header.data(), header.size()}, batch.body);
  if (const auto entry = info.extend(batch.header)) segment->index.add(*entry);
  invariant(info.size == segment->tail.end(), "a batch is as long as its header says");
  info.appended_at = options.now;
  state.end = info.end;
  state.derived->observe(batch, options.now);
  context_.space.promise(info.size - from);

  return record_change(state,
                       {.kind = Change::Kind::kAppend,
                        .segment = segment,
                        .from = from,
                        .to = info.size,
                        .offset = info.end,
                        .max_timestamp = info.max_timestamp},
                       options.sync);
}

Ticket Log::trim(LogState& state, Offset start) {
  invariant(start <= state.committed_end, "a log's start never passes what is committed");
  if (state.dropped || start <= state.start) return state.latest.ticket;
  state.start = start;
  if (start == state.end && !state.segments.empty()) state.segments.back()->sealed = true;
  return record_change(state, {.kind = Change::Kind::kTrim, .offset = start});
}

Ticket Log::record_change(LogState& state, Change change, bool sync) {
  change.log = shared_from_this();
  return context_.journal.add(std::move(change), sync, state.latest);
}

void Log::commit(const Change& change) {
  const Lock state = lock();
  if (change.kind == Change::Kind::kAppend) {
    Segment& segment = *change.segment;
    state->committed_bytes += change.to - segment.committed;
    segment.committed = change.to;
    segment.committed_max_timestamp = change.max_timestamp;
    if (!state->followed) segment.forget_written_bytes();
    state->committed_end = change.offset;
  } else if (change.kind == Change::Kind::kTrim) {
    state->committed_start = change.offset;
  } else if (change.kind == Change::Kind::kCreate) {
    directory_.allow_writes();
  }
  for (const LogState::Watch& watch : state->watches) watch.watcher->wake(watch.tag);
}

void Log::watch(LogState& state, Watcher& watcher, std::size_t tag) {
  state.watches.push_back({&watcher, tag});
  state.followed = true;
}

void Log::unwatch(const Watcher& watcher) {
  std::erase_if(lock()->watches, [&](const LogState::Watch& watch) { return watch.watcher == &watcher; });
}

}  // namespace daftar::storage
