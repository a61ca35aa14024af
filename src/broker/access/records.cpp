#include "daftar/record/batch.h"
#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

bool is_transactional(const ProduceRequest& request) {
  const auto has_flag = [](const ProduceRequest::Partition& data) {
    return data.records && data.records->bytes.size() >= record::BatchHeader::kSize &&
           record::Batch::view(data.records->bytes).header.has(record::BatchHeader::kTransactional);
  };
  return request.transactional_id && std::ranges::any_of(request.topic_data, [&](const auto& topic) {
           return std::ranges::any_of(topic.partition_data, has_flag);
         });
}

}  // namespace

Verdict<ProduceRequest> authorize(Call& call, ProduceRequest& request) {
  const bool by_id = call.version >= ProduceRequest::kTopicIdsFrom;
  const bool holds_id = !is_transactional(request) ||
                        call.access().grants(kWrite, acl::transactional_id(*request.transactional_id));
  return partly<ProduceRequest>(
      request.topic_data, &ProduceResponse::responses,
      [&](const auto& topic) {
        return holds_id && grants_topic(call, kWrite, by_id, topic.name, topic.topic_id);
      },
      [&](const auto& topic, auto& entry) {
        entry = {topic.name, topic.topic_id};
        deny_each(topic.partition_data, entry.partition_responses,
                  holds_id ? kTopicDenied : kTransactionDenied);
      });
}

// A session fetches topics that its requests no longer name, and a fetch may wait while the rules change, so
// leave to read each one is the FetchSet's to ask.
Verdict<FetchRequest> authorize(Call& call, FetchRequest& request) {
  if (request.replica_id < 0 || call.access().grants(kClusterAction, acl::kCluster)) return {};
  FetchResponse refusal;
  for (const auto& topic : request.topics) {
    refusal.responses.push_back({topic.topic, topic.topic_id});
    deny_each(topic.partitions, refusal.responses.back().partitions);
  }
  return {std::move(refusal)};
}

Verdict<ListOffsetsRequest> authorize(Call& call, ListOffsetsRequest& request) {
  return partly<ListOffsetsRequest>(
      request.topics, &ListOffsetsResponse::topics,
      [&](const auto& topic) { return call.access().grants(kDescribe, acl::topic(topic.name)); },
      [](const auto& topic, auto& entry) {
        entry.name = topic.name;
        deny_each(topic.partitions, entry.partitions);
      });
}

Verdict<OffsetForLeaderEpochRequest> authorize(Call& call, OffsetForLeaderEpochRequest& request) {
  if (call.access().allows(kClusterAction, acl::kCluster)) return {};
  return partly<OffsetForLeaderEpochRequest>(
      request.topics, &OffsetForLeaderEpochResponse::topics,
      [&](const auto& topic) { return call.access().grants(kDescribe, acl::topic(topic.topic)); },
      [](const auto& topic, auto& entry) {
        entry.topic = topic.topic;
        deny_each(topic.partitions, entry.partitions);
      });
}

Verdict<DeleteRecordsRequest> authorize(Call& call, DeleteRecordsRequest& request) {
  return partly<DeleteRecordsRequest>(
      request.topics, &DeleteRecordsResponse::topics,
      [&](const auto& topic) { return call.access().grants(kDelete, acl::topic(topic.name)); },
      [](const auto& topic, auto& entry) {
        entry.name = topic.name;
        deny_each(topic.partitions, entry.partitions);
      });
}

Verdict<DescribeProducersRequest> authorize(Call& call, DescribeProducersRequest& request) {
  return partly<DescribeProducersRequest>(
      request.topics, &DescribeProducersResponse::topics,
      [&](const auto& topic) { return call.access().grants(kRead, acl::topic(topic.name)); },
      [](const auto& topic, auto& entry) {
        entry.name = topic.name;
        deny_each(topic.partition_indexes, entry.partitions);
      });
}

}  // namespace daftar::broker
