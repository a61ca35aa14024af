#include "daftar/storage/store.h"

#include "checkpointer.h"
#include "daftar/base/log.h"
#include "daftar/storage/reader.h"
#include "housekeeper.h"
#include "journal_writer.h"
#include "layout.h"
#include "log_table.h"
#include "recovery.h"

namespace daftar::storage {
namespace {

// On a full volume commits stop with this much of the journal left, which is kept for deletions.
constexpr std::uint64_t kRoomForDeletions = 128 * kKiB;

// Null if that many bytes of records fit.
const char* limit_met(const Context& context, std::size_t bytes) {
  // Until their round is written, bytes may need room in the journal as well as in their segment.
  if (!context.space.has_room(2 * bytes + context.journal.queued_bytes() + Space::kSegmentOverhead))
    return "the data volume is nearly full";
  if (!context.space.below_ceiling(bytes + Space::kSegmentOverhead))
    return "the data directory is at daftar.disk.max.bytes";
  return nullptr;
}

}  // namespace

struct Store::Parts {
  Parts(Context& context, MakeDerived make)
      : make_derived(std::move(make)),
        checkpoint_file(context.file_system),
        recovered(recover(context, checkpoint_file, make_derived)),
        writer(context, *recovered.journal,
               {.committed = [this](const Round& round) { housekeeper.after_round(round); },
                .switched = [this](const JournalMark& mark) { checkpointer.begin(mark); }}),
        checkpointer(context, logs, checkpoint_file,
                     {.switch_journal = [this] { writer.request_switch(); },
                      .ended = [this] { housekeeper.after_checkpoint(); }}),
        housekeeper(context, logs, writer, checkpointer) {}

  MakeDerived make_derived;
  CheckpointFile checkpoint_file;
  Recovered recovered;
  LogTable logs;
  JournalWriter writer;
  Checkpointer checkpointer;
  Housekeeper housekeeper;
  // Not 0 from a refusal until as much would fit, so that small batches which still do are no news.
  std::atomic<std::size_t> refused_bytes = 0;
  std::atomic<bool> deletions_held = false;
};

NeedsRepair::NeedsRepair(std::string_view damage)
    : CannotOpen(fmt::format("{}. Restore a backup, or run `daftar log repair` on the directory, which keeps "
                             "all that is sound and says what is lost",
                             damage)) {}

Store::Store(const Environment& environment, FileSystem& file_system, const StoreLimits& limits,
             MakeDerived make_derived)
    : context_(environment, file_system, limits) {
  try {
    parts_ = std::make_unique<Parts>(context_, std::move(make_derived));
  } catch (const Damaged& damage) {
    throw NeedsRepair(damage.what());
  }
  parts_->deletions_held = has_file(file_system, kHoldFile);
  if (parts_->deletions_held) {
    logging::warn(
        "a repair lost some of the broker's state, so retention and compaction wait; check the configs, "
        "groups and users, and then remove {} from the data directory",
        kHoldFile);
  }
  Recovered& recovered = parts_->recovered;
  for (LogPtr& log : std::exchange(recovered.logs, {})) parts_->logs.adopt(std::move(log));
  context_.space.restore_reserve();
  if (recovered.unfinished_checkpoint) parts_->checkpointer.begin(*recovered.unfinished_checkpoint);
  parts_->housekeeper.remove_soon();
  if (recovered.replayed) parts_->checkpointer.suggest();
}

Store::~Store() = default;

LogPtr Store::find(const LogId& id) const { return parts_->logs.find(id); }
std::vector<LogPtr> Store::logs() const { return parts_->logs.live(); }

LogPtr Store::create(const LogId& id, const std::string& name) {
  auto log = std::make_shared<Log>(context_, id, name, parts_->make_derived());
  parts_->logs.create(log);
  return log;
}

Ticket Store::drop(Log& log) { return parts_->logs.drop(log); }

void Store::limit_disk(std::uint64_t bytes) {
  if (bytes == context_.space.ceiling()) return;
  parts_->housekeeper.count_segments();
  context_.space.set_ceiling(bytes);
  parts_->housekeeper.measure_soon();
}

bool Store::has_room_for_records(std::size_t bytes) {
  std::atomic<std::size_t>& refused = parts_->refused_bytes;
  if (const char* const limit = limit_met(context_, bytes)) {
    parts_->housekeeper.measure_soon();
    if (refused.exchange(bytes + 1) == 0)
      logging::warn("producers are refused until there is room: {}", limit);
    return false;
  }
  const std::size_t wanted = refused.load(std::memory_order_relaxed);
  if (wanted > 0 && limit_met(context_, wanted) == nullptr && refused.exchange(0) > 0)
    logging::info("there is room for records again");
  return true;
}

bool Store::full() const { return limit_met(context_, parts_->refused_bytes) != nullptr; }

VolumeSpace Store::volume() {
  parts_->housekeeper.measure_soon();
  return context_.space.volume();
}

bool Store::has_room_for_state() const {
  return !context_.space.stuck() || parts_->writer.room() > kRoomForDeletions;
}

bool Store::deletions_held() {
  if (!parts_->deletions_held) return false;
  bool held = true;
  unless_short([&] { held = has_file(context_.file_system, kHoldFile); });
  if (!held && parts_->deletions_held.exchange(false)) logging::info("retention and compaction go on");
  return held;
}

bool Store::congested() const { return parts_->housekeeper.congested(); }
void Store::when_clear(Executor& executor, Task task) {
  parts_->housekeeper.when_clear(executor, std::move(task));
}

void Store::checkpoint(OnCheckpoint done) { parts_->checkpointer.demand(std::move(done)); }
void Store::rest_if_idle() { parts_->housekeeper.rest_if_idle(); }

void Store::close(OnCheckpoint done) {
  context_.closing = true;
  checkpoint(std::move(done));
}

void Store::shrink() {
  if (!parts_->checkpointer.idle()) return;
  JournalFiles& journal = *parts_->recovered.journal;
  journal.shrink();
  if (!journal.holds_changes()) unless_short([&] { raise_flag(context_.file_system, kStoppedFile); });
}

}  // namespace daftar::storage
