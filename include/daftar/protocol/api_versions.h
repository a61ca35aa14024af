#pragma once

#include "daftar/protocol/message.h"

namespace daftar::protocol {

struct ApiVersionsResponse;

struct ApiVersionsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kApiVersions, .name = "ApiVersions", .versions = {0, 5}, .flexible_from = 3};
  using Response = ApiVersionsResponse;

  std::string client_software_name;
  std::string client_software_version;
  std::optional<std::string> cluster_id;
  std::int32_t node_id = -1;

  static void fields(auto& wire, auto& self) {
    wire.since(3, self.client_software_name, self.client_software_version);
    wire.since(5, self.cluster_id, self.node_id);
  }
};

// A request that is too new is answered at version 0, which every client can read.
struct ApiVersionsResponse {
  struct Api {
    ApiKey api_key{};
    std::int16_t min_version = 0;
    std::int16_t max_version = 0;

    static void fields(auto& wire, auto& self) { wire(self.api_key, self.min_version, self.max_version); }
  };

  struct SupportedFeature {
    std::string name;
    std::int16_t min_version = 0;
    std::int16_t max_version = 0;

    static void fields(auto& wire, auto& self) { wire(self.name, self.min_version, self.max_version); }
  };

  struct FinalizedFeature {
    std::string name;
    std::int16_t max_version_level = 0;
    std::int16_t min_version_level = 0;

    static void fields(auto& wire, auto& self) {
      wire(self.name, self.max_version_level, self.min_version_level);
    }
  };

  ErrorCode error = ErrorCode::kNone;
  std::vector<Api> api_keys;
  std::int32_t throttle_time_ms = 0;
  std::vector<SupportedFeature> supported_features;
  std::optional<std::int64_t> finalized_features_epoch;  // Without it, clients ignore the finalized features.
  std::vector<FinalizedFeature> finalized_features;

  static void fields(auto& wire, auto& self) {
    wire(self.error, self.api_keys);
    wire.since(1, self.throttle_time_ms);
  }
  static void tags(auto& wire, auto& self) {
    wire.tag(0, self.supported_features);
    wire.tag(1, self.finalized_features_epoch);
    wire.tag(2, self.finalized_features);
  }
};

}  // namespace daftar::protocol
