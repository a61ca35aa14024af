#include "pages.h"

#include <algorithm>
#include <utility>

namespace daftar::queue {
namespace {

using record::BatchHeader;

constexpr std::size_t kCacheBytes = 16 * kMiB;
constexpr Millis kIdle{2'000};
// A page ends early at either, so that batches which inflate enormously cost no more than one of them must.
constexpr std::size_t kMostLines = 32 * kKiB;
constexpr std::size_t kMostInflatedBytes = kMiB;

auto by_producer(const storage::AbortedRange& range) { return std::pair{range.producer, range.first}; }

// The ranges are sorted by producer.
bool is_aborted(const BatchHeader& header, std::span<const storage::AbortedRange> aborted) {
  const auto after =
      std::ranges::upper_bound(aborted, std::pair{header.producer, header.base_offset}, {}, by_producer);
  if (!header.has(BatchHeader::kTransactional) || after == aborted.begin()) return false;
  return std::prev(after)->producer == header.producer && header.base_offset < std::prev(after)->marker;
}

// Returns whether the page has room for more.
bool add_batch(Page& page, const record::Batch& batch, bool aborted) {
  page.end = batch.header.end_offset();
  if (batch.header.has(BatchHeader::kControl)) return true;
  record::RecordReader reader{batch};
  const std::size_t before = page.lines.size();
  while (const std::optional<record::Record> record = reader.next()) {
    if (record->offset < page.begin) continue;
    if (page.lines.size() == kMostLines) {
      page.end = record->offset;
      break;
    }
    page.lines.push_back({*record, aborted, false, batch.header.has(BatchHeader::kLogAppendTime)});
  }
  if (page.lines.size() > before) page.lines.back().ends_batch = true;
  page.memory += reader.inflated_capacity();
  if (reader.inflated_capacity() > 0) page.inflated.push_back(std::move(reader));
  return page.lines.size() < kMostLines && page.memory < kMostInflatedBytes;
}

Result<PagePtr> parse(const partition::Partition& partition, partition::Fetched fetched,
                      const Pages::Wanted& wanted) {
  Page page{.begin = wanted.offset,
            .end = wanted.offset,
            .decided = wanted.isolation == partition::Isolation::kCommitted};
  if (fetched.records.bytes.empty())
    page.end = std::max(page.end, fetched.watermarks.visible_end(wanted.isolation));
  std::ranges::sort(fetched.aborted, {}, by_producer);
  try {
    storage::each_batch(fetched.records.bytes, [&](const record::Batch& batch, ByteView) {
      return add_batch(page, batch, is_aborted(batch.header, fetched.aborted));
    });
  } catch (const Malformed& fault) {
    return refuse(ErrorCode::kCorruptMessage, "{} cannot be read at offset {}: {}", partition.log()->name(),
                  raw(wanted.offset), fault.what());
  }
  page.arrived = partition.latest_arrival_near(page.end - 1);
  page.stored = std::move(fetched.records);
  page.memory += sizeof page + page.stored.owner.capacity() + page.lines.capacity() * sizeof(Page::Line);
  return std::make_shared<const Page>(std::move(page));
}

// Null unless a second read meets damage there too. Only a read that may wait ever finds any.
PagePtr damage_at(const partition::Partition& partition, const Pages::Wanted& wanted) {
  const Result<partition::Watermarks> marks = partition.watermarks();
  if (!marks) return nullptr;
  const Offset limit = marks->visible_end(wanted.isolation);
  try {
    storage::read(*partition.log(), {wanted.offset, limit, wanted.bytes}, storage::Wait::kForDisk);
  } catch (const storage::Damaged& met) {
    return std::make_shared<const Page>(
        Page{.begin = wanted.offset, .end = std::min(met.damage.to.offset, limit), .damaged = true});
  } catch (const storage::IoError&) {
    return nullptr;
  }
  return nullptr;
}

}  // namespace

std::span<const Page::Line> Page::lines_from(Offset offset) const {
  return {std::ranges::lower_bound(lines, offset, {}, [](const Line& line) { return line.record.offset; }),
          lines.end()};
}

std::optional<Result<PagePtr>> Pages::at(const partition::Partition& partition, const Wanted& wanted,
                                         storage::Wait wait) {
  const PartitionId& id = partition.log()->id();
  if (PagePtr page = find(id, wanted)) return page;
  auto fetched =
      partition.fetch(wanted.offset, {.max_bytes = wanted.bytes, .isolation = wanted.isolation}, wait);
  if (!fetched) return std::nullopt;
  if (!*fetched && fetched->error().code == ErrorCode::kCorruptMessage) {
    if (PagePtr page = damage_at(partition, wanted)) return page;
  }
  if (!*fetched) return refusal_of(*fetched);
  Result<PagePtr> page = parse(partition, std::move(**fetched), wanted);
  if (page && !(*page)->lines.empty()) keep(id, *page);
  return page;
}

PagePtr Pages::find(const PartitionId& partition, const Wanted& wanted) {
  const auto cache = cache_.lock();
  const auto found = cache->by_end.upper_bound({partition, wanted.offset});
  if (found == cache->by_end.end() || found->first.first != partition) return nullptr;
  const PagePtr& page = found->second->page;
  if (page->begin > wanted.offset || (wanted.isolation == partition::Isolation::kCommitted && !page->decided))
    return nullptr;
  cache->by_use.splice(cache->by_use.begin(), cache->by_use, found->second);
  cache->used = true;
  return page;
}

void Pages::Cache::erase(std::list<Kept>::iterator kept) {
  memory -= kept->page->memory;
  by_end.erase({kept->partition, kept->page->end});
  by_use.erase(kept);
}

void Pages::keep(const PartitionId& partition, PagePtr page) {
  const auto cache = cache_.lock();
  if (!std::exchange(cache->timed, true)) empty_when_idle();
  const std::pair key{partition, page->end};
  if (const auto same = cache->by_end.find(key); same != cache->by_end.end()) cache->erase(same->second);
  cache->memory += page->memory;
  cache->used = true;
  cache->by_end.emplace(key, cache->by_use.insert(cache->by_use.begin(), {partition, std::move(page)}));
  while (cache->memory > kCacheBytes && cache->by_use.size() > 1)
    cache->erase(std::prev(cache->by_use.end()));
}

void Pages::forget(const PartitionId& partition, const Page& page) {
  const auto cache = cache_.lock();
  if (const auto kept = cache->by_end.find({partition, page.end}); kept != cache->by_end.end())
    cache->erase(kept->second);
}

void Pages::empty_when_idle() {
  timers_.post_after(kIdle, [this] {
    const auto cache = cache_.lock();
    if (std::exchange(cache->used, false)) return empty_when_idle();
    *cache = {};
  });
}

}  // namespace daftar::queue
