#pragma once

#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/message.h"

// Changing configs, and listing what has them.
namespace daftar::protocol {

struct AlterConfigsResponse;
struct ListConfigResourcesResponse;

// Replaces all of a resource's overrides.
struct AlterConfigsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kAlterConfigs, .name = "AlterConfigs", .versions = {0, 2}, .flexible_from = 2};
  using Response = AlterConfigsResponse;

  struct Config {
    std::string name;
    std::optional<std::string> value;

    static void fields(auto& wire, auto& self) { wire(self.name, self.value); }
  };

  struct Resource {
    ConfigResourceType resource_type = ConfigResourceType::kUnknown;
    std::string resource_name;
    std::vector<Config> configs;

    static void fields(auto& wire, auto& self) { wire(self.resource_type, self.resource_name, self.configs); }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) { wire(self.resources, self.validate_only); }
};

struct AlterConfigsResponse {
  struct Resource {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    ConfigResourceType resource_type = ConfigResourceType::kUnknown;
    std::string resource_name;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.error_message, self.resource_type, self.resource_name);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Resource> responses;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.responses); }
};

enum class ConfigOperation : std::int8_t { kSet = 0, kDelete = 1, kAppend = 2, kSubtract = 3 };

using IncrementalAlterConfigsResponse = AlterConfigsResponse;

struct IncrementalAlterConfigsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kIncrementalAlterConfigs,
                                 .name = "IncrementalAlterConfigs",
                                 .versions = {0, 1},
                                 .flexible_from = 1};
  using Response = IncrementalAlterConfigsResponse;

  struct Config {
    std::string name;
    ConfigOperation config_operation = ConfigOperation::kSet;
    std::optional<std::string> value;

    static void fields(auto& wire, auto& self) { wire(self.name, self.config_operation, self.value); }
  };

  struct Resource {
    ConfigResourceType resource_type = ConfigResourceType::kUnknown;
    std::string resource_name;
    std::vector<Config> configs;

    static void fields(auto& wire, auto& self) { wire(self.resource_type, self.resource_name, self.configs); }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) { wire(self.resources, self.validate_only); }
};

// Version 0 lists client-metrics resources only.
struct ListConfigResourcesRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kListConfigResources,
                                 .name = "ListConfigResources",
                                 .versions = {0, 1},
                                 .flexible_from = 0};
  using Response = ListConfigResourcesResponse;

  std::vector<ConfigResourceType> resource_types;  // Empty asks for all of them.

  static void fields(auto& wire, auto& self) { wire.since(1, self.resource_types); }
};

struct ListConfigResourcesResponse {
  struct Resource {
    std::string resource_name;
    ConfigResourceType resource_type = ConfigResourceType::kClientMetrics;

    static void fields(auto& wire, auto& self) {
      wire(self.resource_name);
      wire.since(1, self.resource_type);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Resource> config_resources;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.config_resources);
  }
};

}  // namespace daftar::protocol
