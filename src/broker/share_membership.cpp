#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/queue/queues.h"
#include "group_handlers.h"
#include "share_sessions.h"

namespace daftar::broker {

protocol::ShareGroupHeartbeatResponse handle(Call& call,
                                             const protocol::ShareGroupHeartbeatRequest& request) {
  const auto group_config = call.services.catalog.group_config(request.group_id);
  protocol::ShareGroupHeartbeatResponse response = call.take(call.services.groups.share_heartbeat(
      {call.version, call.client_id, call.peer.address}, request, *group_config));
  if (response.error == ErrorCode::kNone)
    ShareSessions::of(call).follow_heartbeat(request.group_id, request.member_id, request.member_epoch < 0);
  // A group's start is fixed before its member hears of a partition, so no job sent after that is skipped.
  // From then on jobs can expire into dead letters, which only a reader of their topic may bring about.
  if (response.assignment) {
    for (const auto& assigned : response.assignment->topic_partitions) {
      const partition::TopicPtr topic = call.services.topics.find(assigned.topic_id);
      if (topic && call.access().allows(acl::Operation::kRead, acl::topic(topic->name)))
        call.hold_until(call.services.queues.open(request.group_id, *topic));
    }
  }
  return response;
}

}  // namespace daftar::broker
