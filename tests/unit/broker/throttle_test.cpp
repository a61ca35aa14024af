#include <gmock/gmock.h>

#include "daftar/protocol/metadata.h"
#include "daftar/protocol/quotas.h"
#include "test_broker.h"

namespace daftar::testing {
namespace {

using namespace std::chrono_literals;

constexpr double kRate = 10'000;

class Throttling : public ::testing::Test {
 protected:
  Throttling() {
    broker.start();
    topic = create_topic(admin.emplace(broker), "orders");
  }

  void set_quota(std::string_view key, std::optional<double> rate) {
    const protocol::AlterClientQuotasRequest request{
        {{{{"user", std::nullopt}}, {{std::string{key}, rate.value_or(0), !rate}}}}};
    ASSERT_EQ(admin->call(request).entries.at(0).error, ErrorCode::kNone);
  }
  Millis write(TestClient& client) {
    return Millis{client.call(produce_request(topic, 0, batch)).throttle_time_ms};
  }
  Millis elapsed() { return broker.simulation().now().time_since_epoch(); }

  TestBroker broker;
  std::optional<TestClient> admin;
  TopicId topic;
  const Bytes batch = batch_of({{.value = std::string(10'000, 'x')}});
};

TEST_F(Throttling, AClientOverItsQuotaIsAnsweredAtOnceAndThenNotHeard) {
  set_quota(config::kProducerByteRate, kRate);
  TestClient client{broker};
  const Millis before = elapsed();
  const Millis told = write(client);
  EXPECT_EQ(elapsed(), before);
  EXPECT_NEAR(static_cast<double>(told.count()), 760, 10);
  client.call(protocol::MetadataRequest{});
  EXPECT_GE(elapsed() - before, told);
}

TEST_F(Throttling, ReconnectingGainsNothing) {
  set_quota(config::kProducerByteRate, kRate);
  const Millis before = elapsed();
  for (int request = 0; request <= 20; ++request) {
    TestClient client{broker};
    write(client);
  }
  EXPECT_NEAR(static_cast<double>((elapsed() - before).count()), 20'000, 400);
}

TEST_F(Throttling, LiftingAQuotaEndsALongWait) {
  set_quota(config::kProducerByteRate, 1);
  TestClient client{broker};
  EXPECT_GT(write(client), 2h);
  client.post(produce_request(topic, 0, batch),
              [](const auto& reply) { EXPECT_EQ(reply.throttle_time_ms, 0); });
  broker.simulation().advance(5s);
  EXPECT_EQ(client.awaited(), 1);
  set_quota(config::kProducerByteRate, std::nullopt);
  broker.simulation().advance(1s);
  EXPECT_EQ(client.awaited(), 0);
}

TEST_F(Throttling, AFetchTakesLittleAtATimeAndKeepsToItsRate) {
  for (int request = 0; request <= 20; ++request) write(*admin);
  set_quota(config::kConsumerByteRate, kRate);
  TestClient client{broker};
  const Millis before = elapsed();
  for (std::int64_t offset = 0; offset <= 20; ++offset) {
    EXPECT_EQ(records_in(fetch(client, topic, Offset{offset}).records.bytes).size(), 1);
  }
  EXPECT_NEAR(static_cast<double>((elapsed() - before).count()), 20'000, 400);
  EXPECT_EQ(write(*admin), 0ms);
}

}  // namespace
}  // namespace daftar::testing
