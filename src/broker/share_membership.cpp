#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "group_handlers.h"

namespace daftar::broker {

protocol::ShareGroupHeartbeatResponse handle(Call& call,
                                             const protocol::ShareGroupHeartbeatRequest& request) {
  const config::GroupConfig group_config = call.services.catalog.group_config(request.group_id);
  return call.take(call.services.groups.share_heartbeat({call.version, call.client_id, call.peer.address},
                                                        request, group_config));
}

}  // namespace daftar::broker
