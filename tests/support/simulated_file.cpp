#include "support/simulated_file.h"

#include <algorithm>
#include <ranges>

namespace daftar::testing {
namespace {

constexpr std::size_t kSectorSize = SimulatedFile::kSectorSize;
constexpr std::array<char, kSectorSize> kZeroSector{};

// Pages outlive their disk, since a fresh one costs far more to touch than to fill.
thread_local std::vector<std::unique_ptr<std::array<char, kBlockSize>>> spare_pages;

// Calls `visit(position, length)` on each piece of a range that lies within one page.
void for_each_piece(std::uint64_t begin, std::uint64_t end, const auto& visit) {
  while (begin < end) {
    const std::uint64_t stop = std::min(end, round_down_to_block(begin) + kBlockSize);
    visit(begin, stop - begin);
    begin = stop;
  }
}

// Which sectors of one write reach the disk.
class WriteFate {
 public:
  WriteFate(Odds odds, std::uint64_t begin, std::uint64_t end)
      : odds_(odds), pivot_(begin / kSectorSize + odds.below((end - begin) / kSectorSize)) {
    if (odds.certain() || odds.below(3) != 0) {
      shape_ = odds.spares() ? Shape::kKept : Shape::kLost;
    } else {
      constexpr std::array kTears{Shape::kHead, Shape::kTail, Shape::kOneHole, Shape::kScattered};
      shape_ = kTears[odds.below(kTears.size())];
    }
  }

  bool operator()(std::uint64_t sector) const {
    switch (shape_) {
      case Shape::kHead:
        return sector < pivot_;
      case Shape::kTail:
        return sector > pivot_;
      case Shape::kOneHole:
        return sector != pivot_;
      case Shape::kScattered:
        return odds_.spares();
      default:
        return shape_ == Shape::kKept;
    }
  }

 private:
  enum class Shape { kKept, kLost, kHead, kTail, kOneHole, kScattered };

  Odds odds_;
  std::uint64_t pivot_;
  Shape shape_;
};

}  // namespace

void SimulatedFile::Recycle::operator()(Memory* memory) const { spare_pages.emplace_back(memory); }

std::size_t SimulatedFile::read(std::uint64_t position, std::span<char> into) const {
  if (position >= size_) return 0;
  const std::size_t count = std::min(into.size(), size_ - position);
  for_each_piece(position, position + count, [&](std::uint64_t at, std::size_t length) {
    char* to = into.data() + (at - position);
    const std::size_t index = at / kBlockSize;
    if (index < pages_.size() && pages_[index].memory) {
      std::copy_n(pages_[index].memory->data() + at % kBlockSize, length, to);
    } else {
      std::fill_n(to, length, '\0');
    }
  });
  return count;
}

std::uint64_t SimulatedFile::fitting(std::uint64_t position, std::uint64_t length,
                                     std::uint64_t free_blocks) const {
  for (std::uint64_t at = position; at < position + length; at = round_down_to_block(at) + kBlockSize) {
    const std::size_t index = at / kBlockSize;
    if (index < pages_.size() && pages_[index].has_block) continue;
    if (free_blocks == 0) return at - position;
    --free_blocks;
  }
  return length;
}

bool SimulatedFile::is_buffered(std::uint64_t position, std::uint64_t length) const {
  const std::size_t end = std::min(pages_.size(), round_up_to_block(position + length) / kBlockSize);
  for (std::size_t index = position / kBlockSize; index < end; ++index) {
    if (pages_[index].buffered_at == write_backs_) return true;
  }
  return false;
}

void SimulatedFile::write(std::uint64_t position, std::span<const ByteView> parts, std::uint64_t length,
                          bool direct) {
  if (length == 0) return;
  const std::uint64_t end = position + length;
  begin_change(true, std::max(size_, end));
  remember(position, end);
  if (!direct) {
    for_each_piece(position, end,
                   [&](std::uint64_t at, std::size_t) { own_page(at).buffered_at = write_backs_; });
  }
  for (const ByteView whole : parts) {
    const ByteView part = whole.substr(0, end - position);
    for_each_piece(position, position + part.size(), [&](std::uint64_t at, std::size_t count) {
      store(at, part.substr(at - position, count));
    });
    position += part.size();
  }
  size_ = std::max(size_, end);
}

void SimulatedFile::truncate(std::uint64_t size) {
  begin_change(false, size);
  if (size < size_) remember(size, size_);
  end_at(size);
}

void SimulatedFile::allocate(std::uint64_t size) {
  if (size <= size_) return;
  begin_change(false, size);
  for_each_piece(size_, size, [&](std::uint64_t at, std::size_t) { own_page(at); });
  size_ = size;
}

void SimulatedFile::sync() {
  write_back();
  changes_.clear();
  befores_.clear();
  saved_.clear();
}

// Goes from the newest change to the oldest. The size, and each sector, is rolled back until it meets a
// change that is spared, and is settled from then on.
void SimulatedFile::cut_power(Odds for_bytes, Odds for_sizes) {
  if (changes_.empty()) return;
  std::uint64_t reach = size_;
  for (const Change& change : changes_) reach = std::max(reach, change.size_before);
  std::vector<bool> settled(reach / kSectorSize + 1);
  std::uint64_t size = size_;
  bool size_settled = false;

  std::span<const Before> older = befores_;
  for (const Change& change : changes_ | std::views::reverse) {
    const std::span<const Before> own = older.subspan(change.first_before);
    older = older.first(change.first_before);
    const bool holds = change.size_after != change.size_before && for_sizes.spares();
    size_settled = size_settled || holds;
    if (!size_settled) size = change.size_before;
    if (change.is_write) {
      roll_back(own, WriteFate{for_bytes, own.front().position, own.back().position + own.back().length},
                settled);
    } else {
      roll_back(own, [holds](std::uint64_t) { return holds; }, settled);
    }
  }
  end_at(size);
  sync();
}

SimulatedFile::Page& SimulatedFile::own_page(std::uint64_t position) {
  const std::size_t index = position / kBlockSize;
  if (index >= pages_.size()) pages_.resize(index + 1);
  Page& page = pages_[index];
  if (!page.has_block) ++blocks_;
  page.has_block = true;
  return page;
}

// The bytes lie within one page.
void SimulatedFile::store(std::uint64_t position, ByteView bytes) {
  auto& memory = own_page(position).memory;
  if (!memory) {
    if (spare_pages.empty()) spare_pages.push_back(std::make_unique<Memory>());
    memory.reset(spare_pages.back().release());
    spare_pages.pop_back();
    if (bytes.size() < kBlockSize) memory->fill('\0');
  }
  bytes.copy(memory->data() + position % kBlockSize, bytes.size());
}

void SimulatedFile::begin_change(bool is_write, std::uint64_t size_after) {
  changes_.push_back({is_write, size_, size_after, befores_.size()});
}

void SimulatedFile::remember(std::uint64_t begin, std::uint64_t end) {
  const auto round_down = [](std::uint64_t position) { return position / kSectorSize * kSectorSize; };
  for_each_piece(round_down(begin), round_down(end + kSectorSize - 1),
                 [&](std::uint64_t at, std::size_t length) {
                   Before& before = befores_.emplace_back(Before{at, length});
                   const std::size_t index = at / kBlockSize;
                   if (index >= pages_.size() || !pages_[index].memory) return;
                   before.saved_at = saved_.size();
                   saved_.append(pages_[index].memory->data() + at % kBlockSize, length);
                 });
}

void SimulatedFile::restore_sector(const Before& before, std::size_t at) {
  const std::uint64_t position = before.position + at;
  if (before.saved_at != Bytes::npos) {
    store(position, ByteView{saved_}.substr(before.saved_at + at, kSectorSize));
  } else if (own_page(position).memory) {
    store(position, {kZeroSector.data(), kZeroSector.size()});
  }
}

template <class Spares>
void SimulatedFile::roll_back(std::span<const Before> befores, Spares spares, std::vector<bool>& settled) {
  for (const Before& before : befores) {
    for (std::size_t at = 0; at < before.length; at += kSectorSize) {
      const std::uint64_t sector = (before.position + at) / kSectorSize;
      if (settled[sector]) continue;
      if (spares(sector)) {
        settled[sector] = true;
      } else {
        restore_sector(before, at);
      }
    }
  }
}

void SimulatedFile::end_at(std::uint64_t size) {
  size_ = size;
  for (; pages_.size() > round_up_to_block(size) / kBlockSize; pages_.pop_back()) {
    if (pages_.back().has_block) --blocks_;
  }
  if (size / kBlockSize < pages_.size() && pages_.back().memory) {
    Memory& last = *pages_.back().memory;
    std::fill_n(last.data() + size % kBlockSize, kBlockSize - size % kBlockSize, '\0');
  }
}

}  // namespace daftar::testing
