#include "clients/calls.h"
#include "clients/clients.h"
#include "daftar/base/log.h"
#include "daftar/protocol/transactions.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

constexpr Millis kTimeout{1'500};

// Each transaction writes to a few logs, and may commit its own number as an offset of the producer's group.
// At any error the producer starts again, which aborts what it left open.
class Transactor {
 public:
  Transactor(Stage& stage, std::string id, bool bumps)
      : stage_(stage),
        world_(stage.world),
        link_(world_, Link::Patience::kGivesUp),
        id_(std::move(id)),
        bumps_(bumps) {}

  // In the calm it must get one more through, unless it vanishes and leaves one for the broker to time out.
  Story<> live() {
    for (bool done = false; !done;) {
      co_await world_.pause(2 * stage_.pace);
      if (counter_ == nullptr)
        counter_ = stage_.any_log([](const LogModel& log) { return log.topic.rules.permanent; });
      if (counter_ == nullptr) continue;
      if (!ready_) co_await start();
      if (!ready_) continue;
      const bool calm = !world_.is_stormy();
      const int losses = link_.losses();
      ready_ = co_await write();
      if (calm && world_.dice.one_in(3)) break;
      if (world_.dice.one_in(25)) co_await world_.pause(2 * kTimeout);
      if (ready_) ready_ = co_await end(calm || !world_.dice.one_in(3));
      if (!fate_->may_stand) fate_->settle(false, "its producer gave it up");
      done = calm && ready_;
      // Only a new epoch keeps a late request out of the next transaction.
      if ((!bumps_ && link_.losses() != losses) || world_.dice.one_in(15)) ready_ = false;
    }
  }

 private:
  static bool went_well(std::string_view request, ErrorCode error) {
    return succeeded(request, error,
                     {kKafkaStorageError, kCoordinatorNotAvailable, kProducerFenced, kInvalidProducerEpoch,
                      kInvalidTxnState, kTransactionAbortable});
  }

  void become(ProducerId id, std::int16_t epoch) {
    if (id != producer_) stage_.claim(id);
    producer_ = id;
    epoch_ = epoch;
    sequences_.clear();
  }

  Story<> start() {
    protocol::InitProducerIdRequest request{id_, static_cast<std::int32_t>(kTimeout.count())};
    if (!std::exchange(fenced_, false) && world_.dice.one_in(2)) {
      request.producer_id = producer_;
      request.producer_epoch = epoch_;
    }
    const auto reply = co_await link_.insist(request);
    fenced_ = reply.error == kProducerFenced;
    if (!went_well("InitProducerId", reply.error)) co_return;
    demand(reply.producer_id != producer_ || reply.producer_epoch > epoch_,
           "the epoch of {} went from {} to {}", id_, epoch_, reply.producer_epoch);
    become(reply.producer_id, reply.producer_epoch);
    const auto found = co_await committed_offset(link_, id_, *counter_);
    if (!found) co_return;
    if (staged_)
      fate_->settle(*found == Offset{number_}, fmt::format("its group's offset is {}", raw(*found)));
    if (std::exchange(staged_, false) && *fate_->stands) committed_ = Offset{number_};
    demand(*found == committed_, "the offset of {} is {}, and its last commit's is {}", id_, raw(*found),
           raw(committed_));
    ready_ = true;
  }

  Story<bool> write() {
    fate_ = std::make_shared<Fate>(Fate{fmt::format("transaction {} of {}", ++number_, id_), true, false});
    logging::debug("sim: {} begins at epoch {}", fate_->name, epoch_);
    bool well = true;
    for (int left = 1 + world_.dice.below(3); left > 0 && well; --left) {
      // The first generation knows a topic only by its name, which a new topic may have taken.
      LogModel* log = stage_.any_log([this](const LogModel& each) {
        const TopicRules& rules = each.topic.rules;
        return each.topic.is_writable() && rules.durable && (bumps_ || rules.permanent);
      });
      if (log == nullptr) break;
      if (!bumps_) well = co_await add_partition(*log);
      if (well) well = co_await produce(*log);
      co_await world_.pause(stage_.pace / 4);
    }
    if (well && !world_.dice.one_in(3)) well = co_await stage_offset();
    co_return well;
  }

  Story<bool> add_partition(const LogModel& log) {
    const protocol::AddPartitionsToTxnRequest request{
        {id_, producer_, epoch_, false, {{log.topic.rules.name, {log.index}}}}};
    const auto reply = co_await link_.insist(request, 3);
    co_return went_well("AddPartitionsToTxn", reply.topics.at(0).partitions.at(0).error);
  }

  Story<bool> produce(LogModel& log) {
    std::int32_t& sequence = sequences_[&log];
    const Batch batch{stage_,
                      log,
                      writer_,
                      fate_,
                      {.attributes = record::BatchHeader::kTransactional,
                       .producer = producer_,
                       .producer_epoch = epoch_,
                       .base_sequence = sequence}};
    sequence += static_cast<std::int32_t>(batch.records.size());
    protocol::ProduceRequest request = batch.request();
    request.transactional_id = id_;
    const std::int16_t version = bumps_ ? 13 : 9;
    const auto reply = co_await link_.insist(request, version);
    const ErrorCode error = batch.answered(reply, world_.tally);
    co_return log.topic.doomed ? error == kNone : went_well("a transaction's produce", error);
  }

  Story<bool> stage_offset() {
    if (!bumps_) {
      const protocol::AddOffsetsToTxnRequest add{id_, producer_, epoch_, id_};
      const auto added = co_await link_.insist(add);
      if (!went_well("AddOffsetsToTxn", added.error)) co_return false;
    }
    const protocol::TxnOffsetCommitRequest request{
        .transactional_id = id_,
        .group_id = id_,
        .producer_id = producer_,
        .producer_epoch = epoch_,
        .topics = {{.name = counter_->topic.rules.name, .partitions = {{counter_->index, Offset{number_}}}}}};
    const std::int16_t version = bumps_ ? 5 : 3;
    const auto reply = co_await link_.insist(request, version);
    co_return staged_ = went_well("TxnOffsetCommit", reply.topics.at(0).partitions.at(0).error);
  }

  Story<bool> end(bool commit) {
    const protocol::EndTxnRequest request{id_, producer_, epoch_, commit};
    const std::int16_t version = bumps_ ? 5 : 3;
    const int losses = link_.losses();
    fate_->may_stand = commit;
    const auto reply = co_await link_.insist(request, version);
    logging::debug("sim: {} ends with commit={}, error {}", fate_->name, commit, raw(reply.error));
    if (!went_well("EndTxn", reply.error)) {
      if (link_.losses() == losses) fate_->settle(false, "its end was refused");
      co_return false;
    }
    fate_->settle(commit, "its end was confirmed");
    world_.tally.count(commit ? Event::kCommitted : Event::kAborted);
    if (std::exchange(staged_, false) && commit) committed_ = Offset{number_};
    if (bumps_) become(reply.producer_id, reply.producer_epoch);
    co_return true;
  }

  Stage& stage_;
  World& world_;
  Link link_;
  const std::string id_;
  const bool bumps_;
  const std::int64_t writer_ = stage_.ledger.new_writer();
  const LogModel* counter_ = nullptr;  // Its offsets are committed for this log.

  ProducerId producer_ = kNoProducer;
  std::int16_t epoch_ = -1;
  std::map<const LogModel*, std::int32_t> sequences_;
  bool ready_ = false;
  bool fenced_ = false;

  std::int64_t number_ = 0;
  std::shared_ptr<Fate> fate_;
  bool staged_ = false;
  Offset committed_ = kNoOffset;
};

Story<> transact(Stage& stage, std::string id, bool bumps) {
  Transactor transactor{stage, std::move(id), bumps};
  co_await transactor.live();
}

}  // namespace

void add_transactor(Stage& stage, std::string id, bool bumps) {
  stage.world.spawn("a transactional producer", transact(stage, std::move(id), bumps));
}

}  // namespace daftar::sim
