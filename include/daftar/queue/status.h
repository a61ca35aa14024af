#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/environment.h"

namespace daftar::queue {

struct Jobs {
  // Due and not yet handed out. Far back in a long backlog, where the queue has yet to read, every offset
  // counts.
  std::int64_t ready = 0;
  std::int64_t in_flight = 0;
  std::int64_t waiting = 0;         // On a delay or a backoff, or for its dead letter to be stored.
  std::int64_t lost = 0;            // Deleted, by retention or a trim, before they were finished.
  std::optional<Timestamp> oldest;  // When the first job that is ready or in flight became due.

  std::int64_t unfinished() const { return ready + in_flight + waiting; }
  std::optional<Millis> age_at(Timestamp now) const {
    return oldest ? std::optional{Millis{std::max<Timestamp>(now - *oldest, 0)}} : std::nullopt;
  }

  void add(const Jobs& more) {
    ready += more.ready;
    in_flight += more.in_flight;
    waiting += more.waiting;
    lost += more.lost;
    if (more.oldest) oldest = std::min(oldest.value_or(*more.oldest), *more.oldest);
  }
};

struct PartitionStatus : Jobs {
  std::string topic;
  TopicId topic_id;
  std::int32_t partition = 0;
  Offset start{};  // Every job before it is finished.
};

struct Status {
  std::string name;
  bool route = false;
  std::vector<PartitionStatus> partitions;  // By topic name and partition.
  std::int64_t workers = 0;
  std::int64_t dead = 0;          // Its own dead letters that have been neither redriven nor purged.
  std::string dead_letter_topic;  // Empty if dead letters are off. It may not exist yet.
  std::string target;             // A route's.

  Jobs total() const {
    Jobs all;
    for (const PartitionStatus& row : partitions) all.add(row);
    return all;
  }

  // Leaves out what concerns the topics of which `hidden(name)` holds.
  void hide(const auto& hidden) {
    std::erase_if(partitions, [&](const PartitionStatus& row) { return hidden(row.topic); });
    if (dead_letter_topic.empty() || !hidden(dead_letter_topic)) return;
    dead_letter_topic.clear();
    dead = 0;
  }
};

}  // namespace daftar::queue
