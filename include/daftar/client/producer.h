#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/client/cluster.h"
#include "daftar/protocol/produce.h"
#include "daftar/record/builder.h"

namespace daftar::client {

struct NewRecord {
  std::string_view topic;
  std::optional<std::int32_t> partition;  // Without it the key decides, and without a key, any will do.
  Timestamp timestamp = kNoTimestamp;
  std::optional<ByteView> key;
  std::optional<ByteView> value;
  ByteView headers;  // As in record::Record.
};

// An idempotent producer with acks=all. It has no thread: batches leave as they fill, and when it is told.
//
// Each partition gets its records once and in order, through lost connections and changes of leader. A
// failure that does not pass throws, and then it is of no further use.
class Producer {
 public:
  struct Settings {
    record::Codec codec = record::Codec::kNone;
    bool create_topics = false;
    // Given each batch as it was stored, with its offsets. It must not throw.
    std::function<void(const TopicPartition&, const record::Batch&)> on_stored;
  };

  Producer(Cluster& cluster, Settings settings);

  // Answers with the topic's count of partitions, or throws what its first record would.
  std::size_t prepare(std::string_view topic) { return target(topic).lanes.size(); }
  // Waits while too much is unacknowledged.
  void add(const NewRecord& record);
  // Sends what has been added, and takes the acknowledgements that have come.
  void send();
  // Returns when all that has been added is acknowledged.
  void flush();
  // Looks for new partitions, if it is time to.
  void refresh();

  std::uint64_t added() const { return added_; }
  std::uint64_t acknowledged() const { return acknowledged_; }

 private:
  struct Lane {
    TopicPartition partition;
    std::optional<record::BatchBuilder> open;
    std::uint32_t next_sequence = 0;  // Of the next record, modulo 2^31.
    std::deque<Bytes> sealed;         // Unacknowledged, oldest first.
    std::size_t in_flight = 0;        // Of those, from the front.
    bool known = false;               // Whether its leader has stored a batch of this producer.
  };

  struct Target {
    std::deque<Lane> lanes;
    std::size_t batch_bytes = 0;
    std::size_t keyless_lane = 0;
    std::size_t keyless_bytes = 0;
  };

  struct Pipe {
    std::unique_ptr<Connection> connection;
    std::deque<std::vector<Lane*>> requests;  // In flight, each with one batch of these.
  };

  Target& target(std::string_view topic);
  void add_lanes(const std::string& topic, Target& target);
  Lane& lane_for(const NewRecord& record, Target& target, std::size_t size);
  void seal(Lane& lane);
  void seal_all();
  // Sends and receives until no more than `most` bytes are unacknowledged.
  void pump(std::size_t most);
  bool transmit();
  void collect(bool wait);
  void take_reply(Pipe& pipe);
  void acknowledge(Lane& lane, const protocol::ProduceResponse::Partition& answer);
  void start_over();

  Cluster& cluster_;
  Settings settings_;
  Patience patience_;
  record::BatchHeader prototype_;
  std::map<std::string, Target, std::less<>> targets_;
  std::map<NodeId, Pipe> pipes_;
  std::vector<Lane*> backlog_;  // Those with sealed batches.
  Deadline refreshed_ = Steady::now();
  std::size_t open_bytes_ = 0;
  std::size_t sealed_bytes_ = 0;
  std::uint64_t added_ = 0;
  std::uint64_t acknowledged_ = 0;
};

}  // namespace daftar::client
