#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <string>

#include "daftar/base/result.h"
#include "daftar/config/values.h"
#include "deadlines.h"
#include "group.h"
#include "records.h"
#include "staged_offsets.h"
#include "turn.h"

namespace daftar::group {

// The state machine of one shard: its groups by id, and when each next needs attention.
//
// A group exists from its first GroupRecord to its tombstone, whatever its protocol, and even if it only
// ever holds offsets. So whether it exists does not depend on what compaction has left of its other records.
class GroupTable {
 public:
  // `count` is of the groups in all shards.
  explicit GroupTable(std::atomic<std::int64_t>& count) : count_(count) {}

  using Record = group::Record;
  static replay::Entry encode(const Record& record) { return group::encode(record); }
  static std::optional<Record> decode(ByteView key, std::optional<ByteView> value) {
    return group::decode(key, value);
  }
  void apply(const Record& record);

  // Once, after replay.
  void resume(const config::BrokerConfig& config, const partition::Topics& topics, Turn& turn);

  // The offsets of these groups never expire.
  void spare_offsets_if(std::function<bool(std::string_view id)> spared) { spared_ = std::move(spared); }

  // Null if there is none.
  const Group* find(std::string_view id) const;
  auto groups() const {
    return std::views::values(groups_) |
           std::views::transform([](const auto& group) -> const Group& { return *group; });
  }

  const StagedOffsets& staged() const { return staged_; }
  // Of all offsets, committed and staged.
  std::size_t offset_bytes() const { return committed_bytes_ + staged_.stored_bytes(); }

  // Does nothing if the group exists. Both refuse a group past daftar.max.groups.
  Result<> create(std::string_view id, const config::BrokerConfig& config, Turn& turn);
  // Makes a KIP-848 or share group of an id that is free, or a KIP-848 group of one that is classic and
  // empty.
  Result<> create(std::string_view id, Kind kind, const config::BrokerConfig& config, Turn& turn);

  // Calls `change(Group&)` if the group exists, and keeps track of the deadlines that it leaves.
  template <class Change>
  bool with_group(std::string_view id, Change&& change) {
    const auto found = groups_.find(id);
    if (found == groups_.end()) return false;
    std::forward<Change>(change)(*found->second);
    deadlines_.set(id, found->second->next_deadline());
    return true;
  }

  template <class Change>
  void with_each_group(const Change& change) {
    for (const auto& [id, group] : groups_) with_group(id, change);
  }

  Instant next_deadline() const;
  void tick(const config::BrokerConfig& config, Turn& turn);

  void stop(Turn& turn);
  bool stopped() const { return stopped_; }

 private:
  Result<> check_room(std::string_view id, const config::BrokerConfig& config, Turn& turn) const;
  Group& entry(std::string_view id);
  ConsumerGroup& members(std::string_view id, Kind kind);
  void put(const OffsetRecord& record);
  void put(const GroupRecord& record);
  void put(const StagedRecord& record) { staged_.apply(record); }
  void put(const FenceRecord& record) {
    if (record.value || find(record.group)) entry(record.group).fence.apply(record);
  }
  void put(const LossRecord& record) {
    if (record.value || find(record.group)) entry(record.group).losses.apply(record);
  }
  void put(const EpochRecord& record);
  void put(const ProfileRecord& record) { put_member(record); }
  void put(const HoldingRecord& record) { put_member(record); }
  template <class MemberRecord>
  void put_member(const MemberRecord& record) {
    const Group* const group = find(record.group);
    if (record.value || (group && group->as(record.kind))) members(record.group, record.kind).apply(record);
  }
  void schedule_sweep(const config::BrokerConfig& config, const Turn& turn);

  std::atomic<std::int64_t>& count_;
  std::map<std::string, std::unique_ptr<Group>, std::less<>> groups_;
  StagedOffsets staged_;  // Only for groups that exist.
  std::size_t committed_bytes_ = 0;
  Deadlines deadlines_;
  Instant sweep_at_ = kNever;  // For expired offsets. It counts only while there are groups.
  std::function<bool(std::string_view id)> spared_;
  bool stopped_ = false;
};

}  // namespace daftar::group
