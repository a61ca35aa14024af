#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daftar/client/cluster.h"
#include "daftar/protocol/share_fetch.h"

namespace daftar::client {

// A record that a member of a share group holds.
struct Job {
  // What the broker knows it by.
  struct Claim {
    TopicPartition partition;
    TopicId topic_id;
    Offset offset{};
    NodeId leader = -1;
    std::uint64_t session = 0;
  };

  Claim claim;
  std::int16_t attempt = 0;  // From 1.
  Timestamp timestamp = kNoTimestamp;
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  Bytes headers;  // As in record::Record.
};

// One member of a share group. It has no thread: its owner calls `keep_alive` in time.
//
// It outlasts a broker that is away, however long; only a failure that cannot pass throws.
class ShareConsumer {
 public:
  // Joins the group.
  ShareConsumer(Cluster& cluster, std::string group, std::vector<std::string> topics);
  ShareConsumer(const ShareConsumer&) = delete;
  ShareConsumer& operator=(const ShareConsumer&) = delete;
  // Gives back the jobs that it still holds and leaves, as far as the brokers can be told.
  ~ShareConsumer();

  // Sends a heartbeat if one is due, and answers with the time of the next.
  Deadline keep_alive();
  bool has_partitions() const { return !assigned_.empty(); }
  // Up to `most` jobs, which it waits about `wait` for.
  std::vector<Job> acquire(std::int32_t most, Millis wait);
  // Answers with the reason if the broker did not take it.
  std::optional<std::string> acknowledge(const Job::Claim& claim, protocol::AcknowledgeType type);
  // How long a job is held from when it is acquired or renewed.
  Millis lock_time() const { return lock_time_; }

 private:
  using PartitionId = std::pair<TopicId, std::int32_t>;

  // The broker releases a session's jobs when its connection ends.
  struct Session {
    std::unique_ptr<Connection> connection;
    std::uint64_t serial = 0;
    std::int32_t epoch = protocol::kOpenShareSession;
    std::set<PartitionId> partitions;

    std::int32_t take_epoch() { return std::exchange(epoch, epoch == INT32_MAX ? 1 : epoch + 1); }
  };

  void heartbeat();
  std::map<NodeId, std::set<PartitionId>> assigned_by_leader();
  protocol::ShareFetchResponse fetch(NodeId leader, const std::set<PartitionId>& partitions,
                                     std::int32_t most, Millis wait);
  void unpack(const protocol::ShareFetchResponse::Partition& fetched, Job::Claim claim,
              std::vector<Job>& jobs);
  // Throws Error if the broker does not take them.
  void send_acknowledgements(const Job::Claim& claim, std::vector<protocol::AcknowledgementBatch> batches);

  Cluster& cluster_;
  Patience patience_;
  std::string group_;
  std::vector<std::string> topics_;
  std::string member_id_;
  std::int32_t member_epoch_ = 0;
  Deadline next_heartbeat_;
  std::set<PartitionId> assigned_;
  std::map<TopicId, std::string> names_;
  std::map<NodeId, Session> sessions_;
  std::uint64_t sessions_opened_ = 0;
  std::size_t turn_ = 0;
  Millis lock_time_{};
};

}  // namespace daftar::client
