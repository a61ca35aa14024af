#include "daftar/storage/tail.h"

#include <algorithm>
#include <bit>

#include "daftar/base/result.h"

namespace daftar::storage {
namespace {

constexpr std::size_t kLargestChunk = 256 * kKiB;
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kMostPrefetched = kKiB;

}  // namespace

void Tail::append(ByteView first, ByteView second) {
  fill(first, second.size());
  fill(second, 0);
  // The next batch is probably as long. With many partitions its memory would by then be a miss to DRAM.
  if (chunks_.empty()) return;
  const Chunk& last = chunks_.back();
  const std::uint64_t until =
      std::min(last.end(), end_ + std::min(first.size() + second.size(), kMostPrefetched));
  for (std::uint64_t at = end_; at < until; at += kCacheLine)
    __builtin_prefetch(last.buffer.data() + (at - last.position), 1);
}

void Tail::fill(ByteView bytes, std::size_t still_to_come) {
  while (!bytes.empty()) {
    if (chunks_.empty() || chunks_.back().end() == end_) {
      // Chunks grow with the tail, so a quiet log holds one block and a busy one allocates seldom.
      const std::size_t wanted = std::max(bytes.size() + still_to_come, (end_ - begin_) / 2);
      chunks_.push_back({round_down_to_block(end_), Buffer{std::min(wanted, kLargestChunk)}});
      memory_ += chunks_.back().buffer.capacity();
    }
    const Chunk& last = chunks_.back();
    const std::size_t copied = bytes.copy(last.buffer.data() + (end_ - last.position), last.end() - end_);
    bytes.remove_prefix(copied);
    end_ += copied;
  }
}

void Tail::forget_before(std::uint64_t position) {
  auto kept = chunks_.begin();
  for (; kept != chunks_.end() && std::min(kept->end(), end_) <= position; ++kept) {
    begin_ = std::min(kept->end(), end_);
    memory_ -= kept->buffer.capacity();
  }
  chunks_.erase(chunks_.begin(), kept);
}

template <class Visit>
void Tail::each_part(std::uint64_t from, std::uint64_t to, Visit visit) const {
  invariant(from == to || (begin_ <= from && from < to && to <= end_), "a tail holds the bytes asked of it");
  auto chunk = std::ranges::upper_bound(chunks_, from, {}, &Chunk::end);
  for (; from < to; ++chunk) {
    const std::size_t size = std::min(chunk->end(), to) - from;
    visit(chunk->buffer, ByteView{chunk->buffer.data() + (from - chunk->position), size});
    from += size;
  }
}

void Tail::copy(std::uint64_t from, std::span<char> into) const {
  char* next = into.data();
  each_part(from, from + into.size(),
            [&](const Buffer&, ByteView part) { next += part.copy(next, part.size()); });
}

std::vector<Slice> Tail::slices(std::uint64_t from, std::uint64_t to) const {
  std::vector<Slice> parts;
  each_part(from, to, [&](const Buffer& owner, ByteView part) { parts.push_back({owner, part}); });
  return parts;
}

}  // namespace daftar::storage
