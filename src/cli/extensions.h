#pragma once

#include <map>
#include <optional>
#include <string>

#include "daftar/client/offsets.h"

// What only Daftar does, which travels as group configs.
namespace daftar::cli {

// Whether the broker is one that has these.
bool has_extensions(client::Cluster& cluster, const std::string& group);
// Both throw Failure if it is not.
void set_extension(client::Cluster& cluster, const std::string& group, std::string_view key,
                   std::string_view value);
void seek_live(client::Cluster& cluster, const std::string& group, const client::Offsets& offsets);

// The next two yield nothing from another kind of broker, or if this user may not see the group's configs.
std::optional<bool> read_flag(client::Cluster& cluster, const std::string& group, std::string_view key);

struct Lag {
  std::int64_t records = 0;
  std::optional<Millis> behind;
  std::optional<Millis> until_retention;
  std::int64_t lost = 0;
};
struct GroupLag {
  Lag total;
  std::map<client::TopicPartition, Lag> partitions;
};
std::optional<GroupLag> read_lag(client::Cluster& cluster, const std::string& group);

struct QueueStatus {
  struct Partition {
    client::TopicPartition partition;
    Offset start{};
    std::int64_t ready = 0;
    std::int64_t in_flight = 0;
    std::int64_t waiting = 0;
    std::optional<Millis> oldest;  // Its age.
    std::int64_t lost = 0;
  };

  std::vector<Partition> partitions;
  std::int64_t workers = 0;
  std::int64_t dead = 0;
  std::string dead_letter_topic;
};
// Of a share group or a route. Throws if there is none, or the broker will not say.
QueueStatus read_queue_status(client::Cluster& cluster, const std::string& name);

}  // namespace daftar::cli
