#include <algorithm>
#include <map>
#include <set>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/partition/partition.h"
#include "daftar/storage/store.h"

// There is one log directory: the data directory.
namespace daftar::broker {
namespace {

using protocol::AlterReplicaLogDirsRequest;
using protocol::AlterReplicaLogDirsResponse;
using protocol::DescribeLogDirsRequest;
using protocol::DescribeLogDirsResponse;
using Sizes = std::vector<DescribeLogDirsResponse::Topic>;

// Those of the topic's partitions that are wanted, unless there is none.
template <class Wanted>
void add_sizes(Sizes& sizes, const partition::Topic& topic, const Wanted& wanted) {
  DescribeLogDirsResponse::Topic entry{.name = topic.name};
  for (std::int32_t index = 0; topic.find(index) != nullptr; ++index) {
    if (!wanted(index)) continue;
    entry.partitions.push_back({index, static_cast<std::int64_t>(topic.find(index)->size_in_bytes())});
  }
  if (!entry.partitions.empty()) sizes.push_back(std::move(entry));
}

Sizes sizes_of(const partition::Topics& topics, const DescribeLogDirsRequest& request) {
  Sizes sizes;
  if (!request.topics) {
    for (const partition::TopicPtr& topic : topics.all())
      add_sizes(sizes, *topic, [](std::int32_t) { return true; });
    return sizes;
  }
  std::map<std::string_view, std::set<std::int32_t>> asked;
  for (const auto& [name, partitions] : *request.topics)
    asked[name].insert(partitions.begin(), partitions.end());
  for (const auto& each : asked) {
    const partition::TopicPtr topic = topics.find(each.first);
    if (topic) add_sizes(sizes, *topic, [&](std::int32_t index) { return each.second.contains(index); });
  }
  return sizes;
}

}  // namespace

DescribeLogDirsResponse handle(Call& call, const DescribeLogDirsRequest& request) {
  const storage::VolumeSpace volume = call.services.store.volume();
  const auto on_wire = [](std::uint64_t bytes) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(bytes, INT64_MAX));
  };
  DescribeLogDirsResponse response;
  response.results.push_back({.log_dir = call.services.data_dir,
                              .topics = sizes_of(call.services.topics, request),
                              .total_bytes = on_wire(volume.capacity),
                              .usable_bytes = on_wire(volume.available)});
  return response;
}

// As in Kafka, a partition that is named again is answered once, for the last directory.
AlterReplicaLogDirsResponse handle(Call& call, const AlterReplicaLogDirsRequest& request) {
  std::map<std::string_view, std::map<std::int32_t, ErrorCode>> outcomes;
  for (const auto& [path, topics] : request.dirs) {
    const bool ours = path == call.services.data_dir;
    for (const auto& [name, partitions] : topics) {
      if (partitions.empty()) continue;
      const partition::TopicPtr topic = call.services.topics.find(name);
      auto& errors = outcomes[name];
      for (const std::int32_t index : partitions) {
        const ErrorCode in_place =
            has_partition(topic, index) ? ErrorCode::kNone : ErrorCode::kUnknownTopicOrPartition;
        errors[index] = ours ? in_place : ErrorCode::kLogDirNotFound;
      }
    }
  }
  AlterReplicaLogDirsResponse response;
  for (const auto& [name, errors] : outcomes) {
    auto& entry = response.results.emplace_back(AlterReplicaLogDirsResponse::Topic{std::string{name}});
    for (const auto& [index, error] : errors) entry.partitions.push_back({index, error});
  }
  return response;
}

}  // namespace daftar::broker
