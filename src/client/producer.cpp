#include "daftar/client/producer.h"

#include <algorithm>
#include <random>

#include "daftar/client/admin.h"
#include "daftar/config/units.h"
#include "daftar/record/partitioner.h"

namespace daftar::client {
namespace {

using protocol::ProduceRequest;
using record::BatchHeader;

constexpr std::int16_t kProduceVersion = ProduceRequest::kTopicIdsFrom - 1;
constexpr std::size_t kMostInFlight = 5;  // A broker remembers this many batches, to tell a retry by.
constexpr std::size_t kBatchBytes = 256 * kKiB;
constexpr std::size_t kRecordOverhead = 32;  // At most, for a record's lengths and deltas.
constexpr std::size_t kRequestBytes = kMiB;
// Keeps the replies in flight small enough to fit the socket, or neither end would be reading.
constexpr std::size_t kBatchesInARequest = 200;
constexpr std::size_t kMostOpenBytes = 8 * kMiB;
constexpr std::size_t kMostSealedBytes = 8 * kMiB;

// Leaves room for a codec that makes a batch larger.
std::size_t batch_bytes_for(Cluster& cluster, const std::string& topic) {
  std::size_t bytes = kBatchBytes;
  try {
    for (const Config& setting : describe_configs(cluster, topic_resource(topic))) {
      if (setting.name != "max.message.bytes" && setting.name != "segment.bytes") continue;
      if (const auto limit = config::parse_quantity(setting.value.value_or(""), {})) {
        bytes = std::min(bytes, static_cast<std::size_t>(*limit) / 4 * 3);
      }
    }
  } catch (const Refused&) {
    // A user who may only write gets the batch size of the Java client, which topics are set up to take.
    return 16 * kKiB;
  }
  return bytes;
}

}  // namespace

Producer::Producer(Cluster& cluster, Settings settings)
    : cluster_(cluster),
      settings_(std::move(settings)),
      patience_(cluster, Patience::With::kDisconnectionsToo) {
  prototype_.attributes = raw(settings_.codec);
}

Producer::Target& Producer::target(std::string_view topic) {
  if (const auto known = targets_.find(topic); known != targets_.end()) return known->second;
  const std::string name{topic};
  if (settings_.create_topics) auto_create_topic(cluster_, name);
  Target target;
  patiently(cluster_, [&] { add_lanes(name, target); });
  target.batch_bytes = batch_bytes_for(cluster_, name);
  target.keyless_lane = std::random_device{}() % target.lanes.size();
  if (prototype_.producer == kNoProducer) {
    patiently(cluster_, [&] {
      const auto identity = cluster_.any().call(protocol::InitProducerIdRequest{});
      require_ok(identity.error, fmt::format("writing to {}", topic_subject(name)));
      prototype_.producer = identity.producer_id;
      prototype_.producer_epoch = identity.producer_epoch;
    });
  }
  return targets_[name] = std::move(target);
}

void Producer::add_lanes(const std::string& topic, Target& target) {
  for (TopicPartition& partition : cluster_.partitions_of(topic)) {
    if (partition.index >= std::ssize(target.lanes))
      target.lanes.push_back({.partition = std::move(partition)});
  }
}

void Producer::refresh() {
  if (Steady::now() - refreshed_ < Cluster::kMetadataAge) return;
  cluster_.forget();
  Patience{cluster_, Patience::With::kDisconnectionsToo}.retry([&] {
    for (auto& [name, target] : targets_) add_lanes(name, target);
  });
  refreshed_ = Steady::now();
}

Producer::Lane& Producer::lane_for(const NewRecord& record, Target& target, std::size_t size) {
  const auto count = static_cast<std::int32_t>(target.lanes.size());
  if (record.partition) {
    require_partition(record.topic, *record.partition, target.lanes.size());
    return target.lanes[static_cast<std::size_t>(*record.partition)];
  }
  if (record.key) return target.lanes[static_cast<std::size_t>(record::partition_of(*record.key, count))];
  // Records without a key stay on one partition for a batch's worth, so a few lines keep their order.
  if (target.keyless_bytes + size > target.batch_bytes) {
    seal(target.lanes[target.keyless_lane]);
    target.keyless_lane = (target.keyless_lane + 1) % target.lanes.size();
    target.keyless_bytes = 0;
  }
  target.keyless_bytes += size;
  return target.lanes[target.keyless_lane];
}

void Producer::add(const NewRecord& record) {
  Target& to = target(record.topic);
  const std::size_t size = record.key.value_or("").size() + record.value.value_or("").size() +
                           record.headers.size() + kRecordOverhead;
  const std::size_t sealed_before = sealed_bytes_;
  Lane& lane = lane_for(record, to, size);
  if (lane.open && lane.open->size() + size > to.batch_bytes) seal(lane);
  if (!lane.open) {
    prototype_.base_sequence = static_cast<std::int32_t>(lane.next_sequence & INT32_MAX);
    open_bytes_ += lane.open.emplace(prototype_).size();
  }
  const std::size_t before = lane.open->size();
  lane.open->add(record.timestamp, record.key, record.value, record.headers);
  open_bytes_ += lane.open->size() - before;
  ++lane.next_sequence;
  ++added_;
  if (open_bytes_ >= kMostOpenBytes) seal_all();
  if (sealed_bytes_ > sealed_before) pump(kMostSealedBytes);
}

void Producer::send() {
  seal_all();
  pump(kMostSealedBytes);
}

void Producer::flush() {
  seal_all();
  pump(0);
}

void Producer::seal(Lane& lane) {
  if (!lane.open) return;
  open_bytes_ -= lane.open->size();
  if (lane.sealed.empty()) backlog_.push_back(&lane);
  sealed_bytes_ += lane.sealed.emplace_back(lane.open->finish()).size();
  lane.open.reset();
}

void Producer::seal_all() {
  for (auto& [name, target] : targets_) {
    for (Lane& lane : target.lanes) seal(lane);
  }
}

void Producer::pump(std::size_t most) {
  patience_.retry(
      [&] {
        collect(false);
        while (true) {
          if (transmit()) continue;
          if (sealed_bytes_ <= most) return;
          collect(true);
        }
      },
      [&] { start_over(); });
}

// Sends each leader that has room one request, and says whether any went.
bool Producer::transmit() {
  struct Draft {
    ProduceRequest request;
    std::vector<Lane*> lanes;
    std::size_t bytes = 0;
  };
  std::map<NodeId, Draft> drafts;
  for (Lane* lane : backlog_) {
    // A leader takes any sequence from a producer that it does not know, so a second batch could overtake a
    // first that failed.
    if (lane->in_flight == lane->sealed.size() || (lane->in_flight > 0 && !lane->known)) continue;
    const NodeId leader = cluster_.leader_of(lane->partition);
    const Pipe& pipe = pipes_[leader];
    if (!pipe.requests.empty() && (pipe.requests.size() == kMostInFlight || pipe.connection->login_is_due()))
      continue;
    Draft& draft = drafts[leader];
    if (draft.bytes >= kRequestBytes || draft.lanes.size() == kBatchesInARequest) continue;
    const Bytes& batch = lane->sealed[lane->in_flight++];
    auto& topics = draft.request.topic_data;
    auto topic = std::ranges::find(topics, lane->partition.topic, &ProduceRequest::Topic::name);
    if (topic == topics.end()) topic = topics.insert(topic, {.name = lane->partition.topic});
    topic->partition_data.push_back({lane->partition.index, Slice{.bytes = batch}});
    draft.lanes.push_back(lane);
    draft.bytes += batch.size();
  }
  for (auto& [leader, draft] : drafts) {
    Pipe& pipe = pipes_[leader];
    if (!pipe.connection) pipe.connection = cluster_.dial(leader);
    draft.request.acks = -1;
    draft.request.timeout_ms = cluster_.timeout_ms();
    pipe.connection->send(draft.request, kProduceVersion);
    pipe.requests.push_back(std::move(draft.lanes));
  }
  return !drafts.empty();
}

// Takes the replies that have come, and with `wait`, at least one.
void Producer::collect(bool wait) {
  for (auto& [leader, pipe] : pipes_) {
    while (!pipe.requests.empty() && (std::exchange(wait, false) || pipe.connection->socket().readable())) {
      take_reply(pipe);
    }
  }
}

void Producer::take_reply(Pipe& pipe) {
  const protocol::ProduceResponse reply = pipe.connection->receive<ProduceRequest>();
  std::vector<Lane*> lanes = std::move(pipe.requests.front());
  pipe.requests.pop_front();
  std::optional<std::pair<const Lane*, const protocol::ProduceResponse::Partition*>> failure;
  for (const auto& topic : reply.responses) {
    for (const auto& answer : topic.partition_responses) {
      const auto found = std::ranges::find_if(lanes, [&](const Lane* lane) {
        return lane->partition.index == answer.index && lane->partition.topic == topic.name;
      });
      if (found == lanes.end()) continue;
      if (answer.error == ErrorCode::kNone) {
        acknowledge(**found, answer);
      } else if (!failure) {
        failure = {*found, &answer};
      }
      lanes.erase(found);
    }
  }
  std::erase_if(backlog_, [](const Lane* lane) { return lane->sealed.empty(); });
  if (failure) {
    const auto [lane, answer] = *failure;
    const auto& faults = answer->record_errors;
    require_ok(answer->error, subject_of(lane->partition),
               faults.empty() ? answer->error_message : faults[0].batch_index_error_message);
  }
  if (!lanes.empty())
    throw Error(fmt::format("the broker's reply leaves out {}", subject_of(lanes[0]->partition)));
  patience_.relax();
}

void Producer::acknowledge(Lane& lane, const protocol::ProduceResponse::Partition& answer) {
  record::Batch batch = record::Batch::view(lane.sealed.front());
  acknowledged_ += static_cast<std::uint64_t>(batch.header.record_count);
  batch.header.base_offset = answer.base_offset;
  if (answer.log_append_time_ms != kNoTimestamp) {
    batch.header.attributes |= BatchHeader::kLogAppendTime;
    batch.header.max_timestamp = answer.log_append_time_ms;
  }
  if (settings_.on_stored) settings_.on_stored(lane.partition, batch);
  sealed_bytes_ -= lane.sealed.front().size();
  lane.sealed.pop_front();
  --lane.in_flight;
  lane.known = true;
}

// Whatever is unacknowledged goes again, on new connections; leaders know by its sequence if they have it.
void Producer::start_over() {
  pipes_.clear();
  for (Lane* lane : backlog_) lane->in_flight = 0;
}

}  // namespace daftar::client
