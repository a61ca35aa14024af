#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/queue/queues.h"
#include "daftar/storage/store.h"
#include "group_handlers.h"

namespace daftar::broker {
namespace {

// Everything that can be done to a group, by the bit of each operation's code: read, delete, describe,
// describe configs and alter configs.
constexpr std::int32_t kAllGroupOperations = 1 << 3 | 1 << 6 | 1 << 8 | 1 << 10 | 1 << 11;

template <class Response>
Response with_operations(Response response, bool wanted) {
  for (auto& group : response.groups) {
    if (wanted && group.error == ErrorCode::kNone) group.authorized_operations = kAllGroupOperations;
  }
  return response;
}

}  // namespace

protocol::ListGroupsResponse handle(Call& call, const protocol::ListGroupsRequest& request) {
  return call.take(call.services.groups.list_groups(request));
}

protocol::DescribeGroupsResponse handle(Call& call, const protocol::DescribeGroupsRequest& request) {
  return with_operations(call.take(call.services.groups.describe_groups(request, call.version)),
                         request.include_authorized_operations);
}

protocol::ConsumerGroupDescribeResponse handle(Call& call,
                                               const protocol::ConsumerGroupDescribeRequest& request) {
  return with_operations(call.take(call.services.groups.describe_groups(request)),
                         request.include_authorized_operations);
}

protocol::ShareGroupDescribeResponse handle(Call& call, const protocol::ShareGroupDescribeRequest& request) {
  return with_operations(call.take(call.services.groups.describe_share_groups(request)),
                         request.include_authorized_operations);
}

protocol::DeleteGroupsResponse handle(Call& call, const protocol::DeleteGroupsRequest& request) {
  const auto together = call.services.store.together();
  protocol::DeleteGroupsResponse response = call.take(call.services.groups.delete_groups(request));
  for (const auto& result : response.results) {
    if (result.error == ErrorCode::kNone)
      call.hold_until(call.services.queues.group_deleted(result.group_id));
  }
  return response;
}

}  // namespace daftar::broker
