#include "staged_offsets.h"

#include <algorithm>

namespace daftar::group {

void StagedOffsets::apply(const StagedRecord& record) {
  auto found = entries_.find(Key::View{record.group, record.topic, record.partition, record.producer});
  if (found != entries_.end())
    stored_bytes_ -= stored_size(record.group, record.topic, &found->second.offset);
  if (record.value) {
    stored_bytes_ += stored_size(record.group, record.topic, &record.value->offset);
    if (found == entries_.end()) {
      Key key{std::string{record.group}, std::string{record.topic}, record.partition, record.producer};
      found = entries_.try_emplace(std::move(key)).first;
      by_producer_[record.producer].emplace(found->first.view(), &*found);
    }
    found->second = *record.value;
    highest_rank_ = std::max(highest_rank_, record.value->rank);
  } else if (found != entries_.end()) {
    const auto producer = by_producer_.find(record.producer);
    producer->second.erase(found->first.view());
    if (producer->second.empty()) by_producer_.erase(producer);
    entries_.erase(found);
  }
}

// `equal_range` would walk the whole range to find its end.
StagedOffsets::Range StagedOffsets::starting(const auto& prefix) const {
  return {entries_.lower_bound(prefix), entries_.upper_bound(prefix)};
}

StagedOffsets::Range StagedOffsets::of(std::string_view group) const { return starting(std::tuple{group}); }

StagedOffsets::Range StagedOffsets::of(std::string_view group, std::string_view topic) const {
  return starting(std::tuple{group, topic});
}

StagedOffsets::Range StagedOffsets::of(std::string_view group, std::string_view topic,
                                       std::int32_t partition) const {
  return starting(std::tuple{group, topic, partition});
}

std::vector<const StagedOffsets::Entry*> StagedOffsets::by(ProducerId producer) const {
  const auto found = by_producer_.find(producer);
  if (found == by_producer_.end()) return {};
  const auto entries = std::views::values(found->second);
  return {entries.begin(), entries.end()};
}

}  // namespace daftar::group
