#include "clients/clients.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

constexpr int kMostInFlight = 5;

std::shared_ptr<Fate> fate_of_next_batch(const Stage& stage) {
  return std::make_shared<Fate>(Fate{fmt::format("the batch of record {}", stage.ledger.next_serial())});
}

LogModel* any_writable_log(Stage& stage) {
  return stage.any_log([](const LogModel& log) { return log.topic.is_writable(); });
}

// Has several batches in flight, and sends each until it is acknowledged.
class IdempotentProducer {
 public:
  explicit IdempotentProducer(Stage& stage) : stage_(stage), link_(stage.world, Link::Patience::kGivesUp) {}

  Story<> live() {
    while (stage_.world.is_stormy()) {
      if (LogModel* log = any_writable_log(stage_)) co_await produce(*log);
      co_await stage_.world.pause(2 * stage_.pace);
    }
  }

 private:
  // A power cut may make a log with `os` durability forget a producer's sequence, so it then takes another
  // id.
  struct Session {
    ProducerId id = kNoProducer;
    std::int64_t writer = 0;
    std::int32_t sequence = 0;
    int cuts = 0;
  };

  Story<> produce(LogModel& log) {
    Session& session = sessions_[&log];
    if (session.id == kNoProducer || session.cuts != log.cuts()) {
      session = {.writer = stage_.ledger.new_writer(), .cuts = log.cuts()};
      const protocol::InitProducerIdRequest request;
      const auto reply = co_await link_.ask(request);
      if (!reply || !succeeded("InitProducerId", reply->error, {kCoordinatorLoadInProgress})) co_return;
      stage_.claim(session.id = reply->producer_id);
    }
    std::deque<Batch> batches;
    for (int left = 1 + stage_.world.dice.below(stage_.world.dice.one_of({1, kMostInFlight})); left > 0;
         --left) {
      batches.emplace_back(
          stage_, log, session.writer, fate_of_next_batch(stage_),
          record::BatchHeader{
              .producer = session.id, .producer_epoch = 0, .base_sequence = session.sequence});
      session.sequence += static_cast<std::int32_t>(batches.back().records.size());
    }
    while (!batches.empty() && !log.topic.doomed && session.cuts == log.cuts()) {
      co_await send_all(batches);
      if (!batches.empty()) co_await stage_.world.pause(Millis{200});
    }
  }

  // Takes off those that are acknowledged.
  Story<> send_all(std::deque<Batch>& batches) {
    std::vector<Link::Reply<protocol::ProduceRequest>> replies;
    replies.reserve(batches.size());
    for (const Batch& batch : batches) replies.push_back(link_.ask(batch.request()));
    std::size_t refused = 0;
    for (const auto& awaited : replies) {
      const auto reply = co_await awaited;
      if (!reply) co_return;
      const Batch& batch = batches[refused];
      const ErrorCode error = batch.answered(*reply, stage_.world.tally);
      if (!batch.log.topic.doomed)
        succeeded("a produce to " + batch.log.name, error,
                  {kKafkaStorageError, refused > 0 ? kOutOfOrderSequenceNumber : kNone});
      if (error == kNone && refused == 0) {
        batches.pop_front();
      } else {
        ++refused;
      }
    }
  }

  Stage& stage_;
  Link link_;
  std::map<const LogModel*, Session> sessions_;
};

Story<> produce_idempotently(Stage& stage) {
  IdempotentProducer producer{stage};
  co_await producer.live();
}

Story<> produce_plainly(Stage& stage) {
  Link link{stage.world, Link::Patience::kGivesUp};
  while (stage.world.is_stormy()) {
    co_await stage.world.pause(stage.pace);
    LogModel* log = any_writable_log(stage);
    if (log == nullptr) continue;
    const std::shared_ptr<Fate> fate = fate_of_next_batch(stage);
    const Batch batch{stage, *log, stage.ledger.new_writer(), fate};
    const protocol::ProduceRequest request = batch.request();
    const auto reply = co_await link.ask(request);
    if (!reply) continue;
    const ErrorCode error = batch.answered(*reply, stage.world.tally);
    if (!log->topic.doomed && !succeeded("a produce to " + log->name, error, {kKafkaStorageError}))
      fate->settle(false, "it was refused");
  }
}

}  // namespace

void add_idempotent_producer(Stage& stage) {
  stage.world.spawn("an idempotent producer", produce_idempotently(stage));
}
void add_plain_producer(Stage& stage) { stage.world.spawn("a producer", produce_plainly(stage)); }

}  // namespace daftar::sim
