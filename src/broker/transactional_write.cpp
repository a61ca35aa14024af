#include "transactional_write.h"

#include "daftar/group/coordinator.h"
#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"

namespace daftar::broker {

ErrorCode for_writer(ErrorCode error, bool knows_abortable) {
  if (error == ErrorCode::kProducerFenced) return ErrorCode::kInvalidProducerEpoch;
  if (error == ErrorCode::kTransactionAbortable && !knows_abortable) return ErrorCode::kInvalidTxnState;
  return error;
}

Result<Ticket> write_marker(Services& services, const txn::TopicPartition& where,
                            const record::Marker& marker) {
  const partition::TopicPtr topic = services.topics.find(where.topic);
  partition::Partition* partition = topic ? topic->find(where.partition) : nullptr;
  if (partition == nullptr) return refuse(ErrorCode::kUnknownTopicOrPartition, "no such topic or partition");
  if (where.topic == partition::kOffsetsTopic) {
    return services.groups.settle_offsets(where.partition, marker.producer,
                                          marker.outcome == record::Outcome::kCommit);
  }
  Ticket ticket{};
  return partition->end_transaction(marker, topic->config, services.environment.clock.wall(), ticket)
      .map([&] { return ticket; });
}

}  // namespace daftar::broker
