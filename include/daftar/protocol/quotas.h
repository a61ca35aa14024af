#pragma once

#include "daftar/protocol/message.h"

// The calls that manage clients' quotas.
namespace daftar::protocol {

struct DescribeClientQuotasResponse;
struct AlterClientQuotasResponse;

// One part of whom a quota is for.
struct QuotaEntityPart {
  std::string entity_type;                 // `user`, `client-id` or `ip`.
  std::optional<std::string> entity_name;  // Null is the default for all of that type.

  static void fields(auto& wire, auto& self) { wire(self.entity_type, self.entity_name); }
};

struct DescribeClientQuotasRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDescribeClientQuotas,
                                 .name = "DescribeClientQuotas",
                                 .versions = {0, 1},
                                 .flexible_from = 1};
  using Response = DescribeClientQuotasResponse;

  enum class MatchType : std::int8_t { kExact = 0, kDefault = 1, kAny = 2 };

  struct Component {
    std::string entity_type;
    MatchType match_type = MatchType::kExact;
    std::optional<std::string> match;

    static void fields(auto& wire, auto& self) { wire(self.entity_type, self.match_type, self.match); }
  };

  std::vector<Component> components;
  bool strict = false;  // Leaves out entities with parts that no component names.

  static void fields(auto& wire, auto& self) { wire(self.components, self.strict); }
};

struct DescribeClientQuotasResponse {
  struct Value {
    std::string key;
    double value = 0;

    static void fields(auto& wire, auto& self) { wire(self.key, self.value); }
  };

  struct Entry {
    std::vector<QuotaEntityPart> entity;
    std::vector<Value> values;

    static void fields(auto& wire, auto& self) { wire(self.entity, self.values); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::optional<std::vector<Entry>> entries;  // Null with an error.

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.entries);
  }
};

struct AlterClientQuotasRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kAlterClientQuotas, .name = "AlterClientQuotas", .versions = {0, 1}, .flexible_from = 1};
  using Response = AlterClientQuotasResponse;

  struct Op {
    std::string key;
    double value = 0;
    bool remove = false;

    static void fields(auto& wire, auto& self) { wire(self.key, self.value, self.remove); }
  };

  struct Entry {
    std::vector<QuotaEntityPart> entity;
    std::vector<Op> ops;

    static void fields(auto& wire, auto& self) { wire(self.entity, self.ops); }
  };

  std::vector<Entry> entries;
  bool validate_only = false;

  static void fields(auto& wire, auto& self) { wire(self.entries, self.validate_only); }
};

struct AlterClientQuotasResponse {
  struct Entry {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::vector<QuotaEntityPart> entity;

    static void fields(auto& wire, auto& self) { wire(self.error, self.error_message, self.entity); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Entry> entries;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.entries); }
};

}  // namespace daftar::protocol
