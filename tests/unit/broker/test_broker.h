#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/broker/broker.h"
#include "daftar/broker/conversation.h"
#include "daftar/protocol/codec.h"
#include "support/simulated_disk.h"
#include "support/simulation.h"
#include "support/test_records.h"
#include "support/tiny_limits.h"

namespace daftar::testing {

// The real broker on a simulated disk and clock.
class TestBroker {
 public:
  explicit TestBroker(std::uint64_t seed = 1, config::Properties settings = {});
  ~TestBroker();

  void start();
  // Each ends the process at once. Its clients must be gone first.
  void kill();
  void cut_power();
  void restart() {
    cut_power();
    start();
  }
  // Returns whether it was stored.
  bool checkpoint();

  broker::Services& services() { return broker_->services(); }
  Simulation& simulation() { return *simulation_; }

  SimulatedDisk disk;
  config::ServerConfig config;
  storage::StoreLimits limits = kTinyLimits;

 private:
  void end_process();

  std::unique_ptr<broker::Broker> broker_;
  std::unique_ptr<Simulation> simulation_;
};

// One connection to a TestBroker, through the wire format.
class TestClient final : public broker::Transport {
 public:
  explicit TestClient(TestBroker& broker);

  template <class Request, class OnReply>
  void post(const Request& request, const OnReply& on_reply,
            std::int16_t version = Request::kSpec.versions.max) {
    enqueue(protocol::encode_request(request, version, 0, "test"),
            [version, on_reply](ByteReader& in, const Buffer& owner) {
              on_reply(protocol::decode_response<Request>(in, version, owner));
            });
  }

  // Runs the broker, and lets time pass if it must, until the reply is there.
  template <class Request>
  typename Request::Response call(const Request& request,
                                  std::int16_t version = Request::kSpec.versions.max) {
    std::optional<typename Request::Response> reply;
    post(request, [&](typename Request::Response response) { reply = std::move(response); }, version);
    await_replies();
    return std::move(*reply);
  }

  std::size_t awaited() const { return awaited_.size(); }
  void await_replies();

  void send(Frame frame) override;
  void resume() override;

 private:
  using Decode = std::function<void(ByteReader&, const Buffer&)>;
  void enqueue(const Frame& request, Decode decode);

  TestBroker& broker_;
  std::shared_ptr<broker::Conversation> conversation_;
  std::deque<Bytes> unsent_;
  std::deque<Decode> awaited_;
};

// Shorthands, which throw std::runtime_error at an error that their result cannot show.
TopicId create_topic(TestClient& client, const std::string& name, std::int32_t partitions = 1,
                     const config::Properties& configs = {});
ErrorCode delete_topic(TestClient& client, const TopicId& topic);
protocol::ProduceResponse::Partition produce(TestClient& client, const TopicId& topic, ByteView batch,
                                             std::int32_t partition = 0);
protocol::FetchResponse::Partition fetch(TestClient& client, const TopicId& topic, Offset from,
                                         std::int32_t partition = 0);
Offset list_offset(TestClient& client, const std::string& topic, Timestamp time, std::int32_t partition = 0);
// As a consumer would, from an offset to the high watermark.
std::vector<TestRecord> consume(
    TestClient& client, const TopicId& topic, Offset from = {}, std::int32_t partition = 0,
    protocol::IsolationLevel isolation = protocol::IsolationLevel::kReadUncommitted);

}  // namespace daftar::testing
