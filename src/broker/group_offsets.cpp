#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/storage/store.h"
#include "group_handlers.h"

namespace daftar::broker {
namespace {

protocol::OffsetCommitResponse refuse_all(const protocol::OffsetCommitRequest& request, ErrorCode error) {
  protocol::OffsetCommitResponse response;
  for (const auto& topic : request.topics) {
    auto& answer =
        response.topics.emplace_back(protocol::OffsetCommitResponse::Topic{topic.name, topic.topic_id});
    for (const auto& partition : topic.partitions)
      answer.partitions.push_back({partition.partition_index, error});
  }
  return response;
}

}  // namespace

protocol::OffsetCommitResponse handle(Call& call, const protocol::OffsetCommitRequest& request) {
  // Clients retry this error, so commits resume by themselves once the disk has room again.
  if (!call.services.store.has_room_for_state())
    return refuse_all(request, ErrorCode::kCoordinatorNotAvailable);
  return call.take(call.services.groups.commit_offsets(request, call.version));
}

protocol::OffsetFetchResponse handle(Call& call, const protocol::OffsetFetchRequest& request) {
  return call.take(call.services.groups.fetch_offsets(request, call.version));
}

protocol::OffsetDeleteResponse handle(Call& call, const protocol::OffsetDeleteRequest& request) {
  return call.take(call.services.groups.delete_offsets(request));
}

}  // namespace daftar::broker
