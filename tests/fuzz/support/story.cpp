#include "story.h"

#include <filesystem>

#include "daftar/catalog/catalog.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/share_fetch.h"
#include "unit/broker/transactional_producer.h"

namespace daftar::fuzz {
namespace {

using testing::TestBroker;
using testing::TestClient;

std::unique_ptr<TestBroker> new_broker() {
  return std::make_unique<TestBroker>(1, config::Properties{{"daftar.max.partitions", "32"}});
}

void join_groups(TestClient& client) {
  const auto joined = client.call(protocol::JoinGroupRequest{.group_id = "classic",
                                                             .session_timeout_ms = 60'000,
                                                             .protocol_type = "consumer",
                                                             .protocols = {{"range", "metadata"}}},
                                  3);
  client.call(protocol::SyncGroupRequest{.group_id = "classic",
                                         .generation_id = joined.generation_id,
                                         .member_id = joined.member_id,
                                         .assignments = {{joined.member_id, "assignment"}}});
  protocol::ConsumerGroupHeartbeatRequest beat{.group_id = "consumer", .member_id = "ann"};
  beat.rebalance_timeout_ms = 60'000;
  beat.subscribed_topic_names = std::vector<std::string>{kTopic};
  beat.topic_partitions.emplace();
  client.call(beat);
}

void work_a_queue(TestBroker& broker, TestClient& client, const TopicId& topic) {
  std::ignore =
      broker.services().catalog.alter_group("queue", {.edits = {{.key = "daftar.queue", .value = "true"}}});
  protocol::ShareFetchRequest request{
      .group_id = "queue", .member_id = "bob", .max_wait_ms = 100, .max_records = 3};
  request.topics = {{topic, {{0}}}};
  client.call(request);
  ++request.share_session_epoch;
  request.topics[0].partitions[0].acknowledgement_batches = {
      {Offset{1}, Offset{1}, {protocol::AcknowledgeType::kReject}}};
  client.call(request);
}

std::map<std::string, Bytes> tell_story() {
  const auto broker = new_broker();
  broker->start();
  TestClient client{*broker};
  const TopicId topic = create_topic(client, kTopic, 2, {{"retention.ms", "-1"}});
  for (int count = 0; count < 6; ++count)
    produce(client, topic, testing::batch_of({{"key", Bytes(6000, 'v')}}));
  join_groups(client);
  work_a_queue(*broker, client, topic);
  testing::TransactionalProducer producer{"shop", txn::Generation::kSecond};
  producer.init(client);
  for (const bool commit : {true, false}) {
    producer.write(client, kTopic, 1, {{"key", "paid"}});
    producer.commit_offset(client, "offsets", kTopic, Offset{1});
    producer.end(client, commit);
  }
  broker->checkpoint();
  producer.write(client, kTopic, 1, {{"key", "open"}});
  create_topic(client, "late");

  std::map<std::string, Bytes> files;
  for (const std::string& path : broker->disk.files()) files[path] = broker->disk.contents(path);
  return files;
}

}  // namespace

const std::map<std::string, Bytes>& used_files() {
  static const std::map<std::string, Bytes> files = tell_story();
  return files;
}

std::unique_ptr<TestBroker> used_broker() {
  auto broker = new_broker();
  for (const auto& [path, bytes] : used_files()) {
    const std::string folder = std::filesystem::path{path}.parent_path();
    if (!folder.empty() && !broker->disk.exists(folder)) broker->disk.make_directory(folder);
    broker->disk.open(path, storage::FileSystem::IfMissing::kCreate);
    broker->disk.set_contents(path, bytes);
  }
  return broker;
}

}  // namespace daftar::fuzz
