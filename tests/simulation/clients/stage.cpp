#include "clients/stage.h"

#include "daftar/base/log.h"

namespace daftar::sim {
namespace {

// Some are large enough to bypass the journal, and some do not compress.
std::string any_value(Dice& dice) {
  std::string value(dice.below(dice.one_in(16) ? 20'000 : 200), static_cast<char>('a' + dice.below(26)));
  if (dice.one_in(3)) std::ranges::generate(value, [&] { return static_cast<char>(dice.next()); });
  return value;
}

Sent any_record(World& world, const TopicRules& rules) {
  Dice& dice = world.dice;
  Sent sent;
  sent.record.timestamp = world.clock().wall();
  if (rules.compacted || !dice.one_in(5))
    sent.record.key = fmt::format("{}.{}", dice.one_of({"sms", "mail"}), dice.below(3));
  if (!rules.compacted || !dice.one_in(6)) sent.record.value = any_value(dice);
  if (rules.has_jobs && dice.one_in(5)) sent.delay_ms = dice.below(3'000);
  if (rules.has_jobs && dice.one_in(8)) sent.ttl_ms = dice.below(dice.one_of({20, 2'000}));
  return sent;
}

}  // namespace

LogModel* Stage::any_log(const std::function<bool(const LogModel&)>& fits) {
  std::vector<LogModel*> fitting;
  for (TopicModel& topic : topics) {
    for (LogModel& log : topic.partitions) {
      if (!topic.doomed && !log.is_in_doubt() && fits(log)) fitting.push_back(&log);
    }
  }
  return fitting.empty() ? nullptr : world.dice.among(fitting);
}

TopicModel* Stage::live_topic(std::string_view name) {
  for (TopicModel& topic : topics) {
    if (!topic.doomed && topic.rules.name == name) return &topic;
  }
  return nullptr;
}

void Stage::claim(ProducerId producer) {
  demand(producer_ids.insert(producer).second, "producer id {} was handed out twice", raw(producer));
}

Batch::Batch(Stage& stage, LogModel& to, std::int64_t writer, const std::shared_ptr<Fate>& fate,
             record::BatchHeader header)
    : log(to) {
  std::vector<TestRecord> contents;
  for (int left = 1 + stage.world.dice.below(3); left > 0; --left) {
    Sent sent = any_record(stage.world, log.topic.rules);
    sent.log = &log;
    sent.writer = writer;
    sent.fate = fate;
    records.push_back(&stage.ledger.add(std::move(sent)));
    log.expect(*records.back());
    contents.push_back(records.back()->record);
  }
  if (stage.world.dice.one_in(6)) header.attributes |= raw(record::Codec::kLz4);
  bytes = testing::batch_of(contents, header);
}

protocol::ProduceRequest Batch::request() const {
  protocol::ProduceRequest request = testing::produce_request(log.topic.id, log.index, bytes);
  request.topic_data.front().name = log.topic.rules.name;
  return request;
}

ErrorCode Batch::answered(const protocol::ProduceResponse& response, Tally& tally) const {
  const auto& answer = response.responses.at(0).partition_responses.at(0);
  logging::debug("sim: record {} of {} gets offset {}, error {}", records.front()->serial, log.name,
                 raw(answer.base_offset), raw(answer.error));
  if (answer.error != ErrorCode::kNone) {
    demand(answer.base_offset == kNoOffset, "{} gave an offset with an error", log.name);
    tally.count(Event::kRefusedForSpace, answer.error == ErrorCode::kKafkaStorageError ? 1 : 0);
    return answer.error;
  }
  Offset offset = answer.base_offset;
  for (Sent* sent : records) log.place(*sent, std::exchange(offset, offset + 1));
  tally.count(Event::kAcknowledged);
  return ErrorCode::kNone;
}

}  // namespace daftar::sim
