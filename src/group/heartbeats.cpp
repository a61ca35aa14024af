#include "heartbeats.h"

namespace daftar::group {
namespace {

template <class Value>
Result<Value> with_consumers(GroupTable& table, std::string_view id, const auto& decide) {
  if (const Group* const group = table.find(id); !group || !group->consumer) {
    return tl::unexpected{no_consumer_group(id, group)};
  }
  Result<Value> result;
  table.with_group(id, [&](Group& group) { result = decide(*group.consumer); });
  return result;
}

}  // namespace

Result<> enrol(GroupTable& table, Beat& beat, Turn& turn) {
  const std::string& id = beat.request.group_id;
  if (const Group* const group = table.find(id); beat.joins() && !(group && group->consumer)) {
    if (group && !group->classic.empty()) {
      return refuse(ErrorCode::kGroupIdNotFound,
                    "Group {:.200} has members that use the classic protocol. It can change to "
                    "group.protocol=consumer once they have all left.",
                    id);
    }
    // The only refusal that a group's first member can meet.
    if (!beat.pattern) return beat.pattern;
    table.create_consumer_group(id, beat.config, turn);
  }
  return with_consumers<void>(table, id, [&](ConsumerGroup& group) { return group.enrol(beat, turn); });
}

Result<ConsumerGroup::Response> answer(GroupTable& table, const Beat& beat, Turn& turn) {
  return with_consumers<ConsumerGroup::Response>(
      table, beat.request.group_id, [&](ConsumerGroup& group) { return group.answer(beat, turn); });
}

Refusal no_consumer_group(std::string_view id, const Group* group) {
  return {ErrorCode::kGroupIdNotFound, group ? fmt::format("Group {:.200} is not a consumer group.", id)
                                             : fmt::format("Group {:.200} not found.", id)};
}

}  // namespace daftar::group
