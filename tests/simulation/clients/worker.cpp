#include "clients/clients.h"
#include "daftar/protocol/share_group.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;
using Ack = QueueModel::Ack;
using protocol::ShareAcknowledgeRequest;
using protocol::ShareFetchRequest;

constexpr Millis kHeartbeatInterval{700};
constexpr std::int32_t kLeavingShareGroup = -1;

// A member of a share group. In the storm it also fails jobs, sits on them, dies and closes.
class Worker {
 public:
  Worker(Stage& stage, QueueModel& queue) : stage_(stage), world_(stage.world), queue_(queue) {}

  Story<> live() {
    for (;;) {
      co_await world_.pause(Millis{held_.empty() ? 40 : 10});
      if (world_.clock().now() >= next_heartbeat_) co_await heartbeat();
      const int mishap = world_.is_stormy() && !held_.empty() ? world_.dice.below(60) : -1;
      if (mishap == 0) co_await world_.pause(2 * queue_.rules.lock);
      if (mishap == 1) co_await close();
      if (mishap == 1 || mishap == 2) start_afresh();
      if (!assigned_.empty()) co_await work();
    }
  }

 private:
  using Place = std::pair<TopicId, std::int32_t>;
  struct Decision {
    QueueModel::LockPtr lock;
    Ack ack{};
  };
  using Decisions = std::map<Place, std::vector<Decision>>;

  static bool renews(const Decisions& decisions) {
    return std::ranges::any_of(decisions, [](const auto& each) {
      return std::ranges::count(each.second, Ack::kRenew, &Decision::ack) > 0;
    });
  }

  Story<> heartbeat() {
    const protocol::ShareGroupHeartbeatRequest request{
        queue_.rules.group, member_, member_epoch_, {}, queue_.rules.topics};
    const auto reply = co_await coordinator_.ask(request);
    if (!reply || reply->error == kCoordinatorNotAvailable) co_return;
    succeeded("ShareGroupHeartbeat", reply->error, {kUnknownMemberId, kFencedMemberEpoch});
    member_epoch_ = reply->error == kNone ? reply->member_epoch : 0;
    next_heartbeat_ = world_.clock().now() + kHeartbeatInterval;
    if (!reply->assignment) co_return;
    assigned_.clear();
    for (const auto& [topic, partitions] : reply->assignment->topic_partitions) {
      for (const std::int32_t index : partitions) assigned_.emplace(topic, index);
    }
  }

  void end_session() {
    link_.hang_up();
    session_epoch_ = protocol::kOpenShareSession;
    for (const auto& [where, lock] : std::exchange(held_, {})) lock->given_up = true;
  }

  void start_afresh() {
    end_session();
    member_ = to_string(world_.dice.uuid());
    member_epoch_ = 0;
    next_heartbeat_ = {};
    assigned_.clear();
  }

  std::optional<Ack> choose(bool closing) {
    if (!world_.is_stormy() || !world_.dice.percent(failure_percent_)) return Ack::kAccept;
    const auto ack =
        world_.dice.one_of<std::optional<Ack>>({Ack::kRelease, Ack::kRelease, Ack::kReject, Ack::kRenew, {}});
    return closing && ack == Ack::kRenew ? Ack::kRelease : ack;
  }

  Decisions decide(bool closing = false) {
    Decisions decisions;
    for (auto each = held_.begin(); each != held_.end();) {
      const std::optional<Ack> ack = choose(closing);
      if (ack) {
        queue_.ack_sent(*each->second, *ack);
        decisions[each->first.first].push_back({each->second, *ack});
      }
      each = !ack || ack == Ack::kRenew ? std::next(each) : held_.erase(each);
    }
    return decisions;
  }

  static std::vector<ShareFetchRequest::Topic> topics_of(const Decisions& decisions) {
    std::vector<ShareFetchRequest::Topic> topics;
    for (const auto& [place, of_partition] : decisions) {
      if (topics.empty() || topics.back().topic_id != place.first) topics.push_back({place.first});
      auto& batches = topics.back()
                          .partitions.emplace_back(ShareFetchRequest::Partition{place.second})
                          .acknowledgement_batches;
      for (const auto& [lock, ack] : of_partition) {
        const Offset offset = lock->job->record.offset;
        if (batches.empty() || batches.back().last_offset + 1 != offset) batches.push_back({offset});
        batches.back().last_offset = offset;
        batches.back().acknowledge_types.push_back(ack);
      }
    }
    return topics;
  }

  Story<> work() {
    Decisions decisions = decide();
    if (renews(decisions) || (!decisions.empty() && world_.dice.one_in(2)))
      return acknowledge(std::move(decisions), false);
    for (const Place& place : assigned_) decisions[place];
    return fetch(std::move(decisions));
  }

  Story<> close() {
    Decisions decisions = decide(true);
    for (const auto& [where, lock] : held_) lock->given_up = true;
    co_await acknowledge(std::move(decisions), true);
    const protocol::ShareGroupHeartbeatRequest request{queue_.rules.group, member_, kLeavingShareGroup};
    co_await coordinator_.ask(request);
  }

  Story<> acknowledge(Decisions decisions, bool closing) {
    const ShareAcknowledgeRequest request{queue_.rules.group, member_,
                                          closing ? protocol::kCloseShareSession : session_epoch_++,
                                          renews(decisions), topics_of(decisions)};
    const Moment asked = world_.moment();
    const auto reply = co_await link_.ask(request);
    if (!reply) co_return end_session();
    succeeded("ShareAcknowledge", reply->error);
    for (const auto& [topic, partitions] : reply->responses) {
      for (const auto& each : partitions)
        hear(decisions.at({topic, each.partition_index}), each.error, asked, closing);
    }
  }

  Story<> fetch(Decisions decisions) {
    Dice& dice = world_.dice;
    const ShareFetchRequest request{.group_id = queue_.rules.group,
                                    .member_id = member_,
                                    .share_session_epoch = session_epoch_++,
                                    .max_wait_ms = dice.below(world_.is_stormy() ? 300 : 600),
                                    .min_bytes = 1,
                                    .max_records = dice.one_of({1, 3, 10, 500}),
                                    .batch_size = dice.one_of({2, 500}),
                                    .acquire_mode = static_cast<protocol::AcquireMode>(dice.below(2)),
                                    .topics = topics_of(decisions)};
    const Moment asked = world_.moment();
    const auto reply = co_await link_.ask(request);
    if (!reply || !succeeded("ShareFetch", reply->error, {kCoordinatorNotAvailable})) co_return end_session();
    for (TopicModel& topic : stage_.topics) {
      if (std::ranges::count(request.topics, topic.id, &ShareFetchRequest::Topic::topic_id) > 0)
        topic.unaware_queues.erase(queue_.rules.group);
    }
    for (const auto& [topic, partitions] : reply->responses) {
      for (const auto& each : partitions)
        hear(decisions[{topic, each.partition_index}], each.acknowledge_error, asked, false);
    }
    for (const auto& [topic, partitions] : reply->responses) {
      for (const auto& each : partitions) take({topic, each.partition_index}, each, asked);
    }
  }

  // A partition's acks must count if their locks are live. Where one is late, a queue heeds the rest.
  void hear(const std::vector<Decision>& decisions, ErrorCode error, const Moment& asked, bool closing) {
    const bool in_time = std::ranges::all_of(
        decisions, [this](const Decision& each) { return queue_.has_time_left(*each.lock); });
    if (!in_time) world_.tally.count(Event::kLockLost);
    succeeded("an ack", error, {kKafkaStorageError, in_time ? kNone : kInvalidRecordState});
    if (error == kInvalidRecordState && decisions.size() > 1 && queue_.rules.is_queue) return;
    for (const auto& [lock, ack] : decisions)
      error == kNone ? queue_.ack_confirmed(*lock, ack, asked, closing) : queue_.ack_refused(*lock, ack);
  }

  void take(const Place& place, const protocol::ShareFetchResponse::Partition& portion, const Moment& asked) {
    succeeded("a partition's ShareFetch", portion.error, {kKafkaStorageError});
    const std::vector<TestRecord> records = testing::records_in(portion.records.bytes);
    for (const auto& [first, last, attempt] : portion.acquired_records) {
      for (Offset offset = first; offset <= last; offset = offset + 1) {
        const auto record = std::ranges::find(records, offset, &TestRecord::offset);
        demand(record != records.end(), "job {} is locked to a worker of {} and not sent", raw(offset),
               queue_.rules.group);
        Sent& job = stage_.ledger.original_of(*record);
        demand(Place{job.log->topic.id, job.log->index} == place, "record {} is delivered from the wrong log",
               job.serial);
        job.log->place(job, offset);
        const auto lock = std::make_shared<QueueModel::Lock>(
            QueueModel::Lock{&job, this, attempt, {}, [this] { return link_.is_connected(); }});
        queue_.delivered(lock, asked);
        held_[{place, offset}] = lock;
      }
    }
  }

  Stage& stage_;
  World& world_;
  QueueModel& queue_;
  const int failure_percent_ = world_.dice.one_of({10, 40, 80});
  Link coordinator_{world_};
  Link link_{world_};

  std::string member_ = to_string(world_.dice.uuid());
  std::int32_t member_epoch_ = 0;
  Instant next_heartbeat_{};
  std::set<Place> assigned_;
  std::int32_t session_epoch_ = protocol::kOpenShareSession;
  std::map<std::pair<Place, Offset>, QueueModel::LockPtr> held_;
};

Story<> be_a_worker(Stage& stage, QueueModel& queue) {
  Worker worker{stage, queue};
  co_await worker.live();
}

}  // namespace

void add_worker(Stage& stage, QueueModel& queue) { stage.world.spawn(be_a_worker(stage, queue)); }

}  // namespace daftar::sim
