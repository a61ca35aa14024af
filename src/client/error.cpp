#include "daftar/client/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "daftar/base/ids.h"
#include "daftar/config/text.h"

namespace daftar::client {
namespace {

using enum ErrorCode;

struct Meaning {
  ErrorCode code;
  std::string_view name;
  std::string_view text;
  bool passing = false;
};

// The codes that answer this client's requests.
constexpr auto kMeanings = std::to_array<Meaning>({
    {kUnknownServerError, "UNKNOWN_SERVER_ERROR", "the broker failed; its log says why"},
    {kOffsetOutOfRange, "OFFSET_OUT_OF_RANGE", "the partition has no such offset"},
    {kCorruptMessage, "CORRUPT_MESSAGE", "a batch is damaged"},
    {kUnknownTopicOrPartition, "UNKNOWN_TOPIC_OR_PARTITION", "it does not exist", true},
    {kLeaderNotAvailable, "LEADER_NOT_AVAILABLE", "no broker leads it", true},
    {kNotLeaderOrFollower, "NOT_LEADER_OR_FOLLOWER", "its leader is changing", true},
    {kRequestTimedOut, "REQUEST_TIMED_OUT", "the broker ran out of time", true},
    {kReplicaNotAvailable, "REPLICA_NOT_AVAILABLE", "a replica is down", true},
    {kMessageTooLarge, "MESSAGE_TOO_LARGE", "a record is larger than the topic allows"},
    {kCoordinatorLoadInProgress, "COORDINATOR_LOAD_IN_PROGRESS", "its coordinator is starting", true},
    {kCoordinatorNotAvailable, "COORDINATOR_NOT_AVAILABLE", "it has no coordinator", true},
    {kNotCoordinator, "NOT_COORDINATOR", "its coordinator is changing", true},
    {kInvalidTopic, "INVALID_TOPIC_EXCEPTION", "the name is not valid, or is reserved"},
    {kRecordListTooLarge, "RECORD_LIST_TOO_LARGE", "a batch is larger than a segment"},
    {kNotEnoughReplicas, "NOT_ENOUGH_REPLICAS", "too few replicas are in sync", true},
    {ErrorCode{20}, "NOT_ENOUGH_REPLICAS_AFTER_APPEND", "too few replicas are in sync", true},
    {kIllegalGeneration, "ILLEGAL_GENERATION", "the group has moved on without this member"},
    {kInconsistentGroupProtocol, "INCONSISTENT_GROUP_PROTOCOL",
     "its members use another protocol or assignor"},
    {kInvalidGroupId, "INVALID_GROUP_ID", "the id is not valid"},
    {kUnknownMemberId, "UNKNOWN_MEMBER_ID", "the group does not know this member"},
    {kInvalidSessionTimeout, "INVALID_SESSION_TIMEOUT", "the broker does not allow this session timeout"},
    {kRebalanceInProgress, "REBALANCE_IN_PROGRESS", "the group is rebalancing"},
    {kTopicAuthorizationFailed, "TOPIC_AUTHORIZATION_FAILED", "this user lacks that right on the topic"},
    {kGroupAuthorizationFailed, "GROUP_AUTHORIZATION_FAILED", "this user lacks that right on the group"},
    {kClusterAuthorizationFailed, "CLUSTER_AUTHORIZATION_FAILED",
     "this user lacks that right on the cluster"},
    {kInvalidTimestamp, "INVALID_TIMESTAMP", "this machine's clock is too far from the broker's"},
    {kUnsupportedSaslMechanism, "UNSUPPORTED_SASL_MECHANISM", "the listener does not offer that mechanism"},
    {kIllegalSaslState, "ILLEGAL_SASL_STATE", "the listener takes no logins"},
    {kTopicAlreadyExists, "TOPIC_ALREADY_EXISTS", "it exists already"},
    {kInvalidPartitions, "INVALID_PARTITIONS", "it cannot have that many partitions"},
    {kInvalidReplicationFactor, "INVALID_REPLICATION_FACTOR", "it cannot have that many replicas"},
    {kInvalidConfig, "INVALID_CONFIG", "a config is not valid"},
    {ErrorCode{41}, "NOT_CONTROLLER", "the controller is changing", true},
    {kInvalidRequest, "INVALID_REQUEST", "the broker does not take this request"},
    {kPolicyViolation, "POLICY_VIOLATION", "the broker's policy, or the topic's cleanup.policy, forbids it"},
    {kOutOfOrderSequenceNumber, "OUT_OF_ORDER_SEQUENCE_NUMBER",
     "the broker lacks records that it acknowledged"},
    {kSecurityDisabled, "SECURITY_DISABLED", "the broker has ACLs turned off"},
    {kKafkaStorageError, "KAFKA_STORAGE_ERROR", "the broker's disk is full or failing", true},
    {kSaslAuthenticationFailed, "SASL_AUTHENTICATION_FAILED", "the user or the password is wrong"},
    {kNonEmptyGroup, "NON_EMPTY_GROUP", "it still has members"},
    {kGroupIdNotFound, "GROUP_ID_NOT_FOUND", "it does not exist"},
    {kTopicDeletionDisabled, "TOPIC_DELETION_DISABLED", "the broker has delete.topic.enable=false"},
    {kFencedLeaderEpoch, "FENCED_LEADER_EPOCH", "its leader is changing", true},
    {kUnknownLeaderEpoch, "UNKNOWN_LEADER_EPOCH", "its leader is changing", true},
    {ErrorCode{78}, "OFFSET_NOT_AVAILABLE", "its new leader is catching up", true},
    {kGroupMaxSizeReached, "GROUP_MAX_SIZE_REACHED", "it has as many members as it may"},
    {kInvalidRecord, "INVALID_RECORD", "the topic does not take such a record"},
    {kUnstableOffsetCommit, "UNSTABLE_OFFSET_COMMIT", "a transaction is committing its offsets", true},
    {kThrottlingQuotaExceeded, "THROTTLING_QUOTA_EXCEEDED", "this user is over a quota"},
    {kResourceNotFound, "RESOURCE_NOT_FOUND", "it does not exist"},
    {kUnacceptableCredential, "UNACCEPTABLE_CREDENTIAL", "the broker does not take such a credential"},
    {kUnknownTopicId, "UNKNOWN_TOPIC_ID", "the topic was deleted", true},
    {kInvalidRecordState, "INVALID_RECORD_STATE", "this worker does not hold the job"},
    {kShareSessionNotFound, "SHARE_SESSION_NOT_FOUND", "the broker has ended the session", true},
    {kInvalidShareSessionEpoch, "INVALID_SHARE_SESSION_EPOCH", "the session is out of step", true},
    {kShareSessionLimitReached, "SHARE_SESSION_LIMIT_REACHED", "the broker has too many workers", true},
});

const Meaning* meaning_of(ErrorCode error) {
  const auto found = std::ranges::find(kMeanings, error, &Meaning::code);
  return found == kMeanings.end() ? nullptr : &*found;
}

}  // namespace

bool is_passing(ErrorCode error) {
  const Meaning* meaning = meaning_of(error);
  return meaning != nullptr && meaning->passing;
}

std::string error_name(ErrorCode error) {
  const Meaning* meaning = meaning_of(error);
  return meaning != nullptr ? std::string{meaning->name} : fmt::format("error {}", raw(error));
}

std::string explain(ErrorCode error, const std::optional<std::string>& message) {
  const Meaning* meaning = meaning_of(error);
  std::string name = error_name(error);
  if (message && !message->empty()) return fmt::format("{}: {}", name, *message);
  return meaning != nullptr ? fmt::format("{}: {}", name, meaning->text) : name;
}

void require_ok(ErrorCode error, std::string_view subject, const std::optional<std::string>& message) {
  if (error == kNone) return;
  throw Refused(error, fmt::format("{}: {}", subject, explain(error, message)), is_passing(error));
}

std::string topic_subject(std::string_view name) { return fmt::format("topic {}", config::quote(name)); }

std::string group_subject(std::string_view id) { return fmt::format("group {}", config::quote(id)); }

}  // namespace daftar::client
