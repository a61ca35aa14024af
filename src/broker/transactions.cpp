#include <algorithm>
#include <set>

#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/txn/coordinator.h"
#include "refuse_offsets.h"
#include "transaction_handlers.h"
#include "transactional_write.h"

namespace daftar::broker {
namespace {

using AddRequest = protocol::AddPartitionsToTxnRequest;
using AddResponse = protocol::AddPartitionsToTxnResponse;

txn::Claim claim_of(const auto& request) {
  return {request.transactional_id, {request.producer_id, request.producer_epoch}};
}

// PRODUCER_FENCED came with version 4 of InitProducerId and version 2 of the others.
ErrorCode for_version(ErrorCode error, const Call& call, std::int16_t fenced_from = 2) {
  return error == ErrorCode::kProducerFenced && call.version < fenced_from ? ErrorCode::kInvalidProducerEpoch
                                                                           : error;
}

txn::TopicPartition offsets_partition(const Call& call, std::string_view group) {
  return {std::string{partition::kOffsetsTopic}, call.services.groups.partition_for(group)};
}

ErrorCode add(Call& call, const txn::Claim& claim, std::span<const txn::TopicPartition> partitions) {
  return call.take(call.services.transactions.add(claim, partitions));
}

std::vector<AddResponse::Topic> add_partitions(Call& call, const AddRequest::Transaction& asked) {
  std::vector<AddResponse::Topic> answers;
  std::vector<txn::TopicPartition> partitions;
  bool all_known = true;
  for (const AddRequest::Topic& named : asked.topics) {
    const partition::TopicPtr topic = call.services.topics.find(named.name);
    answers.push_back({named.name});
    for (const std::int32_t index : named.partitions) {
      ErrorCode error = topic && topic->find(index) ? ErrorCode::kNone : ErrorCode::kUnknownTopicOrPartition;
      if (topic && topic->internal() && call.version < AddRequest::kBatchedFrom)
        error = ErrorCode::kTopicAuthorizationFailed;
      answers.back().partitions.push_back({index, error});
      all_known = all_known && error == ErrorCode::kNone;
      if (all_known) partitions.push_back({named.name, index});
    }
  }

  const txn::Claim claim = claim_of(asked);
  const bool verifies = all_known && asked.verify_only;
  ErrorCode shared = ErrorCode::kOperationNotAttempted;
  if (all_known && !verifies) shared = for_version(add(call, claim, partitions), call);
  for (AddResponse::Topic& topic : answers) {
    for (AddResponse::Partition& each : topic.partitions) {
      if (each.error != ErrorCode::kNone) continue;
      each.error =
          verifies
              ? call.take(call.services.transactions.within(claim, {topic.name, each.partition_index}, [] {}))
              : shared;
    }
  }
  return answers;
}

}  // namespace

protocol::InitProducerIdResponse handle(Call& call, const protocol::InitProducerIdRequest& request) {
  if ((request.producer_id == kNoProducer) != (request.producer_epoch == -1))
    return {.error = ErrorCode::kInvalidRequest};
  if (!request.transactional_id) {
    return {.producer_id = call.take(call.services.catalog.next_producer_id()), .producer_epoch = 0};
  }
  const txn::Claim claim{*request.transactional_id, {request.producer_id, request.producer_epoch}};
  const txn::Answer answer =
      call.take(call.services.transactions.init(claim, request.transaction_timeout_ms));
  return {.error = for_version(answer.error, call, 4),
          .producer_id = answer.producer.id,
          .producer_epoch = answer.producer.epoch};
}

AddResponse handle(Call& call, const AddRequest& request) {
  if (call.version < AddRequest::kBatchedFrom) return {.topics = add_partitions(call, request.transaction)};
  AddResponse response;
  std::set<std::string_view> seen;  // Each addition stores all of its transaction's partitions again.
  for (const AddRequest::Transaction& asked : request.transactions) {
    if (!seen.insert(asked.transactional_id).second) continue;
    response.transactions.push_back({asked.transactional_id, add_partitions(call, asked)});
  }
  return response;
}

protocol::AddOffsetsToTxnResponse handle(Call& call, const protocol::AddOffsetsToTxnRequest& request) {
  const std::array partitions{offsets_partition(call, request.group_id)};
  return {.error = for_version(add(call, claim_of(request), partitions), call)};
}

protocol::TxnOffsetCommitResponse handle(Call& call, const protocol::TxnOffsetCommitRequest& request) {
  constexpr std::int16_t kAbortableFrom = 4;
  constexpr std::int16_t kAddsItselfFrom = 5;
  const txn::Claim claim = claim_of(request);
  const std::array partitions{offsets_partition(call, request.group_id)};

  // Offsets for no partition that exists begin no transaction.
  protocol::TxnOffsetCommitResponse response = refuse_offsets(call, request, ErrorCode::kNone);
  const bool any_exists = std::ranges::any_of(response.topics, [](const auto& topic) {
    return std::ranges::any_of(topic.partitions,
                               [](const auto& each) { return each.error == ErrorCode::kNone; });
  });
  if (!any_exists) return response;

  ErrorCode error = call.version >= kAddsItselfFrom ? add(call, claim, partitions) : ErrorCode::kNone;
  if (error == ErrorCode::kNone) {
    // Only a commit that names no generation is judged by when its transaction began.
    const auto transaction = request.generation_id_or_member_epoch < 0
                                 ? call.take(call.services.transactions.describe(claim.id))
                                 : std::nullopt;
    const auto began = transaction ? std::optional{transaction->started_at} : std::nullopt;
    error = call.take(call.services.transactions.within(claim, partitions.front(), [&] {
      response = call.take(call.services.groups.stage_offsets(request, call.version, began));
    }));
  }
  if (error == ErrorCode::kNone) return response;
  return refuse_offsets(call, request, for_writer(error, call.version >= kAbortableFrom));
}

protocol::EndTxnResponse handle(Call& call, const protocol::EndTxnRequest& request) {
  constexpr std::int16_t kBumpsFrom = 5;
  const auto outcome = request.committed ? record::Outcome::kCommit : record::Outcome::kAbort;
  const txn::Answer answer = call.take(call.services.transactions.end(
      claim_of(request), outcome, txn::Generation{call.version >= kBumpsFrom}));
  return {.error = for_version(answer.error, call),
          .producer_id = answer.producer.id,
          .producer_epoch = answer.producer.epoch};
}

}  // namespace daftar::broker
