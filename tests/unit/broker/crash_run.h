#pragma once

#include <memory>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "crash_ledger.h"
#include "crash_model.h"

namespace daftar::testing {

// How often a run met what it is meant to meet.
struct CrashCoverage {
  int power_cuts = 0;
  int cuts_during_recovery = 0;
  int kills = 0;
  int acknowledged_batches = 0;
  int committed_transactions = 0;
  int refused_for_space = 0;
  int topics_deleted = 0;
  int logs_with_expired_records = 0;
  int logs_with_compaction_gaps = 0;
};

// One broker's life from a seed: mixed load, a crash at some disk operation, a restart and a check, over and
// over. Throws Violation at the first broken promise.
class CrashRun {
 public:
  CrashRun(std::uint64_t seed, CrashCoverage& coverage);

  SimulatedDisk& disk() { return broker_.disk; }
  void run(int power_cuts);

 private:
  struct Topic {
    std::string name;
    PartitionRules rules;
    std::optional<TopicId> id;
    bool creating = false;  // Asked for and not answered, like the next.
    bool deleting = false;
    std::vector<PartitionModel> partitions;
  };

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  void live();
  void check();
  void check_topic(Topic& topic, std::optional<TopicId> found);
  void check_partition(Topic& topic, std::int32_t index);

  void act();
  void create(Topic& topic);
  void adopt(Topic& topic, const TopicId& id);
  void remove(Topic& topic);
  void produce_more(Topic& topic, std::int32_t index);
  void send(Topic& topic, std::int32_t index, const Bytes& batch);
  void commit(Topic& topic, std::int32_t index);
  void trim(Topic& topic, std::int32_t index);
  void follow(Topic& topic, std::int32_t index);
  void squeeze_disk();

  std::mt19937_64 random_;
  CrashCoverage& coverage_;
  TestBroker broker_;
  std::unique_ptr<TestClient> producer_;
  std::unique_ptr<TestClient> admin_;
  std::vector<Topic> topics_;
  CrashLedger ledger_;
  std::set<ProducerId> producer_ids_;
  std::int64_t next_serial_ = 0;
  bool power_was_cut_ = false;
};

}  // namespace daftar::testing
