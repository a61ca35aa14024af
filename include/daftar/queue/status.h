#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "daftar/base/ids.h"

namespace daftar::queue {

struct PartitionStatus {
  std::string topic;
  TopicId topic_id;
  std::int32_t partition = 0;
  Offset start{};  // Every job before it is finished.
  // Due and not yet handed out. Far back in a long backlog, where the queue has yet to read, every offset
  // counts.
  std::int64_t ready = 0;
  std::int64_t in_flight = 0;
  std::int64_t waiting = 0;         // On a delay or a backoff, or for its dead letter to be stored.
  Timestamp oldest = kNoTimestamp;  // When the first job that is ready or in flight became due.

  std::int64_t unfinished() const { return ready + in_flight + waiting; }
  void note_age(Timestamp born) {
    oldest = oldest == kNoTimestamp || born == kNoTimestamp ? std::max(oldest, born) : std::min(oldest, born);
  }
};

struct Status {
  std::string name;
  bool route = false;
  std::vector<PartitionStatus> partitions;  // By topic name and partition.
  std::int64_t workers = 0;
  std::int64_t dead = 0;          // Its own dead letters that have been neither redriven nor purged.
  std::string dead_letter_topic;  // Empty if dead letters are off. It may not exist yet.

  // The counts and the oldest job of all the partitions together.
  PartitionStatus total() const {
    PartitionStatus all;
    for (const PartitionStatus& row : partitions) {
      all.ready += row.ready;
      all.in_flight += row.in_flight;
      all.waiting += row.waiting;
      all.note_age(row.oldest);
    }
    return all;
  }
};

}  // namespace daftar::queue
