#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/storage/store.h"
#include "group_handlers.h"
#include "refuse_offsets.h"

namespace daftar::broker {

protocol::OffsetCommitResponse handle(Call& call, const protocol::OffsetCommitRequest& request) {
  // Clients retry this error, so commits resume by themselves once the disk has room again.
  if (!call.services.store.has_room_for_state())
    return refuse_offsets(call, request, ErrorCode::kCoordinatorNotAvailable);
  return call.take(call.services.groups.commit_offsets(request, call.version));
}

protocol::OffsetFetchResponse handle(Call& call, const protocol::OffsetFetchRequest& request) {
  return call.take(call.services.groups.fetch_offsets(request, call.version));
}

protocol::OffsetDeleteResponse handle(Call& call, const protocol::OffsetDeleteRequest& request) {
  return call.take(call.services.groups.delete_offsets(request));
}

}  // namespace daftar::broker
