#include "removal.h"

#include <fmt/core.h>

namespace daftar::group {
namespace {

bool expired(const Membership& membership, const CommittedOffset& offset, Millis retention, Timestamp now) {
  const std::optional<Timestamp> start = membership.retention_start(offset.committed_at);
  if (!start) return false;
  return offset.expires_at != kNoTimestamp ? now >= offset.expires_at : now - *start >= retention.count();
}

void remove_committed(const Group& group, std::string_view topic, Turn& turn) {
  const OffsetTable::Partitions* const partitions = group.offsets.find(topic);
  if (!partitions) return;
  for (const auto& [index, offset] : *partitions)
    turn.records.emplace_back(OffsetRecord{group.id(), topic, index});
}

// It has no members or offsets left.
void remove_itself(const Group& group, Turn& turn) {
  if (group.assigned()) turn.records.emplace_back(EpochRecord{group.id(), {}, group.assigned()->kind()});
  if (group.fence.stored()) turn.records.emplace_back(FenceRecord{group.id()});
  group.losses.forget(group.id(), std::nullopt, turn);
  turn.records.emplace_back(GroupRecord{group.id()});
}

}  // namespace

void remove_offset(const Group& group, const StagedOffsets& staged, std::string_view topic,
                   std::int32_t partition, Turn& turn) {
  if (group.offsets.find(topic, partition))
    turn.records.emplace_back(OffsetRecord{group.id(), topic, partition});
  for (const auto& [key, offset] : staged.of(group.id(), topic, partition)) {
    turn.records.emplace_back(key.tombstone());
  }
}

void remove_topic_offsets(const Group& group, const StagedOffsets& staged, std::string_view topic,
                          Turn& turn) {
  remove_committed(group, topic, turn);
  group.losses.forget(group.id(), topic, turn);
  for (const auto& [key, offset] : staged.of(group.id(), topic)) turn.records.emplace_back(key.tombstone());
}

void remove_orphaned_offsets(const Group& group, const StagedOffsets& staged, const partition::Topics& topics,
                             Turn& turn) {
  for (const auto& [topic, partitions] : group.offsets.topics()) {
    if (!topics.find(topic)) remove_committed(group, topic, turn);
  }
  for (const auto& [key, offset] : staged.of(group.id())) {
    if (!topics.find(key.topic)) turn.records.emplace_back(key.tombstone());
  }
}

void remove_group(const Group& group, const StagedOffsets& staged, Turn& turn) {
  for (const auto& [topic, partitions] : group.offsets.topics()) remove_committed(group, topic, turn);
  for (const auto& [key, offset] : staged.of(group.id())) turn.records.emplace_back(key.tombstone());
  remove_itself(group, turn);
}

void remove_expired(const Group& group, const StagedOffsets& staged, Millis retention, Turn& turn) {
  if (group.share) return;
  std::size_t removed = 0;
  bool kept = !staged.of(group.id()).empty();
  for (const auto& [topic, partitions] : group.offsets.topics()) {
    const bool subscribed = group.membership().subscribes(topic);
    for (const auto& [index, offset] : partitions) {
      if (!subscribed && expired(group.membership(), offset, retention, turn.wall) &&
          staged.of(group.id(), topic, index).empty()) {
        turn.records.emplace_back(OffsetRecord{group.id(), topic, index});
        ++removed;
      } else {
        kept = true;
      }
    }
  }
  if (removed > 0)
    turn.notes.push_back(fmt::format("Group {} loses {} expired offset(s)", group.id(), removed));
  if (!kept && group.membership().empty() && !group.membership().expects_members()) {
    remove_itself(group, turn);
  }
}

}  // namespace daftar::group
