#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "consumer_records.h"
#include "daftar/base/environment.h"
#include "daftar/replay/state_log.h"
#include "steering_records.h"

// What `__consumer_offsets` holds: offsets and classic groups in Kafka's format, and the rest under kinds of
// key that Kafka does not use, which its tools skip. Each record is the whole truth about its key, so replay
// gives the same state whichever superseded records compaction has dropped.
namespace daftar::group {

struct CommittedOffset {
  Offset offset = kNoOffset;
  LeaderEpoch leader_epoch = kNoLeaderEpoch;
  std::string metadata;
  Timestamp committed_at = kNoTimestamp;
  Timestamp expires_at = kNoTimestamp;  // Set only by a commit that brought its own retention time.
};

// An offset inside a transaction that is still open.
struct StagedOffset {
  static constexpr std::int64_t kOvertaken = 0;

  CommittedOffset offset;
  // Of the offsets that are ever committed for a partition, the one that arrived last stands. A later one has
  // a higher rank, and one that has already lost to a later commit has kOvertaken.
  std::int64_t rank = kOvertaken;
};

struct StoredMember {
  std::string id;
  std::optional<std::string> instance;
  std::string client_id;
  std::string client_host;
  Millis rebalance_timeout{};
  Millis session_timeout{};
  Bytes subscription;  // Its metadata for the group's protocol.
  Bytes assignment;
};

// One generation of a classic group.
struct GroupSnapshot {
  std::string protocol_type;  // Empty until a member has joined.
  std::int32_t generation = 0;
  std::optional<std::string> protocol;
  std::optional<std::string> leader;  // Stored only along with the generation's assignment.
  Timestamp state_changed_at = kNoTimestamp;
  std::vector<StoredMember> members;
};

// A record lasts for one decision, and its key points into the request, the state or the stored bytes.
// One without a value is a tombstone.
struct OffsetRecord {
  std::string_view group;
  std::string_view topic;
  std::int32_t partition = 0;
  std::optional<CommittedOffset> value;
};

struct GroupRecord {
  std::string_view group;
  std::optional<GroupSnapshot> value;
};

struct StagedRecord {
  std::string_view group;
  std::string_view topic;
  std::int32_t partition = 0;
  ProducerId producer = kNoProducer;
  std::optional<StagedOffset> value;
};

using Record = std::variant<OffsetRecord, GroupRecord, StagedRecord, EpochRecord, ProfileRecord,
                            HoldingRecord, FenceRecord, LossRecord>;

replay::Entry encode(const Record& record);
// Nothing for a kind of key that is not known here. Throws Malformed.
std::optional<Record> decode(ByteView key, std::optional<ByteView> value);

// An upper bound on the size of an offset's key and value together. Zero if there is no offset.
std::size_t stored_size(const OffsetRecord& record);
// The same, for an offset that is kept apart from its key.
std::size_t stored_size(std::string_view group, std::string_view topic, const CommittedOffset* offset);

}  // namespace daftar::group
