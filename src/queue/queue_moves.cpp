#include "daftar/catalog/catalog.h"
#include "daftar/config/topic_name.h"
#include "daftar/storage/store.h"
#include "dead_letter.h"
#include "queue.h"
#include "route.h"

// Jobs that leave a queue for another topic: dead letters, and a route's copies. The records are appended and
// the jobs are finished in one round of the journal, so after any crash each job is in exactly one place.
namespace daftar::queue {
namespace {

using storage::Wait;

constexpr Quota kOneMove{.jobs = 4096, .bytes = 512 * kKiB};
constexpr std::size_t kMostOverdraft = 8 * kMiB;
constexpr std::size_t kMostBytesOnALoop = 64 * kKiB;

std::size_t bytes_of(const Errand& errand) {
  std::size_t bytes = 0;
  for (const Job& job : errand.jobs) bytes += job.size;
  return bytes;
}

Result<partition::TopicPtr> find_or_create(const Surroundings& outside, const std::string& name,
                                           std::int32_t partitions, const config::Properties& overrides) {
  if (partition::TopicPtr topic = outside.topics.find(name)) return topic;
  if (!outside.store.has_room_for_state())
    return refuse(ErrorCode::kKafkaStorageError, "the broker's data volume is full");
  const auto together = outside.store.together();
  const auto created = outside.catalog.create_topic(name, partitions, overrides);
  if (partition::TopicPtr topic = outside.topics.find(name)) return topic;
  return refuse(ErrorCode::kUnknownTopicOrPartition, "the topic {} cannot be created: {}", name,
                created ? "it was deleted" : created.error().message);
}

// Where a lane's dead letters go. `named` says whether someone with the right to do so chose the topic.
Result<partition::TopicPtr> find_grave(const Surroundings& outside, const std::string& owner,
                                       const Lane& lane, const std::string& name, bool named) {
  if (name == lane.topic)
    return refuse(ErrorCode::kInvalidConfig, "the dead letters of {} would go to that same topic", name);
  if (!outside.catalog.broker_config()->dead_letter_auto_create && !outside.topics.find(name)) {
    return refuse(
        ErrorCode::kUnknownTopicOrPartition,
        "the dead-letter topic {} is missing, and errors.deadletterqueue.auto.create.topics.enable is false",
        name);
  }
  const partition::TopicPtr existing = outside.topics.find(name);
  const bool marked = !existing || existing->config.takes_dead_letters;
  if (const Result<> allowed = outside.check_dead_letters(owner, lane.topic, name, marked); !allowed)
    return refusal_of(allowed);
  const config::Properties overrides{{"cleanup.policy", "delete"},
                                     {"retention.ms", "-1"},
                                     {"retention.bytes", "-1"},
                                     {"errors.deadletterqueue.group.enable", "true"}};
  Result<partition::TopicPtr> topic = find_or_create(outside, name, 1, overrides);
  if (!topic || named || (*topic)->config.takes_dead_letters || !outside.acls_enabled()) return topic;
  return refuse(ErrorCode::kTopicAuthorizationFailed,
                "the topic {} needs errors.deadletterqueue.group.enable=true to take dead letters", name);
}

}  // namespace

std::string Queue::dead_letter_topic() const {
  if (config_.dead_letter_topic) return *config_.dead_letter_topic;
  return config::default_dead_letter_topic(common_.outside.catalog.broker_config()->dead_letter_prefix,
                                           owner_.name);
}

void Queue::plan_burial(const LanePtr& lane) {
  while (!lane->burying && lane->backlog.jobs().doomed() > 0) {
    std::vector<Job> doomed;
    std::size_t bytes = 0;
    lane->backlog.jobs().each_doomed([&](const Job& job) {
      doomed.push_back(job);
      bytes += job.size;
      return std::ssize(doomed) < kOneMove.jobs && bytes < kOneMove.bytes;
    });
    if (config_.dead_letter_topic == "") {
      for (const Job& job : doomed) lane->backlog.finish(*lane->backlog.jobs().find(job.offset));
      lanes_.stir(lane);  // It may have room to read on.
      continue;
    }
    lane->burying = true;
    Burial burial{{lane, std::move(doomed)},
                  dead_letter_topic(),
                  config_.dead_letter_topic || route_,
                  config_.dead_letter_copies_record,
                  lane->refusals};
    add_chore([this, burial = std::move(burial)](Wait wait) { return bury(burial, wait); });
  }
}

bool Queue::bury(const Burial& burial, Wait wait) {
  if (wait == Wait::kNo && bytes_of(burial.errand) > kMostBytesOnALoop) return false;
  const std::optional<Cargo> cargo = Cargo::load(burial.errand, common_.pages, common_.outside.topics, wait);
  if (!cargo) return false;
  const LanePtr& lane = burial.errand.lane;
  const Result<partition::TopicPtr> grave =
      find_grave(common_.outside, owner_.name, *lane, burial.topic, burial.named);
  std::vector<Parcel> letters;
  if (grave)
    letters = write_letters(*cargo, {owner_.name, *lane, burial.refusals, burial.copies_record, now().wall},
                            **grave);

  const Lock lock{mutex_};
  end_chore();
  if (lane->removed) return true;
  const auto together = common_.outside.store.together();
  const Result<> shipped =
      grave ? ship(**grave, letters, burial.copies_record ? Shipment::kLetters : Shipment::kNotices)
            : refusal_of(grave);
  lane->burying = false;
  if (shipped) {
    for (const Cargo::Item& item : cargo->items) lane->refusals.erase(item.job.offset);
    finish_moved(*lane, *cargo, {});
  }
  if (!shipped || !cargo->unreadable.empty())
    put_off(lane, &Lane::burying, shipped ? cargo->failure : shipped.error());
  lanes_.stir(lane);
  return true;
}

void Queue::plan_forwarding(const LanePtr& lane) {
  if (!route_ || lane->forwarding || !lane->backlog.offers()) return;
  lane->forwarding = true;
  if (common_.outside.store.congested()) {
    return common_.outside.store.when_clear(common_.outside.environment.timers, resuming([this, lane] {
                                              lane->forwarding = false;
                                              lanes_.stir(lane);
                                            }));
  }
  Quota quota = kOneMove;
  add_chore([this, errand = Errand{lane, lane->backlog.acquire(quota, LeaseId{})},
             route = route_](Wait wait) { return forward(errand, *route, wait); });
}

bool Queue::forward(const Errand& errand, const config::Route& route, Wait wait) {
  if (wait == Wait::kNo && bytes_of(errand) > kMostBytesOnALoop) return false;
  std::optional<Cargo> cargo = Cargo::load(errand, common_.pages, common_.outside.topics, wait);
  if (!cargo) return false;
  const LanePtr& lane = errand.lane;
  // Nothing may overtake a record that cannot be read just now.
  if (!cargo->unreadable.empty())
    std::erase_if(cargo->items,
                  [&](const auto& item) { return item.job.offset > cargo->unreadable.front().offset; });
  const auto target =
      find_or_create(common_.outside, route.to, common_.outside.catalog.broker_config()->num_partitions, {});
  Copies copies;
  if (target) copies = copy_for(**target, *cargo, lane->id.partition, now().wall);

  const Lock lock{mutex_};
  end_chore();
  if (lane->removed) return true;
  const auto together = common_.outside.store.together();
  const Result<> shipped = target ? ship(**target, copies.parcels, Shipment::kCopies) : refusal_of(target);
  lane->forwarding = false;
  if (shipped) finish_moved(*lane, *cargo, copies.refusals);
  if (!shipped || !cargo->unreadable.empty()) {
    for (const Job& taken : errand.jobs) {
      Job* job = lane->backlog.jobs().find(taken.offset);
      if (job != nullptr && job->state == State::kHeld) lane->backlog.give_back(*job, now().wall);
    }
    put_off(lane, &Lane::forwarding, shipped ? cargo->failure : shipped.error());
  }
  lanes_.stir(lane);
  return true;
}

// A job that awaits its letter holds retention, so on a full volume a few letters may use the room kept for
// state.
bool Queue::has_room_for(std::size_t bytes, Shipment kind) {
  storage::Store& store = common_.outside.store;
  if (store.has_room_for_records(bytes)) {
    common_.overdraft = 0;
    return true;
  }
  return kind != Shipment::kCopies && store.has_room_for_state() &&
         common_.overdraft.fetch_add(bytes) < kMostOverdraft;
}

// It can fail part of the way only if the target is deleted, and what it has appended goes with that.
Result<> Queue::ship(const partition::Topic& target, std::span<const Parcel> parcels, Shipment kind) {
  std::size_t bytes = 0;
  for (const Parcel& parcel : parcels) bytes += parcel.batch.size();
  if (!has_room_for(bytes, kind))
    return refuse(ErrorCode::kKafkaStorageError, "the broker's data volume is full");
  for (const auto& [index, bytes_of_batch] : parcels) {
    const record::Batch batch = record::Batch::view(bytes_of_batch);
    const auto appended = target.find(index)->append(batch, target.config, now().wall, ticket_);
    if (!appended) return refusal_of(appended);
    if (kind != Shipment::kLetters) continue;
    const PartitionId id{target.id, index};
    books_.try_emplace(id, id).first->second.add(
        {appended->base_offset, appended->base_offset + batch.header.record_count}, changes_);
  }
  trouble_.clear();
  return {};
}

// In the round that has the shipment.
void Queue::finish_moved(Lane& lane, const Cargo& cargo, const std::map<Offset, std::string>& refusals) {
  for (const Job& gone : cargo.gone) lane.backlog.finish(*lane.backlog.jobs().find(gone.offset));
  for (const Cargo::Item& item : cargo.items) {
    Job& job = *lane.backlog.jobs().find(item.job.offset);
    refusals.contains(job.offset) ? lane.backlog.doom(job, State::kRefused) : lane.backlog.finish(job);
  }
  lane.refusals.insert(refusals.begin(), refusals.end());
  lane.backlog.jobs().save(changes_);
  save();
}

}  // namespace daftar::queue
