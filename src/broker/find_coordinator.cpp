#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "group_handlers.h"

namespace daftar::broker {
namespace {

using protocol::CoordinatorType;
using Located = protocol::FindCoordinatorResponse::Coordinator;

constexpr std::int16_t kBatchesFrom = 4;

// Every key of one type gets the same answer.
Located locate(const Call& call, CoordinatorType type) {
  switch (type) {
    case CoordinatorType::kGroup:
    case CoordinatorType::kTransaction:
      return {.node_id = call.services.catalog.broker_config()->node_id,
              .host = call.peer.advertised_host,
              .port = call.peer.advertised_port};
    case CoordinatorType::kShare:
      return {.error = ErrorCode::kInvalidRequest,
              .error_message = "This broker does not support share groups."};
  }
  return {.error = ErrorCode::kInvalidRequest,
          .error_message = fmt::format("There is no coordinator of type {}.", raw(type))};
}

}  // namespace

protocol::FindCoordinatorResponse handle(Call& call, const protocol::FindCoordinatorRequest& request) {
  const Located located = locate(call, request.key_type);
  if (call.version < kBatchesFrom) {
    return {.error = located.error,
            .error_message = located.error_message,
            .node_id = located.node_id,
            .host = located.host,
            .port = located.port};
  }
  protocol::FindCoordinatorResponse response;
  response.coordinators.reserve(request.coordinator_keys.size());
  for (const std::string& key : request.coordinator_keys)
    response.coordinators.emplace_back(located).key = key;
  return response;
}

}  // namespace daftar::broker
