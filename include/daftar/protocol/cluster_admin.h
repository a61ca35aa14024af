#pragma once

#include "daftar/protocol/message.h"

namespace daftar::protocol {

enum class EndpointType : std::int8_t { kBrokers = 1, kControllers = 2 };

struct DescribeClusterResponse;

struct DescribeClusterRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeCluster, .name = "DescribeCluster", .versions = {0, 2}, .flexible_from = 0};
  using Response = DescribeClusterResponse;

  bool include_cluster_authorized_operations = false;
  EndpointType endpoint_type = EndpointType::kBrokers;
  bool include_fenced_brokers = false;

  static void fields(auto& wire, auto& self) {
    wire(self.include_cluster_authorized_operations);
    wire.since(1, self.endpoint_type);
    wire.since(2, self.include_fenced_brokers);
  }
};

struct DescribeClusterResponse {
  struct Broker {
    std::int32_t broker_id = 0;
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;
    bool is_fenced = false;

    static void fields(auto& wire, auto& self) {
      wire(self.broker_id, self.host, self.port, self.rack);
      wire.since(2, self.is_fenced);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  EndpointType endpoint_type = EndpointType::kBrokers;
  std::string cluster_id;
  std::int32_t controller_id = -1;
  std::vector<Broker> brokers;
  std::int32_t cluster_authorized_operations = kOperationsOmitted;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message);
    wire.since(1, self.endpoint_type);
    wire(self.cluster_id, self.controller_id, self.brokers, self.cluster_authorized_operations);
  }
};

}  // namespace daftar::protocol
