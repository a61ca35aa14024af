#include "housekeeper.h"

#include <algorithm>

namespace daftar::storage {
namespace {

// Whatever is written reaches its segment within this time, and after as long again an idle store rests.
constexpr Millis kTick{10'000};
constexpr Millis kMeasureInterval{250};
constexpr std::uint32_t kIndexEntriesKept = 256;
constexpr std::size_t kLeastTailBudget = 8 * kMiB;
constexpr std::size_t kTailBudgetOfALog = 512 * kKiB;

}  // namespace

void Housekeeper::once(std::atomic<bool>& posted, void (Housekeeper::*work)()) {
  if (posted.exchange(true)) return;
  context_.environment.workers.post([this, &posted, work] {
    posted = false;
    (this->*work)();
  });
}

void Housekeeper::after_round(const Round& round) {
  const auto frees_files = [](const Change& change) {
    return change.kind == Change::Kind::kDrop || change.kind == Change::Kind::kTrim;
  };
  if (std::ranges::any_of(round.changes, frees_files)) remove_soon();
  if (const Instant now = context_.environment.clock.now(); now - measured_at_ >= kMeasureInterval) {
    measured_at_ = now;
    measure_soon();
  }
  if (!round.changes.empty()) {
    changed_since_tick_ = true;
    if (!ticking_.exchange(true)) context_.environment.workers.post_after(kTick, [this] { tick(); });
  }
  start_due_work();
}

void Housekeeper::after_checkpoint() {
  if (!context_.space.stuck()) {
    free_memory(Keep::kFollowed);
    remove_soon();
  }
  start_due_work();
}

void Housekeeper::start_due_work() {
  // Recovery reads back what the journal refers to, so that is bounded too.
  const std::uint64_t limit = context_.space.journal_limit();
  if (writer_.journalled_bytes() >= limit / 8 * 3 || writer_.referenced_bytes() >= limit) {
    checkpointer_.suggest();
  }
  if (context_.tail_memory > tail_budget() && !context_.space.stuck() && !writing_behind_.exchange(true)) {
    context_.environment.workers.post([this] { write_behind(); });
  }
  release_producers();
}

// A few busy logs get large writes from much less memory than thousands need.
std::size_t Housekeeper::tail_budget() const {
  return std::min(context_.limits.tail_bytes, kLeastTailBudget + busy_logs_ * kTailBudgetOfALog);
}

void Housekeeper::write_behind() {
  const std::size_t before = context_.tail_memory;
  free_memory(Keep::kFollowed);
  if (context_.tail_memory > tail_budget()) free_memory(Keep::kNothing);
  writing_behind_ = false;
  // With nothing freed, what is left awaits a round or a checkpoint, whose end will call again.
  if (context_.tail_memory < before) return start_due_work();
  release_producers();
}

// A log that is being followed keeps the newer half of its tail, so that its readers stay off the disk.
void Housekeeper::free_memory(Keep keep) {
  bool short_of_room = false;
  std::size_t busy = 0;
  for (const LogPtr& log : logs_.live()) {
    short_of_room = short_of_room || !unless_short([&] { log->directory().write_committed(); });
    const Log::Lock state = log->lock();
    const bool followed = std::exchange(state->followed, !state->watches.empty()) && keep == Keep::kFollowed;
    for (const SegmentPtr& segment : state->segments) {
      Tail& tail = segment->tail;
      if (tail.end() > tail.begin()) ++busy;
      const std::uint64_t spared = followed && !segment->sealed ? (tail.end() - tail.begin()) / 2 : 0;
      tail.forget_before(std::min({segment->written, segment->committed, tail.end() - spared}));
    }
  }
  busy_logs_ = busy;
  if (short_of_room) checkpointer_.suggest();  // It may use the reserve, and it keeps trying.
}

void Housekeeper::remove_dead_files() {
  bool all = true;
  const bool tried_all = unless_short([&] {
    logs_.bury(context_);
    logs_.empty_trash(context_.file_system);
    for (const LogPtr& log : logs_.live()) {
      all = log->directory().remove_trimmed() && all;
      const Log::Lock state = log->lock();
      for (const SegmentPtr& segment : state->segments)
        segment->index.unload(segment->sealed ? 0 : kIndexEntriesKept);
    }
  });
  if (!all || !tried_all) checkpointer_.suggest();
  measure();
}

void Housekeeper::remove_soon() { once(removal_posted_, &Housekeeper::remove_dead_files); }
void Housekeeper::measure_soon() { once(measure_posted_, &Housekeeper::measure); }

void Housekeeper::count_segments() {
  context_.space.recount([&] {
    std::uint64_t total = 0;
    for (const LogPtr& log : logs_.live()) {
      const Log::Lock state = log->lock();
      for (const SegmentPtr& segment : state->segments)
        total += segment->info.size + segment->info.index_entries * kIndexEntrySize + Space::kSegmentOverhead;
    }
    return total;
  });
}

void Housekeeper::measure() {
  if (context_.space.ceiling() != 0) count_segments();
  context_.space.measure();
  if (!context_.space.stuck()) context_.space.restore_reserve();
  start_due_work();
}

void Housekeeper::tick() {
  if (changed_since_tick_.exchange(false)) {
    checkpointer_.suggest();
  } else {
    rest();
    ticking_ = false;
    if (!changed_since_tick_ || ticking_.exchange(true)) return;
  }
  context_.environment.workers.post_after(kTick, [this] { tick(); });
}

void Housekeeper::rest() {
  free_memory(Keep::kNothing);
  remove_dead_files();
  context_.files.clear();
  Buffer::release_spares();
}

bool Housekeeper::congested() const {
  if (context_.space.stuck()) return false;  // Waiting would not help, so producers are refused instead.
  const std::uint64_t file_limit = context_.space.journal_limit() / 2;
  return context_.tail_memory > 2 * context_.limits.tail_bytes ||
         writer_.journalled_bytes() + context_.journal.queued_bytes() >= file_limit ||
         writer_.referenced_bytes() >= context_.space.journal_limit() * 4;
}

void Housekeeper::when_clear(Executor& executor, Task task) {
  {
    const std::scoped_lock lock{mutex_};
    held_back_.emplace_back(&executor, std::move(task));
  }
  release_producers();
}

void Housekeeper::release_producers() {
  const std::scoped_lock lock{mutex_};
  if (held_back_.empty() || congested()) return;
  for (auto& [executor, task] : std::exchange(held_back_, {})) executor->post(std::move(task));
}

}  // namespace daftar::storage
