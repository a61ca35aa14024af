#include "checkpointer.h"

#include <utility>

#include "daftar/base/log.h"
#include "daftar/base/share_out.h"

namespace daftar::storage {
namespace {

constexpr Millis kCheckpointRetryDelay{500};
constexpr std::size_t kCheckpointSyncHelpers = 2;

SavedLog save(const Log& log, const LogState& state) {
  SavedLog saved{log.id(), log.name(), state.start, state.end, state.cleaned_end, state.revision};
  saved.segments.reserve(state.segments.size());
  for (const SegmentPtr& segment : state.segments) {
    if (segment->info.end > state.start) saved.segments.push_back(segment->info);
  }
  ByteWriter out{saved.derived};
  state.derived->save(out);
  return saved;
}

}  // namespace

bool Checkpointer::idle() const {
  const std::scoped_lock lock{mutex_};
  return !running_;
}

void Checkpointer::suggest() {
  {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(running_, true)) return;
  }
  hooks_.switch_journal();
}

void Checkpointer::demand(OnCheckpoint done) {
  {
    const std::scoped_lock lock{mutex_};
    waiting_.push_back(std::move(done));
  }
  suggest();
}

void Checkpointer::begin(const JournalMark& mark) {
  const std::scoped_lock lock{mutex_};
  running_ = true;
  context_.environment.workers.post([this, mark] { note_logs(mark); });
}

void Checkpointer::note_logs(const JournalMark& mark) {
  const auto attempt = std::make_shared<Attempt>(Attempt{.checkpoint = {.mark = mark}});
  {
    const std::scoped_lock lock{mutex_};
    attempt->waiting.swap(waiting_);
  }
  for (const LogPtr& log : logs_.live()) {
    const Log::Lock state = log->lock();
    if (state->dropped) continue;
    attempt->checkpoint.logs.push_back(save(*log, *state));
    for (const SegmentPtr& segment : state->segments) {
      const SegmentInfo& info = segment->info;
      // One that is wholly below the start need never be written, which lets a trim free a full volume.
      auto& list = info.end > state->start ? attempt->dirty : attempt->trimmed;
      if (segment->checkpointed < info.size) list.push_back({log, segment, info.size, info.index_entries});
    }
  }
  const Ticket synced = context_.journal.sync_point();
  context_.journal.after(synced, context_.environment.workers, [this, attempt] { store(*attempt); });
}

void Checkpointer::store(Attempt& attempt) {
  const auto try_once = [&] {
    return unless_short([&] {
      logs_.bury(context_);
      sync_segments(attempt.dirty);
      file_.write(attempt.checkpoint);
    });
  };
  const bool stored = try_once() || (context_.space.give_up_reserve() && try_once());
  if (stored) {
    for (const Dirty& each : attempt.dirty) {
      each.log->directory().save_index(*each.segment, each.index_entries);
    }
    for (const auto* list : {&attempt.dirty, &attempt.trimmed}) {
      for (const Dirty& each : *list) {
        const Log::Lock state = each.log->lock();
        each.segment->checkpointed = each.size;
      }
    }
  }
  end(attempt, stored);
}

void Checkpointer::sync_segments(const std::vector<Dirty>& dirty) const {
  for (const Dirty& each : dirty) each.log->directory().write(*each.segment, each.size);
  if (dirty.size() >= context_.limits.sync_everything_segments &&
      must_sync_everything(context_.file_system)) {
    for (const Dirty& each : dirty) each.log->directory().assume_synced(*each.segment);
    return;
  }
  // All are started before any is waited for, so that the disk works on many at once.
  for (const Dirty& each : dirty) {
    if (const auto file = each.segment->file.if_open()) file->start_sync();
  }
  share_out(context_.environment.workers, kCheckpointSyncHelpers, dirty.size(),
            [&](std::size_t index) { dirty[index].log->directory().sync(*dirty[index].segment); });
}

void Checkpointer::end(Attempt& attempt, bool stored) {
  if (context_.space.stuck() == stored) {
    if (stored) {
      logging::info("checkpoints have resumed");
    } else {
      logging::error(
          "a checkpoint ran out of disk space or file descriptors; producers are refused until it "
          "can finish, and nothing acknowledged is lost");
    }
  }
  context_.space.set_stuck(!stored);
  bool again = false;
  if (stored) {
    const std::scoped_lock lock{mutex_};
    running_ = false;
    again = !waiting_.empty();
  } else {
    context_.environment.workers.post_after(kCheckpointRetryDelay,
                                            [this, mark = attempt.checkpoint.mark] { note_logs(mark); });
  }
  attempt.dirty.clear();
  attempt.trimmed.clear();
  hooks_.ended();
  for (OnCheckpoint& waiter : attempt.waiting) {
    context_.environment.workers.post([done = std::move(waiter), stored] { done(stored); });
  }
  if (again) suggest();
}

}  // namespace daftar::storage
