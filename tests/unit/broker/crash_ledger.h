#pragma once

#include <map>
#include <optional>
#include <random>
#include <vector>

#include "transactional_producer.h"

namespace daftar::testing {

// The transactions of a crash run. Each writes its number to both partitions of a plain topic, to a compacted
// one under its producer's key, and as its group's offset; so one that is torn, lost or wrongly kept shows.
class CrashLedger {
 public:
  // Takes one producer one step on. The process may die in any step.
  void act(TestClient& client, std::mt19937_64& random);
  // After a restart. Throws Violation.
  void check(TestClient& client, std::mt19937_64& random);

  int committed() const;

 private:
  struct Writer {
    std::string name;
    txn::Generation generation;
    std::optional<TransactionalProducer> producer;
    std::int64_t number = 0;  // Of the transaction under way.
    int step = 0;
    bool committing = false;
    std::vector<std::int64_t> committed;
  };

  bool take_step(TestClient& client, Writer& writer, std::mt19937_64& random);
  void settle(TestClient& client, Writer& writer, std::mt19937_64& random);
  void verify(TestClient& client, Writer& writer);

  std::map<std::string, TopicId> topics_;
  std::vector<Writer> writers_{{"first", txn::Generation::kFirst}, {"second", txn::Generation::kSecond}};
};

}  // namespace daftar::testing
