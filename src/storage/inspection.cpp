#include "inspection.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout.h"

namespace daftar::storage {
namespace {

using Listing = std::map<std::string, std::uint64_t>;  // The size of each file.

// Works out one log from its plan and its files.
class LogInspector {
 public:
  LogInspector(FileSystem& file_system, const LogRules& rules, const PlannedLog& planned,
               Inspection& inspection, Timestamp now)
      : file_system_(file_system),
        rules_(rules),
        planned_(planned),
        inspection_(inspection),
        now_(now),
        checkpointed_(!inspection.checkpoint_damaged[0] || !inspection.checkpoint_damaged[1]),
        certain_(checkpointed_ && !inspection.journal_damaged),
        derived_(rules.make_derived()),
        log_{.saved = planned.saved} {
    log_.saved.segments.clear();
    if (ByteReader in{planned.saved.derived}; !in.done()) derived_->load(in);
  }

  FoundLog run(bool has_directory) {
    std::map<Offset, FoundSegment> candidates = gather(has_directory ? list_files() : Listing{});
    log_.has_directory = has_directory && !log_.foreign_directory;
    reached_ = log_.saved.start;
    for (auto each = candidates.begin(); each != candidates.end(); ++each) {
      const auto next = std::next(each);
      examine(std::move(each->second), next == candidates.end() ? kUnknownEnd : next->first);
    }
    lose_until(std::max(log_.saved.end, planned_.end_at_least));
    log_.saved.end = reached_;
    log_.saved.derived.clear();
    ByteWriter out{log_.saved.derived};
    derived_->save(out);
    log_.aborted = rules_.aborted(*derived_);
    return std::move(log_);
  }

 private:
  std::string path(std::string_view name) const { return fmt::format("{}/{}", log_.saved.name, name); }

  Listing list_files() {
    const IdFile id_file = IdFile::read(file_system_, log_.saved.name);
    log_.foreign_directory = id_file.is_foreign_to(log_.saved.id.topic);
    // Otherwise the directory may be what a deleted topic of the same name has left.
    if (planned_.needs_its_directory() && !id_file.is_of(log_.saved.id.topic)) {
      inspection_.report.findings.push_back(
          {.file = path(IdFile::kName),
           .problem = log_.foreign_directory
                          ? "it names another topic, so the directory is not this partition's"
                          : "it is missing or damaged",
           .harmless = !log_.foreign_directory});
    }
    Listing files;
    if (log_.foreign_directory) return files;
    for (const DirectoryEntry& entry : file_system_.list(log_.saved.name)) files[entry.name] = entry.size;
    return files;
  }

  // Where part of the journal is lost, so may be a compaction or an append, and a file must speak for itself.
  std::map<Offset, FoundSegment> gather(const Listing& files) const {
    std::map<Offset, FoundSegment> found;
    for (const SegmentInfo& info : planned_.saved.segments) {
      FoundSegment segment = as_planned(info, files);
      if (certain_ || !segment.file.empty() || !segment.pieces.empty()) found[info.base] = std::move(segment);
    }
    if (certain_) return found;
    for (const auto& [name, size] : files) {
      const std::optional<Offset> base = base_in(name);
      if (!base || found.contains(*base)) continue;
      found[*base] = {.info = {.base = *base},
                      .file = path(name),
                      .file_size = size,
                      .bounds = {.size = size, .gaps = true}};
    }
    return found;
  }

  FoundSegment as_planned(const SegmentInfo& info, const Listing& files) const {
    FoundSegment segment{.info = info, .bounds = Bounds::of(info)};
    auto file = files.find(cleaned_name(info.base, info.revision));
    if (file == files.end()) file = files.find(segment_name(info.base));
    if (file != files.end())
      std::tie(segment.file, segment.file_size) = std::pair{path(file->first), file->second};

    const auto grown = planned_.growth.find(info.base);
    if (grown == planned_.growth.end()) {
      segment.recorded = certain_ || segment.file_size == info.size;
      if (!segment.recorded)
        segment.bounds = {.size = segment.file_size, .epoch = info.leader_epoch, .gaps = true};
      return segment;
    }
    const Growth& growth = grown->second;
    segment.recorded = certain_;
    segment.bounds = {.size = std::max(growth.size, inspection_.journal_damaged ? segment.file_size : 0)};
    if (info.size > 0) segment.bounds.epoch = info.leader_epoch;
    // A broker takes from the file all that was synced there, so that is what has to be sound.
    std::ranges::copy_if(growth.pieces, std::back_inserter(segment.pieces), [&](const Growth::Piece& piece) {
      return !certain_ || piece.position >= growth.synced;
    });
    return segment;
  }

  void examine(FoundSegment segment, Offset next_base) {
    const Offset base = segment.info.base;
    const bool end_recorded = segment.bounds.end != kUnknownEnd;
    if (!end_recorded) segment.bounds.end = next_base;
    if (!segment.bounds.epoch) segment.bounds.epoch = epoch_;
    epoch_ = *segment.bounds.epoch;
    // Retention, or a compaction, has yet to remove it. A broker reads only what the journal has added to it.
    const bool dead = segment.bounds.end <= log_.saved.start || (!log_.segments.empty() && base < reached_);
    if (dead && (!certain_ || segment.pieces.empty())) return;

    const Offset recorded_end = segment.info.end;
    segment.info = read_through(segment);
    if (end_recorded) segment.info.end = recorded_end;
    if (!dead && segment.info.end > base) lose_until(base);
    for (const Damage& damage : segment.damage)
      report(path(segment_name(base)), describe(segment, damage), damage);
    if (dead || segment.info.end <= std::max(base, log_.saved.start)) return;
    reached_ = segment.info.end;
    ++inspection_.report.segments;
    inspection_.report.bytes += segment.bounds.size;
    log_.segments.push_back(std::move(segment));
  }

  SegmentInfo read_through(FoundSegment& segment) {
    const SegmentInfo& known = segment.info;
    SegmentInfo info{.base = known.base,
                     .end = known.base,
                     .revision = known.revision,
                     .leader_epoch = epoch_,
                     .created_at = known.created_at != 0 ? known.created_at : now_,
                     .appended_at = known.size == segment.bounds.size ? known.appended_at : now_,
                     .next_horizon = known.next_horizon};
    survey_of(file_system_, inspection_.journal, segment)
        .walk(
            {0, info.base},
            [&](const record::Batch& batch, Spot) {
              info.extend(batch.header);
              observe(batch);
            },
            [&](Damage damage) {
              if (damage.to.offset == kUnknownEnd) damage.to.offset = guess_end(damage);
              info.end = damage.to.offset;
              segment.damage.push_back(damage);
            });
    return info;
  }

  void observe(record::Batch batch) {
    if (checkpointed_ && batch.header.base_offset < planned_.saved.end) return;
    // Compaction may have kept it after the marker that ended its transaction.
    if (batch.header.record_count == 0)
      batch.header.attributes &= static_cast<std::uint16_t>(~record::BatchHeader::kTransactional);
    derived_->observe(batch, now_);
  }

  // An offset must not come to name a second record, so where nothing tells, each byte may have been one.
  Offset guess_end(const Damage& damage) const {
    const Offset known = std::max(planned_.saved.end, planned_.end_at_least);
    if (known > damage.from.offset && planned_.growth.empty()) return known;
    return damage.from.offset + static_cast<std::int64_t>(damage.to.position - damage.from.position);
  }

  static std::string describe(const FoundSegment& segment, const Damage& damage) {
    if (segment.file.empty() && segment.pieces.empty()) return "it is missing";
    if (segment.file_size < damage.to.position && segment.file_size < segment.bounds.size)
      return fmt::format("bytes {} to {} are missing or cut short", damage.from.position,
                         damage.to.position - 1);
    return fmt::format("bytes {} to {} are damaged: {}", damage.from.position, damage.to.position - 1,
                       damage.fault);
  }

  // The offsets that no segment accounts for get one of their own.
  void lose_until(Offset end) {
    if (end <= reached_) return;
    const Damage gap{{0, reached_}, {0, end}};
    report(log_.saved.name, "no segment and no round of the journal holds these offsets", gap);
    log_.segments.push_back(
        {.info =
             {.base = reached_, .end = end, .leader_epoch = epoch_, .created_at = now_, .appended_at = now_},
         .damage = {gap}});
    reached_ = end;
  }

  void report(std::string file, std::string problem, const Damage& damage) {
    Finding& finding = inspection_.report.findings.emplace_back(Finding{std::move(file), std::move(problem)});
    if (damage.to.offset <= log_.saved.start) return;
    finding.log = log_.saved.name;
    finding.from = std::max(damage.from.offset, log_.saved.start);
    finding.to = damage.to.offset;
    inspection_.state_lost = inspection_.state_lost || rules_.holds_state(log_.saved.id, log_.saved.name);
  }

  FileSystem& file_system_;
  const LogRules& rules_;
  const PlannedLog& planned_;
  Inspection& inspection_;
  const Timestamp now_;
  const bool checkpointed_;
  const bool certain_;  // That the plan is all that was committed.
  const std::unique_ptr<Derived> derived_;
  FoundLog log_;
  Offset reached_{};
  LeaderEpoch epoch_{};  // Of the latest segment, for one whose own is not recorded.
};

void overlay(const JournalReader::Files& journal, const std::vector<Growth::Piece>& pieces,
             std::uint64_t position, std::span<char> into) {
  const std::uint64_t end = position + into.size();
  auto piece = std::ranges::upper_bound(pieces, position, {},
                                        [](const Growth::Piece& each) { return each.position + each.size; });
  for (; piece != pieces.end() && piece->position < end; ++piece) {
    const std::uint64_t from = std::max(position, piece->position);
    const std::uint64_t to = std::min(end, piece->position + piece->size);
    journal[piece->place.file]->read(piece->place.position + (from - piece->position),
                                     into.subspan(from - position, to - from));
  }
}

}  // namespace

Survey survey_of(FileSystem& file_system, const JournalReader::Files& journal, const FoundSegment& segment) {
  const auto file =
      segment.file.empty() ? nullptr : file_system.open(segment.file, FileSystem::IfMissing::kFail);
  return {[file, &journal, &segment](std::uint64_t position, std::span<char> into) {
            std::ranges::fill(into, '\0');
            if (file) read_or_zero(*file, position, into);
            overlay(journal, segment.pieces, position, into);
          },
          segment.bounds};
}

Inspection inspect(FileSystem& file_system, const LogRules& rules, Timestamp now) {
  refuse_unfinished_backup(file_system);
  require_data_directory(file_system);
  Inspection inspection;
  inspection.resumed = has_file(file_system, kRepairingFile);
  const ReplayPlan plan = read_metadata(file_system, inspection);
  const std::vector<DirectoryEntry> entries = file_system.list("");
  for (const auto& [id, planned] : plan.logs()) {
    const bool has_directory =
        std::ranges::binary_search(entries, planned.saved.name, {}, &DirectoryEntry::name);
    inspection.logs.push_back(LogInspector{file_system, rules, planned, inspection, now}.run(has_directory));
  }
  inspection.report.logs = inspection.logs.size();
  inspection.report.holds_deletions = has_file(file_system, kHoldFile);
  if (inspection.resumed) {
    inspection.report.findings.push_back(
        {.file = kRepairingFile,
         .problem = "a repair was cut short; its list of findings is under damaged/"});
  }
  return inspection;
}

bool Report::sound() const { return std::ranges::all_of(findings, &Finding::harmless); }

Report verify(FileSystem& file_system, const LogRules& rules) {
  return inspect(file_system, rules, 0).report;
}

void dump_segment(FileSystem& file_system, const std::string& path, const OnBatch& on_batch,
                  const OnDamage& on_damage) {
  const std::uint64_t size = file_system.open(path, FileSystem::IfMissing::kFail)->size();
  const FoundSegment segment{.file = path, .bounds = {.size = size, .gaps = true}};
  const Offset base = base_in(path.substr(path.rfind('/') + 1)).value_or(Offset{});
  const JournalReader::Files no_journal;
  survey_of(file_system, no_journal, segment).walk({0, base}, on_batch, on_damage);
}

}  // namespace daftar::storage
