#include "offset_table.h"

namespace daftar::group {

void OffsetTable::apply(const OffsetRecord& record) {
  auto topic = topics_.find(record.topic);
  if (record.value) {
    if (topic == topics_.end()) topic = topics_.emplace(record.topic, Partitions{}).first;
    const auto [slot, fresh] = topic->second.try_emplace(record.partition);
    if (!fresh) stored_bytes_ -= stored_size(record.group, record.topic, &slot->second);
    slot->second = *record.value;
    stored_bytes_ += stored_size(record);
  } else if (topic != topics_.end()) {
    stored_bytes_ -= stored_size(record.group, record.topic, find(record.topic, record.partition));
    topic->second.erase(record.partition);
    if (topic->second.empty()) topics_.erase(topic);
  }
}

const OffsetTable::Partitions* OffsetTable::find(std::string_view topic) const {
  const auto found = topics_.find(topic);
  return found == topics_.end() ? nullptr : &found->second;
}

const CommittedOffset* OffsetTable::find(std::string_view topic, std::int32_t partition) const {
  const Partitions* const partitions = find(topic);
  if (!partitions) return nullptr;
  const auto found = partitions->find(partition);
  return found == partitions->end() ? nullptr : &found->second;
}

}  // namespace daftar::group
