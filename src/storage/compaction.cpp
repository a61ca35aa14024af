#include "daftar/storage/compaction.h"

#include <algorithm>
#include <array>

#include "batch_filter.h"
#include "daftar/base/log.h"
#include "daftar/storage/reader.h"
#include "filler.h"

namespace daftar::storage {
namespace {

constexpr std::size_t kWriteSize = kMiB;

// The segments at the log's start that a pass may take once they are checkpointed.
std::span<const SegmentPtr> ripe_segments(const LogState& state, const CompactionPolicy& policy,
                                          Offset stable_end, Timestamp now) {
  const auto unripe = std::ranges::find_if(state.segments, [&](const SegmentPtr& segment) {
    const SegmentInfo& info = segment->info;
    const bool too_new =
        policy.min_lag_ms > 0 && info.end > state.cleaned_end && now - info.newest() < policy.min_lag_ms;
    return !segment->sealed || info.end > stable_end || too_new;
  });
  return {state.segments.begin(), unripe};
}

// The segment that replaces a run of others, as it is being written.
class Output {
 public:
  Output(Space& space, std::shared_ptr<File> file, const SegmentInfo& empty)
      : space_(space), file_(std::move(file)), info_(empty) {}

  void add(const BatchFilter::Kept& kept) {
    if (kept.bytes.empty()) return;
    fill_to(record::BatchHeader::read(kept.bytes.data()).base_offset);
    append(kept.bytes);
    info_.next_horizon = std::min(info_.next_horizon, kept.horizon);
    if (unwritten_.size() < kWriteSize) return;
    // A small output may use the headroom, so that the offsets topic still shrinks on a full volume.
    if (!space_.has_room(unwritten_.size()))
      throw IoError(std::make_error_code(std::errc::no_space_on_device));
    flush();
    file_->start_sync();  // Left to the end, a whole segment would get in the journal's way at once.
  }

  // Makes it cover all up to the end of the last segment that it replaces.
  void finish(const SegmentInfo& last) {
    if (info_.size > 0) fill_to(last.end);
    info_.end = last.end;
    info_.appended_at = last.appended_at;
    flush();
  }

  File& file() const { return *file_; }
  const SegmentInfo& info() const { return info_; }
  const std::vector<IndexEntry>& index() const { return index_; }

 private:
  void append(ByteView batch) {
    if (const auto entry = info_.extend(record::BatchHeader::read(batch.data()))) index_.push_back(*entry);
    unwritten_.append(batch);
  }

  void fill_to(Offset offset) {
    fill_gap(info_.end, offset, info_.leader_epoch, [this](ByteView filler) { append(filler); });
  }

  void flush() {
    file_->write(info_.size - unwritten_.size(), std::array{ByteView{unwritten_}});
    space_.promise(unwritten_.size());
    space_.settle(unwritten_.size());
    unwritten_.clear();
  }

  Space& space_;
  std::shared_ptr<File> file_;
  SegmentInfo info_;
  std::vector<IndexEntry> index_;
  Bytes unwritten_;
};

// Runs of segments are replaced oldest first, each committed before the next is begun, so a crash never
// leaves a record without the later tombstone that hides it.
//
// A pass that comes upon damage stops there, and later ones leave that segment as it is. It may hold records
// that later tombstones hide and later markers decide, so those stay, and the log counts as clean only up to
// it.
class Pass : public std::enable_shared_from_this<Pass> {
 public:
  Pass(LogPtr log, const CompactionPolicy& policy, ProducerFacts facts, std::function<void(Offset)> done)
      : log_(std::move(log)),
        context_(log_->context()),
        policy_(policy),
        stable_end_(facts.stable_end),
        now_(context_.environment.clock.wall()),
        filter_(policy, std::move(facts), now_, context_.environment.random.next()),
        done_(std::move(done)) {}

  void start() {
    step([this] { return learn() && replace_next_run(); });
  }

 private:
  // `work` returns true if it has arranged the next step. Another worker may begin that at once, so arranging
  // it must be the last thing that `work` does to the pass.
  template <class Work>
  void step(Work work) {
    try {
      if (work()) return;
    } catch (const IoError& error) {
      logging::warn("compaction of {} stopped: {}", log_->name(), error.what());
    } catch (const Damaged& damage) {
      logging::warn("compaction of {} stopped: {}", log_->name(), damage.what());
    }
    if (output_) unless_short([&] { log_->directory().discard_cleaned(output_->info()); });
    done_(rewritten_end_);
  }

  bool learn() {
    Offset from{};
    {
      const Log::Lock state = log_->lock();
      for (const SegmentPtr& segment : ripe_segments(*state, policy_, stable_end_, now_)) {
        if (segment->info.end <= state->start) continue;
        if (!segment->settled()) break;
        inputs_.push_back(segment);
      }
      from = std::max(state->cleaned_end, state->start);
    }
    if (inputs_.empty()) return false;
    const Offset limit = inputs_.back()->info.end;
    scan(
        *log_, from, limit,
        [&](const record::Batch& batch, ByteView) { return !context_.closing && filter_.learn(batch, from); },
        [](const Damage&) {});
    learnt_end_ = filter_.finish_learning(limit);
    std::erase_if(inputs_, [&](const SegmentPtr& segment) { return segment->info.base >= learnt_end_; });
    return !context_.closing && !inputs_.empty();
  }

  bool replace_next_run() {
    for (; next_input_ < inputs_.size() && still_damaged(*log_, *inputs_[next_input_]); ++next_input_) {
      damaged_from_ = std::min(damaged_from_, inputs_[next_input_]->info.base);
      filter_.keep_tombstones();
    }
    if (next_input_ == inputs_.size()) {
      const Log::Lock state = log_->lock();
      state->cleaned_end = std::max(state->cleaned_end, std::min(learnt_end_, damaged_from_));
      return false;
    }
    const std::size_t first = next_input_;
    if (!begin_output(inputs_[first]->info)) return false;
    do {
      if (!copy_survivors(*inputs_[next_input_++])) return false;
    } while (next_input_ < inputs_.size() && output_->info().size < policy_.segment_bytes / 2 &&
             inputs_[next_input_]->info.leader_epoch == output_->info().leader_epoch &&
             !still_damaged(*log_, *inputs_[next_input_]));
    output_->finish(inputs_[next_input_ - 1]->info);
    log_->directory().seal_cleaned(output_->file());
    return swap_in(std::span{inputs_}.subspan(first, next_input_ - first));
  }

  bool begin_output(const SegmentInfo& first) {
    const SegmentInfo empty{.base = first.base,
                            .end = first.base,
                            .revision = log_->lock()->revision + 1,
                            .leader_epoch = first.leader_epoch,
                            .created_at = first.created_at};
    auto file = log_->directory().create_cleaned(empty);
    if (file) output_.emplace(context_.space, std::move(file), empty);
    return output_.has_value();
  }

  // False if the segment was not read to its end.
  bool copy_survivors(Segment& input) {
    std::uint64_t read = 0;
    scan_segment(*log_, input, {0, input.info.base}, input.info.size,
                 [&](const record::Batch& batch, ByteView whole) {
                   output_->add(filter_.filter(batch, whole, inputs_.back()->info.end));
                   read += whole.size();
                   return !context_.closing;
                 });
    return read == input.info.size;
  }

  bool swap_in(std::span<const SegmentPtr> replaced) {
    const SegmentInfo& info = output_->info();
    const SegmentPtr cleaned = log_->make_segment(info, cleaned_name(info.base, info.revision));
    cleaned->sealed = true;
    cleaned->index.load(output_->index());
    Ticket ticket{};
    {
      const Log::Lock state = log_->lock();
      auto& segments = state->segments;
      const auto first = std::ranges::find(segments, replaced.front());
      if (state->dropped || first == segments.end()) return false;  // Retention was quicker.
      segments.insert(segments.erase(first, first + std::ssize(replaced)), cleaned);
      state->revision = info.revision;
      ticket = log_->record_change(*state, {.kind = Change::Kind::kReplace, .segment = cleaned});
    }
    // From here the file is the log's, and must not be discarded whatever happens.
    std::vector<IndexEntry> index = output_->index();
    output_.reset();
    context_.journal.after(ticket, context_.environment.workers,
                           [self = shared_from_this(), cleaned, replaced, index = std::move(index)] {
                             self->step([&] { return self->install(*cleaned, replaced, index); });
                           });
    return true;
  }

  bool install(Segment& cleaned, std::span<const SegmentPtr> replaced, std::span<const IndexEntry> index) {
    rewritten_end_ = std::min(cleaned.info.end, damaged_from_);
    log_->directory().install_cleaned(cleaned, replaced);
    log_->directory().replace_index(cleaned, cleaned.info, index);
    return replace_next_run();
  }

  LogPtr log_;
  Context& context_;
  CompactionPolicy policy_;
  Offset stable_end_;
  Timestamp now_;
  BatchFilter filter_;
  std::function<void(Offset)> done_;

  std::vector<SegmentPtr> inputs_;  // Sealed, so their SegmentInfo may be read without the lock.
  std::size_t next_input_ = 0;
  Offset learnt_end_{};
  Offset rewritten_end_{};
  Offset damaged_from_ = kUnknownEnd;
  std::optional<Output> output_;
};

}  // namespace

bool compaction_due(LogState& state, const CompactionPolicy& policy, Offset stable_end, Timestamp now) {
  if (state.dropped || state.segments.empty()) return false;
  Segment& last = *state.segments.back();
  if (now - last.info.created_at > std::min(policy.segment_ms, policy.max_lag_ms)) last.sealed = true;

  double total = 0;
  double dirty = 0;
  bool past_damage = false;
  for (const SegmentPtr& segment : ripe_segments(state, policy, stable_end, now)) {
    const SegmentInfo& info = segment->info;
    if (info.end <= state.start) continue;
    past_damage = past_damage || !segment->damage.empty();
    // Past damage no tombstone can go, and another pass gains nothing from what one has rewritten.
    const bool is_dirty =
        info.end > state.cleaned_end && (!past_damage || (segment->damage.empty() && info.revision == 0));
    if (info.next_horizon <= now && !past_damage) return true;
    if (is_dirty && now - info.created_at > policy.max_lag_ms) return true;
    if (is_dirty && info.revision != 0) return true;  // An earlier pass ran out of memory here.
    total += static_cast<double>(info.size);
    dirty += is_dirty ? static_cast<double>(info.size) : 0;
  }
  return dirty > 0 && dirty >= policy.min_dirty_ratio * total;
}

void compact(LogPtr log, const CompactionPolicy& policy, ProducerFacts facts,
             std::function<void(Offset)> done) {
  Executor& workers = log->context().environment.workers;
  workers.post([pass = std::make_shared<Pass>(std::move(log), policy, std::move(facts), std::move(done))] {
    pass->start();
  });
}

}  // namespace daftar::storage
