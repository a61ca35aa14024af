#include "heartbeats.h"

namespace daftar::group {
namespace {

template <class Value>
Result<Value> with_members(GroupTable& table, const Beat& beat, const auto& decide) {
  const std::string& id = beat.request.group_id;
  const Kind kind = beat.rules.kind;
  if (const Group* const group = table.find(id); !group || !group->as(kind)) {
    return tl::unexpected{no_such_group(id, kind, group)};
  }
  Result<Value> result;
  table.with_group(id, [&](Group& group) { result = decide(group, *group.as(kind)); });
  return result;
}

}  // namespace

Result<> enrol(GroupTable& table, Beat& beat, Turn& turn) {
  const std::string& id = beat.request.group_id;
  const Group* const group = table.find(id);
  const bool convertible = group && !group->assigned() && beat.rules.kind == Kind::kConsumer;
  if (beat.joins() && (!group || convertible)) {
    if (group && !group->classic.empty()) {
      return refuse(ErrorCode::kGroupIdNotFound,
                    "Group {:.200} has members that use the classic protocol. It can change to "
                    "group.protocol=consumer once they have all left.",
                    id);
    }
    // The only refusal that a group's first member can meet.
    if (!beat.pattern) return beat.pattern;
    if (Result<> created = table.create(id, beat.rules.kind, beat.config, turn); !created) return created;
  }
  return with_members<void>(table, beat, [&](Group& whole, ConsumerGroup& members) {
    Result<> enrolled = members.enrol(beat, turn);
    if (beat.newcomer) whole.fence.member_joined(turn);
    if (!enrolled) whole.fence.claim_refused(beat.request.member_epoch, turn);
    return enrolled;
  });
}

Result<ConsumerGroup::Response> answer(GroupTable& table, const Beat& beat, Turn& turn) {
  return with_members<ConsumerGroup::Response>(table, beat, [&](Group& whole, ConsumerGroup& members) {
    whole.withhold_if(beat.group_config.paused, turn);
    return members.answer(beat, turn);
  });
}

Refusal no_such_group(std::string_view id, Kind kind, const Group* group) {
  return {ErrorCode::kGroupIdNotFound,
          group ? fmt::format("Group {:.200} is not a {} group.", id, name_of(kind))
                : fmt::format("Group {:.200} not found.", id)};
}

}  // namespace daftar::group
