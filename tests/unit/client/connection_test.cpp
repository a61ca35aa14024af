#include "daftar/client/connection.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "daftar/protocol/api_versions.h"
#include "daftar/protocol/fetch.h"
#include "daftar/protocol/membership.h"

namespace daftar::client {
namespace {

using protocol::ApiKey;
using protocol::FetchRequest;
using protocol::HeartbeatRequest;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Millis kPatient{10'000};

// A loopback port that is ours, and refuses connections until it listens.
class Port {
 public:
  Port() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(descriptor_, reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(::getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size), 0);
    number_ = ntohs(address.sin_port);
  }
  ~Port() { ::close(descriptor_); }

  std::uint16_t number() const { return number_; }
  void listen() const { EXPECT_EQ(::listen(descriptor_, 1), 0); }
  int accept() const { return ::accept(descriptor_, nullptr, nullptr); }

 private:
  int descriptor_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::uint16_t number_ = 0;
};

// Answers one client's requests with the given bytes, in turn, and hangs up on the next.
class ScriptedBroker {
 public:
  explicit ScriptedBroker(std::vector<Bytes> replies) : replies_(std::move(replies)) {
    port_.listen();
    thread_ = std::jthread([this] { serve(port_.accept()); });
  }

  Connection connect() const { return {"127.0.0.1", port_.number(), kPatient}; }

  // The client must have gone.
  std::vector<std::int16_t> versions_received() {
    thread_.join();
    return versions_;
  }

 private:
  void serve(int client) {
    for (std::size_t i = 0; receive(client) && i < replies_.size(); ++i) {
      ::send(client, replies_[i].data(), replies_[i].size(), MSG_NOSIGNAL);
    }
    ::close(client);
  }

  bool receive(int client) {
    Bytes bytes(4, '\0');
    if (::recv(client, bytes.data(), bytes.size(), MSG_WAITALL) <= 0) return false;
    bytes.resize(load_big_endian<std::uint32_t>(bytes.data()));
    ::recv(client, bytes.data(), bytes.size(), MSG_WAITALL);
    ByteReader in{bytes};
    versions_.push_back(protocol::read_request_header(in).version);
    return true;
  }

  Port port_;
  std::vector<Bytes> replies_;
  std::vector<std::int16_t> versions_;
  std::jthread thread_;
};

Bytes offer(ApiKey key, std::int16_t min, std::int16_t max) {
  return protocol::encode_response<protocol::ApiVersionsRequest>({.api_keys = {{key, min, max}}}, 0, 1)
      .flatten();
}

Bytes rebalancing(std::int16_t version) {
  return protocol::encode_response<HeartbeatRequest>({.error = ErrorCode::kRebalanceInProgress}, version, 2)
      .flatten();
}

auto fails_with(const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); }

TEST(Connection, SpeaksTheNewestVersionThatBothEndsKnow) {
  ScriptedBroker older{{offer(ApiKey::kHeartbeat, 0, 2), rebalancing(2)}};
  EXPECT_EQ(older.connect().call(HeartbeatRequest{}).error, ErrorCode::kRebalanceInProgress);
  EXPECT_THAT(older.versions_received(), testing::ElementsAre(0, 2));

  ScriptedBroker newer{{offer(ApiKey::kHeartbeat, 3, 99), rebalancing(4)}};
  EXPECT_EQ(newer.connect().call(HeartbeatRequest{}).error, ErrorCode::kRebalanceInProgress);
  EXPECT_THAT(newer.versions_received(), testing::ElementsAre(0, 4));
}

TEST(Connection, NamesAnApiThatCannotBeUsed) {
  const ScriptedBroker broker{{offer(ApiKey::kHeartbeat, 50, 60)}};
  Connection connection = broker.connect();
  EXPECT_THAT([&] { connection.call(HeartbeatRequest{}); }, fails_with("Heartbeat versions 50 to 60"));
  EXPECT_THAT([&] { connection.call(FetchRequest{}); }, fails_with("does not serve Fetch"));
}

TEST(Connection, FetchedRecordsOutliveIt) {
  const Bytes records(kMiB, 'r');
  const protocol::FetchResponse sent{.responses = {{.partitions = {{.records = {.bytes = records}}}}}};
  const ScriptedBroker broker{
      {offer(ApiKey::kFetch, 4, 18), protocol::encode_response<FetchRequest>(sent, 18, 2).flatten()}};
  const Slice received = broker.connect().call(FetchRequest{}).responses.at(0).partitions.at(0).records;
  EXPECT_NE(received.owner.data(), nullptr);
  EXPECT_TRUE(received.bytes == records);
}

TEST(Connection, SaysThatNothingListens) {
  const Port closed;
  EXPECT_THAT([&] { Connection("127.0.0.1", closed.number(), kPatient); },
              ThrowsMessage<Error>(testing::MatchesRegex("cannot connect to 127.0.0.1:[0-9]+: .*refused")));
}

TEST(Connection, GivesUpOnASilentServer) {
  const Port silent;
  silent.listen();
  EXPECT_THAT([&] { Connection("127.0.0.1", silent.number(), Millis{10}); }, fails_with("timed out"));
}

TEST(Connection, TellsAnotherProtocolFromKafkas) {
  const ScriptedBroker web{{"HTTP/1.1 400 Bad Request\r\n\r\n"}};
  EXPECT_THAT([&] { web.connect(); }, fails_with("does not answer in Kafka's protocol"));
}

TEST(Connection, RefusesAHugeReplyBeforeItArrives) {
  const ScriptedBroker broker{{Bytes{"\x7f\0\0\0\0\0\0\x01", 8}}};
  EXPECT_THAT([&] { broker.connect(); }, fails_with("over the limit"));
}

TEST(Connection, NamesAMalformedReply) {
  const ScriptedBroker broker{{offer(ApiKey::kHeartbeat, 0, 4), rebalancing(0)}};
  EXPECT_THAT([&] { broker.connect().call(HeartbeatRequest{}); }, fails_with("malformed Heartbeat reply"));
}

TEST(Connection, StaysFailedAfterALostReply) {
  const ScriptedBroker broker{{offer(ApiKey::kHeartbeat, 0, 4)}};
  Connection connection = broker.connect();
  EXPECT_THAT([&] { connection.call(HeartbeatRequest{}); }, fails_with("closed the connection"));
  EXPECT_THAT([&] { connection.call(HeartbeatRequest{}); }, fails_with("went unanswered"));
}

}  // namespace
}  // namespace daftar::client
