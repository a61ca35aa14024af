#include "daftar/storage/segment.h"

#include <fmt/core.h>

#include <algorithm>

namespace daftar::storage {
namespace {

constexpr std::size_t kOffsetDigits = 20;

void fields(auto& info, auto&& each) {
  each(info.base, info.end, info.size, info.revision, info.leader_epoch, info.max_timestamp, info.created_at,
       info.appended_at, info.next_horizon, info.index_entries, info.last_indexed_position);
}

}  // namespace

std::optional<IndexEntry> SegmentInfo::extend(const record::BatchHeader& header) {
  std::optional<IndexEntry> entry;
  if (size == 0 || size - last_indexed_position >= kIndexInterval) {
    entry = IndexEntry{header.base_offset, size, max_timestamp};
    last_indexed_position = size;
    ++index_entries;
  }
  size += header.size();
  end = header.end_offset();
  leader_epoch = header.leader_epoch;
  max_timestamp = std::max(max_timestamp, header.max_timestamp);
  return entry;
}

void SegmentInfo::write(ByteWriter& out) const {
  fields(*this, [&](auto... field) { (out.write(field), ...); });
}

SegmentInfo SegmentInfo::read(ByteReader& in) {
  SegmentInfo info;
  fields(info, [&]<class... Field>(Field&... field) { ((field = in.read<Field>()), ...); });
  return info;
}

Segment::Segment(const SegmentInfo& known, std::string path, FileCache& files,
                 std::atomic<std::size_t>& tail_memory)
    : info(known),
      committed(known.size),
      committed_max_timestamp(known.max_timestamp),
      written(known.size),
      checkpointed(known.size),
      name_synced(known.size > 0),
      tail(known.size, tail_memory),
      index(known.index_entries),
      file(files, std::move(path)) {}

std::string segment_name(Offset base) { return fmt::format("{:0{}}.log", raw(base), kOffsetDigits); }
std::string index_name(Offset base) { return fmt::format("{:0{}}.idx", raw(base), kOffsetDigits); }
std::string cleaned_name(Offset base, std::uint64_t revision) {
  return fmt::format("{:0{}}.{}.cleaned", raw(base), kOffsetDigits, revision);
}

bool is_segment_file_name(std::string_view name) {
  if (name.find_first_not_of("0123456789") != kOffsetDigits) return false;
  const std::string_view suffix = name.substr(kOffsetDigits);
  return suffix == ".log" || suffix == ".idx" || suffix.ends_with(".cleaned");
}

}  // namespace daftar::storage
