#include "scratch_topic.h"

#include <fmt/core.h>

#include <random>

#include "daftar/base/log.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::load {
namespace {

constexpr auto kTimeoutMs = static_cast<std::int32_t>(kPatience.count());

TopicId create(client::Connection& admin, const std::string& name, std::int32_t partitions,
               const TopicConfigs& configs) {
  protocol::CreateTopicsRequest request{.topics = {{.name = name, .num_partitions = partitions}},
                                        .timeout_ms = kTimeoutMs};
  for (const auto& [key, value] : configs) request.topics[0].configs.push_back({key, value});
  const auto created = admin.call(request).topics.at(0);
  if (created.error != ErrorCode::kNone) {
    throw std::runtime_error(fmt::format("CreateTopics failed with error {}: {}", raw(created.error),
                                         created.error_message.value_or("")));
  }
  return created.topic_id;
}

}  // namespace

ScratchTopic::ScratchTopic(Target target, std::int32_t partitions, const TopicConfigs& configs)
    : target_(std::move(target)),
      admin_(target_.host, target_.port, kPatience, {.tls = target_.tls}),
      name_(fmt::format("daftar-load-{:08x}", std::random_device{}())),
      id_(create(admin_, name_, partitions, configs)),
      acknowledged_(static_cast<std::size_t>(partitions)) {
  verify_ends();
}

ScratchTopic::~ScratchTopic() {
  try {
    const protocol::DeleteTopicsRequest request{
        .topics = {{.topic_id = id_}}, .topic_names = {name_}, .timeout_ms = kTimeoutMs};
    require_ok("DeleteTopics", admin_.call(request).responses.at(0).error);
  } catch (const std::exception& error) {
    logging::warn("topic {} is left behind: {}", name_, error.what());
  }
}

void ScratchTopic::acknowledge(std::int32_t partition, std::int32_t records) {
  Offset& end = acknowledged_.at(static_cast<std::size_t>(partition));
  end = end + records;
}

Offset ScratchTopic::acknowledged_end(std::int32_t partition) const {
  return acknowledged_.at(static_cast<std::size_t>(partition));
}

void ScratchTopic::verify_ends() {
  using protocol::ListOffsetsRequest;
  ListOffsetsRequest request{.topics = {{.name = name_}}, .timeout_ms = kTimeoutMs};
  for (std::int32_t index = 0; index < partitions(); ++index) {
    request.topics[0].partitions.push_back(
        {.partition_index = index, .timestamp = ListOffsetsRequest::kLatest});
  }
  await_ok("ListOffsets", [&] {
    const auto ends = admin_.call(request).topics.at(0).partitions;
    if (ends.size() != acknowledged_.size()) throw Malformed("a ListOffsets reply leaves partitions out");
    for (const auto& end : ends) {
      if (end.error != ErrorCode::kNone) return end.error;
      if (end.offset == acknowledged_end(end.partition_index)) continue;
      throw std::runtime_error(fmt::format("partition {} ends at {}, but {} records were acknowledged",
                                           end.partition_index, raw(end.offset),
                                           raw(acknowledged_end(end.partition_index))));
    }
    return ErrorCode::kNone;
  });
}

}  // namespace daftar::load
