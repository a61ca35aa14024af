#include "daftar/net/frame_reader.h"
#include "support/fuzz.h"
#include "support/story.h"
#include "unit/protocol/samples.h"

// A connection's bytes, through the real handlers, coordinators and storage.
namespace daftar::fuzz {
namespace {

class Client final : public broker::Transport {
 public:
  void send(Frame) override { answered = true; }
  void resume() override {}

  bool answered = false;
};

// Whether any request was answered.
bool converse(testing::TestBroker& broker, ByteView bytes) {
  Client client;
  const auto conversation = std::make_shared<broker::Conversation>(
      broker.services(), broker::Peer{"127.0.0.1", 1, "localhost", 9092, &broker.simulation().loop()},
      client);
  try {
    for (net::FrameReader frames{kMiB}; !bytes.empty();) {
      const std::span<char> space = frames.space();
      const std::size_t count = bytes.copy(space.data(), space.size());
      frames.received(count);
      bytes.remove_prefix(count);
      for (; frames.front(); frames.pop()) {
        if (!conversation->offer(*frames.front())) return client.answered;
        broker.simulation().advance(Millis{100});
      }
    }
  } catch (const Malformed&) {
    return false;
  }
  return client.answered;
}

// Whatever a client has had stored, the broker must start on it.
bool requests(ByteView input) {
  const auto broker = used_broker();
  broker->start();
  const bool answered = converse(*broker, input);
  broker->simulation().settle();
  broker->kill();
  try {
    broker->start();
  } catch (const Malformed&) {
    invariant(false, "what was stored can be read");
  }
  return answered;
}

// The oldest and the newest version of each request.
Seeds frames() {
  const std::vector<protocol::Sample> all = protocol::samples();
  Seeds seeds;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool outer = i == 0 || i + 1 == all.size() || all[i - 1].version + 2 != all[i + 1].version;
    if (outer && all[i].name.find(" request ") != std::string::npos)
      ByteWriter{seeds.emplace_back()}.sized(all[i].bytes);
  }
  const Bytes batch = testing::batch_of({{"key", "value"}});
  protocol::ProduceRequest produce = testing::produce_request({}, 0, batch);
  produce.topic_data[0].name = kTopic;
  seeds.push_back(protocol::encode_request(produce, 11, 1, "fuzz").flatten());
  return seeds;
}

}  // namespace

std::vector<Target> targets() { return {{"requests", requests, frames}}; }

}  // namespace daftar::fuzz
