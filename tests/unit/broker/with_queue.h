#pragma once

#include <gmock/gmock.h>

#include <list>
#include <map>

#include "daftar/protocol/share_fetch.h"
#include "daftar/queue/queues.h"
#include "daftar/record/records.h"
#include "with_broker.h"

namespace daftar::testing {

using Headers = std::vector<std::pair<std::string, std::string>>;
using Values = std::vector<std::string>;

// A record as it is sent, or as a worker or a consumer gets it.
struct TestJob {
  std::string value;
  std::optional<std::string> key;
  Headers headers;
  std::optional<Timestamp> timestamp;  // By default, now.
  queue::PartitionId from;
  Offset offset{};
  int attempt = 0;
};

// A share group's member, on a connection of its own. It knows jobs by their values.
class TestWorker {
 public:
  TestWorker(TestBroker& broker, std::string group, std::string member, std::vector<std::string> topics);

  // Each answers with the values that it got.
  Values take(std::int32_t most = 500, Millis wait = {});
  void start_waiting(std::int32_t most = 500);
  Values received() { return std::exchange(received_, {}); }

  ErrorCode ack(const std::string& value,
                protocol::AcknowledgeType type = protocol::AcknowledgeType::kAccept);
  // All from the first to the last.
  ErrorCode accept_range(const std::string& first, const std::string& last);
  void close();
  void die() {
    client_.reset();
    heart_.reset();
  }
  // On a second connection, as clients do.
  void send_heartbeat();
  void close_fetch_connection() { client_.emplace(broker_); }

  const TestJob& job(const std::string& value) const { return jobs_.at(value); }

 private:
  ErrorCode post_ack(const TestJob& first, Offset last, protocol::AcknowledgeType type);
  void post_fetch(std::int32_t most, Millis wait);

  TestBroker& broker_;
  std::optional<TestClient> client_;
  std::optional<TestClient> heart_;
  std::string group_;
  std::string member_;
  std::vector<std::string> topics_;
  std::int32_t epoch_ = 0;
  Values received_;
  std::map<std::string, TestJob> jobs_;
};

// A broker with a topic `jobs`, on which the group `q` is a queue.
class WithQueue : public WithBroker {
 protected:
  WithQueue();

  void configure(const config::Properties& overrides, const std::string& group = "q");
  TestWorker& worker(const std::string& group = "q", std::vector<std::string> topics = {"jobs"});
  // Workers are gone after it.
  void crash();

  // In one batch.
  protocol::ProduceResponse::Partition send(const std::vector<TestJob>& jobs,
                                            const std::string& topic = "jobs");
  std::vector<TestJob> read(const std::string& topic, std::int32_t partition = 0);
  Values values_in(const std::string& topic, std::int32_t partition = 0);

  queue::Queues& queues() { return broker.services().queues; }
  queue::Status status(const std::string& group = "q");
  Timestamp now() { return broker.simulation().wall(); }

 private:
  std::list<TestWorker> workers_;
  int members_ = 0;
};

inline TestJob delayed(std::string value, std::int64_t delay_ms, std::optional<std::string> key = {}) {
  return {std::move(value), std::move(key), {{"daftar-delay-ms", std::to_string(delay_ms)}}};
}

}  // namespace daftar::testing
