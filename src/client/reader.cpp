#include "daftar/client/reader.h"

#include <algorithm>

namespace daftar::client {
namespace {

using protocol::FetchRequest;

constexpr std::int16_t kFetchVersion = FetchRequest::kTopicIdsFrom - 1;
constexpr Millis kFetchWait{500};
constexpr std::int32_t kPartitionBytes = kMiB;
constexpr std::int32_t kFetchBytes = 8 * kMiB;

}  // namespace

Reader::Reader(Cluster& cluster, protocol::IsolationLevel isolation)
    : cluster_(cluster), isolation_(isolation), patience_(cluster, Patience::With::kDisconnectionsToo) {}

void Reader::add(const TopicPartition& partition, Offset from, Offset until) {
  if (from < until) stretches_.emplace(partition, Stretch{from, until});
}

void Reader::clear() {
  hang_up();
  stretches_.clear();
}

std::vector<Chunk> Reader::poll(Deadline deadline, int wake) {
  try {
    ask();
    std::vector<int> descriptors{wake};
    for (const auto& [leader, line] : lines_) {
      if (!line.asked.empty()) descriptors.push_back(line.connection->socket().descriptor());
    }
    await_readable(descriptors, deadline);
    for (auto& [leader, line] : lines_) {
      if (line.asked.empty()) continue;
      const Socket& socket = line.connection->socket();
      if (socket.readable()) {
        take_reply(line);
      } else if (Steady::now() >= line.overdue) {
        throw Disconnected(fmt::format("no reply from {}", socket.address()));
      }
    }
    ask();
  } catch (const Error&) {
    hang_up();
    // What did arrive is handed over first. A failure that lasts will come again.
    if (arrived_.empty()) patience_.bear();
  }
  return std::exchange(arrived_, {});
}

void Reader::ask() {
  Partitions unasked;
  for (const auto& [partition, stretch] : stretches_) {
    if (!stretch.asked) unasked.push_back(partition);
  }
  for (auto& [leader, partitions] : cluster_.by_leader(unasked)) {
    if (Line& line = lines_[leader]; line.asked.empty()) send_fetch(leader, line, std::move(partitions));
  }
}

void Reader::send_fetch(NodeId leader, Line& line, Partitions partitions) {
  // Only the first partition with records may pass the byte limits, so each takes its turn at the front.
  std::ranges::rotate(partitions,
                      partitions.begin() + static_cast<std::ptrdiff_t>(fetches_++ % partitions.size()));
  FetchRequest request{.max_wait_ms = static_cast<std::int32_t>(kFetchWait.count()),
                       .min_bytes = 1,
                       .max_bytes = kFetchBytes,
                       .isolation_level = isolation_};
  for (const TopicPartition& partition : partitions) {
    Stretch& stretch = stretches_.at(partition);
    stretch.asked = true;
    entry_for(partition.topic, request.topics, &FetchRequest::Topic::topic)
        .partitions.push_back({.partition = partition.index,
                               .fetch_offset = stretch.next,
                               .partition_max_bytes = kPartitionBytes});
  }
  if (!line.connection) line.connection = cluster_.dial(leader);
  line.connection->send(request, kFetchVersion);
  line.asked = std::move(partitions);
  line.overdue = Steady::now() + kFetchWait + cluster_.options().timeout;
}

void Reader::take_reply(Line& line) {
  protocol::FetchResponse reply = line.connection->receive<FetchRequest>();
  require_ok(reply.error, line.connection->socket().address());
  for (const TopicPartition& partition : std::exchange(line.asked, {}))
    stretches_.at(partition).asked = false;
  for (auto& topic : reply.responses) {
    for (auto& fetched : topic.partitions) {
      TopicPartition partition{topic.topic, fetched.partition_index};
      take(std::move(partition), std::move(fetched));
    }
  }
  patience_.relax();
}

void Reader::take(TopicPartition partition, protocol::FetchResponse::Partition fetched) {
  const auto found = stretches_.find(partition);
  if (found == stretches_.end() || found->second.asked) return;
  Stretch& stretch = found->second;
  const Offset from = stretch.next;
  if (fetched.error == ErrorCode::kOffsetOutOfRange) {
    stretch.next = locate(cluster_, {partition}, kStart).at(partition);
    if (const auto& notice = cluster_.options().notice) {
      notice(fmt::format("{} has no offset {}; going on from its start, {}", subject_of(partition), raw(from),
                         raw(stretch.next)));
    }
  } else if (fetched.error != ErrorCode::kNone) {
    require_ok(fetched.error, subject_of(partition));
  } else if (const std::vector<ByteView> batches = whole_batches(fetched.records.bytes); !batches.empty()) {
    stretch.next = std::clamp(record::Batch::view(batches.back()).header.end_offset(), from, stretch.until);
    arrived_.push_back({std::move(partition), from, stretch.next, std::move(fetched)});
  }
  if (stretch.next >= stretch.until) stretches_.erase(found);
}

void Reader::hang_up() {
  lines_.clear();
  for (auto& [partition, stretch] : stretches_) stretch.asked = false;
}

}  // namespace daftar::client
