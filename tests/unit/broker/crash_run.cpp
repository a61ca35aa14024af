#include "crash_run.h"

#include <algorithm>

#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"

namespace daftar::testing {
namespace {

constexpr std::int32_t kPartitions = 2;
constexpr std::uint64_t kRoomy = 64 * kMiB;
constexpr std::int16_t kByName = 9;  // The last version of the offset calls that names topics.
constexpr int kMostActions = 300;

config::Properties configs_for(const PartitionRules& rules) {
  return {{"cleanup.policy", rules.compacted ? "compact" : "delete"},
          {"min.cleanable.dirty.ratio", "0.1"},
          {"retention.ms", std::to_string(rules.retention_ms)},
          {"segment.ms", "2000"},
          {"daftar.durability", rules.durable ? "disk" : "os"}};
}

}  // namespace

CrashRun::CrashRun(std::uint64_t seed, CrashCoverage& coverage)
    : random_(seed),
      coverage_(coverage),
      broker_(seed, {{"log.retention.check.interval.ms", "1500"},
                     {"log.cleaner.backoff.ms", "2500"},
                     {"log.roll.ms", "4000"}}),
      topics_{{"kept"},
              {"expiring", {.retention_ms = 4000}},
              {"compacted", {.compacted = true}},
              {"os", {.durable = false}}} {
  disk().set_capacity(kRoomy);
  config::Properties compacted = configs_for({.compacted = true});
  compacted["delete.retention.ms"] = "1000";
  broker_.config.topics = {{"ledger", kPartitions, configs_for({})}, {"balances", 1, compacted}};
}

void CrashRun::run(int power_cuts) {
  while (power_cuts > 0) {
    bool recovering = true;
    try {
      if (below(4) == 0) disk().fail_after(1 + below(30));
      broker_.start();
      producer_ = std::make_unique<TestClient>(broker_);
      admin_ = std::make_unique<TestClient>(broker_);
      check();
      recovering = false;
      live();
    } catch (const PowerCut&) {
      coverage_.cuts_during_recovery += recovering ? 1 : 0;
    }
    producer_.reset();
    admin_.reset();
    if (below(5) == 0) {
      broker_.kill();
      ++coverage_.kills;
    } else {
      broker_.cut_power();
      power_was_cut_ = true;
      ++coverage_.power_cuts;
      --power_cuts;
    }
  }
  disk().set_capacity(kRoomy);
  broker_.start();
  admin_ = std::make_unique<TestClient>(broker_);
  check();
  coverage_.committed_transactions += ledger_.committed();
}

void CrashRun::live() {
  disk().fail_after(1 + below(below(3) == 0 ? 60 : 900));
  for (int actions = 0; actions < kMostActions; ++actions) {
    act();
    for (std::uint64_t steps = below(6); steps > 0; --steps) broker_.simulation().step();
  }
}

void CrashRun::act() {
  if (below(5) == 0) return ledger_.act(*admin_, random_);
  Topic& topic = topics_[below(topics_.size())];
  if (!topic.id) return create(topic);
  const auto index = static_cast<std::int32_t>(below(kPartitions));
  const std::uint64_t choice = below(200);
  if (choice < 130) return produce_more(topic, index);
  if (choice < 150) return commit(topic, index);
  if (choice < 170) return follow(topic, index);
  if (choice < 190) return broker_.simulation().advance(Millis{below(below(10) == 0 ? 12'000 : 1'000)});
  if (choice < 194) return trim(topic, index);
  if (choice < 197) return remove(topic);
  squeeze_disk();
}

void CrashRun::adopt(Topic& topic, const TopicId& id) {
  topic.id = id;
  topic.creating = false;
  topic.partitions.clear();
  for (std::int32_t i = 0; i < kPartitions; ++i)
    topic.partitions.emplace_back(fmt::format("{}-{}", topic.name, i), topic.rules);
}

void CrashRun::create(Topic& topic) {
  topic.creating = true;
  protocol::CreateTopicsRequest request{.topics = {{.name = topic.name, .num_partitions = kPartitions}}};
  for (const auto& [key, value] : configs_for(topic.rules)) request.topics[0].configs.push_back({key, value});
  const auto created = admin_->call(request).topics.at(0);
  topic.creating = false;
  if (created.error == ErrorCode::kKafkaStorageError) return squeeze_disk();
  demand(created.error == ErrorCode::kNone, "CreateTopics got error {}", raw(created.error));
  adopt(topic, created.topic_id);
}

void CrashRun::remove(Topic& topic) {
  topic.deleting = true;
  demand(delete_topic(*admin_, *topic.id) == ErrorCode::kNone, "{} could not be deleted", topic.name);
  topic.id.reset();
  topic.deleting = false;
  ++coverage_.topics_deleted;
  if (below(2) == 0) create(topic);
}

void CrashRun::produce_more(Topic& topic, std::int32_t index) {
  PartitionModel& partition = topic.partitions[index];
  if (partition.needs_producer()) {
    const auto answer = admin_->call(protocol::InitProducerIdRequest{});
    if (answer.error == ErrorCode::kCoordinatorLoadInProgress) return;
    demand(answer.error == ErrorCode::kNone, "InitProducerId got error {}", raw(answer.error));
    const ProducerId id = answer.producer_id;
    demand(producer_ids_.insert(id).second, "producer id {} was handed out twice", raw(id));
    partition.use_producer(id);
  }
  if (!partition.may_add_batch() || (!partition.unanswered().empty() && producer_->awaited() == 0)) {
    producer_->await_replies();
    const std::deque<PartitionModel::Sent> again = partition.unanswered();
    for (const auto& sent : again) send(topic, index, sent.batch);
    return;
  }
  std::vector<TestRecord> records(1 + below(4));
  const std::size_t largest = below(8) == 0 ? 20'000 : 300;
  for (TestRecord& record : records) {
    record = {fmt::format("key{}", below(6)), value_with_serial(next_serial_++, below(largest)),
              broker_.simulation().wall()};
  }
  partition.add_batch(std::move(records), below(6) == 0 ? record::Codec::kLz4 : record::Codec::kNone);
  send(topic, index, partition.unanswered().back().batch);
}

void CrashRun::send(Topic& topic, std::int32_t index, const Bytes& batch) {
  producer_->post(produce_request(*topic.id, index, batch),
                  [this, &topic, index, batch, id = topic.id](const protocol::ProduceResponse& response) {
                    const auto& answer = response.responses.at(0).partition_responses.at(0);
                    if (topic.id != id || topic.deleting) return;
                    coverage_.acknowledged_batches += answer.error == ErrorCode::kNone ? 1 : 0;
                    coverage_.refused_for_space += answer.error == ErrorCode::kKafkaStorageError ? 1 : 0;
                    topic.partitions[index].answered(batch, answer);
                  });
}

void CrashRun::commit(Topic& topic, std::int32_t index) {
  Rising& commit = topic.partitions[index].commit;
  const Offset offset = topic.partitions[index].known_end();
  commit.sent = raw(offset);
  const protocol::OffsetCommitRequest request{
      .group_id = "readers", .topics = {{.name = topic.name, .partitions = {{index, offset}}}}};
  const ErrorCode error = admin_->call(request, kByName).topics.at(0).partitions.at(0).error;
  demand(error == ErrorCode::kNone || error == ErrorCode::kCoordinatorNotAvailable, "a commit got error {}",
         raw(error));
  if (error == ErrorCode::kNone) commit.acknowledged = raw(offset);
}

void CrashRun::trim(Topic& topic, std::int32_t index) {
  if (topic.rules.compacted) return;
  PartitionModel& partition = topic.partitions[index];
  const Offset before = partition.known_end() - static_cast<std::int64_t>(below(3) * below(20));
  if (raw(before) <= partition.trim.sent) return;
  partition.trim.sent = raw(before);
  const auto answer =
      admin_->call(protocol::DeleteRecordsRequest{.topics = {{topic.name, {{index, before}}}}});
  demand(answer.topics.at(0).partitions.at(0).error == ErrorCode::kNone, "{} could not be trimmed",
         topic.name);
  partition.trim.acknowledged = raw(before);
}

void CrashRun::follow(Topic& topic, std::int32_t index) {
  PartitionModel& partition = topic.partitions[index];
  const Offset from =
      std::max(Offset{}, partition.known_end() - static_cast<std::int64_t>(below(2) * below(100)));
  const auto fetched = fetch(*admin_, *topic.id, from, index);
  demand(fetched.error == ErrorCode::kNone || fetched.error == ErrorCode::kOffsetOutOfRange,
         "a fetch got error {}", raw(fetched.error));
  const std::vector<TestRecord> records = records_in(fetched.records.bytes);
  demand(topic.rules.compacted || records.empty() || records.front().offset <= from,
         "a fetch skipped records");
  partition.seen(records);
}

// Another program fills the volume, all but for a little, or lets go of it.
void CrashRun::squeeze_disk() {
  disk().set_capacity(below(2) == 0 ? kRoomy : disk().used() + below(3) * below(2 * kMiB));
}

void CrashRun::check() {
  const auto listed = admin_->call(protocol::MetadataRequest{}).topics;
  for (Topic& topic : topics_) {
    const auto found =
        std::ranges::find(listed, topic.name, [](const auto& each) { return each.name.value(); });
    check_topic(topic, found == listed.end() ? std::nullopt : std::optional{found->topic_id});
  }
  power_was_cut_ = false;
  ledger_.check(*admin_, random_);
}

void CrashRun::check_topic(Topic& topic, std::optional<TopicId> found) {
  if (topic.creating && found) adopt(topic, *found);
  if (topic.deleting && !found) topic.id.reset();
  demand(found == topic.id, "topic {} {}", topic.name, found ? "came back" : "is lost");
  topic.creating = topic.deleting = false;
  for (std::int32_t index = 0; found && index < kPartitions; ++index) check_partition(topic, index);
}

void CrashRun::check_partition(Topic& topic, std::int32_t index) {
  PartitionModel& partition = topic.partitions[index];
  const protocol::OffsetFetchRequest request{
      .groups = {{.group_id = "readers", .topics = {{{.name = topic.name, .partition_indexes = {index}}}}}}};
  const auto committed = admin_->call(request, kByName).groups.at(0).topics.at(0).partitions.at(0);
  partition.commit.settle(raw(committed.committed_offset),
                          fmt::format("the commit for {}-{}", topic.name, index));

  const Offset start = list_offset(*admin_, topic.name, protocol::ListOffsetsRequest::kEarliest, index);
  const Offset end = list_offset(*admin_, topic.name, protocol::ListOffsetsRequest::kLatest, index);
  const std::vector<TestRecord> found = consume(*admin_, *topic.id, start, index);
  coverage_.logs_with_expired_records += raw(start) > partition.trim.sent ? 1 : 0;
  coverage_.logs_with_compaction_gaps += std::ssize(found) < end - start ? 1 : 0;
  partition.check(start, end, found, broker_.simulation().wall(), power_was_cut_);

  if (found.empty()) return;
  const Timestamp time = found[below(found.size())].timestamp;
  const auto first =
      std::ranges::find_if(found, [&](const TestRecord& record) { return record.timestamp >= time; });
  demand(list_offset(*admin_, topic.name, time, index) == first->offset, "a lookup by time in {} is wrong",
         topic.name);
}

}  // namespace daftar::testing
