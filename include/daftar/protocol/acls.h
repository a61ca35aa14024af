#pragma once

#include "daftar/base/acl.h"
#include "daftar/protocol/message.h"

// The calls that manage access rules.
namespace daftar::protocol {

struct DescribeAclsResponse;
struct CreateAclsResponse;
struct DeleteAclsResponse;

// A rule and a filter are laid out alike.
void acl_fields(auto& wire, auto& acl) {
  wire(acl.resource_type, acl.name, acl.pattern_type, acl.principal, acl.host, acl.operation, acl.permission);
}

struct DescribeAclsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeAcls, .name = "DescribeAcls", .versions = {1, 3}, .flexible_from = 2};
  using Response = DescribeAclsResponse;

  acl::Filter filter;

  static void fields(auto& wire, auto& self) { acl_fields(wire, self.filter); }
};

struct DescribeAclsResponse {
  struct Entry {
    std::string principal;
    std::string host;
    acl::Operation operation{};
    acl::Permission permission{};

    static void fields(auto& wire, auto& self) {
      wire(self.principal, self.host, self.operation, self.permission);
    }
  };

  struct Resource {
    acl::ResourceType resource_type{};
    std::string name;
    acl::PatternType pattern_type{};
    std::vector<Entry> acls;

    static void fields(auto& wire, auto& self) {
      wire(self.resource_type, self.name, self.pattern_type, self.acls);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<Resource> resources;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.resources);
  }
};

struct CreateAclsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kCreateAcls, .name = "CreateAcls", .versions = {1, 3}, .flexible_from = 2};
  using Response = CreateAclsResponse;

  struct Creation {
    acl::Rule rule;

    static void fields(auto& wire, auto& self) { acl_fields(wire, self.rule); }
  };

  std::vector<Creation> creations;

  static void fields(auto& wire, auto& self) { wire(self.creations); }
};

struct CreateAclsResponse {
  struct Outcome {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.error, self.error_message); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> results;  // In the order of the creations.

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

struct DeleteAclsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDeleteAcls, .name = "DeleteAcls", .versions = {1, 3}, .flexible_from = 2};
  using Response = DeleteAclsResponse;

  struct Deletion {
    acl::Filter filter;

    static void fields(auto& wire, auto& self) { acl_fields(wire, self.filter); }
  };

  std::vector<Deletion> filters;

  static void fields(auto& wire, auto& self) { wire(self.filters); }
};

struct DeleteAclsResponse {
  // With an error, the rule matched but was kept.
  struct Match {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    acl::Rule rule;

    static void fields(auto& wire, auto& self) {
      wire(self.error, self.error_message);
      acl_fields(wire, self.rule);
    }
  };

  struct Outcome {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::vector<Match> matching_acls;

    static void fields(auto& wire, auto& self) { wire(self.error, self.error_message, self.matching_acls); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> filter_results;  // In the order of the filters.

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.filter_results); }
};

}  // namespace daftar::protocol
