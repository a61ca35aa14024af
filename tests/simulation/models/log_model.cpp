#include "models/log_model.h"

#include <ranges>

#include "daftar/storage/reader.h"

namespace daftar::sim {

LogModel::LogModel(World& world, Ledger& ledger, TopicModel& of, std::int32_t partition)
    : topic(of),
      index(partition),
      name(fmt::format("{}-{}", of.rules.name, partition)),
      world_(world),
      ledger_(ledger) {}

void LogModel::expect(Sent& sent) {
  if (topic.rules.compacted) by_key_[sent.record.key].push_back(&sent);
}

void LogModel::place(Sent& sent, Offset offset) {
  demand(sent.log == this, "record {} is in {}, where it was not sent", sent.serial, name);
  if (sent.record.offset == offset) return;
  demand(sent.record.offset == kNoOffset, "record {} is at both {} and {} of {}", sent.serial,
         raw(sent.record.offset), raw(offset), name);
  demand(placed_.emplace(offset, &sent).second, "offset {} of {} has held two records", raw(offset), name);
  sent.record.offset = offset;
  marks_.end = std::max(marks_.end, offset + 1);
  if (!sent.fate->transactional) sent.fate->settle(true, "it has an offset");

  const auto own = by_writer_.emplace(std::pair{sent.writer, sent.serial}, &sent).first;
  const auto in_order = [](const Sent* first, const Sent* second) {
    return first->writer != second->writer || first->record.offset < second->record.offset;
  };
  demand((own == by_writer_.begin() || in_order(std::prev(own)->second, &sent)) &&
             (std::next(own) == by_writer_.end() || in_order(&sent, std::next(own)->second)),
         "offset {} of {} is out of its producer's order", raw(offset), name);
}

LogModel::Reading LogModel::judge(const Fetch& fetch, const protocol::FetchResponse::Partition& reply) {
  judge_marks(fetch.known, reply);
  judge_batches(fetch.from, reply.records.bytes);
  Reading reading{.next = fetch.from};
  for (const TestRecord& found : testing::take_records(reply, reading.next)) {
    Sent& sent = ledger_.original_of(found);
    place(sent, found.offset);
    demand(found == sent.record, "offset {} of {} has changed", raw(found.offset), name);
    demand(reading.records.empty() || reading.records.back()->record.offset < found.offset,
           "a fetch of {} goes back to {}", name, raw(found.offset));
    if (fetch.committed_only)
      sent.fate->settle(true, fmt::format("offset {} of {} is read", raw(found.offset), name));
    reading.records.push_back(&sent);
  }
  const Offset limit = fetch.committed_only ? reply.last_stable_offset : reply.high_watermark;
  demand(reading.next <= std::max(limit, fetch.from), "a fetch of {} shows what lies past {}", name,
         raw(limit));
  reading.at_end = reading.next >= limit;
  demand(reading.at_end || reading.next > fetch.from, "a consumer of {} is stuck at {}", name,
         raw(fetch.from));
  judge_absences(fetch, reading);
  return reading;
}

void LogModel::judge_marks(const Marks& known, const protocol::FetchResponse::Partition& reply) {
  demand(reply.high_watermark >= known.end, "{} ends at {}, though {} was acknowledged or seen", name,
         raw(reply.high_watermark), raw(known.end) - 1);
  demand(known.stable <= reply.last_stable_offset && reply.last_stable_offset <= reply.high_watermark,
         "the last stable offset of {} went from {} to {}", name, raw(known.stable),
         raw(reply.last_stable_offset));
  marks_.end = std::max(marks_.end, reply.high_watermark);
  marks_.stable = std::max(marks_.stable, reply.last_stable_offset);
  starts_at(reply.log_start_offset, known);
}

void LogModel::judge_batches(Offset from, ByteView batches) const {
  storage::each_batch(batches, [&](const record::Batch& batch, ByteView whole) {
    const Offset base = batch.header.base_offset;
    demand(record::crc_holds(whole), "the batch at {} of {} is damaged", raw(base), name);
    demand(topic.rules.compacted || base <= from, "{} has a gap at {}", name, raw(from));
    from = batch.header.end_offset();
    return true;
  });
}

// A record that a reader was not given must have been aborted, or compacted away.
void LogModel::judge_absences(const Fetch& fetch, const Reading& reading) {
  std::set<std::optional<std::string>> keys_given;
  auto given = reading.records.begin();
  for (auto each = placed_.lower_bound(fetch.from); each != placed_.end() && each->first < reading.next;
       ++each) {
    const auto& [offset, sent] = *each;
    if (given != reading.records.end() && *given == sent) {
      if (topic.rules.compacted && sent->stands()) keys_given.insert(sent->record.key);
      ++given;
    } else if (topic.rules.compacted && (!sent->record.value || may_be_superseded(*sent))) {
      demand(sent->record.value || !sent->stands() || !keys_given.contains(sent->record.key),
             "the key that offset {} of {} deleted has come back", raw(offset), name);
      if (sent->stands() && compacted_away_.insert(offset).second)
        world_.tally.count(Event::kCompactedRecord);
    } else {
      demand(sent->fate->transactional && (fetch.committed_only || topic.rules.compacted),
             "offset {} of {} is lost", raw(offset), name);
      sent->fate->settle(false, fmt::format("offset {} of {} is skipped", raw(offset), name));
    }
  }
}

bool LogModel::may_be_superseded(const Sent& sent) const {
  return std::ranges::any_of(by_key_.at(sent.record.key) | std::views::reverse, [&](const Sent* other) {
    return (other->record.offset == kNoOffset || other->record.offset > sent.record.offset) &&
           other->fate->stands.value_or(other->fate->may_stand);
  });
}

void LogModel::starts_at(Offset start, const Marks& known) {
  demand(start >= known.start, "{} starts at {} again, after {}", name, raw(start), raw(known.start));
  const std::int64_t retention = topic.shortest_retention_ms;
  for (auto each = placed_.lower_bound(std::max(marks_.start, trim_asked_));
       each != placed_.end() && each->first < start; ++each) {
    demand(retention >= 0 && world_.clock().highest_wall() - each->second->record.timestamp > retention,
           "offset {} of {} was deleted early", raw(each->first), name);
    world_.tally.count(Event::kExpiredRecord);
  }
  marks_.start = std::max(marks_.start, start);
}

void LogModel::cut_power() { cuts_ += topic.rules.durable ? 0 : 1; }

void LogModel::ends_at(Offset end) {
  demand(end >= pinned_, "{} ends at {}, before a committed offset", name, raw(end));
  while (!placed_.empty() && placed_.rbegin()->first >= end) {
    Sent& lost = *placed_.extract(std::prev(placed_.end())).mapped();
    by_writer_.erase({lost.writer, lost.serial});
    lost.record.offset = kNoOffset;
    lost.fate->stands = false;
  }
  marks_.end = end;
  marks_.stable = std::min(marks_.stable, end);
  cuts_settled_ = cuts_;
}

}  // namespace daftar::sim
