#include <set>

#include "offsets.h"
#include "removal.h"

namespace daftar::group {

protocol::OffsetDeleteResponse delete_offsets(const GroupTable& table,
                                              const protocol::OffsetDeleteRequest& request,
                                              const partition::Topics& topics, Turn& turn) {
  if (request.group_id.empty()) return {.error = ErrorCode::kInvalidGroupId};
  const Group* const group = table.find(request.group_id);
  if (!group || group->share) return {.error = ErrorCode::kGroupIdNotFound};
  // Only of consumers is it known which offsets they use.
  if (!group->membership().empty() && !group->membership().consumes())
    return {.error = ErrorCode::kNonEmptyGroup};

  protocol::OffsetDeleteResponse response;
  std::set<std::pair<std::string_view, std::int32_t>> removed;
  for (const auto& asked : request.topics) {
    const partition::TopicPtr topic = topics.find(asked.name);
    auto& answer = response.topics.emplace_back(protocol::OffsetDeleteResponse::Topic{asked.name});
    for (const auto& [index] : asked.partitions) {
      ErrorCode error = ErrorCode::kNone;
      if (!topic || !topic->find(index)) {
        error = ErrorCode::kUnknownTopicOrPartition;
      } else if (group->membership().subscribes(asked.name)) {
        error = ErrorCode::kGroupSubscribedToTopic;
      } else if (removed.emplace(asked.name, index).second) {
        remove_offset(*group, table.staged(), asked.name, index, turn);
      }
      answer.partitions.push_back({index, error});
    }
  }
  return response;
}

}  // namespace daftar::group
