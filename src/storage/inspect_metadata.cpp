#include <fmt/core.h>

#include <algorithm>

#include "inspection.h"
#include "layout.h"

namespace daftar::storage {
namespace {

// Visits every round that is sound, those after damage too, and returns what is damaged.
std::vector<std::string> salvage(const JournalReader::Files& files, const JournalMark& mark,
                                 const std::function<void(const JournalReader::Found&)>& visit) {
  std::vector<std::string> damage;
  JournalReader reader{files, mark};
  do {
    while (const auto round = reader.next()) visit(*round);
    if (auto found = reader.damage(); found && std::ranges::count(damage, *found) == 0)
      damage.push_back(std::move(*found));
  } while (reader.pass_damage());
  return damage;
}

void note_checkpoints(const CheckpointFile& file, Inspection& inspection) {
  const bool any = file.found_sound(0) || file.found_sound(1);
  for (std::size_t index = 0; index < 2; ++index) {
    if (file.found_sound(index)) continue;
    inspection.checkpoint_damaged[index] = true;
    inspection.report.findings.push_back(
        {.file = CheckpointFile::name(index),
         .problem = any ? "it is missing or damaged, and the other copy is sound"
                        : "both copies are missing or damaged, so the segments and the journal must stand in",
         .harmless = any});
  }
}

void note_journal(const std::vector<std::string>& damage, Inspection& inspection) {
  inspection.journal_damaged = inspection.state_lost = !damage.empty();
  for (const std::string& each : damage) {
    const std::size_t name_end = each.find(' ');
    inspection.report.findings.push_back(
        {.file = each.substr(0, name_end),
         .problem = fmt::format("it{}; what was written there is lost, unless a segment has it",
                                each.substr(name_end))});
  }
}

// Where a creation may be lost, a directory speaks for itself.
void introduce_directories(FileSystem& file_system, ReplayPlan& plan, Report& report) {
  std::map<std::string, TopicId> known;
  for (const auto& [id, log] : plan.logs()) known[log.saved.name] = id.topic;
  for (const DirectoryEntry& entry : file_system.list("")) {
    if (!is_log_directory(entry)) continue;
    const IdFile file = IdFile::read(file_system, entry.name);
    if (known.contains(entry.name) && !file.is_foreign_to(known[entry.name])) continue;
    if (const auto topic = file.id()) {
      plan.introduce({*topic, *partition_in(entry.name)}, entry.name);
    } else {
      report.findings.push_back(
          {.file = entry.name, .problem = "nothing says whose it is, so it is treated as a stray directory"});
    }
  }
}

// A log that only appends tell of gets a name of our own.
void introduce_entries(ByteView payload, ReplayPlan& plan) {
  for (ByteReader in{payload}; !in.done();) {
    const JournalEntry entry = JournalEntry::read(in);
    if (entry.kind == Change::Kind::kCreate) plan.introduce(entry.log, std::string{entry.bytes});
    if (entry.kind == Change::Kind::kAppend && !plan.logs().contains(entry.log))
      plan.introduce(entry.log,
                     fmt::format("recovered.{}-{}", to_string(entry.log.topic), entry.log.partition));
  }
}

}  // namespace

ReplayPlan read_metadata(FileSystem& file_system, Inspection& inspection) {
  CheckpointFile file{file_system};
  std::optional<Checkpoint> checkpoint = file.read();
  note_checkpoints(file, inspection);
  inspection.journal = JournalReader::open(file_system);
  const std::optional<JournalMark> mark =
      checkpoint ? checkpoint->mark : JournalReader::find_mark(inspection.journal);
  // A repair makes its new journal after its checkpoint, which like that of a clean stop needs nothing from
  // it.
  const bool needless = checkpoint && ((inspection.resumed && mark->ticket == JournalMark{}.ticket) ||
                                       has_file(file_system, kStoppedFile));
  if (!mark) {
    note_journal({fmt::format("{} has no first round", journal_name(0))}, inspection);
  } else if (!needless) {
    note_journal(salvage(inspection.journal, *mark, [](const auto&) {}), inspection);
  }

  const bool certain = checkpoint && !inspection.journal_damaged;
  ReplayPlan plan{checkpoint ? std::move(checkpoint->logs) : file.read_roster()};
  if (!checkpoint) plan.doubt_ends();
  if (!certain) introduce_directories(file_system, plan, inspection.report);
  if (mark) {
    salvage(inspection.journal, *mark, [&](const JournalReader::Found& round) {
      if (!certain) introduce_entries(round.payload(), plan);
      plan.apply(round.payload(), round.payload_place());
    });
  }
  return plan;
}

}  // namespace daftar::storage
