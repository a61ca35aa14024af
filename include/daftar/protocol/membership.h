#pragma once

#include "daftar/protocol/message.h"

// Finding a coordinator, and the classic group protocol.
namespace daftar::protocol {

enum class CoordinatorType : std::int8_t { kGroup = 0, kTransaction = 1, kShare = 2 };

struct FindCoordinatorResponse;
struct JoinGroupResponse;
struct SyncGroupResponse;
struct HeartbeatResponse;
struct LeaveGroupResponse;

struct FindCoordinatorRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kFindCoordinator, .name = "FindCoordinator", .versions = {0, 6}, .flexible_from = 3};
  using Response = FindCoordinatorResponse;

  std::string key;
  CoordinatorType key_type = CoordinatorType::kGroup;
  std::vector<std::string> coordinator_keys;

  static void fields(auto& wire, auto& self) {
    wire.until(3, self.key);
    wire.since(1, self.key_type);
    wire.since(4, self.coordinator_keys);
  }
};

struct FindCoordinatorResponse {
  struct Coordinator {
    std::string key;
    std::int32_t node_id = -1;
    std::string host;
    std::int32_t port = -1;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) {
      wire(self.key, self.node_id, self.host, self.port, self.error, self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::int32_t node_id = -1;
  std::string host;
  std::int32_t port = -1;
  std::vector<Coordinator> coordinators;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire.until(3, self.error);
    wire.between(1, 3, self.error_message);
    wire.until(3, self.node_id, self.host, self.port);
    wire.since(4, self.coordinators);
  }
};

struct JoinGroupRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kJoinGroup, .name = "JoinGroup", .versions = {0, 9}, .flexible_from = 6};
  using Response = JoinGroupResponse;

  struct Protocol {
    std::string name;
    Bytes metadata;

    static void fields(auto& wire, auto& self) {
      wire(self.name);
      wire.bytes(self.metadata);
    }
  };

  std::string group_id;
  std::int32_t session_timeout_ms = 0;
  std::int32_t rebalance_timeout_ms = -1;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::string protocol_type;
  std::vector<Protocol> protocols;
  std::optional<std::string> reason;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.session_timeout_ms);
    wire.since(1, self.rebalance_timeout_ms);
    wire(self.member_id);
    wire.since(5, self.group_instance_id);
    wire(self.protocol_type, self.protocols);
    wire.since(8, self.reason);
  }
};

struct JoinGroupResponse {
  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    Bytes metadata;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id);
      wire.since(5, self.group_instance_id);
      wire.bytes(self.metadata);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::int32_t generation_id = -1;
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  std::string leader;
  bool skip_assignment = false;
  std::string member_id;
  std::vector<Member> members;

  static void fields(auto& wire, auto& self) {
    wire.since(2, self.throttle_time_ms);
    wire(self.error, self.generation_id);
    wire.since(7, self.protocol_type);
    wire.nullable_since(7, self.protocol_name);
    wire(self.leader);
    wire.since(9, self.skip_assignment);
    wire(self.member_id, self.members);
  }
};

struct SyncGroupRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kSyncGroup, .name = "SyncGroup", .versions = {0, 5}, .flexible_from = 4};
  using Response = SyncGroupResponse;

  struct Assignment {
    std::string member_id;
    Bytes assignment;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id);
      wire.bytes(self.assignment);
    }
  };

  std::string group_id;
  std::int32_t generation_id = 0;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  std::vector<Assignment> assignments;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.generation_id, self.member_id);
    wire.since(3, self.group_instance_id);
    wire.since(5, self.protocol_type, self.protocol_name);
    wire(self.assignments);
  }
};

struct SyncGroupResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  Bytes assignment;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire(self.error);
    wire.since(5, self.protocol_type, self.protocol_name);
    wire.bytes(self.assignment);
  }
};

struct HeartbeatRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kHeartbeat, .name = "Heartbeat", .versions = {0, 4}, .flexible_from = 4};
  using Response = HeartbeatResponse;

  std::string group_id;
  std::int32_t generation_id = 0;
  std::string member_id;
  std::optional<std::string> group_instance_id;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.generation_id, self.member_id);
    wire.since(3, self.group_instance_id);
  }
};

struct HeartbeatResponse {
  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire(self.error);
  }
};

struct LeaveGroupRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kLeaveGroup, .name = "LeaveGroup", .versions = {0, 5}, .flexible_from = 4};
  using Response = LeaveGroupResponse;

  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    std::optional<std::string> reason;

    static void fields(auto& wire, auto& self) {
      wire(self.member_id, self.group_instance_id);
      wire.since(5, self.reason);
    }
  };

  std::string group_id;
  std::string member_id;
  std::vector<Member> members;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id);
    wire.until(2, self.member_id);
    wire.since(3, self.members);
  }
};

struct LeaveGroupResponse {
  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    ErrorCode error = ErrorCode::kNone;

    static void fields(auto& wire, auto& self) { wire(self.member_id, self.group_instance_id, self.error); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::vector<Member> members;

  static void fields(auto& wire, auto& self) {
    wire.since(1, self.throttle_time_ms);
    wire(self.error);
    wire.since(3, self.members);
  }
};

}  // namespace daftar::protocol
