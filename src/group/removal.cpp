#include "removal.h"

#include <fmt/core.h>

namespace daftar::group {
namespace {

bool expired(const ClassicGroup& membership, const CommittedOffset& offset, Millis retention, Timestamp now) {
  const std::optional<Timestamp> start = membership.retention_start(offset.committed_at);
  if (!start) return false;
  return offset.expires_at != kNoTimestamp ? now >= offset.expires_at : now - *start >= retention.count();
}

}  // namespace

void remove_topic_offsets(const Group& group, std::string_view topic, Turn& turn) {
  const OffsetTable::Partitions* const partitions = group.offsets.find(topic);
  if (!partitions) return;
  for (const auto& [index, offset] : *partitions)
    turn.records.emplace_back(OffsetRecord{group.id(), topic, index});
}

void remove_orphaned_offsets(const Group& group, const partition::Topics& topics, Turn& turn) {
  for (const auto& [topic, partitions] : group.offsets.topics()) {
    if (!topics.find(topic)) remove_topic_offsets(group, topic, turn);
  }
}

void remove_group(const Group& group, Turn& turn) {
  for (const auto& [topic, partitions] : group.offsets.topics()) remove_topic_offsets(group, topic, turn);
  turn.records.emplace_back(GroupRecord{group.id()});
}

void remove_expired(const Group& group, Millis retention, Turn& turn) {
  std::size_t removed = 0;
  bool kept = false;
  for (const auto& [topic, partitions] : group.offsets.topics()) {
    const bool subscribed = group.membership.subscribes(topic);
    for (const auto& [index, offset] : partitions) {
      if (!subscribed && expired(group.membership, offset, retention, turn.wall)) {
        turn.records.emplace_back(OffsetRecord{group.id(), topic, index});
        ++removed;
      } else {
        kept = true;
      }
    }
  }
  if (removed > 0)
    turn.notes.push_back(fmt::format("Group {} loses {} expired offset(s)", group.id(), removed));
  if (!kept && group.membership.empty() && !group.membership.expects_members()) {
    turn.records.emplace_back(GroupRecord{group.id()});
  }
}

}  // namespace daftar::group
