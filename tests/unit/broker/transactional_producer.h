#pragma once

#include <map>
#include <string>

#include "daftar/txn/table.h"
#include "test_broker.h"

namespace daftar::testing {

// Sends what a client of either generation would. Each call returns the first error that it met.
class TransactionalProducer {
 public:
  TransactionalProducer(std::string id, txn::Generation generation)
      : id_(std::move(id)), second_(generation == txn::Generation::kSecond) {}

  // After the first time, it says who it was.
  ErrorCode init(TestClient& client);
  ErrorCode write(TestClient& client, const std::string& topic, std::int32_t partition,
                  const std::vector<TestRecord>& records);
  ErrorCode commit_offset(TestClient& client, const std::string& group, const std::string& topic,
                          Offset offset);
  ErrorCode end(TestClient& client, bool commit);

  txn::ProducerEpoch identity;

 private:
  void become(const txn::ProducerEpoch& next);

  std::string id_;
  bool second_;
  std::map<txn::TopicPartition, std::int32_t> sequences_;
  std::set<txn::TopicPartition> added_;
};

}  // namespace daftar::testing
