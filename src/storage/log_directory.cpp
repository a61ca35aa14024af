#include "daftar/storage/log_directory.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/storage/log.h"
#include "layout.h"

namespace daftar::storage {
namespace {

// Entries for less of a segment than this are found again by reading it, which is cheaper than a write for
// each checkpoint.
constexpr std::uint64_t kWorthAnIndex = 512 * kKiB;
constexpr auto kCreate = FileSystem::IfMissing::kCreate;

// What Space was promised for the segment and has not been told is written.
std::uint64_t still_promised(const Segment& segment, std::uint64_t size) {
  if (size <= segment.written) return 0;
  return size - segment.written + (segment.written == 0 ? Space::kSegmentOverhead : 0);
}

}  // namespace

std::string LogDirectory::path(std::string_view file_name) const {
  return fmt::format("{}/{}", log_.name(), file_name);
}

void LogDirectory::write_id_file() {
  IdFile::write(log_.context().file_system, log_.name(), log_.id().topic);
}

void LogDirectory::make() {
  if (made_) return;
  FileSystem& file_system = log_.context().file_system;
  if (predecessor_) {
    predecessor_->directory().destroy();
    must_sync_directory(file_system, "");
    predecessor_.reset();
  }
  file_system.make_directory(log_.name());
  write_id_file();  // Not synced: recovery writes it again if it is not whole.
  made_ = true;
}

void LogDirectory::write(Segment& segment, std::uint64_t size) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t from = segment.written;  // Changed only under both locks, so either will do to read it.
  if (size <= from || segment.file.retired()) return;
  make();
  write_range(*segment.file.open(from == 0 ? kCreate : FileSystem::IfMissing::kFail), segment, from, size);
  log_.context().space.settle(still_promised(segment, size));
  const Log::Lock state = log_.lock();
  segment.written = size;
}

// Whole blocks go direct if there are enough of them. A block that is written in two steps is buffered both
// times, so no page is ever written both ways.
void LogDirectory::write_range(File& file, const Segment& segment, std::uint64_t from, std::uint64_t to) {
  const auto put = [&](auto method, std::uint64_t begin, std::uint64_t end) {
    if (begin == end) return;
    const std::vector<Slice> slices = [&] {
      const Log::Lock state = log_.lock();
      return segment.tail.slices(begin, end);
    }();
    std::vector<ByteView> parts(slices.size());
    std::ranges::transform(slices, parts.begin(), &Slice::bytes);
    (file.*method)(begin, parts);
  };
  const std::uint64_t first_block = round_up_to_block(from);
  const std::uint64_t last_block = round_down_to_block(to);
  const bool direct = last_block >= first_block + log_.context().limits.direct_write_bytes;
  try {
    if (direct) {
      put(&File::write, from, first_block);
      put(&File::write_direct, first_block, last_block);
    }
    put(&File::write, direct ? last_block : from, to);
  } catch (const IoError&) {
    file.truncate(from);  // The next attempt may choose the other way for the pages that this one reached.
    throw;
  }
}

void LogDirectory::write_committed() {
  std::vector<std::pair<SegmentPtr, std::uint64_t>> behind;
  {
    const Log::Lock state = log_.lock();
    if (state->dropped) return;
    for (const SegmentPtr& segment : state->segments) {
      if (segment->written < segment->committed && segment->info.end > state->committed_start)
        behind.emplace_back(segment, segment->committed);
    }
  }
  for (const auto& [segment, size] : behind) write(*segment, size);
}

void LogDirectory::sync(Segment& segment) {
  const auto file = segment.file.open();
  if (!file) return;
  must_sync(*file);
  const std::scoped_lock lock{mutex_};
  if (destroyed_ || segment.name_synced) return;
  must_sync_directory(log_.context().file_system, log_.name());
  if (!name_synced_) must_sync_directory(log_.context().file_system, "");
  name_synced_ = true;
  segment.name_synced = true;
}

void LogDirectory::assume_synced(Segment& segment) {
  const std::scoped_lock lock{mutex_};
  name_synced_ = segment.name_synced = true;
}

std::uint32_t LogDirectory::identity(const SegmentInfo& info) const {
  Bytes bytes;
  ByteWriter out{bytes};
  out.uuid(log_.id().topic);
  out.write(log_.id().partition);
  out.write(info.base);
  out.write(info.revision);
  return crc32c(bytes);
}

bool LogDirectory::write_index(const SegmentInfo& info, std::span<const IndexEntry> entries,
                               std::uint32_t first_slot) {
  const Bytes bytes = encode_index(entries, first_slot, identity(info));
  try {
    const auto file = log_.context().file_system.open(path(index_name(info.base)), kCreate);
    file->write(first_slot * kIndexEntrySize, std::array{ByteView{bytes}});
    return true;
  } catch (const IoError& error) {
    logging::debug("an index was not saved: {}", error.what());
    return false;
  }
}

void LogDirectory::save_index(Segment& segment, std::uint32_t count) {
  const std::scoped_lock lock{mutex_};
  SegmentInfo info;
  std::vector<IndexEntry> entries;
  {
    const Log::Lock state = log_.lock();
    info = segment.info;
    entries = segment.index.unsaved(count);
  }
  if (entries.empty() || info.size - entries.front().position < kWorthAnIndex || segment.file.retired())
    return;
  if (!write_index(info, entries, count - static_cast<std::uint32_t>(entries.size()))) return;
  const Log::Lock state = log_.lock();
  segment.index.mark_saved(count);
}

void LogDirectory::replace_index(Segment& segment, const SegmentInfo& info,
                                 std::span<const IndexEntry> entries) {
  const std::scoped_lock lock{mutex_};
  if (info.size >= kWorthAnIndex && !segment.file.retired()) write_index(info, entries, 0);
}

std::vector<std::optional<IndexEntry>> LogDirectory::read_index(const SegmentInfo& info,
                                                                std::uint32_t count) const {
  Bytes bytes(count * kIndexEntrySize, '\0');
  try {
    const auto file =
        log_.context().file_system.open(path(index_name(info.base)), FileSystem::IfMissing::kFail);
    file->read(0, bytes);
  } catch (const IoError& error) {
    if (error.is_shortage()) throw;
  }
  return decode_index(bytes, identity(info));
}

std::string LogDirectory::retire(Segment& segment) {
  if (!segment.file.retired()) log_.context().space.settle(still_promised(segment, segment.info.size));
  return segment.file.retire();
}

void LogDirectory::remove_files(Segment& segment) {
  const std::string file = retire(segment);
  if (!made_) return;
  log_.context().file_system.remove(file);
  log_.context().file_system.remove(path(index_name(segment.info.base)));
}

bool LogDirectory::remove_trimmed() {
  for (;;) {
    // Freeing a large file is slow. It happens when this is closed, by when appends can have the lock again.
    std::shared_ptr<File> last_handle;
    const std::scoped_lock lock{mutex_};
    SegmentPtr oldest;
    {
      const Log::Lock state = log_.lock();
      if (state->segments.empty() || state->segments.front()->info.end > state->committed_start) return true;
      oldest = state->segments.front();
      if (!oldest->settled()) return false;
      state->segments.erase(state->segments.begin());
    }
    try {
      last_handle = oldest->file.open();
    } catch (const IoError& error) {
      logging::debug("removing a segment that will not open: {}", error.what());
    }
    remove_files(*oldest);
  }
}

std::shared_ptr<File> LogDirectory::create_cleaned(const SegmentInfo& info) {
  const std::scoped_lock lock{mutex_};
  if (destroyed_) return nullptr;
  auto file = log_.context().file_system.open(path(cleaned_name(info.base, info.revision)), kCreate);
  file->truncate(0);
  return file;
}

void LogDirectory::seal_cleaned(File& file) {
  must_sync(file);
  const std::scoped_lock lock{mutex_};
  if (!destroyed_) must_sync_directory(log_.context().file_system, log_.name());
}

void LogDirectory::discard_cleaned(const SegmentInfo& info) {
  const std::scoped_lock lock{mutex_};
  if (!destroyed_) log_.context().file_system.remove(path(cleaned_name(info.base, info.revision)));
}

void LogDirectory::install_cleaned(Segment& cleaned, std::span<const SegmentPtr> replaced) {
  const std::scoped_lock lock{mutex_};
  // The first keeps its names for the new segment, unless retention has taken that meanwhile.
  const std::string first = retire(*replaced.front());
  for (const SegmentPtr& segment : replaced) retire(*segment);
  if (destroyed_) return;
  if (!cleaned.file.rename(path(segment_name(cleaned.info.base)))) log_.context().file_system.remove(first);
  for (const SegmentPtr& segment : replaced.subspan(1)) remove_files(*segment);
}

void LogDirectory::destroy() {
  const std::scoped_lock lock{mutex_};
  if (removed_) return;
  if (predecessor_) predecessor_->directory().destroy();
  predecessor_.reset();
  if (!std::exchange(destroyed_, true)) {
    const std::vector<SegmentPtr> segments = std::exchange(log_.lock()->segments, {});
    for (const SegmentPtr& segment : segments) retire(*segment);
  }
  FileSystem& file_system = log_.context().file_system;
  const std::string aside =
      fmt::format("{}-{}{}", to_string(log_.id().topic), log_.id().partition, kTrashSuffix);
  const bool moved = made_ && unless_short([&] { file_system.rename(log_.name(), aside); });
  if (!moved) file_system.remove(log_.name());
  removed_ = true;
}

}  // namespace daftar::storage
