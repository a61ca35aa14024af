#pragma once

#include "daftar/base/buffer.h"
#include "daftar/protocol/message.h"

// Taking records as a member of a share group (KIP-932), and saying what became of them.
namespace daftar::protocol {

// A share session's two special epochs. Between them, each fetch or acknowledgement counts one up.
inline constexpr std::int32_t kOpenShareSession = 0;
inline constexpr std::int32_t kCloseShareSession = -1;

enum class AcknowledgeType : std::int8_t { kGap = 0, kAccept = 1, kRelease = 2, kReject = 3, kRenew = 4 };

// Whether a fetch may be given more than `max_records`, so that it ends where a batch does.
enum class AcquireMode : std::int8_t { kBatchOptimized = 0, kRecordLimit = 1 };

struct AcknowledgementBatch {
  Offset first_offset{};
  Offset last_offset{};                            // Inclusive.
  std::vector<AcknowledgeType> acknowledge_types;  // One for the whole range, or one for each offset.

  static void fields(auto& wire, auto& self) {
    wire(self.first_offset, self.last_offset, self.acknowledge_types);
  }
};

// Where a client that asked the wrong broker should turn. Only read beside an error that says so.
struct CurrentLeader {
  std::int32_t leader_id = 0;
  LeaderEpoch leader_epoch{};

  static void fields(auto& wire, auto& self) { wire(self.leader_id, self.leader_epoch); }
};

struct NodeEndpoint {
  std::int32_t node_id = 0;
  std::string host;
  std::int32_t port = 0;
  std::optional<std::string> rack;

  static void fields(auto& wire, auto& self) { wire(self.node_id, self.host, self.port, self.rack); }
};

struct ShareFetchResponse;
struct ShareAcknowledgeResponse;

struct ShareFetchRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kShareFetch, .name = "ShareFetch", .versions = {1, 2}, .flexible_from = 0};
  using Response = ShareFetchResponse;

  struct Partition {
    std::int32_t partition_index = 0;
    std::vector<AcknowledgementBatch> acknowledgement_batches;

    static void fields(auto& wire, auto& self) { wire(self.partition_index, self.acknowledgement_batches); }
  };

  struct Topic {
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { wire(self.topic_id, self.partitions); }
  };

  struct ForgottenTopic {
    TopicId topic_id;
    std::vector<std::int32_t> partitions;

    static void fields(auto& wire, auto& self) { Topic::fields(wire, self); }
  };

  std::optional<std::string> group_id;
  std::optional<std::string> member_id;
  std::int32_t share_session_epoch = kOpenShareSession;
  std::int32_t max_wait_ms = 0;
  std::int32_t min_bytes = 0;
  std::int32_t max_bytes = std::numeric_limits<std::int32_t>::max();
  std::int32_t max_records = 0;
  std::int32_t batch_size = 0;
  AcquireMode acquire_mode = AcquireMode::kBatchOptimized;
  bool is_renew_ack = false;
  std::vector<Topic> topics;  // Those that join the session, and those with acknowledgements.
  std::vector<ForgottenTopic> forgotten_topics_data;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.member_id, self.share_session_epoch, self.max_wait_ms, self.min_bytes,
         self.max_bytes, self.max_records, self.batch_size);
    wire.since(2, self.acquire_mode, self.is_renew_ack);
    wire(self.topics, self.forgotten_topics_data);
  }
};

struct ShareFetchResponse {
  struct AcquiredRecords {
    Offset first_offset{};
    Offset last_offset{};  // Inclusive.
    std::int16_t delivery_count = 0;

    static void fields(auto& wire, auto& self) {
      wire(self.first_offset, self.last_offset, self.delivery_count);
    }
  };

  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    ErrorCode acknowledge_error = ErrorCode::kNone;
    std::optional<std::string> acknowledge_error_message;
    CurrentLeader current_leader;
    Slice records;  // Whole batches, of which a client delivers only the acquired offsets.
    std::vector<AcquiredRecords> acquired_records;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error, self.error_message, self.acknowledge_error,
           self.acknowledge_error_message, self.current_leader, self.records, self.acquired_records);
    }
  };

  struct Topic {
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { ShareFetchRequest::Topic::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::int32_t acquisition_lock_timeout_ms = 0;
  std::vector<Topic> responses;
  std::vector<NodeEndpoint> node_endpoints;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.acquisition_lock_timeout_ms,
         self.responses, self.node_endpoints);
  }
};

struct ShareAcknowledgeRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kShareAcknowledge, .name = "ShareAcknowledge", .versions = {1, 2}, .flexible_from = 0};
  using Response = ShareAcknowledgeResponse;
  using Partition = ShareFetchRequest::Partition;
  using Topic = ShareFetchRequest::Topic;

  std::optional<std::string> group_id;
  std::optional<std::string> member_id;
  std::int32_t share_session_epoch = 0;
  bool is_renew_ack = false;
  std::vector<Topic> topics;

  static void fields(auto& wire, auto& self) {
    wire(self.group_id, self.member_id, self.share_session_epoch);
    wire.since(2, self.is_renew_ack);
    wire(self.topics);
  }
};

struct ShareAcknowledgeResponse {
  struct Partition {
    std::int32_t partition_index = 0;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    CurrentLeader current_leader;

    static void fields(auto& wire, auto& self) {
      wire(self.partition_index, self.error, self.error_message, self.current_leader);
    }
  };

  struct Topic {
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& wire, auto& self) { ShareFetchRequest::Topic::fields(wire, self); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::int32_t acquisition_lock_timeout_ms = 0;
  std::vector<Topic> responses;
  std::vector<NodeEndpoint> node_endpoints;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message);
    wire.since(2, self.acquisition_lock_timeout_ms);
    wire(self.responses, self.node_endpoints);
  }
};

}  // namespace daftar::protocol
