#pragma once

#include "daftar/protocol/message.h"

namespace daftar::protocol {

enum class ConfigResourceType : std::int8_t {
  kUnknown = 0,
  kTopic = 2,
  kBroker = 4,
  kBrokerLogger = 8,
  kClientMetrics = 16,
  kGroup = 32,
};

enum class ConfigSource : std::int8_t {
  kAbsent = -1,
  kUnknown = 0,
  kTopic = 1,
  kDynamicBroker = 2,
  kDynamicDefaultBroker = 3,
  kStaticBroker = 4,
  kDefault = 5,
  kBrokerLogger = 6,
  kClientMetrics = 7,
  kGroup = 8,
};

enum class ConfigType : std::int8_t {
  kUnknown = 0,
  kBoolean = 1,
  kString = 2,
  kInt = 3,
  kShort = 4,
  kLong = 5,
  kDouble = 6,
  kList = 7,
  kClass = 8,
  kPassword = 9,
};

struct DescribeConfigsResponse;

struct DescribeConfigsRequest {
  // Kafka 4 has dropped version 0, which older sarama sends whatever the broker offers.
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeConfigs, .name = "DescribeConfigs", .versions = {0, 4}, .flexible_from = 4};
  using Response = DescribeConfigsResponse;

  struct Resource {
    ConfigResourceType resource_type = ConfigResourceType::kUnknown;
    std::string resource_name;
    std::optional<std::vector<std::string>> configuration_keys;  // Null asks for all of them.

    static void fields(auto& wire, auto& self) {
      wire(self.resource_type, self.resource_name, self.configuration_keys);
    }
  };

  std::vector<Resource> resources;
  bool include_synonyms = false;
  bool include_documentation = false;

  static void fields(auto& wire, auto& self) {
    wire(self.resources);
    wire.since(1, self.include_synonyms);
    wire.since(3, self.include_documentation);
  }
};

struct DescribeConfigsResponse {
  struct Synonym {
    std::string name;
    std::optional<std::string> value;
    ConfigSource source = ConfigSource::kUnknown;

    static void fields(auto& wire, auto& self) { wire(self.name, self.value, self.source); }
  };

  struct Config {
    std::string name;
    std::optional<std::string> value;
    bool read_only = false;
    bool is_default = false;  // What version 0 has instead of a source.
    ConfigSource config_source = ConfigSource::kAbsent;
    bool is_sensitive = false;
    std::vector<Synonym> synonyms;
    ConfigType config_type = ConfigType::kUnknown;
    std::optional<std::string> documentation;

    static void fields(auto& wire, auto& self) {
      wire(self.name, self.value, self.read_only);
      wire.until(0, self.is_default);
      wire.since(1, self.config_source);
      wire(self.is_sensitive);
      wire.since(1, self.synonyms);
      wire.since(3, self.config_type, self.documentation);
    }
  };

  struct Resource {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    ConfigResourceType resource_type = ConfigResourceType::kUnknown;
    std::string resource_name;
    std::vector<Config> configs;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.error_message, self.resource_type, self.resource_name, self.configs);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Resource> results;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

}  // namespace daftar::protocol
