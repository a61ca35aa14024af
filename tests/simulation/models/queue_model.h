#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daftar/protocol/share_fetch.h"
#include "models/log_model.h"

namespace daftar::sim {

struct QueueRules {
  std::string group;
  std::vector<std::string> topics;
  Millis lock{};
  int attempts = 0;
  Millis backoff{};
  bool key_order = false;
  std::optional<int> prefetch;
  std::optional<std::int64_t> ttl_ms;
  bool is_queue = true;
};

// What the workers of one share group have been told, and may therefore demand of it.
//
// A reply shows what the broker did at some time since its request was sent. So a lock counts as live only
// while it would be even if it had been granted at the earliest such time.
class QueueModel {
 public:
  using Ack = protocol::AcknowledgeType;

  struct Lock {
    Sent* job = nullptr;
    const void* worker = nullptr;
    int attempt = 0;
    Instant until{};
    std::function<bool()> connected;
    bool given_up = false;
  };
  using LockPtr = std::shared_ptr<Lock>;

  QueueModel(World& world, Ledger& ledger, QueueRules queue_rules)
      : rules(std::move(queue_rules)), world_(world), ledger_(ledger) {}

  void delivered(const LockPtr& lock, const Moment& asked);
  void ack_sent(Lock& lock, Ack ack);
  void ack_refused(const Lock& lock, Ack ack);
  // A release in a closing request may cost no attempt.
  void ack_confirmed(Lock& lock, Ack ack, const Moment& asked, bool closing);
  bool has_time_left(const Lock& lock) const { return world_.clock().now() < lock.until; }

  // Each takes the end of the dead-letter topic at that time.
  void redrive_begins(Offset end);
  void redrive_ends(Offset end);

  // When the queue is empty: every job has been accepted or dead-lettered, once.
  void judge_ends(const std::vector<TestRecord>& letters);

  const QueueRules rules;

 private:
  struct Job {
    LockPtr lock;
    int accepts = 0;  // That were not refused, like the next.
    int rejects = 0;
    bool accepted = false;  // Under a live lock, like the next two.
    bool killed = false;
    int failed_attempt = 0;
    Timestamp backoff_end = 0;
    std::uint64_t finished_at = 0;  // When a worker was told that it is done with, one way or the other.
  };

  struct Key {
    LockPtr lock;
    std::map<Offset, std::uint64_t> first_deliveries;
  };

  // It took every letter below the first offset, and none from the second on.
  struct Redrive {
    Offset surely{};
    Offset possibly{};
  };

  std::string title(const Sent& sent) const;
  bool is_live(const LockPtr& lock) const;
  bool may_be_redriven(const Sent& sent) const { return sent.serial < redriven_below_; }
  std::optional<std::int64_t> ttl_of(const Sent& sent) const {
    return sent.ttl_ms ? sent.ttl_ms : rules.ttl_ms;
  }
  void judge_timing(const Lock& lock, const Job& job, const Moment& asked);
  void judge_exclusion(const LockPtr& lock, Job& job);
  void judge_order(const Sent& sent, const Moment& asked);
  void judge_letter(const Sent& sent, const TestRecord& letter);
  void judge_end(const Sent& sent, const std::vector<Offset>& letters);

  World& world_;
  Ledger& ledger_;
  std::map<std::int64_t, Job> jobs_;
  std::map<std::pair<const LogModel*, std::string>, Key> keys_;
  std::map<const void*, std::vector<LockPtr>> held_;
  std::vector<Redrive> redrives_;
  std::int64_t redriven_below_ = 0;  // A serial number.
};

}  // namespace daftar::sim
