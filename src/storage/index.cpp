#include "daftar/storage/index.h"

#include <algorithm>

namespace daftar::storage {
namespace {

constexpr std::size_t kChecked = kIndexEntrySize - sizeof(std::uint32_t);

}  // namespace

std::optional<IndexEntry> Index::preceding(std::vector<IndexEntry>::const_iterator after) {
  const auto passed = static_cast<std::uint32_t>(after - loaded_.begin());
  if (passed == 0 && (unloaded_ > 0 || loaded_.empty())) return std::nullopt;
  const std::uint32_t found = std::max(passed, 1U) - 1;
  lowest_used_ = std::min(lowest_used_, unloaded_ + found);
  return loaded_[found];
}

std::optional<IndexEntry> Index::before(Offset offset) {
  return preceding(std::ranges::upper_bound(loaded_, offset, {}, &IndexEntry::offset));
}

std::optional<IndexEntry> Index::before_time(Timestamp time) {
  return preceding(std::ranges::lower_bound(loaded_, time, {}, &IndexEntry::max_timestamp_before));
}

void Index::load(std::span<const IndexEntry> entries) {
  if (entries.size() < unloaded_) return;
  loaded_.insert(loaded_.begin(), entries.begin(), entries.begin() + unloaded_);
  unloaded_ = 0;
  lowest_used_ = 0;
}

void Index::unload(std::uint32_t keep) {
  const auto count = static_cast<std::uint32_t>(unloaded_ + loaded_.size());
  const std::uint32_t first_kept = std::min({saved_, lowest_used_, count - std::min(count, keep)});
  lowest_used_ = UINT32_MAX;
  if (first_kept <= unloaded_) return;
  loaded_ = std::vector<IndexEntry>(loaded_.begin() + (first_kept - unloaded_), loaded_.end());
  unloaded_ = first_kept;
}

std::vector<IndexEntry> Index::unsaved(std::uint32_t count) const {
  if (count <= saved_) return {};
  return {loaded_.begin() + (saved_ - unloaded_), loaded_.begin() + (count - unloaded_)};
}

Bytes encode_index(std::span<const IndexEntry> entries, std::uint32_t first_slot, std::uint32_t identity) {
  Bytes bytes;
  bytes.reserve(entries.size() * kIndexEntrySize);
  ByteWriter out{bytes};
  for (const IndexEntry& entry : entries) {
    out.write(entry.offset);
    out.write(entry.position);
    out.write(entry.max_timestamp_before);
    out.write(crc32c(ByteView{bytes}.substr(bytes.size() - kChecked), identity + first_slot++));
  }
  return bytes;
}

std::vector<std::optional<IndexEntry>> decode_index(ByteView bytes, std::uint32_t identity) {
  std::vector<std::optional<IndexEntry>> entries;
  entries.reserve(bytes.size() / kIndexEntrySize);
  ByteReader in{bytes};
  for (std::uint32_t slot = 0; in.rest().size() >= kIndexEntrySize; ++slot) {
    const std::uint32_t crc = crc32c(in.rest().substr(0, kChecked), identity + slot);
    const IndexEntry entry{in.read<Offset>(), in.read<std::uint64_t>(), in.read<Timestamp>()};
    entries.push_back(in.read<std::uint32_t>() == crc ? std::optional{entry} : std::nullopt);
  }
  return entries;
}

}  // namespace daftar::storage
