#include "daftar/storage/backup.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "daftar/storage/posix_file_system.h"
#include "daftar/storage/repair.h"
#include "layout.h"
#include "replay_plan.h"
#include "survey.h"

// A checkpoint and the rounds after it name a prefix of each segment, and those bytes never change. But
// retention, compaction or a deletion may take a file away, or give its name to another, while it is being
// copied. Each commits that in the journal first. So a copy is good if a later look at the journal still
// finds its segment. If one is not, the backup moves on to a later moment, for which only what is new has to
// be copied.
namespace daftar::storage {
namespace {

constexpr int kMostAttempts = 100;
constexpr std::size_t kPiece = kMiB;

struct Prefix {
  LogId log;
  std::uint64_t revision = 0;
  std::uint64_t size = 0;

  bool same_segment(const Prefix& other) const { return log == other.log && revision == other.revision; }
};
using Place = std::pair<std::string, Offset>;  // A log's name and a segment's base.
using Prefixes = std::map<Place, Prefix>;

struct Moment {
  Checkpoint checkpoint;
  Prefixes prefixes;
};

std::string path_of(const Place& place) {
  return fmt::format("{}/{}", place.first, segment_name(place.second));
}

Prefixes prefixes_in(const ReplayPlan& plan) {
  Prefixes prefixes;
  for (const auto& [id, log] : plan.logs()) {
    for (const SegmentInfo& segment : log.saved.segments) {
      const Prefix prefix{id, segment.revision, log.synced_size(segment)};
      if (prefix.size > 0 || prefix.revision != 0) prefixes[{log.saved.name, segment.base}] = prefix;
    }
  }
  return prefixes;
}

class Backup {
 public:
  Backup(FileSystem& from, FileSystem& to) : from_(from), to_(to), piece_(kPiece) {}

  void run() {
    raise_flag(to_, kCopyingFile);
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const std::optional<Moment> moment = look(empty_journal());
      if (!moment) continue;
      discard_all_but(moment->prefixes);
      Prefixes fresh;
      for (const auto& [place, prefix] : moment->prefixes) {
        if (copy(place, prefix)) fresh[place] = prefix;
      }
      if (confirm(fresh)) return seal(*moment);
    }
    throw std::runtime_error(obstacle_);
  }

 private:
  JournalReader::Files empty_journal() {
    JournalReader::Files files{to_.open(journal_name(0), FileSystem::IfMissing::kCreate),
                               to_.open(journal_name(1), FileSystem::IfMissing::kCreate)};
    for (const auto& file : files) file->truncate(0);
    return files;
  }

  // Writes the rounds that it reads into `copies`, if those are there. Nothing if the broker overtook it.
  std::optional<Moment> look(const JournalReader::Files& copies) {
    std::optional<Checkpoint> checkpoint = CheckpointFile{from_}.read();
    if (!checkpoint) return obstructed(NeedsRepair{"there is no sound checkpoint"}.what());
    const JournalReader::Files files = JournalReader::open(from_);
    JournalReader reader{files, checkpoint->mark};
    ReplayPlan plan{checkpoint->logs};
    while (const auto round = reader.next()) {
      plan.apply(round->payload(), round->payload_place());
      if (const auto& copy = copies[round->place.file])
        copy->write(round->place.position, std::array{round->whole});
    }
    plan.finish();
    const bool read_any = reader.expected().ticket > checkpoint->mark.ticket;
    // A file is overwritten from its start, so while its first round is there, all are.
    if (read_any && !JournalReader{files, checkpoint->mark}.next())
      return obstructed("the broker reuses its journal faster than that can be copied");
    // A round that seemed to be missing and now is there was still to be written.
    if (const auto damage = reader.damage(); damage && !(read_any && reader.next()))
      return obstructed(NeedsRepair{*damage}.what());
    return Moment{std::move(*checkpoint), prefixes_in(plan)};
  }

  std::nullopt_t obstructed(std::string why) {
    obstacle_ = std::move(why);
    return std::nullopt;
  }

  void discard(const Place& place) {
    to_.remove(path_of(place));
    copied_.erase(place);
  }

  void discard_all_but(const Prefixes& wanted) {
    for (const auto& [place, prefix] : Prefixes{copied_}) {
      const auto found = wanted.find(place);
      if (found == wanted.end() || !found->second.same_segment(prefix)) discard(place);
    }
  }

  // False if it had all that already. A source that is short is copied as it is, for `verify` to find.
  bool copy(const Place& place, const Prefix& wanted) {
    const auto [entry, is_new] = copied_.try_emplace(place, Prefix{wanted.log, wanted.revision});
    std::uint64_t& done = entry->second.size;
    if (!is_new && done >= wanted.size) return false;
    auto source =
        open_if_there(from_, fmt::format("{}/{}", place.first, cleaned_name(place.second, wanted.revision)));
    if (!source) source = open_if_there(from_, path_of(place));
    to_.make_directory(place.first);
    const auto target = to_.open(path_of(place), FileSystem::IfMissing::kCreate);
    while (source && done < wanted.size) {
      const std::size_t size =
          source->read(done, {piece_.data(), std::min<std::uint64_t>(kPiece, wanted.size - done)});
      if (size == 0) break;
      target->write(done, std::array{ByteView{piece_.data(), size}});
      done += size;
    }
    return true;
  }

  // Whether all these were still their segments when they were read. It discards those that may not have
  // been.
  bool confirm(const Prefixes& fresh) {
    if (fresh.empty()) return true;
    std::optional<Moment> later;
    for (int attempt = 0; attempt < kMostAttempts && !later; ++attempt) later = look({});
    if (!later) throw std::runtime_error(obstacle_);
    bool all = true;
    for (const auto& [place, prefix] : fresh) {
      const auto found = later->prefixes.find(place);
      if (found != later->prefixes.end() && found->second.same_segment(prefix)) continue;
      discard(place);
      all = false;
    }
    if (!all) obstructed("the broker deletes or compacts segments faster than they can be copied");
    return all;
  }

  void seal(const Moment& moment) {
    std::map<std::string, TopicId> directories;
    for (const auto& [place, prefix] : moment.prefixes) {
      must_sync(*to_.open(path_of(place), FileSystem::IfMissing::kFail));
      directories[place.first] = prefix.log.topic;
    }
    for (const DirectoryEntry& entry : to_.list("")) {
      if (is_log_directory(entry) && !directories.contains(entry.name)) to_.remove(entry.name);
    }
    for (const auto& [name, topic] : directories) {
      IdFile::write(to_, name, topic);
      must_sync_directory(to_, name);
    }
    for (const auto& file : JournalReader::open(to_)) {
      file->truncate(std::max(kLeastJournalSize, round_up_to_block(file->size())));
      must_sync(*file);
    }
    if (has_file(from_, kHoldFile)) raise_flag(to_, kHoldFile);
    CheckpointFile{to_}.write(moment.checkpoint);
    lower_flag(to_, kCopyingFile);
  }

  FileSystem& from_;
  FileSystem& to_;
  Buffer piece_;
  Prefixes copied_;
  std::string obstacle_;  // To the latest attempt.
};

}  // namespace

void require_room_for_backup(FileSystem& to) {
  const auto is_content = [](const DirectoryEntry& entry) {
    return entry.name != PosixFileSystem::kLockFile && entry.name != "lost+found";
  };
  if (std::ranges::any_of(to.list(""), is_content))
    throw std::runtime_error("the backup's directory is not empty; name a new one");
}

void back_up(FileSystem& from, FileSystem& to) {
  require_data_directory(unless_unfinished(from));
  require_room_for_backup(to);
  Backup{from, to}.run();
}

}  // namespace daftar::storage
