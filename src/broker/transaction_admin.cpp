#include <algorithm>
#include <map>
#include <set>

#include "daftar/group/name_pattern.h"
#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "daftar/storage/store.h"
#include "daftar/txn/coordinator.h"
#include "transaction_handlers.h"
#include "transactional_write.h"

namespace daftar::broker {
namespace {

using protocol::DescribeProducersResponse;
using protocol::DescribeTransactionsResponse;

// Kafka's, though nothing here is ever seen in the last four.
constexpr auto kStateNames =
    std::to_array<std::string_view>({"Empty", "Ongoing", "CompleteCommit", "CompleteAbort", "PrepareCommit",
                                     "PrepareAbort", "PrepareEpochFence", "Dead"});

ErrorCode write_marker_for_admin(Call& call, const txn::TopicPartition& where, const record::Marker& marker) {
  if (!call.services.store.has_room_for_records(0)) return ErrorCode::kKafkaStorageError;
  const Result<Ticket> written = write_marker(call.services, where, marker);
  call.hold_until(written.value_or(Ticket{}));
  return written ? ErrorCode::kNone : written.error().code;
}

DescribeProducersResponse::Partition describe_producers(Call& call, const partition::TopicPtr& topic,
                                                        std::int32_t index) {
  const partition::Partition* partition = topic ? topic->find(index) : nullptr;
  if (partition == nullptr) return {index, ErrorCode::kUnknownTopicOrPartition};
  DescribeProducersResponse::Partition answer{index};
  for (const auto& [id, producer] : partition->producers(call.ticket)) {
    answer.active_producers.push_back({id, producer.epoch, producer.last_sequence(), producer.last_timestamp,
                                       producer.coordinator_epoch, producer.transaction_start});
  }
  std::ranges::sort(answer.active_producers, {}, &DescribeProducersResponse::Producer::producer_id);
  return answer;
}

DescribeTransactionsResponse::Transaction describe_transaction(Call& call, const std::string& id) {
  if (id.empty()) return {ErrorCode::kInvalidRequest, id};
  const std::optional<txn::Transaction> found = call.take(call.services.transactions.describe(id));
  if (!found) return {ErrorCode::kTransactionalIdNotFound, id};
  DescribeTransactionsResponse::Transaction answer{ErrorCode::kNone,
                                                   id,
                                                   std::string{to_string(found->status)},
                                                   found->timeout_ms,
                                                   found->started_at,
                                                   found->producer.id,
                                                   found->producer.epoch};
  for (const auto& [topic, index] : found->partitions) {
    if (answer.topics.empty() || answer.topics.back().topic != topic) answer.topics.push_back({topic});
    answer.topics.back().partitions.push_back(index);
  }
  return answer;
}

}  // namespace

protocol::WriteTxnMarkersResponse handle(Call& call, const protocol::WriteTxnMarkersRequest& request) {
  protocol::WriteTxnMarkersResponse response;
  for (const auto& asked : request.markers) {
    const auto together = call.services.store.together();
    const record::Marker marker{asked.producer_id, asked.producer_epoch,
                                asked.transaction_result ? record::Outcome::kCommit : record::Outcome::kAbort,
                                asked.coordinator_epoch};
    auto& answers =
        response.markers.emplace_back(protocol::WriteTxnMarkersResponse::Marker{asked.producer_id}).topics;
    for (const auto& named : asked.topics) {
      answers.push_back({named.name});
      txn::TopicPartition where{named.name};
      for (const std::int32_t index :
           std::set(named.partition_indexes.begin(), named.partition_indexes.end())) {
        where.partition = index;
        answers.back().partitions.push_back({index, write_marker_for_admin(call, where, marker)});
      }
    }
  }
  return response;
}

DescribeProducersResponse handle(Call& call, const protocol::DescribeProducersRequest& request) {
  DescribeProducersResponse response;
  std::map<std::string_view, std::set<std::int32_t>> seen;  // Or a small request could ask for a vast reply.
  for (const auto& named : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(named.name);
    response.topics.push_back({named.name});
    auto& indexes = seen[named.name];
    for (const std::int32_t index : named.partition_indexes) {
      if (indexes.insert(index).second)
        response.topics.back().partitions.push_back(describe_producers(call, topic, index));
    }
  }
  return response;
}

DescribeTransactionsResponse handle(Call& call, const protocol::DescribeTransactionsRequest& request) {
  DescribeTransactionsResponse response;
  std::set<std::string_view> seen;
  for (const std::string& id : request.transactional_ids) {
    if (seen.insert(id).second) response.transaction_states.push_back(describe_transaction(call, id));
  }
  return response;
}

protocol::ListTransactionsResponse handle(Call& call, const protocol::ListTransactionsRequest& request) {
  protocol::ListTransactionsResponse response;
  std::set<std::string_view> states;
  for (const std::string& state : request.state_filters) {
    if (states.insert(state).second && std::ranges::count(kStateNames, state) == 0)
      response.unknown_state_filters.push_back(state);
  }
  const std::set<ProducerId> producers(request.producer_id_filters.begin(),
                                       request.producer_id_filters.end());
  std::optional<group::NamePattern> pattern;
  if (!request.transactional_id_pattern.value_or("").empty())
    pattern.emplace(*request.transactional_id_pattern);
  if (pattern && !pattern->validity()) return {.error = ErrorCode::kInvalidRegularExpression};

  const Timestamp now = call.services.environment.clock.wall();
  call.hold_until(
      call.services.transactions.each([&](const std::string& id, const txn::Transaction& transaction) {
        const std::string_view state = to_string(transaction.status);
        if (!states.empty() && !states.contains(state)) return;
        if (!producers.empty() && !producers.contains(transaction.producer.id)) return;
        if (request.duration_filter >= 0 && now - transaction.started_at <= request.duration_filter) return;
        response.transaction_states.push_back({id, transaction.producer.id, std::string{state}});
      }));
  if (pattern) {
    std::erase_if(response.transaction_states,
                  [&](const auto& each) { return !pattern->matches(each.transactional_id); });
  }
  return response;
}

}  // namespace daftar::broker
