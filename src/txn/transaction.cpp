#include "daftar/txn/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

namespace daftar::txn {
namespace {

constexpr std::int16_t kKeyVersion = 0;
constexpr std::int16_t kValueVersion = 1;

// Tagged fields. Kafka keeps the previous epoch only in memory, and its tools skip a tag that they do not
// know.
constexpr std::uint64_t kPreviousIdTag = 0;
constexpr std::uint64_t kPreviousEpochTag = 10'000;

void write_partitions(ByteWriter& out, const std::set<TopicPartition>& partitions) {
  std::map<std::string_view, std::vector<std::int32_t>> by_topic;
  for (const TopicPartition& each : partitions) by_topic[each.topic].push_back(each.partition);
  out.unsigned_varint(by_topic.size() + 1);
  for (const auto& [topic, indexes] : by_topic) {
    out.unsigned_varint(topic.size() + 1);
    out.put(topic);
    out.unsigned_varint(indexes.size() + 1);
    for (const std::int32_t index : indexes) out.write(index);
    out.unsigned_varint(0);
  }
}

std::set<TopicPartition> read_partitions(ByteReader& in) {
  std::set<TopicPartition> partitions;
  for (auto topics = in.unsigned_varint(); topics > 1; --topics) {
    const std::string topic{in.take(in.unsigned_varint() - 1)};
    for (auto count = in.unsigned_varint(); count > 1; --count)
      partitions.insert({topic, in.read<std::int32_t>()});
    in.unsigned_varint();
  }
  return partitions;
}

template <Scalar Value>
void write_tag(ByteWriter& out, std::uint64_t tag, Value value) {
  out.unsigned_varint(tag);
  out.unsigned_varint(sizeof value);
  out.write(value);
}

Bytes encode_value(const Transaction& transaction) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.write(kValueVersion);
  out.write(transaction.producer.id);
  out.write(transaction.producer.epoch);
  out.write(transaction.timeout_ms);
  out.write(transaction.status);
  write_partitions(out, transaction.partitions);
  out.write(transaction.updated_at);
  out.write(transaction.started_at);
  out.unsigned_varint(2);
  write_tag(out, kPreviousIdTag, transaction.previous.id);
  write_tag(out, kPreviousEpochTag, transaction.previous.epoch);
  return bytes;
}

Transaction decode_value(ByteReader in) {
  if (const auto version = in.read<std::int16_t>(); version != kValueVersion) {
    throw Malformed(fmt::format("a transaction is stored in unknown version {}", version));
  }
  Transaction transaction{.producer = {in.read<ProducerId>(), in.read<std::int16_t>()},
                          .timeout_ms = in.read<std::int32_t>(),
                          .status = in.read<Status>(),
                          .partitions = read_partitions(in)};
  transaction.updated_at = in.read<Timestamp>();
  transaction.started_at = in.read<Timestamp>();
  for (auto tags = in.unsigned_varint(); tags > 0; --tags) {
    const std::uint64_t tag = in.unsigned_varint();
    ByteReader field{in.take(in.unsigned_varint())};
    if (tag == kPreviousIdTag) transaction.previous.id = field.read<ProducerId>();
    if (tag == kPreviousEpochTag) transaction.previous.epoch = field.read<std::int16_t>();
  }
  return transaction;
}

}  // namespace

std::string_view to_string(Status status) {
  switch (status) {
    case Status::kOngoing:
      return "Ongoing";
    case Status::kCompleteCommit:
      return "CompleteCommit";
    case Status::kCompleteAbort:
      return "CompleteAbort";
    case Status::kEmpty:
      break;
  }
  return "Empty";
}

replay::Entry encode(const Record& record) {
  replay::Entry entry;
  ByteWriter out{entry.key};
  out.write(kKeyVersion);
  out.write(static_cast<std::int16_t>(record.id.size()));  // No string from the wire is longer.
  out.put(record.id);
  if (record.value) entry.value = encode_value(*record.value);
  return entry;
}

std::optional<Record> decode(ByteView key, std::optional<ByteView> value) {
  ByteReader in{key};
  if (in.read<std::int16_t>() != kKeyVersion) return std::nullopt;
  Record record{std::string{in.take(in.read<std::uint16_t>())}};
  if (value) record.value = decode_value(ByteReader{*value});
  return record;
}

}  // namespace daftar::txn
