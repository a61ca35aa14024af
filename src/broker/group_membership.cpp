#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "group_handlers.h"

namespace daftar::broker {

void handle(Call& call, const protocol::JoinGroupRequest& request, Reply<protocol::JoinGroupResponse> reply) {
  call.services.groups.join({call.version, call.client_id, call.peer.address}, request, std::move(reply));
}

void handle(Call& call, const protocol::SyncGroupRequest& request, Reply<protocol::SyncGroupResponse> reply) {
  call.services.groups.sync(request, std::move(reply));
}

protocol::HeartbeatResponse handle(Call& call, const protocol::HeartbeatRequest& request) {
  return call.take(call.services.groups.heartbeat(request));
}

protocol::LeaveGroupResponse handle(Call& call, const protocol::LeaveGroupRequest& request) {
  return call.take(call.services.groups.leave(request, call.version));
}

protocol::ConsumerGroupHeartbeatResponse handle(Call& call,
                                                const protocol::ConsumerGroupHeartbeatRequest& request) {
  return call.take(call.services.groups.heartbeat({call.version, call.client_id, call.peer.address}, request,
                                                  *call.services.catalog.group_config(request.group_id)));
}

}  // namespace daftar::broker
