#pragma once

#include "daftar/partition/partition.h"

// Retention and compaction of one partition, by its topic's settings.
namespace daftar::partition {

// Where retention would move the partition's start, keeping the records from `hold` on. Nothing if it would
// not.
std::optional<Offset> retention_due(const Partition& partition, const config::TopicConfig& config,
                                    Timestamp now, std::optional<Offset> hold);

// Moves the partition's start past what has expired, but not past `hold`. The files go later, once the
// journal has committed the new start.
void apply_retention(Partition& partition, const config::TopicConfig& config, Timestamp now,
                     std::optional<Offset> hold);

// Forgets the producers that have not written since then, and have no open transaction.
void expire_producers(Partition& partition, Timestamp idle_since);

bool compaction_due(Partition& partition, const config::TopicConfig& config, Timestamp now);

// Runs a pass on the workers, and then calls `done` there. A checkpoint must lie between two passes: the
// first forgets aborted transactions, and only when that is durable may the second remove their markers.
void compact(const std::shared_ptr<Partition>& partition, const config::TopicConfig& config,
             std::size_t memory_bytes, Task done);

}  // namespace daftar::partition
