#pragma once

#include "daftar/protocol/message.h"

// Listing, describing and deleting groups.
namespace daftar::protocol {

struct ListGroupsResponse;
struct DescribeGroupsResponse;
struct DeleteGroupsResponse;

struct ListGroupsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kListGroups, .name = "ListGroups", .versions = {0, 5}, .flexible_from = 3};
  using Response = ListGroupsResponse;

  // An empty filter passes every group.
  std::vector<std::string> states_filter;
  std::vector<std::string> types_filter;

  static void fields(auto& wire, auto& self) {
    wire.since(4, self.states_filter);
    wire.since(5, self.types_filter);
  }
};

struct ListGroupsResponse {
  struct Group {
    std::string group_id;
    std::string protocol_type;
    std::string group_state;
    std::string group_type;

    static void fields(auto& wire, auto& self) {
      wire(self.group_id, self.protocol_type);
      wire.since(4, self.group_state);
      wire.since(5, self.group_type);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire(self.error, self.groups);
  }
};

struct DescribeGroupsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDescribeGroups, .name = "DescribeGroups", .versions = {0, 6}, .flexible_from = 5};
  using Response = DescribeGroupsResponse;

  std::vector<std::string> groups;
  bool include_authorized_operations = false;

  static void fields(auto& wire, auto& self) {
    wire(self.groups);
    wire.since(3, self.include_authorized_operations);
  }
};

struct DescribeGroupsResponse {
  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    std::string client_id;
    std::string client_host;
    Bytes member_metadata;
    Bytes member_assignment;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id);
      wire.since(4, self.group_instance_id);
      wire(self.client_id, self.client_host);
      wire.bytes(self.member_metadata);
      wire.bytes(self.member_assignment);
    }
  };

  struct Group {
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::string group_id;
    std::string group_state;
    std::string protocol_type;
    std::string protocol_data;  // The name of the chosen protocol.
    std::vector<Member> members;
    std::int32_t authorized_operations = kOperationsOmitted;

    static void fields(auto& wire, auto& self) {
      wire(self.error);
      wire.since(6, self.error_message);
      wire(self.group_id, self.group_state, self.protocol_type, self.protocol_data, self.members);
      wire.since(3, self.authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire(self.groups);
  }
};

struct DeleteGroupsRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kDeleteGroups, .name = "DeleteGroups", .versions = {0, 3}, .flexible_from = 2};
  using Response = DeleteGroupsResponse;

  std::vector<std::string> groups_names;

  static void fields(auto& wire, auto& self) { wire(self.groups_names); }
};

struct DeleteGroupsResponse {
  struct Group {
    std::string group_id;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.group_id, self.error);
      wire.since(3, self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> results;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

}  // namespace daftar::protocol
