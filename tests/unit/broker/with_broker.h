#pragma once

#include <gtest/gtest.h>

#include "test_broker.h"

namespace daftar::testing {

// A running broker and a client of it.
class WithBroker : public ::testing::Test {
 protected:
  WithBroker() { broker.start(); }

  TestClient& client() { return client_ ? *client_ : client_.emplace(broker); }
  void disconnect() { client_.reset(); }
  void stop() {
    disconnect();
    broker.cut_power();
  }
  void restart() {
    stop();
    broker.start();
  }
  void restart_with(const config::Properties& settings) {
    broker.config = config::with_settings(settings);
    restart();
  }
  void pass(Millis duration) { broker.simulation().advance(duration); }

  // A batch of one record, dated now.
  Bytes one(const std::string& value) { return batch_of({{"k", value, broker.simulation().wall()}}); }

  std::vector<std::optional<std::string>> values(
      const TopicId& topic, protocol::IsolationLevel isolation = protocol::IsolationLevel::kReadUncommitted,
      std::int32_t partition = 0) {
    std::vector<std::optional<std::string>> all;
    for (const TestRecord& record : consume(client(), topic, {}, partition, isolation))
      all.push_back(record.value);
    return all;
  }

  // The paths of the segments in the directories whose names begin so.
  std::vector<std::string> segments(std::string_view directory) const {
    std::vector<std::string> paths = broker.disk.files();
    std::erase_if(paths, [&](const std::string& path) {
      return !path.starts_with(directory) || !path.ends_with(".log");
    });
    return paths;
  }

  TestBroker broker;

 private:
  std::optional<TestClient> client_;
};

}  // namespace daftar::testing
