#include "producer.h"

#include "daftar/client/events.h"
#include "daftar/protocol/produce.h"
#include "daftar/record/builder.h"

namespace daftar::load {
namespace {

using protocol::ProduceRequest;
using record::BatchHeader;

std::vector<Bytes> build_batches(ScratchTopic& topic, const ProduceShape& shape, std::int32_t number) {
  protocol::InitProducerIdResponse identity;
  await_ok("InitProducerId", [&] {
    identity = topic.admin().call(protocol::InitProducerIdRequest{});
    return identity.error;
  });

  const Timestamp now =
      std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch()).count();
  client::Events events{static_cast<unsigned>(number)};
  std::vector<Bytes> batches(static_cast<std::size_t>(shape.batches));
  for (Bytes& batch : batches) {
    record::BatchBuilder builder{{.attributes = raw(shape.codec),
                                  .producer = identity.producer_id,
                                  .producer_epoch = identity.producer_epoch}};
    for (std::int32_t i = 0; i < shape.records; ++i) {
      const client::Event event = events.next(shape.record_bytes);
      builder.add(now, event.key, event.value);
    }
    batch = builder.finish();
  }
  return batches;
}

ProduceRequest request_with(const std::vector<Bytes>& batches, const TopicId& topic) {
  ProduceRequest request{.acks = -1, .timeout_ms = 30'000, .topic_data = {{.topic_id = topic}}};
  for (const Bytes& batch : batches) {
    request.topic_data[0].partition_data.push_back({kMarkedIndex, Slice{.bytes = batch}});
  }
  return request;
}

void stamp_sequence(std::span<char> batch, BatchHeader header, std::uint32_t sequence) {
  header.base_sequence = static_cast<std::int32_t>(sequence & INT32_MAX);
  header.write(batch.data());
  header.crc = crc32c(ByteView{batch.data(), batch.size()}.substr(BatchHeader::kCrcEnd));
  header.write(batch.data());
}

}  // namespace

Producer::Producer(ScratchTopic& topic, const ProduceShape& shape, std::int32_t number)
    : Producer(topic, shape, number, build_batches(topic, shape, number)) {}

Producer::Producer(ScratchTopic& topic, const ProduceShape& shape, std::int32_t number,
                   const std::vector<Bytes>& batches)
    : Link(topic.target(), shape.in_flight),
      topic_(topic),
      shape_(shape),
      request_(request_with(batches, topic.id())),
      sequences_(static_cast<std::size_t>(topic.partitions())),
      next_partition_(static_cast<std::size_t>(number) * batches.size() % sequences_.size()) {
  for (const Bytes& batch : batches) {
    slots_.push_back({request_.find(kMarkedIndex), request_.find(batch), BatchHeader::read(batch.data())});
  }
}

Stencil& Producer::next_request() {
  for (const Slot& slot : slots_) {
    store_big_endian(slot.partition, static_cast<std::int32_t>(next_partition_));
    stamp_sequence(slot.batch, slot.header, sequences_[next_partition_]);
    sequences_[next_partition_] += static_cast<std::uint32_t>(shape_.records);
    if (++next_partition_ == sequences_.size()) next_partition_ = 0;
  }
  return request_;
}

std::uint64_t Producer::on_reply(ByteReader& reply) {
  const auto response = protocol::decode_response<ProduceRequest>(reply, kVersion<ProduceRequest>);
  const auto& partitions = response.responses.at(0).partition_responses;
  if (partitions.size() != slots_.size()) throw Malformed("a Produce reply leaves partitions out");
  for (const auto& partition : partitions) {
    require_ok("Produce", partition.error);
    topic_.acknowledge(partition.index, shape_.records);
  }
  return partitions.size() * static_cast<std::size_t>(shape_.records);
}

}  // namespace daftar::load
