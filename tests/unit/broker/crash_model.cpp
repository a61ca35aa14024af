#include "crash_model.h"

#include <algorithm>
#include <utility>

namespace daftar::testing {

std::string value_with_serial(std::int64_t serial, std::size_t size) {
  return fmt::format("{}:{}", serial, std::string(size, static_cast<char>('a' + serial % 26)));
}

void Rising::settle(std::int64_t found, std::string_view what) {
  demand(acknowledged <= found && found <= sent, "{} is {}, after {} was acknowledged and {} sent", what,
         found, acknowledged, sent);
  acknowledged = sent = found;
}

void PartitionModel::use_producer(ProducerId producer) {
  producer_ = producer;
  next_sequence_ = 0;
  producer_is_known_ = false;
}

void PartitionModel::add_batch(std::vector<TestRecord> records, record::Codec codec) {
  Bytes batch = batch_of(records, {.attributes = raw(codec),
                                   .producer = producer_,
                                   .producer_epoch = 0,
                                   .base_sequence = next_sequence_});
  next_sequence_ += static_cast<std::int32_t>(records.size());
  unanswered_.push_back({std::move(records), std::move(batch), batches_made_++});
}

void PartitionModel::answered(ByteView batch, const protocol::ProduceResponse::Partition& answer) {
  const auto sent = std::ranges::find(unanswered_, batch, &Sent::batch);
  if (sent == unanswered_.end()) return;  // It was sent twice, and this is the second answer.
  if (answer.error != ErrorCode::kNone) {
    const bool behind_a_refusal =
        answer.error == ErrorCode::kOutOfOrderSequenceNumber && sent != unanswered_.begin();
    demand(answer.error == ErrorCode::kKafkaStorageError || behind_a_refusal,
           "{} refused a batch with error {}", name_, raw(answer.error));
    demand(answer.base_offset == kNoOffset, "{} gave an offset with an error", name_);
    return;
  }
  Offset offset = answer.base_offset;
  for (TestRecord& record : sent->records) {
    record.offset = std::exchange(offset, offset + 1);
    learn(record);
  }
  unanswered_.erase(sent);
  producer_is_known_ = true;
}

void PartitionModel::learn(const TestRecord& record) {
  const auto at = known_.emplace(record.offset, record).first;
  demand(at->second == record, "offset {} of {} has held two records", raw(record.offset), name_);
  const auto serial = offsets_by_serial_.emplace(std::stoll(record.value.value()), record.offset).first;
  demand(serial->second == record.offset, "a record of {} is at both {} and {}", name_, raw(serial->second),
         raw(record.offset));
  const bool after_earlier =
      serial == offsets_by_serial_.begin() || std::prev(serial)->second < record.offset;
  const bool before_later =
      std::next(serial) == offsets_by_serial_.end() || std::next(serial)->second > record.offset;
  demand(after_earlier && before_later, "offset {} of {} is out of order", raw(record.offset), name_);
}

void PartitionModel::seen(const std::vector<TestRecord>& records) {
  for (const TestRecord& record : records) learn(record);
}

void PartitionModel::check(Offset start, Offset end, const std::vector<TestRecord>& found, Timestamp now,
                           bool power_was_cut) {
  if (!rules_.durable && power_was_cut) {
    known_.erase(known_.lower_bound(end), known_.end());
    std::erase_if(offsets_by_serial_, [&](const auto& each) { return each.second >= end; });
    unanswered_.clear();
    producer_ = kNoProducer;
  }
  demand(end >= known_end(), "{} ends at {}, though {} was acknowledged or seen", name_, raw(end),
         raw(known_end()) - 1);
  demand(commit.acknowledged <= raw(end), "a commit is beyond the end of {}", name_);

  demand(start >= start_ && raw(start) >= trim.acknowledged, "deleted records of {} came back", name_);
  for (const auto& [offset, record] : known_) {
    if (offset >= start) break;
    const bool expired = rules_.retention_ms >= 0 && now - record.timestamp > rules_.retention_ms;
    demand(expired || raw(offset) < trim.sent, "offset {} of {} was deleted early", raw(offset), name_);
  }
  known_.erase(known_.begin(), known_.lower_bound(start));
  start_ = start;
  trim.acknowledged = trim.sent = raw(start);

  seen(found);
  check_presence(start, found);
  demand(rules_.compacted || std::ssize(found) == end - start, "{} has a gap", name_);
}

void PartitionModel::check_presence(Offset start, const std::vector<TestRecord>& found) const {
  std::map<std::optional<std::string>, Offset> latest;
  for (const TestRecord& record : found) latest[record.key] = record.offset;
  for (auto each = known_.lower_bound(start); each != known_.end(); ++each) {
    const auto& [offset, record] = *each;
    const bool present = std::ranges::binary_search(found, offset, {}, &TestRecord::offset);
    demand(present || (rules_.compacted && latest[record.key] > offset), "offset {} of {} is lost",
           raw(offset), name_);
  }
}

}  // namespace daftar::testing
