#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/log.h"

// The settings as components receive them: plain, checked values. Names, bounds and defaults are in the one
// table of settings, which fills these in.
namespace daftar::config {

enum class Durability { kDisk, kOs };
enum class TimestampType { kCreateTime, kLogAppendTime };
enum class Compression { kProducer, kUncompressed, kGzip, kSnappy, kLz4, kZstd };

struct CleanupPolicy {
  bool remove = false;  // `delete`
  bool compact = false;
  bool operator==(const CleanupPolicy&) const = default;
};

// One topic's settings: its own overrides laid over the broker's. A negative retention means no limit.
struct TopicConfig {
  CleanupPolicy cleanup_policy;
  std::int64_t retention_ms{};
  std::int64_t retention_bytes{};
  std::int64_t segment_bytes{};
  std::int64_t segment_ms{};
  std::int64_t max_message_bytes{};
  std::int64_t max_decompressed_message_bytes{};
  Compression compression_type{};
  std::int64_t compression_gzip_level{};
  std::int64_t compression_lz4_level{};
  std::int64_t compression_zstd_level{};
  TimestampType message_timestamp_type{};
  std::int64_t message_timestamp_before_max_ms{};
  std::int64_t message_timestamp_after_max_ms{};
  std::int64_t delete_retention_ms{};
  std::int64_t min_compaction_lag_ms{};
  std::int64_t max_compaction_lag_ms{};
  double min_cleanable_dirty_ratio{};
  Durability durability{};
  std::int32_t max_producers{};  // daftar.max.producers.per.partition, which only the broker sets.
  bool takes_dead_letters{};     // errors.deadletterqueue.group.enable
  bool operator==(const TopicConfig&) const = default;
};

enum class IsolationLevel { kReadUncommitted, kReadCommitted };

// Where a share group starts in a partition that is new to it.
struct OffsetReset {
  enum class To { kLatest, kEarliest, kAge };
  To to = To::kLatest;
  Millis age{};
};

// One group's settings: its own overrides laid over the broker's.
struct GroupConfig {
  Millis consumer_session_timeout{};
  Millis consumer_heartbeat_interval{};
  Millis consumer_assignment_interval{};

  Millis share_session_timeout{};
  Millis share_heartbeat_interval{};
  Millis share_assignment_interval{};
  Millis share_lock_duration{};
  std::int32_t share_delivery_limit{};
  std::int32_t share_max_locks{};
  bool share_renew_enable{};
  OffsetReset share_offset_reset;
  IsolationLevel share_isolation{};

  std::optional<std::string>
      dead_letter_topic;  // Empty turns dead letters off; without it, the default name.
  bool dead_letter_copies_record{};

  bool queue{};
  bool paused{};
  std::optional<bool> retention_hold;  // Without it, only a queue's share partitions hold retention.
  std::optional<Millis> ttl;
  Millis retry_backoff{};
  Millis retry_backoff_max{};
  bool key_order{};
  std::optional<std::int32_t> prefetch;
  std::vector<std::string> topic_priority;
};

struct BrokerConfig {
  std::int32_t node_id{};
  std::int32_t num_partitions{};
  bool auto_create_topics_enable{};
  bool delete_topic_enable{};
  std::int64_t socket_request_max_bytes{};
  std::int64_t fetch_max_bytes{};
  std::int32_t max_request_partitions{};  // max.request.partition.size.limit
  Millis connections_max_idle{};

  bool acls_enable{};
  std::vector<std::string> super_users;
  bool allow_everyone_if_no_acl_found{};
  Millis handshake_timeout{};
  std::int32_t sasl_max_receive_bytes{};
  Millis failed_login_delay{};
  Millis session_lifetime{};  // connections.max.reauth.ms
  std::int32_t max_connections{};
  std::int32_t max_connections_per_ip{};
  std::vector<std::pair<std::string, std::int32_t>> address_limits;  // max.connections.per.ip.overrides

  Millis log_retention_check_interval{};
  Millis log_cleaner_backoff{};
  std::int64_t log_cleaner_dedupe_buffer_size{};
  Millis producer_id_expiration{};
  Millis producer_id_check_interval{};

  std::int32_t offsets_topic_num_partitions{};
  std::int64_t offsets_topic_segment_bytes{};
  Millis offsets_retention{};
  Millis offsets_retention_check_interval{};
  std::int32_t offset_metadata_max_bytes{};

  std::int32_t transaction_topic_num_partitions{};
  std::int64_t transaction_topic_segment_bytes{};
  Millis transaction_max_timeout{};
  Millis transaction_abort_check_interval{};
  Millis transactional_id_expiration{};
  Millis transactional_id_check_interval{};

  Millis group_min_session_timeout{};
  Millis group_max_session_timeout{};
  Millis group_initial_rebalance_delay{};
  std::int32_t group_max_size{};
  std::int32_t group_consumer_max_size{};
  std::int32_t group_share_max_size{};
  std::int32_t max_share_sessions{};
  bool dead_letter_auto_create{};
  std::string dead_letter_prefix;

  std::int64_t journal_max_bytes{};             // daftar.journal.max.bytes
  std::int32_t event_loops{};                   // num.network.threads; 0 means one for each core allowed.
  std::int32_t max_partitions{};                // daftar.max.partitions
  std::int32_t max_groups{};                    // daftar.max.groups
  std::int32_t max_transactional_ids{};         // daftar.max.transactional.ids
  std::int64_t memory_bytes{};                  // daftar.memory.bytes; negative means by the machine.
  std::int64_t max_decompressed_batch_bytes{};  // daftar.max.decompressed.batch.bytes
  logging::Level log_level{};                   // daftar.log.level
  logging::Format log_format{};                 // daftar.log.format
  std::int64_t disk_max_bytes{};                // daftar.disk.max.bytes; negative means no limit.

  TopicConfig topic_defaults;
  GroupConfig group_defaults;
  GroupConfig group_least;  // These two bound what a group may set for itself.
  GroupConfig group_most;
};

// Every setting at its default.
BrokerConfig default_broker_config();

}  // namespace daftar::config
