#include "daftar/storage/repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daftar/record/marker.h"
#include "filler.h"
#include "inspection.h"
#include "layout.h"

// A repair goes:
//
//   1. It raises a flag, which keeps brokers out, and writes down what it has found.
//   2. Each segment is made whole in its file. One with damage is written anew under a compaction's name.
//   3. A checkpoint with a new salt commits those, and needs nothing from the old journal.
//   4. All that the checkpoint does not name is moved aside, and there is a new journal.
//
// Until 3 a second run finds what the first did, and after it only 4 is left to do.
namespace daftar::storage {
namespace {

constexpr const char* kAsideDirectory = "damaged";
constexpr std::size_t kRewriteFlushSize = kMiB;

// A new directory for what one run sets aside, where each file has the path that it had.
class Aside {
 public:
  explicit Aside(FileSystem& file_system) : file_system_(file_system) {
    file_system_.make_directory(kAsideDirectory);
    const std::vector<DirectoryEntry> earlier = file_system_.list(kAsideDirectory);
    std::size_t number = earlier.size() + 1;
    while (std::ranges::count(earlier, std::to_string(number), &DirectoryEntry::name) > 0) ++number;
    path_ = fmt::format("{}/{}", kAsideDirectory, number);
    file_system_.make_directory(path_);
    must_sync_directory(file_system_, kAsideDirectory);
    must_sync_directory(file_system_, "");
  }

  const std::string& path() const { return path_; }

  void take(const std::string& directory, const std::string& name) {
    const std::string into = directory.empty() ? path_ : fmt::format("{}/{}", path_, directory);
    file_system_.make_directory(into);
    must_sync_directory(file_system_, path_);
    file_system_.rename(directory.empty() ? name : fmt::format("{}/{}", directory, name),
                        fmt::format("{}/{}", into, name));
    must_sync_directory(file_system_, into);
    must_sync_directory(file_system_, directory);
  }

  void write_down(const std::vector<Finding>& findings) {
    Bytes text;
    for (const Finding& each : findings) {
      text += fmt::format("{}: {}", each.file, each.problem);
      if (!each.log.empty())
        text += fmt::format("; offsets {} to {} of {} are gone", raw(each.from), raw(each.to) - 1, each.log);
      text += '\n';
    }
    const auto file = file_system_.open(path_ + "/findings.txt", FileSystem::IfMissing::kCreate);
    file->write(0, std::array{ByteView{text}});
    must_sync(*file);
    must_sync_directory(file_system_, path_);
  }

 private:
  FileSystem& file_system_;
  std::string path_;
};

// A damaged segment's successor, as it is being written.
class Rewrite {
 public:
  Rewrite(std::shared_ptr<File> file, const SegmentInfo& found, std::span<const AbortedRange> aborted)
      : file_(std::move(file)), info_(found), end_(found.end), aborted_(aborted) {
    info_.end = info_.base;
    info_.size = info_.index_entries = 0;
    info_.max_timestamp = kNoTimestamp;
    file_->truncate(0);
  }

  void add(const record::Batch& batch) {
    fill_to(batch.header.base_offset);
    append(batch);
  }

  // A reader that missed an abort's marker would take the producer's later transactions for aborted too.
  void restore_markers(const Damage& damage) {
    auto range = std::ranges::lower_bound(aborted_, damage.from.offset, {}, &AbortedRange::marker);
    for (; range != aborted_.end() && range->marker < damage.to.offset; ++range) {
      const Bytes marker = record::build_marker({.producer = range->producer}, info_.max_timestamp);
      record::Batch batch = record::Batch::view(marker);
      batch.header.base_offset = range->marker;
      batch.header.leader_epoch = info_.leader_epoch;
      add(batch);
    }
  }

  SegmentInfo finish() {
    fill_to(end_);
    flush();
    must_sync(*file_);
    return info_;
  }

 private:
  void fill_to(Offset offset) {
    fill_gap(info_.end, offset, info_.leader_epoch,
             [this](ByteView filler) { append(record::Batch::view(filler)); });
  }

  void append(const record::Batch& batch) {
    std::array<char, record::BatchHeader::kSize> header;
    batch.header.write(header.data());
    unwritten_.append(header.data(), header.size()).append(batch.body);
    info_.extend(batch.header);
    if (unwritten_.size() >= kRewriteFlushSize) flush();
  }

  void flush() {
    file_->write(info_.size - unwritten_.size(), std::array{ByteView{unwritten_}});
    unwritten_.clear();
  }

  std::shared_ptr<File> file_;
  SegmentInfo info_;
  Offset end_;
  std::span<const AbortedRange> aborted_;
  Bytes unwritten_;
};

class Repair {
 public:
  Repair(FileSystem& file_system, const Environment& environment, const Inspection& inspection)
      : file_system_(file_system), environment_(environment), inspection_(inspection), aside_(file_system) {}

  const std::string& aside() const { return aside_.path(); }

  void run() {
    aside_.write_down(inspection_.report.findings);
    Checkpoint checkpoint{.mark = {.salt = environment_.random.next() | 1}};
    for (const FoundLog& log : inspection_.logs) checkpoint.logs.push_back(make_whole(log));
    must_sync_directory(file_system_, "");
    commit(checkpoint);
    for (std::size_t index = 0; index < checkpoint.logs.size(); ++index) {
      if (inspection_.logs[index].has_directory) tidy(checkpoint.logs[index]);
    }
    renew_journal();
  }

 private:
  SavedLog make_whole(const FoundLog& found) {
    SavedLog log = found.saved;
    if (found.foreign_directory) aside_.take("", log.name);
    if (found.segments.empty()) return log;
    file_system_.make_directory(log.name);
    IdFile::write(file_system_, log.name, log.id.topic);
    for (const FoundSegment& segment : found.segments) {
      SegmentInfo info = segment.info;
      // A revision that no lost compaction can have used, so that no index left by one passes for this one's.
      if (!segment.recorded || !segment.damage.empty()) {
        log.revision = std::max(log.revision + 1, static_cast<std::uint64_t>(environment_.clock.wall()));
        info.revision = log.revision;
      }
      // Until the checkpoint, a file that has a compaction's name must keep it.
      const std::string own_name = fmt::format("{}/{}", log.name, segment_name(info.base));
      const bool renamed =
          info.revision != segment.info.revision && !segment.file.empty() && segment.file != own_name;
      if (segment.damage.empty() && !renamed) {
        complete(segment, own_name);
      } else {
        info = rewrite(found, segment, info);
      }
      log.segments.push_back(info);
    }
    must_sync_directory(file_system_, log.name);
    return log;
  }

  // Writes what the journal holds of it. After `kill -9` the rest may be unsynced too.
  void complete(const FoundSegment& segment, const std::string& own_name) {
    const auto file =
        file_system_.open(segment.file.empty() ? own_name : segment.file, FileSystem::IfMissing::kCreate);
    Bytes bytes;
    for (const Growth::Piece& piece : segment.pieces) {
      bytes.resize(piece.size);
      inspection_.journal[piece.place.file]->read(piece.place.position, bytes);
      file->write(piece.position, std::array{ByteView{bytes}});
    }
    must_sync(*file);
  }

  SegmentInfo rewrite(const FoundLog& log, const FoundSegment& segment, const SegmentInfo& info) {
    const std::string path = fmt::format("{}/{}", log.saved.name, cleaned_name(info.base, info.revision));
    Rewrite output{file_system_.open(path, FileSystem::IfMissing::kCreate), info, log.aborted};
    auto expected = segment.damage.begin();
    survey_of(file_system_, inspection_.journal, segment)
        .walk(
            {0, info.base}, [&](const record::Batch& batch, Spot) { output.add(batch); },
            [&](const Damage& damage) {
              if (expected == segment.damage.end() || expected->from.position != damage.from.position ||
                  expected->to.position != damage.to.position) {
                throw std::runtime_error(fmt::format(
                    "{} does not read the same twice; copy the directory to a sound disk", segment.file));
              }
              output.restore_markers(*expected++);
            });
    if (segment.bounds.size == 0 && expected != segment.damage.end()) output.restore_markers(*expected);
    return output.finish();
  }

  void commit(const Checkpoint& checkpoint) {
    for (std::size_t index = 0; index < 2; ++index) {
      const std::string name = CheckpointFile::name(index);
      if (inspection_.checkpoint_damaged[index] && has_file(file_system_, name)) aside_.take("", name);
    }
    CheckpointFile file{file_system_};
    if (file.read()) file.secure();
    file.write(checkpoint);
  }

  // Recovery would remove or overwrite these. It gives the new files their names.
  void tidy(const SavedLog& log) {
    const std::vector<DirectoryEntry> files = file_system_.list(log.name);
    std::set<std::string> wanted;
    for (const SegmentInfo& info : log.segments) {
      const std::string cleaned = cleaned_name(info.base, info.revision);
      const bool is_new = std::ranges::binary_search(files, cleaned, {}, &DirectoryEntry::name);
      wanted.insert(is_new ? cleaned : segment_name(info.base));
    }
    for (const DirectoryEntry& file : files) {
      const bool holds_batches = is_segment_file_name(file.name) && !file.name.ends_with(".idx");
      if (holds_batches && file.size > 0 && !wanted.contains(file.name)) aside_.take(log.name, file.name);
    }
  }

  // An earlier run may have seen damage in the old one that this run cannot.
  void renew_journal() {
    for (std::size_t index = 0; index < 2; ++index) {
      if (inspection_.journal[index] && (inspection_.journal_damaged || inspection_.resumed))
        aside_.take("", journal_name(index));
      file_system_.remove(journal_name(index));
    }
    JournalFiles::format(file_system_);
  }

  FileSystem& file_system_;
  const Environment& environment_;
  const Inspection& inspection_;
  Aside aside_;
};

}  // namespace

Report repair(FileSystem& file_system, const Environment& environment, const LogRules& rules,
              const std::function<void(Report&)>& reconcile) {
  Report report;
  {
    const Inspection inspection = inspect(file_system, rules, environment.clock.wall());
    report = inspection.report;
    if (report.sound()) return report;
    raise_flag(file_system, kRepairingFile);
    if (inspection.state_lost) raise_flag(file_system, kHoldFile);
    report.holds_deletions = report.holds_deletions || inspection.state_lost;
    Repair work{file_system, environment, inspection};
    report.aside = work.aside();
    work.run();
  }
  reconcile(report);
  lower_flag(file_system, kRepairingFile);
  return report;
}

FileSystem& unless_unfinished(FileSystem& file_system) {
  refuse_unfinished_backup(file_system);
  if (has_file(file_system, kRepairingFile))
    throw CannotOpen("a repair of it was cut short; run `daftar log repair` on the directory again");
  return file_system;
}

}  // namespace daftar::storage
