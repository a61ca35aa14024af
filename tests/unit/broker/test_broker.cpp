#include "test_broker.h"

#include <fmt/core.h>

#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/storage/store.h"

namespace daftar::testing {
namespace {

void require_success(ErrorCode error, std::string_view what) {
  if (error != ErrorCode::kNone)
    throw std::runtime_error(fmt::format("{} failed with error {}", what, raw(error)));
}

}  // namespace

TestBroker::TestBroker(std::uint64_t seed, config::Properties settings)
    : disk(seed), simulation_(std::make_unique<Simulation>(seed)) {
  settings.emplace("offsets.topic.num.partitions", "2");
  settings.emplace("transaction.state.log.num.partitions", "2");
  config = config::with_settings(settings);
  config.broker.journal_max_bytes = 512 * kKiB;
  logging::set_level(logging::Level::kOff);
}

TestBroker::~TestBroker() { end_process(); }

void TestBroker::start() {
  broker_ = std::make_unique<broker::Broker>(config, simulation_->environment(), disk, limits);
}

void TestBroker::end_process() {
  simulation_ = std::make_unique<Simulation>(simulation_->next(), simulation_->wall());
  broker_.reset();
}

void TestBroker::kill() {
  end_process();
  disk.revive();
}

void TestBroker::cut_power() {
  end_process();
  disk.cut_power();
}

bool TestBroker::checkpoint() {
  const auto result = std::make_shared<bool>(false);
  services().store.checkpoint([result](bool stored) { *result = stored; });
  simulation_->settle();
  return *result;
}

TestClient::TestClient(TestBroker& broker)
    : broker_(broker),
      conversation_(std::make_shared<broker::Conversation>(
          broker.services(), broker::Peer{"127.0.0.1", 1, "localhost", 9092, &broker.simulation().loop()},
          *this)) {}

void TestClient::enqueue(const Frame& request, Decode decode) {
  unsent_.push_back(request.flatten().substr(sizeof(std::int32_t)));
  awaited_.push_back(std::move(decode));
  resume();
}

void TestClient::resume() {
  while (!unsent_.empty() && conversation_->offer(unsent_.front())) unsent_.pop_front();
}

void TestClient::send(Frame frame) {
  const Bytes bytes = frame.flatten();
  const Buffer owner{bytes.size()};
  ByteReader in{{owner.data(), bytes.copy(owner.data(), bytes.size())}};
  in.take(2 * sizeof(std::int32_t));  // The size and the correlation id.
  const Decode decode = std::move(awaited_.front());
  awaited_.pop_front();
  decode(in, owner);
}

void TestClient::await_replies() {
  Simulation& simulation = broker_.simulation();
  const Instant deadline = simulation.now() + std::chrono::minutes{1};
  while (!awaited_.empty()) {
    if (simulation.step()) continue;
    if (simulation.now() > deadline) throw std::runtime_error("a request was never answered");
    simulation.advance(Millis{10});
  }
}

TopicId create_topic(TestClient& client, const std::string& name, std::int32_t partitions,
                     const config::Properties& configs) {
  protocol::CreateTopicsRequest request{.topics = {{.name = name, .num_partitions = partitions}}};
  for (const auto& [key, value] : configs) request.topics[0].configs.push_back({key, value});
  const auto created = client.call(request).topics.at(0);
  require_success(created.error, "CreateTopics");
  return created.topic_id;
}

ErrorCode delete_topic(TestClient& client, const TopicId& topic) {
  return client.call(protocol::DeleteTopicsRequest{.topics = {{.topic_id = topic}}}).responses.at(0).error;
}

protocol::ProduceResponse::Partition produce(TestClient& client, const TopicId& topic, ByteView batch,
                                             std::int32_t partition) {
  return client.call(produce_request(topic, partition, batch)).responses.at(0).partition_responses.at(0);
}

protocol::FetchResponse::Partition fetch(TestClient& client, const TopicId& topic, Offset from,
                                         std::int32_t partition) {
  return client.call(fetch_request(topic, partition, from)).responses.at(0).partitions.at(0);
}

Offset list_offset(TestClient& client, const std::string& topic, Timestamp time, std::int32_t partition) {
  const protocol::ListOffsetsRequest request{
      .topics = {{topic, {{.partition_index = partition, .timestamp = time}}}}};
  const auto found = client.call(request).topics.at(0).partitions.at(0);
  require_success(found.error, "ListOffsets");
  return found.offset;
}

std::vector<TestRecord> consume(TestClient& client, const TopicId& topic, Offset from, std::int32_t partition,
                                protocol::IsolationLevel isolation) {
  std::vector<TestRecord> all;
  for (;;) {
    protocol::FetchRequest request = fetch_request(topic, partition, from);
    request.isolation_level = isolation;
    const auto fetched = client.call(request).responses.at(0).partitions.at(0);
    require_success(fetched.error, "Fetch");
    const bool committed = isolation == protocol::IsolationLevel::kReadCommitted;
    if (from >= (committed ? fetched.last_stable_offset : fetched.high_watermark)) return all;
    if (fetched.records.bytes.empty())
      throw std::runtime_error(fmt::format("a consumer is stuck at {}", raw(from)));
    std::ranges::move(take_records(fetched, from), std::back_inserter(all));
  }
}

}  // namespace daftar::testing
