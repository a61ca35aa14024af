#include "daftar/client/share_consumer.h"

#include <algorithm>
#include <random>

#include "daftar/client/chunk.h"
#include "daftar/protocol/share_group.h"

namespace daftar::client {
namespace {

using namespace protocol;

constexpr std::int16_t kStrictVersion = 2;  // The first with a record limit and renewals.
constexpr std::int32_t kLeaveEpoch = -1;
constexpr std::int32_t kShareFetchBytes = 8 * kMiB;
constexpr Millis kEagerHeartbeat{500};  // While the member has no partitions.

std::string new_member_id() {
  struct Entropy : Random {
    std::uint64_t next() override { return std::uniform_int_distribution<std::uint64_t>{}(device); }
    std::random_device device;
  };
  return to_string(Entropy{}.uuid());
}

// The entry of a list of topics that has this id. Partitions come in the order of their ids.
auto& partitions_of(const TopicId& id, auto& topics) {
  if (topics.empty() || topics.back().topic_id != id) topics.push_back({.topic_id = id});
  return topics.back().partitions;
}

}  // namespace

ShareConsumer::ShareConsumer(Cluster& cluster, std::string group, std::vector<std::string> topics)
    : cluster_(cluster),
      patience_(cluster, Patience::With::kDisconnectionsToo),
      group_(std::move(group)),
      topics_(std::move(topics)),
      member_id_(new_member_id()) {
  if (cluster.any().version_of(ShareFetchRequest::kSpec) < kStrictVersion) {
    throw Error("this broker can neither limit a fetch of jobs nor renew their locks; Kafka can from 4.2");
  }
  patiently(cluster_, [&] { heartbeat(); });
  patience_.never_give_up();
}

ShareConsumer::~ShareConsumer() {
  try {
    for (auto& [leader, session] : sessions_) {
      session.connection->call(ShareAcknowledgeRequest{group_, member_id_, kCloseShareSession});
    }
    cluster_.coordinator(group_).call(ShareGroupHeartbeatRequest{group_, member_id_, kLeaveEpoch});
  } catch (const Error&) {
    return;  // The closed connections and the session timeout do the same.
  }
}

Deadline ShareConsumer::keep_alive() {
  try {
    if (Steady::now() >= next_heartbeat_) heartbeat();
  } catch (const Error&) {
    patience_.bear();
  }
  return next_heartbeat_;
}

void ShareConsumer::heartbeat() {
  ShareGroupHeartbeatRequest request{group_, member_id_, member_epoch_};
  if (member_epoch_ == 0) request.subscribed_topic_names = topics_;
  const auto reply = cluster_.coordinator(group_).call(request);
  if (member_epoch_ != 0 &&
      (reply.error == ErrorCode::kUnknownMemberId || reply.error == ErrorCode::kFencedMemberEpoch ||
       reply.error == ErrorCode::kGroupIdNotFound)) {
    member_epoch_ = 0;
    return;
  }
  require_ok(reply.error, group_subject(group_), reply.error_message);
  member_epoch_ = reply.member_epoch;
  if (reply.assignment) {
    cluster_.forget();
    assigned_.clear();
    for (const auto& topic : reply.assignment->topic_partitions) {
      for (const std::int32_t index : topic.partitions) assigned_.emplace(topic.topic_id, index);
    }
  }
  const Millis interval{reply.heartbeat_interval_ms};
  next_heartbeat_ = Steady::now() + (has_partitions() ? interval : std::min(interval, kEagerHeartbeat));
}

// What this broker's metadata lacks is behind the coordinator's or gone, and is left out for now.
std::map<NodeId, std::set<ShareConsumer::PartitionId>> ShareConsumer::assigned_by_leader() {
  std::map<NodeId, std::set<PartitionId>> led;
  std::size_t found = 0;
  for (const TopicPartition& partition : cluster_.partitions_of(topics_)) {
    const PartitionId id{cluster_.topic(partition.topic).topic_id, partition.index};
    if (!assigned_.contains(id)) continue;
    names_[id.first] = partition.topic;
    led[cluster_.leader_of(partition)].insert(id);
    ++found;
  }
  if (found < assigned_.size()) cluster_.forget();
  if (led.empty()) require_ok(ErrorCode::kUnknownTopicId, group_subject(group_));
  return led;
}

std::vector<Job> ShareConsumer::acquire(std::int32_t most, Millis wait) {
  std::vector<Job> jobs;
  try {
    // Leaders are asked in turn, since asking all at once could bring more than `most`.
    const auto led = assigned_by_leader();
    const auto& [leader, partitions] =
        *std::next(led.begin(), static_cast<std::ptrdiff_t>(turn_++ % led.size()));
    const ShareFetchResponse reply =
        fetch(leader, partitions, most, wait / static_cast<int>(led.size() * led.size()));
    const std::uint64_t serial = sessions_.at(leader).serial;
    for (const auto& topic : reply.responses) {
      for (const auto& fetched : topic.partitions) {
        unpack(fetched,
               {{names_[topic.topic_id], fetched.partition_index}, topic.topic_id, {}, leader, serial}, jobs);
      }
    }
    for (const auto& topic : reply.responses) {
      for (const auto& fetched : topic.partitions) {
        if (fetched.error == ErrorCode::kNone) continue;
        require_ok(fetched.error, subject_of({names_[topic.topic_id], fetched.partition_index}),
                   fetched.error_message);
      }
    }
    patience_.relax();
  } catch (const Error&) {
    patience_.bear();
  }
  return jobs;
}

ShareFetchResponse ShareConsumer::fetch(NodeId leader, const std::set<PartitionId>& partitions,
                                        std::int32_t most, Millis wait) {
  if (!sessions_.contains(leader))
    sessions_.emplace(leader, Session{cluster_.dial(leader), ++sessions_opened_});
  Session& session = sessions_.at(leader);
  ShareFetchRequest request{
      .group_id = group_,
      .member_id = member_id_,
      .share_session_epoch = session.take_epoch(),
      .max_wait_ms = std::min(static_cast<std::int32_t>(wait.count()), cluster_.timeout_ms() / 2),
      .min_bytes = 1,
      .max_bytes = kShareFetchBytes,
      .max_records = most,
      .batch_size = most,
      .acquire_mode = AcquireMode::kRecordLimit};
  for (const PartitionId& id : partitions) {
    if (!session.partitions.contains(id)) partitions_of(id.first, request.topics).push_back({id.second});
  }
  for (const PartitionId& id : std::exchange(session.partitions, partitions)) {
    if (!partitions.contains(id)) partitions_of(id.first, request.forgotten_topics_data).push_back(id.second);
  }
  try {
    ShareFetchResponse reply = session.connection->call(request);
    require_ok(reply.error, group_subject(group_), reply.error_message);
    if (reply.acquisition_lock_timeout_ms > 0) lock_time_ = Millis{reply.acquisition_lock_timeout_ms};
    return reply;
  } catch (const Error&) {
    sessions_.erase(leader);
    throw;
  }
}

// An acquired offset may have no record, for compaction or a marker. The broker is told of those as gaps.
void ShareConsumer::unpack(const ShareFetchResponse::Partition& fetched, Job::Claim claim,
                           std::vector<Job>& jobs) {
  std::vector<AcknowledgementBatch> gaps;
  for (const auto& range : fetched.acquired_records) {
    Offset next = range.first_offset;
    const auto skip_to = [&](Offset offset) {
      if (next < offset) gaps.push_back({next, offset - 1, {AcknowledgeType::kGap}});
      next = offset + 1;
    };
    const Chunk chunk{
        claim.partition, range.first_offset, range.last_offset + 1, {.records = fetched.records}};
    chunk.each_record([&](const record::BatchHeader&, const record::Record& record) {
      skip_to(claim.offset = record.offset);
      jobs.push_back({claim, range.delivery_count, record.timestamp, std::optional<Bytes>{record.key},
                      std::optional<Bytes>{record.value}, Bytes{record.headers}});
      return true;
    });
    skip_to(chunk.until);
  }
  try {
    if (!gaps.empty()) send_acknowledgements(claim, std::move(gaps));
  } catch (const Error&) {
    return;  // They come again when their locks run out.
  }
}

std::optional<std::string> ShareConsumer::acknowledge(const Job::Claim& claim, AcknowledgeType type) {
  try {
    send_acknowledgements(claim, {{claim.offset, claim.offset, {type}}});
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

void ShareConsumer::send_acknowledgements(const Job::Claim& claim,
                                          std::vector<AcknowledgementBatch> batches) {
  // A later session may hold the same offset again, for another run of the job.
  const auto session = sessions_.find(claim.leader);
  if (session == sessions_.end() || session->second.serial != claim.session) {
    throw Disconnected("the connection that it came on was lost");
  }
  const bool renews = batches[0].acknowledge_types[0] == AcknowledgeType::kRenew;
  const ShareAcknowledgeRequest request{group_,
                                        member_id_,
                                        session->second.take_epoch(),
                                        renews,
                                        {{claim.topic_id, {{claim.partition.index, std::move(batches)}}}}};
  ShareAcknowledgeResponse reply;
  try {
    reply = session->second.connection->call(request);
    require_ok(reply.error, group_subject(group_), reply.error_message);
  } catch (const Error&) {
    sessions_.erase(session);
    throw;
  }
  if (reply.acquisition_lock_timeout_ms > 0) lock_time_ = Millis{reply.acquisition_lock_timeout_ms};
  for (const auto& topic : reply.responses) {
    for (const auto& answer : topic.partitions)
      require_ok(answer.error, group_subject(group_), answer.error_message);
  }
}

}  // namespace daftar::client
