#include "recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "daftar/base/log.h"
#include "daftar/storage/reader.h"
#include "layout.h"
#include "replay_plan.h"

namespace daftar::storage {
namespace {

constexpr auto kExisting = FileSystem::IfMissing::kFail;

Checkpoint read_or_format(Context& context, CheckpointFile& file) {
  FileSystem& file_system = context.file_system;
  if (std::optional<Checkpoint> checkpoint = file.read()) {
    file.secure();
    return std::move(*checkpoint);
  }
  if (std::ranges::any_of(file_system.list(""), is_log_directory) || JournalFiles::used(file_system)) {
    if (!is_data_directory(file_system))
      throw CannotOpen(
          "it holds logs but no sound checkpoint, so it is another program's; choose an empty one");
    throw NeedsRepair("it holds logs but no sound checkpoint.0 or checkpoint.1");
  }
  Checkpoint first{.mark = {.salt = context.environment.random.next() | 1, .ticket = Ticket{2}}};
  JournalFiles::begin(file_system, context.environment.random, first.mark);
  file.write(first);
  return first;
}

// After a clean stop the journal holds nothing, so damage to it costs nothing. That ends here.
void leave_clean_stop(Context& context, const JournalMark& mark) {
  FileSystem& file_system = context.file_system;
  if (!has_file(file_system, kStoppedFile)) return;
  JournalReader reader{JournalReader::open(file_system), mark};
  while (reader.next()) {
  }
  if (const auto damage = reader.damage()) {
    logging::warn("{}; it held nothing, and is made again", *damage);
    JournalFiles::begin(file_system, context.environment.random, mark);
  }
  lower_flag(file_system, kStoppedFile);
}

// Removes the directories of dropped logs, and of logs that have nothing synced yet, since a dropped log of
// the same name may have left them. One that the journal never heard of is only moved out of the way.
void clear_directories(Context& context, const ReplayPlan& plan) {
  std::set<std::string> needless = plan.dropped_names();
  std::set<std::string> needed;
  for (const auto& [id, log] : plan.logs())
    (log.needs_its_directory() ? needed : needless).insert(log.saved.name);

  FileSystem& file_system = context.file_system;
  bool changed = false;
  for (const DirectoryEntry& entry : file_system.list("")) {
    if (!is_log_directory(entry) || needed.contains(entry.name)) continue;
    changed = true;
    if (needless.contains(entry.name)) {
      file_system.remove(entry.name);
      continue;
    }
    const std::string aside = fmt::format("{}.stray", to_string(context.environment.random.uuid()));
    logging::warn("{} belongs to no partition; moving it into {}", entry.name, aside);
    file_system.make_directory(aside);
    must_sync_directory(file_system, "");
    file_system.rename(entry.name, fmt::format("{}/{}", aside, entry.name));
    must_sync_directory(file_system, aside);
  }
  if (changed) must_sync_directory(file_system, "");
}

void check_id_file(Log& log) {
  const IdFile found = IdFile::read(log.context().file_system, log.name());
  if (found.is_of(log.id().topic)) return;
  if (found.is_foreign_to(log.id().topic)) {
    throw NeedsRepair(fmt::format("{} names another topic id than {}: the directory is not this partition's",
                                  log.directory().path(IdFile::kName), to_string(log.id().topic)));
  }
  unless_short([&] { log.directory().write_id_file(); });
}

// Finishes a committed compaction, cuts off what was written but never committed, and removes dead files.
// Returns the segments that have lost bytes.
std::set<Offset> reconcile_files(Log& log, const PlannedLog& planned) {
  FileSystem& file_system = log.context().file_system;
  LogDirectory& directory = log.directory();
  file_system.make_directory(log.name());  // If it is lost, so are its segments, and each is reported.
  std::set<Offset> cut_short;
  std::map<std::string, std::uint64_t> unclaimed;
  for (DirectoryEntry& entry : file_system.list(log.name()))
    unclaimed.emplace(std::move(entry.name), entry.size);
  check_id_file(log);

  for (const SegmentInfo& segment : planned.saved.segments) {
    const std::string name = segment_name(segment.base);
    if (const auto cleaned = unclaimed.extract(cleaned_name(segment.base, segment.revision))) {
      file_system.rename(directory.path(cleaned.key()), directory.path(name));
      unclaimed[name] = cleaned.mapped();
    }
    unclaimed.erase(index_name(segment.base));
    const auto file = unclaimed.extract(name);
    const std::uint64_t size = file ? file.mapped() : 0;
    if (size < planned.synced_size(segment)) {
      logging::error(
          "{} is damaged: it has {} of its {} bytes, and reading the rest will fail until `daftar log "
          "repair` has run",
          directory.path(name), size, planned.synced_size(segment));
      cut_short.insert(segment.base);
      if (!file) file_system.open(directory.path(name), FileSystem::IfMissing::kCreate);
    } else if (size > planned.synced_size(segment)) {
      file_system.open(directory.path(name), kExisting)->truncate(planned.synced_size(segment));
    }
  }
  for (const auto& [name, size] : unclaimed) {
    if (is_segment_file_name(name)) file_system.remove(directory.path(name));
  }
  if (!cut_short.empty()) {
    must_sync_directory(file_system, log.name());
    must_sync_directory(file_system, "");
  }
  directory.assume_made();
  return cut_short;
}

// Loads the journal's part of a segment into its tail, and shows all its new batches to the log.
void regrow(Log& log, Segment& segment, const Growth& growth, JournalFiles& journal) {
  Context& context = log.context();
  const Timestamp now = context.environment.clock.wall();
  SegmentInfo& info = segment.info;
  // A new segment's leader epoch is not journalled. Its batches are checked against a lone node's, which is
  // 0.
  if (info.size == 0) info.created_at = now;
  info.appended_at = now;
  segment.written = growth.synced;
  segment.name_synced = growth.synced > 0;
  segment.tail.restart_at(growth.synced);
  Bytes bytes;
  for (const Growth::Piece& piece : growth.pieces) {
    if (piece.position < growth.synced) continue;
    bytes.resize(piece.size);
    journal.read(piece.place, bytes);
    segment.tail.append(bytes);
  }
  context.space.promise(growth.size - growth.synced + (growth.synced == 0 ? Space::kSegmentOverhead : 0));

  scan_segment(log, segment, {info.size, info.end}, growth.size, [&](const record::Batch& batch, ByteView) {
    if (const auto entry = info.extend(batch.header)) segment.index.add(*entry);
    log.lock()->derived->observe(batch, now);
    return true;
  });
  segment.committed = info.size;
  segment.committed_max_timestamp = info.max_timestamp;

  if (context.tail_memory > context.limits.tail_bytes) {
    unless_short([&] { log.directory().write(segment, info.size); });
    segment.forget_written_bytes();
  }
}

LogPtr restore(Context& context, const PlannedLog& planned, JournalFiles& journal,
               const MakeDerived& make_derived) {
  const SavedLog& saved = planned.saved;
  std::unique_ptr<Derived> derived = make_derived();
  if (ByteReader in{saved.derived}; !in.done()) derived->load(in);
  const auto log = std::make_shared<Log>(context, saved.id, saved.name, std::move(derived));
  log->directory().allow_writes();
  const std::set<Offset> cut_short =
      planned.needs_its_directory() ? reconcile_files(*log, planned) : std::set<Offset>{};

  std::vector<SegmentPtr> segments;
  for (const SegmentInfo& info : saved.segments) {
    Segment& segment = *segments.emplace_back(log->make_segment(info, segment_name(info.base)));
    if (const auto grown = planned.growth.find(info.base); grown != planned.growth.end()) {
      regrow(*log, segment, grown->second, journal);
    }
    segment.sealed = &info != &saved.segments.back() || info.revision != 0 ||
                     segment.info.end <= saved.start || cut_short.contains(info.base);
  }

  const Log::Lock state = log->lock();
  state->start = state->committed_start = saved.start;
  state->end = state->committed_end =
      segments.empty() ? saved.end : std::max(saved.end, segments.back()->info.end);
  state->cleaned_end = saved.cleaned_end;
  state->revision = saved.revision;
  state->segments = std::move(segments);
  state->followed = false;
  return log;
}

}  // namespace

Recovered recover(Context& context, CheckpointFile& checkpoint_file, const MakeDerived& make_derived) {
  Checkpoint checkpoint = read_or_format(context, checkpoint_file);
  leave_clean_stop(context, checkpoint.mark);
  Recovered recovered{.journal =
                          std::make_unique<JournalFiles>(context.file_system, context.environment.random)};

  ReplayPlan plan{std::move(checkpoint.logs)};
  recovered.unfinished_checkpoint =
      recovered.journal->replay(checkpoint.mark, [&](ByteView payload, JournalSpot place) {
        recovered.replayed = recovered.replayed || !payload.empty();
        plan.apply(payload, place);
      });
  plan.finish();

  clear_directories(context, plan);
  for (const auto& [id, planned] : plan.logs()) {
    recovered.logs.push_back(restore(context, planned, *recovered.journal, make_derived));
  }
  recovered.journal->drop_cache();
  return recovered;
}

}  // namespace daftar::storage
