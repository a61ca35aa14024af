#pragma once

#include "daftar/broker/call.h"
#include "daftar/broker/services.h"
#include "daftar/partition/topics.h"

namespace daftar::broker {

// Refuses a whole OffsetCommit or TxnOffsetCommit. A partition that does not exist is still told so.
template <class Request>
typename Request::Response refuse_offsets(const Call& call, const Request& request, ErrorCode error) {
  const bool by_id = call.version >= Request::kTopicIdsFrom;
  typename Request::Response response;
  for (const auto& named : request.topics) {
    const auto topic =
        by_id ? call.services.topics.find(named.topic_id) : call.services.topics.find(named.name);
    const ErrorCode unknown =
        by_id && !topic ? ErrorCode::kUnknownTopicId : ErrorCode::kUnknownTopicOrPartition;
    response.topics.push_back({named.name, named.topic_id});
    for (const auto& each : named.partitions) {
      const bool exists = topic && topic->find(each.partition_index) != nullptr;
      response.topics.back().partitions.push_back({each.partition_index, exists ? error : unknown});
    }
  }
  return response;
}

}  // namespace daftar::broker
