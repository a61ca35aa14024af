#pragma once

#include <map>
#include <vector>

#include "daftar/client/chunk.h"
#include "daftar/client/offsets.h"

namespace daftar::client {

// Fetches stretches of partitions from their leaders, all at once and one request ahead of its caller.
class Reader {
 public:
  static constexpr Offset kEndless{INT64_MAX};

  Reader(Cluster& cluster, protocol::IsolationLevel isolation);

  // `until` is the first offset that is not wanted.
  void add(const TopicPartition& partition, Offset from, Offset until = kEndless);
  void clear();

  // What has come by the deadline, or by the time that the descriptor `wake` is readable.
  std::vector<Chunk> poll(Deadline deadline, int wake = -1);
  // Whether every stretch has been returned to its end.
  bool done() const { return stretches_.empty(); }

 private:
  struct Stretch {
    Offset next;
    Offset until;
    bool asked = false;  // Whether a fetch in flight names it.
  };

  struct Line {
    std::unique_ptr<Connection> connection;
    Partitions asked;
    Deadline overdue;
  };

  void ask();
  void send_fetch(NodeId leader, Line& line, Partitions partitions);
  void take_reply(Line& line);
  void take(TopicPartition partition, protocol::FetchResponse::Partition fetched);
  void hang_up();

  Cluster& cluster_;
  protocol::IsolationLevel isolation_;
  Patience patience_;
  std::map<TopicPartition, Stretch> stretches_;
  std::map<NodeId, Line> lines_;
  std::vector<Chunk> arrived_;
  std::size_t fetches_ = 0;
};

}  // namespace daftar::client
