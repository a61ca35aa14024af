#include "daftar/base/log.h"
#include "daftar/base/log_limit.h"
#include "daftar/broker/services.h"
#include "daftar/config/text.h"
#include "daftar/partition/partition.h"
#include "daftar/partition/produce_rules.h"
#include "daftar/partition/topics.h"
#include "daftar/storage/store.h"
#include "daftar/txn/coordinator.h"
#include "record_handlers.h"
#include "transactional_write.h"

namespace daftar::broker {
namespace {

using protocol::ProduceRequest;
using protocol::ProduceResponse;

// One request may keep its loop inflating only so long. The client sends the rest again.
constexpr std::size_t kMostInflatedBytes = 256 * kMiB;

constexpr std::int16_t kZstdFrom = 7;
constexpr std::int16_t kStorageErrorFrom = 4;
constexpr std::int16_t kAbortableFrom = 11;
constexpr std::int16_t kJoinsTransactionFrom = 12;

std::optional<record::Batch> unchecked(const ProduceRequest::Partition& data) {
  if (!data.records || data.records->bytes.size() < record::BatchHeader::kSize) return std::nullopt;
  return record::Batch::view(data.records->bytes);
}

// The part of a request that goes to one topic.
class TopicWriter {
 public:
  TopicWriter(Call& call, const ProduceRequest& request, const ProduceRequest::Topic& named, Timestamp now)
      : call_(call), request_(request), by_id_(call.version >= ProduceRequest::kTopicIdsFrom) {
    topic_ = by_id_ ? call.services.topics.find(named.topic_id) : call.services.topics.find(named.name);
    if (topic_) rules_ = partition::produce_rules(topic_->config, now);
    rules_.max_inflated_bytes = std::min(rules_.max_inflated_bytes, call.services.memory.largest);
    rules_.inflating = &call.services.memory.inflating;
    rules_.allow_zstd = call.version >= kZstdFrom;
  }

  // Adds the partitions that get a transactional batch, and notes whose it is.
  void list_transactional(const ProduceRequest::Topic& named, txn::Claim& claim,
                          std::vector<txn::TopicPartition>& partitions) const {
    for (const ProduceRequest::Partition& data : named.partition_data) {
      const std::optional<record::Batch> batch = unchecked(data);
      if (!batch || !batch->header.has(record::BatchHeader::kTransactional) || !target(data.index)) continue;
      claim = claim_of(batch->header);
      partitions.push_back({topic_->name, data.index});
    }
  }

  ProduceResponse::Partition write(const ProduceRequest::Partition& data, std::size_t& inflated) {
    rules_.inflated_bytes = &inflated;
    ProduceResponse::Partition answer{.index = data.index};
    std::vector<record::RecordFault> faults;
    if (auto appended = append(data, faults)) {
      answer.base_offset = appended->base_offset;
      answer.log_start_offset = appended->log_start;
      if (rules_.log_append_time) answer.log_append_time_ms = appended->max_timestamp;
    } else {
      const bool too_new =
          appended.error().code == ErrorCode::kKafkaStorageError && call_.version < kStorageErrorFrom;
      answer.error = too_new ? ErrorCode::kNotLeaderOrFollower : appended.error().code;
      if (!faults.empty() || answer.error == ErrorCode::kPolicyViolation)
        log_refusal(data.index, appended.error());
      answer.error_message = std::move(appended.error().message);
      for (auto& fault : faults) answer.record_errors.push_back({fault.index, std::move(fault.message)});
    }
    return answer;
  }

 private:
  // Most clients show only the error's code, which does not say what is wrong with which record.
  void log_refusal(std::int32_t index, const Refusal& why) const {
    static logging::Limit limit;
    if (!limit.admits(call_.services.environment.clock.now())) return;
    logging::warn("refused a batch for {}-{} from client {} at {}: {}", topic_->name, index,
                  config::quote(call_.client_id), call_.peer.address, why.message);
  }

  Result<partition::Partition*> target(std::int32_t index) const {
    if (call_.version < ProduceRequest::kOldestServed) {
      return refuse(ErrorCode::kUnsupportedVersion, "message formats older than Kafka 0.11's are not served");
    }
    if (!topic_ && by_id_) return refuse(ErrorCode::kUnknownTopicId, "no topic has that id");
    partition::Partition* partition = topic_ ? topic_->find(index) : nullptr;
    if (partition == nullptr)
      return refuse(ErrorCode::kUnknownTopicOrPartition, "no such topic or partition");
    if (request_.acks < -1 || request_.acks > 1)
      return refuse(ErrorCode::kInvalidRequiredAcks, "acks must be -1, 0 or 1");
    if (topic_->internal())
      return refuse(ErrorCode::kInvalidTopic, "only the broker writes to {}", topic_->name);
    return partition;
  }

  Result<partition::Appended> append(const ProduceRequest::Partition& data,
                                     std::vector<record::RecordFault>& faults) {
    const auto partition = target(data.index);
    if (!partition) return refusal_of(partition);
    const auto put_off = [&](const Refusal& why) {
      return (*partition)
          ->append(*unchecked(data), topic_->config, rules_.now, call_.ticket, {.not_now = why});
    };
    if (*rules_.inflated_bytes > kMostInflatedBytes && unchecked(data))
      return put_off({ErrorCode::kRequestTimedOut, "the request's earlier batches inflate to too much"});
    const auto checked =
        record::check_produced(data.records ? data.records->bytes : ByteView{}, rules_, faults);
    if (!checked && checked.error().code == ErrorCode::kRequestTimedOut) return put_off(checked.error());
    if (!checked) return refusal_of(checked);
    const record::Batch& batch = checked->batch;
    if (std::cmp_greater(batch.header.size(), topic_->config.segment_bytes)) {
      return refuse(ErrorCode::kRecordListTooLarge, "the batch is larger than the topic's segment.bytes");
    }
    partition::Admission admission;
    if (!call_.services.store.has_room_for_records(batch.header.size())) {
      admission.not_now = Refusal{ErrorCode::kKafkaStorageError,
                                  "the broker's data volume is full, or at daftar.disk.max.bytes"};
    } else if (batch.header.has(record::BatchHeader::kTransactional)) {
      return append_in_transaction(**partition, data.index, batch);
    }
    return (*partition)->append(batch, topic_->config, rules_.now, call_.ticket, admission);
  }

  Result<partition::Appended> append_in_transaction(partition::Partition& partition, std::int32_t index,
                                                    const record::Batch& batch) {
    if (!request_.transactional_id) {
      return refuse(ErrorCode::kTransactionalIdAuthorizationFailed,
                    "a transactional batch needs a transactional id");
    }
    const partition::Admission admission{
        partition::Producers::FirstSequence{call_.version >= kJoinsTransactionFrom}};
    Result<partition::Appended> appended;
    const ErrorCode error =
        call_.take(call_.services.transactions.within(claim_of(batch.header), {topic_->name, index}, [&] {
          appended = partition.append(batch, topic_->config, rules_.now, call_.ticket, admission);
        }));
    if (error == ErrorCode::kNone) return appended;
    return refuse(for_writer(error, call_.version >= kAbortableFrom), "{}",
                  error == ErrorCode::kTransactionAbortable
                      ? "the partition was not added to the transaction"
                      : "the producer no longer holds its transactional id");
  }

  txn::Claim claim_of(const record::BatchHeader& header) const {
    return {*request_.transactional_id, {header.producer, header.producer_epoch}};
  }

  Call& call_;
  const ProduceRequest& request_;
  bool by_id_;
  partition::TopicPtr topic_;
  record::ProduceRules rules_;
};

// A KIP-890 producer adds a partition to its transaction by writing to it. If that fails, so will the write.
void join_transaction(Call& call, const ProduceRequest& request, Timestamp now) {
  txn::Claim claim;
  std::vector<txn::TopicPartition> partitions;
  for (const ProduceRequest::Topic& topic : request.topic_data) {
    TopicWriter{call, request, topic, now}.list_transactional(topic, claim, partitions);
  }
  if (!partitions.empty() && call.services.store.has_room_for_state())
    call.take(call.services.transactions.add(claim, partitions));
}

}  // namespace

ProduceResponse handle(Call& call, const ProduceRequest& request) {
  const Timestamp now = call.services.environment.clock.wall();
  if (request.transactional_id && call.version >= kJoinsTransactionFrom) join_transaction(call, request, now);
  std::size_t inflated = 0;
  ProduceResponse response;
  response.responses.reserve(request.topic_data.size());
  for (const ProduceRequest::Topic& topic : request.topic_data) {
    TopicWriter writer{call, request, topic, now};
    auto& answers = response.responses.emplace_back(ProduceResponse::Topic{topic.name, topic.topic_id})
                        .partition_responses;
    answers.reserve(topic.partition_data.size());
    for (const ProduceRequest::Partition& data : topic.partition_data)
      answers.push_back(writer.write(data, inflated));
  }
  return response;
}

}  // namespace daftar::broker
