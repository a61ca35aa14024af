#include "daftar/partition/transaction_index.h"

#include <algorithm>

namespace daftar::partition {

void TransactionIndex::end(ProducerId producer, Offset first, Offset marker, record::Outcome outcome) {
  unsettled_[first] = marker;
  if (outcome != record::Outcome::kAbort) return;
  const auto open = std::ranges::find(unsettled_, kNoOffset, [](const auto& each) { return each.second; });
  aborted_.push_back({{producer, first, marker}, open == unsettled_.end() ? marker + 1 : open->first});
}

Offset TransactionIndex::stable_end(Offset high_watermark) {
  while (!unsettled_.empty()) {
    const auto [first, marker] = *unsettled_.begin();
    if (marker == kNoOffset || marker >= high_watermark) return std::min(first, high_watermark);
    unsettled_.erase(unsettled_.begin());
  }
  return high_watermark;
}

std::vector<storage::AbortedRange> TransactionIndex::aborted_in(Offset from, Offset to) const {
  std::vector<storage::AbortedRange> found;
  auto next =
      std::ranges::lower_bound(aborted_, from, {}, [](const Aborted& each) { return each.range.marker; });
  for (; next != aborted_.end(); ++next) {
    if (next->range.first < to) found.push_back(next->range);
    if (next->later_ones_from >= to) break;
  }
  std::ranges::sort(found, {}, &storage::AbortedRange::first);  // kafkajs relies on it.
  return found;
}

std::vector<storage::AbortedRange> TransactionIndex::aborted() const {
  std::vector<storage::AbortedRange> ranges(aborted_.size());
  std::ranges::transform(aborted_, ranges.begin(), &Aborted::range);
  return ranges;
}

void TransactionIndex::forget_aborted_before(Offset marker) {
  aborted_.erase(aborted_.begin(), std::ranges::lower_bound(aborted_, marker, {}, [](const Aborted& each) {
                   return each.range.marker;
                 }));
}

void TransactionIndex::save(ByteWriter& out) const {
  out.write(static_cast<std::uint32_t>(aborted_.size()));
  for (const auto& [range, later_ones_from] : aborted_) {
    out.write(range.producer);
    out.write(range.first);
    out.write(range.marker);
    out.write(later_ones_from);
  }
}

void TransactionIndex::load(ByteReader& in) {
  for (auto count = in.read<std::uint32_t>(); count > 0; --count) {
    aborted_.push_back({{in.read<ProducerId>(), in.read<Offset>(), in.read<Offset>()}, in.read<Offset>()});
  }
}

}  // namespace daftar::partition
