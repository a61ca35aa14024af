#include "transactional_producer.h"

#include "daftar/protocol/transactions.h"

namespace daftar::testing {

void TransactionalProducer::become(const txn::ProducerEpoch& next) {
  identity = next;
  sequences_.clear();
}

ErrorCode TransactionalProducer::init(TestClient& client) {
  const auto reply = client.call(protocol::InitProducerIdRequest{id_, 60'000, identity.id, identity.epoch});
  if (reply.error != ErrorCode::kNone) return reply.error;
  become({reply.producer_id, reply.producer_epoch});
  added_.clear();
  return ErrorCode::kNone;
}

ErrorCode TransactionalProducer::write(TestClient& client, const std::string& topic, std::int32_t partition,
                                       const std::vector<TestRecord>& records) {
  if (!second_ && !added_.contains({topic, partition})) {
    const protocol::AddPartitionsToTxnRequest add{
        {id_, identity.id, identity.epoch, false, {{topic, {partition}}}}};
    const ErrorCode error = client.call(add, 3).topics.at(0).partitions.at(0).error;
    if (error != ErrorCode::kNone) return error;
    added_.insert({topic, partition});
  }
  std::int32_t& sequence = sequences_[{topic, partition}];
  const Bytes batch = batch_of(records, {.attributes = record::BatchHeader::kTransactional,
                                         .producer = identity.id,
                                         .producer_epoch = identity.epoch,
                                         .base_sequence = sequence});
  protocol::ProduceRequest request = produce_request({}, partition, batch);
  request.transactional_id = id_;
  request.topic_data[0].name = topic;
  const ErrorCode error =
      client.call(request, second_ ? 12 : 9).responses.at(0).partition_responses.at(0).error;
  if (error == ErrorCode::kNone) sequence += static_cast<std::int32_t>(records.size());
  return error;
}

ErrorCode TransactionalProducer::commit_offset(TestClient& client, const std::string& group,
                                               const std::string& topic, Offset offset) {
  if (!second_) {
    const ErrorCode error =
        client.call(protocol::AddOffsetsToTxnRequest{id_, identity.id, identity.epoch, group}).error;
    if (error != ErrorCode::kNone) return error;
  }
  const protocol::TxnOffsetCommitRequest request{.transactional_id = id_,
                                                 .group_id = group,
                                                 .producer_id = identity.id,
                                                 .producer_epoch = identity.epoch,
                                                 .topics = {{.name = topic, .partitions = {{0, offset}}}}};
  return client.call(request, second_ ? 5 : 3).topics.at(0).partitions.at(0).error;
}

ErrorCode TransactionalProducer::end(TestClient& client, bool commit) {
  const auto reply =
      client.call(protocol::EndTxnRequest{id_, identity.id, identity.epoch, commit}, second_ ? 5 : 3);
  if (reply.error != ErrorCode::kNone) return reply.error;
  if (second_) become({reply.producer_id, reply.producer_epoch});
  added_.clear();
  return ErrorCode::kNone;
}

}  // namespace daftar::testing
