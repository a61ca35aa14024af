#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "group_handlers.h"

namespace daftar::broker {

protocol::OffsetCommitResponse handle(Call& call, const protocol::OffsetCommitRequest& request) {
  return call.take(call.services.groups.commit_offsets(request, call.version));
}

protocol::OffsetFetchResponse handle(Call& call, const protocol::OffsetFetchRequest& request) {
  return call.take(call.services.groups.fetch_offsets(request, call.version));
}

protocol::OffsetDeleteResponse handle(Call& call, const protocol::OffsetDeleteRequest& request) {
  return call.take(call.services.groups.delete_offsets(request));
}

}  // namespace daftar::broker
