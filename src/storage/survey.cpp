#include "survey.h"

#include <algorithm>

namespace daftar::storage {
namespace {

using record::BatchHeader;

constexpr std::size_t kWindow = 256 * kKiB;
constexpr std::size_t kMagicPosition = BatchHeader::kLengthEnd + sizeof(LeaderEpoch);
// Sound batches that go on for this long are taken not to be inside one record.
constexpr std::uint64_t kCertainRun = 8 * kMiB;

constexpr const char* kWrongOffset = "a batch has the wrong offset";

bool length_fits(const BatchHeader& header, std::uint64_t room) {
  return header.length >= 0 && header.size() >= BatchHeader::kSize && header.size() <= room;
}

bool offsets_fit(const BatchHeader& header, Spot at, const Bounds& bounds) {
  return (bounds.gaps ? header.base_offset >= at.offset : header.base_offset == at.offset) &&
         header.last_offset_delta >= 0 && header.last_offset_delta < bounds.end - header.base_offset;
}

std::exception_ptr try_read(File& file, std::uint64_t position, std::span<char> into) {
  try {
    std::ranges::fill(into.subspan(file.read(position, into)), '\0');
    return nullptr;
  } catch (const IoError& error) {
    if (!error.is(std::errc::io_error)) throw;
    std::ranges::fill(into, '\0');
    return std::current_exception();
  }
}

}  // namespace

const char* Bounds::fault_in(const BatchHeader& header, Spot at) const {
  if (header.magic != BatchHeader::kMagic) return "no batch begins where one should";
  if (!length_fits(header, size - at.position)) return "a batch has an impossible length";
  if (!offsets_fit(header, at, *this)) return kWrongOffset;
  if (epoch && header.leader_epoch != *epoch) return "a batch has the wrong leader epoch";
  return nullptr;
}

bool overlaps_next(const BatchHeader& header, Spot at, ByteView after) {
  if (header.base_offset == at.offset || after.size() < Bounds::kPeek) return false;
  const auto next = load_big_endian<Offset>(after.data());
  return next > at.offset && next < header.end_offset();
}

std::exception_ptr read_or_zero(File& file, std::uint64_t position, std::span<char> into) {
  if (!try_read(file, position, into)) return nullptr;
  std::exception_ptr failure;
  while (!into.empty()) {
    const std::size_t size = std::min<std::uint64_t>(into.size(), kBlockSize - position % kBlockSize);
    if (auto error = try_read(file, position, into.first(size))) failure = std::move(error);
    position += size;
    into = into.subspan(size);
  }
  return failure;
}

// Shorter only at the segment's end. It lasts until the next call.
ByteView Survey::view(std::uint64_t position, std::size_t size) {
  const std::uint64_t left = bounds_.size - position;
  size = std::min<std::uint64_t>(size, left);
  if (position < window_position_ || position + size > window_position_ + window_.size()) {
    window_.resize(std::min<std::uint64_t>(std::max(size, 2 * kWindow), left));
    window_position_ = position;
    read_(position, window_);
  }
  return ByteView{window_}.substr(position - window_position_, size);
}

std::optional<BatchHeader> Survey::header_at(std::uint64_t position) {
  const ByteView bytes = view(position, BatchHeader::kSize);
  return bytes.size() < BatchHeader::kSize ? std::nullopt : std::optional{BatchHeader::read(bytes.data())};
}

// In pieces, since a damaged length may claim most of the segment.
bool Survey::crc_holds(const BatchHeader& header, std::uint64_t position) {
  std::uint32_t crc = 0;
  for (std::size_t done = BatchHeader::kCrcEnd; done < header.size(); done += kWindow)
    crc = crc32c(view(position + done, std::min(kWindow, header.size() - done)), crc);
  return crc == header.crc;
}

const char* Survey::fault_at(Spot at) {
  const auto header = header_at(at.position);
  if (!header) return "the segment ends inside a batch header";
  if (const char* fault = bounds_.fault_in(*header, at)) return fault;
  if (!crc_holds(*header, at.position)) return "a batch fails its CRC";
  const bool overlaps = overlaps_next(*header, at, view(at.position + header->size(), Bounds::kPeek));
  return overlaps ? kWrongOffset : nullptr;
}

// Whether the header of a damaged batch agrees with itself and its place on which offsets it held.
bool Survey::tells_its_offsets(const BatchHeader& header, Spot at) const {
  if (!offsets_fit(header, at, bounds_)) return false;
  return bounds_.gaps ? header.magic == BatchHeader::kMagic
                      : header.record_count - 1LL == header.last_offset_delta;
}

// Where a damaged batch ends, if its length leads to the very offset that its header promises.
std::optional<Spot> Survey::confirmed_end(Spot at) {
  const auto header = header_at(at.position);
  if (!header || !length_fits(*header, bounds_.size - at.position)) return std::nullopt;
  Spot end{at.position + header->size(), bounds_.end};
  if (const auto next = header_at(end.position)) {
    end.offset = next->base_offset;
  } else if (end.position < bounds_.size) {
    return std::nullopt;
  } else if (end.offset == kUnknownEnd && tells_its_offsets(*header, at)) {
    end.offset = header->end_offset();
  }
  if (end.offset <= at.offset || end.offset > bounds_.end) return std::nullopt;
  const std::int64_t count = end.offset - at.offset;
  const bool promised =
      count - 1 == header->last_offset_delta || (!bounds_.gaps && count == header->record_count);
  return promised ? std::optional{end} : std::nullopt;
}

// The first batch from a position on that is sound and could follow the damaged one.
std::optional<Spot> Survey::next_sound(std::uint64_t position, Spot damaged) {
  const auto broken = header_at(damaged.position);
  const bool telling = broken && tells_its_offsets(*broken, damaged);
  const auto could_follow = [&](Spot found) {
    if (!telling || found.position >= damaged.position + broken->size()) return found.offset > damaged.offset;
    // It is inside the damaged batch, unless that one's length is what was hit.
    return bounds_.gaps ? found.offset >= broken->end_offset() : found.offset == broken->end_offset();
  };
  while (position + BatchHeader::kSize <= bounds_.size) {
    const ByteView bytes = view(position + kMagicPosition, kWindow);
    const std::size_t magic = bytes.find(BatchHeader::kMagic);
    position += std::min(magic, bytes.size());
    if (magic == ByteView::npos) continue;
    const auto header = header_at(position);
    if (!header) break;
    const Spot found{position++, header->base_offset};
    if (could_follow(found) && fault_at(found) == nullptr) return found;
  }
  return std::nullopt;
}

bool Survey::is_certain(const Run& run) const {
  return run.to.position == bounds_.size || run.size() >= kCertainRun;
}

Survey::Run Survey::run_from(Spot start) {
  Run run{start, start};
  while (!is_certain(run) && fault_at(run.to) == nullptr) {
    const BatchHeader header = *header_at(run.to.position);
    run.to = {run.to.position + header.size(), header.end_offset()};
  }
  return run;
}

// Of two runs whose offsets are out of order, one is inside a record. The longer is believed.
void Survey::admit(const Run& run, std::vector<Run>& runs) const {
  const auto rival =
      std::ranges::find_if(runs, [&](const Run& each) { return each.to.offset >= run.from.offset; });
  const auto outweighs = [&](const Run& each) { return each.size() >= run.size(); };
  if (!is_certain(run) && std::any_of(rival, runs.end(), outweighs)) return;
  runs.erase(rival, runs.end());
  runs.push_back(run);
}

std::vector<Damage> Survey::from(Spot at) {
  const char* const fault = fault_at(at);
  if (fault == nullptr) return {};
  if (const auto end = confirmed_end(at)) return {{at, *end, fault}};

  std::vector<Run> runs;
  for (std::uint64_t position = at.position + 1; runs.empty() || !is_certain(runs.back());) {
    const auto start = next_sound(position, at);
    if (!start) break;
    const Run run = run_from(*start);
    admit(run, runs);
    position = std::max(start->position + 1, confirmed_end(run.to).value_or(run.to).position);
  }
  if (runs.empty() || !is_certain(runs.back())) runs.push_back({.from = {bounds_.size, bounds_.end}});

  std::vector<Damage> found;
  for (const Run& run : runs) {
    const char* const each = found.empty() ? fault : fault_at(at);
    found.push_back({at, run.from, each != nullptr ? each : fault});
    at = run.to;
  }
  return found;
}

void Survey::walk(Spot at, const std::function<void(const record::Batch&, Spot)>& on_batch,
                  const OnDamage& on_damage) {
  std::vector<Damage> ahead;  // The nearest is last.
  while (at.position < bounds_.size) {
    while (!ahead.empty() && ahead.back().from.position < at.position) ahead.pop_back();
    if (ahead.empty() || ahead.back().from.position > at.position) {
      const std::vector<Damage> found = from(at);
      if (found.empty()) {
        const auto batch = record::Batch::view(view(at.position, header_at(at.position)->size()));
        on_batch(batch, at);
        at = {at.position + batch.header.size(), batch.header.end_offset()};
        continue;
      }
      ahead.assign(found.rbegin(), found.rend());
    }
    on_damage(ahead.back());
    at = ahead.back().to;
  }
}

}  // namespace daftar::storage
