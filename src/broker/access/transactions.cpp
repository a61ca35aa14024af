#include "daftar/security/security.h"
#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

bool holds_id(Call& call, std::string_view id) {
  return call.access().grants(kWrite, acl::transactional_id(id));
}

}  // namespace

Verdict<InitProducerIdRequest> authorize(Call& call, InitProducerIdRequest& request) {
  if (request.transactional_id) {
    return only_if<InitProducerIdRequest>(holds_id(call, *request.transactional_id), kTransactionDenied);
  }
  const bool writes =
      call.services.security.allowed_on_any(call.access().caller(), kWrite, acl::ResourceType::kTopic);
  return only_if<InitProducerIdRequest>(writes || call.access().grants(kIdempotentWrite, acl::kCluster),
                                        kClusterDenied);
}

// The partitions are added all together or not at all.
Verdict<AddPartitionsToTxnRequest> authorize(Call& call, AddPartitionsToTxnRequest& request) {
  if (call.version >= AddPartitionsToTxnRequest::kBatchedFrom) {
    return only_if<AddPartitionsToTxnRequest>(call.access().grants(kClusterAction, acl::kCluster),
                                              kClusterDenied);
  }
  const bool held = holds_id(call, request.transaction.transactional_id);
  bool granted = held;
  AddPartitionsToTxnResponse refusal;
  for (const auto& [name, partitions] : request.transaction.topics) {
    auto& answers = refusal.topics.emplace_back(AddPartitionsToTxnResponse::Topic{name}).partitions;
    if (!held || !call.access().grants(kWrite, acl::topic(name))) {
      granted = false;
      deny_each(partitions, answers, held ? kTopicDenied : kTransactionDenied);
      continue;
    }
    const partition::TopicPtr topic = call.services.topics.find(name);
    for (const std::int32_t index : partitions) {
      const bool exists = topic && topic->find(index) != nullptr;
      answers.push_back(
          {index, exists ? ErrorCode::kOperationNotAttempted : ErrorCode::kUnknownTopicOrPartition});
    }
  }
  if (granted) return {};
  return {std::move(refusal)};
}

Verdict<AddOffsetsToTxnRequest> authorize(Call& call, AddOffsetsToTxnRequest& request) {
  if (!holds_id(call, request.transactional_id))
    return {denied(AddOffsetsToTxnResponse{}, kTransactionDenied)};
  return only_if<AddOffsetsToTxnRequest>(call.access().grants(kRead, acl::group(request.group_id)),
                                         kGroupDenied);
}

Verdict<EndTxnRequest> authorize(Call& call, EndTxnRequest& request) {
  return only_if<EndTxnRequest>(holds_id(call, request.transactional_id), kTransactionDenied);
}

Verdict<WriteTxnMarkersRequest> authorize(Call& call, WriteTxnMarkersRequest& request) {
  if (call.access().allows(kAlter, acl::kCluster) || call.access().grants(kClusterAction, acl::kCluster))
    return {};
  WriteTxnMarkersResponse refusal;
  for (const auto& marker : request.markers) {
    auto& topics = refusal.markers.emplace_back(WriteTxnMarkersResponse::Marker{marker.producer_id}).topics;
    for (const auto& [name, partitions] : marker.topics) {
      topics.push_back({name});
      deny_each(partitions, topics.back().partitions, kClusterDenied);
    }
  }
  return {std::move(refusal)};
}

Verdict<DescribeTransactionsRequest> authorize(Call& call, DescribeTransactionsRequest& request) {
  Verdict<DescribeTransactionsRequest> verdict = partly<DescribeTransactionsRequest>(
      request.transactional_ids, &DescribeTransactionsResponse::transaction_states,
      [&](const std::string& id) { return call.access().grants(kDescribe, acl::transactional_id(id)); },
      [](const std::string& id, auto& entry) {
        entry = {.error = kTransactionDenied, .transactional_id = id};
      });
  return and_then(std::move(verdict), [&call](DescribeTransactionsResponse& response) {
    for (auto& transaction : response.transaction_states) {
      std::erase_if(transaction.topics, [&](const auto& topic) {
        return !call.access().allows(kDescribe, acl::topic(topic.topic));
      });
    }
  });
}

Verdict<ListTransactionsRequest> authorize(Call& call, ListTransactionsRequest&) {
  return {.amend = [&call](ListTransactionsResponse& response) {
    std::erase_if(response.transaction_states, [&](const auto& transaction) {
      return !call.access().allows(kDescribe, acl::transactional_id(transaction.transactional_id));
    });
  }};
}

}  // namespace daftar::broker
