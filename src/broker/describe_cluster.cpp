#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"

namespace daftar::broker {

using protocol::DescribeClusterResponse;
using protocol::EndpointType;

DescribeClusterResponse handle(Call& call, const protocol::DescribeClusterRequest& request) {
  if (request.endpoint_type == EndpointType::kControllers) {
    return {.error = ErrorCode::kMismatchedEndpointType,
            .error_message = "this is a broker's endpoint, and there is no separate controller"};
  }
  if (request.endpoint_type != EndpointType::kBrokers) {
    return {.error = ErrorCode::kUnsupportedEndpointType,
            .error_message = fmt::format("there is no endpoint type {}", raw(request.endpoint_type))};
  }
  const std::int32_t node_id = call.services.catalog.broker_config()->node_id;
  return {.cluster_id = call.services.catalog.cluster_id(),
          .controller_id = node_id,
          .brokers = {{node_id, call.peer.advertised_host, call.peer.advertised_port}},
          .cluster_authorized_operations = request.include_cluster_authorized_operations
                                               ? kAllClusterOperations
                                               : protocol::kOperationsOmitted};
}

}  // namespace daftar::broker
