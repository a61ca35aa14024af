#include "group_table.h"

#include <algorithm>

#include "daftar/base/log_limit.h"
#include "removal.h"

namespace daftar::group {

void GroupTable::apply(const Record& record) {
  std::visit([this](const auto& kind) { put(kind); }, record);
}

void GroupTable::put(const OffsetRecord& record) {
  // Compaction can leave a group's record after its offsets, and a tombstone after the group has gone.
  if (!record.value && !groups_.contains(record.group)) return;
  OffsetTable& offsets = entry(record.group).offsets;
  committed_bytes_ -= offsets.stored_bytes();
  offsets.apply(record);
  committed_bytes_ += offsets.stored_bytes();
}

void GroupTable::put(const GroupRecord& record) {
  if (record.value) {
    entry(record.group).stored = *record.value;
  } else if (const auto found = groups_.find(record.group); found != groups_.end()) {
    deadlines_.clear(record.group);
    committed_bytes_ -= found->second->offsets.stored_bytes();
    groups_.erase(found);
    --count_;
  }
}

void GroupTable::put(const EpochRecord& record) {
  if (record.value) {
    members(record.group, record.kind).apply_epoch(*record.value);
  } else if (groups_.contains(record.group)) {
    Group& group = entry(record.group);
    record.kind == Kind::kShare ? group.share.reset() : group.consumer.reset();
  }
}

void GroupTable::resume(const config::BrokerConfig& config, const partition::Topics& topics, Turn& turn) {
  with_each_group([&](Group& group) {
    group.classic.resume(group.stored, config, turn);
    group.fence.resume(turn);
    if (group.assigned()) group.assigned()->resume(group.stored, topics, turn);
  });
  schedule_sweep(config, turn);
}

const Group* GroupTable::find(std::string_view id) const {
  const auto found = groups_.find(id);
  return found == groups_.end() ? nullptr : found->second.get();
}

// Most replies can carry only the error's code, so the log says why.
Result<> GroupTable::check_room(std::string_view id, const config::BrokerConfig& config, Turn& turn) const {
  if (count_ < config.max_groups || groups_.contains(id)) return {};
  auto refusal =
      refuse(ErrorCode::kPolicyViolation,
             "Group {:.200} is refused: there are {} groups, which is all that daftar.max.groups allows", id,
             count_.load());
  static logging::Limit limit;
  if (limit.admits(turn.now)) turn.notes.push_back(refusal.value().message);
  return refusal;
}

Result<> GroupTable::create(std::string_view id, const config::BrokerConfig& config, Turn& turn) {
  if (groups_.contains(id)) return {};
  if (Result<> room = check_room(id, config, turn); !room) return room;
  if (groups_.empty()) schedule_sweep(config, turn);
  turn.records.emplace_back(GroupRecord{entry(id).id(), GroupSnapshot{.state_changed_at = turn.wall}});
  return {};
}

Result<> GroupTable::create(std::string_view id, Kind kind, const config::BrokerConfig& config, Turn& turn) {
  if (Result<> room = check_room(id, config, turn); !room) return room;
  if (groups_.empty()) schedule_sweep(config, turn);
  Group& group = entry(id);
  const GroupSnapshot blank{.state_changed_at = turn.wall};
  group.classic = ClassicGroup{group.id()};
  group.classic.resume(blank, config, turn);
  turn.records.emplace_back(GroupRecord{group.id(), blank});
  members(id, kind).found(turn);
  return {};
}

Instant GroupTable::next_deadline() const {
  return stopped_ || groups_.empty() ? kNever : std::min(deadlines_.next(), sweep_at_);
}

void GroupTable::tick(const config::BrokerConfig& config, Turn& turn) {
  if (next_deadline() > turn.now) return;
  while (const auto id = deadlines_.take_due(turn.now)) {
    with_group(*id, [&](Group& group) {
      group.fence.tick(turn);
      group.membership().tick(turn);
    });
  }
  if (sweep_at_ > turn.now) return;
  for (const Group& group : groups()) {
    if (!spared_(group.id())) remove_expired(group, staged_, config.offsets_retention, turn);
  }
  schedule_sweep(config, turn);
}

void GroupTable::stop(Turn& turn) {
  stopped_ = true;
  with_each_group([&](Group& group) { group.classic.turn_away(ErrorCode::kNotCoordinator, turn); });
}

Group& GroupTable::entry(std::string_view id) {
  auto found = groups_.find(id);
  if (found == groups_.end()) {
    found = groups_.emplace(id, nullptr).first;
    ++count_;
    found->second = std::make_unique<Group>(found->first);
  }
  return *found->second;
}

ConsumerGroup& GroupTable::members(std::string_view id, Kind kind) {
  Group& group = entry(id);
  if (group.as(kind)) return *group.as(kind);
  if (kind == Kind::kShare) return *(group.share = std::make_unique<ShareGroup>(group.id()));
  return *(group.consumer = std::make_unique<ConsumerGroup>(group.id()));
}

void GroupTable::schedule_sweep(const config::BrokerConfig& config, const Turn& turn) {
  // The setting may be as large as its type, which no clock can add.
  constexpr Millis kLongestInterval = std::chrono::years{1};
  sweep_at_ = turn.now + std::min(config.offsets_retention_check_interval, kLongestInterval);
}

}  // namespace daftar::group
