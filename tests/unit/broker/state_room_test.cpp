#include <gmock/gmock.h>

#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/protocol/transaction_admin.h"
#include "daftar/protocol/transactions.h"
#include "daftar/storage/store.h"
#include "transactional_producer.h"
#include "with_broker.h"

// The room that the broker's own state takes, and what happens when there is none.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using namespace protocol;
using enum ErrorCode;

class StateRoom : public WithBroker {
 protected:
  ErrorCode commit(const std::string& group, const std::string& name, std::int32_t partitions = 1) {
    OffsetCommitRequest request{.group_id = group, .topics = {{.name = name}}};
    for (std::int32_t index = 0; index < partitions; ++index) request.topics[0].partitions.push_back({index});
    return client().call(request, 9).topics.at(0).partitions.at(0).error;
  }

  // Leaves no space on the volume, and in the journal only what is kept for deletions.
  void fill() {
    for (int i = 0; i < 40; ++i) produce(client(), topic, one(std::string(100'000, 'x')));
    ASSERT_TRUE(broker.checkpoint());
    for (int i = 0; i < 3; ++i) produce(client(), topic, one(std::string(10'000, 'x')));
    broker.simulation().settle();
    broker.disk.remove("reserve");
    broker.disk.set_capacity(broker.disk.used());
    ASSERT_FALSE(broker.checkpoint());
    for (int i = 0; i < 20'000 && commit("filler", "t") == kNone;) ++i;
    ASSERT_FALSE(broker.services().store.has_room_for_state());
  }

  ErrorCode set(const std::string& key, const std::string& value) {
    const IncrementalAlterConfigsRequest request{.resources = {{.resource_type = ConfigResourceType::kTopic,
                                                                .resource_name = "t",
                                                                .configs = {{.name = key, .value = value}}}}};
    return client().call(request).responses.at(0).error;
  }

  ErrorCode create(const std::string& name) {
    return client()
        .call(CreateTopicsRequest{.topics = {{.name = name, .num_partitions = 1}}})
        .topics.at(0)
        .error;
  }

  TopicId topic = create_topic(client(), "t");
};

TEST_F(StateRoom, AFullVolumeRefusesAllThatFreesNothing) {
  fill();
  EXPECT_EQ(client().call(JoinGroupRequest{.group_id = "g"}).error, kCoordinatorNotAvailable);
  EXPECT_EQ(client().call(SyncGroupRequest{.group_id = "g"}).error, kCoordinatorNotAvailable);
  EXPECT_EQ(client().call(LeaveGroupRequest{.group_id = "g"}).error, kCoordinatorNotAvailable);
  EXPECT_EQ(client().call(ConsumerGroupHeartbeatRequest{"g"}).error, kCoordinatorNotAvailable);
  EXPECT_EQ(client().call(EndTxnRequest{}).error, kCoordinatorNotAvailable);
  EXPECT_EQ(client().call(InitProducerIdRequest{}).error, kCoordinatorLoadInProgress);
  EXPECT_EQ(create("new"), kKafkaStorageError);
  EXPECT_EQ(create("t"), kTopicAlreadyExists);
  EXPECT_EQ(client().call(CreatePartitionsRequest{.topics = {{.name = "t", .count = 2}}}).results.at(0).error,
            kKafkaStorageError);
  const MetadataRequest ask{.topics = {{{.name = "new"}}}, .allow_auto_topic_creation = true};
  EXPECT_EQ(client().call(ask).topics.at(0).error, kUnknownTopicOrPartition);
  EXPECT_EQ(set("segment.ms", "1000"), kKafkaStorageError);
  EXPECT_EQ(set("retention.ms", "-1"), kKafkaStorageError);

  EXPECT_EQ(set("retention.ms", "3600000"), kNone);
  EXPECT_EQ(set("retention.ms", "3600001"), kKafkaStorageError);
  for (const auto& [hold, error] : {std::pair{"true", kKafkaStorageError}, {"false", kNone}}) {
    const IncrementalAlterConfigsRequest request{
        {{ConfigResourceType::kGroup, "g", {{.name = "daftar.retention.hold", .value = hold}}}}};
    EXPECT_EQ(client().call(request).responses.at(0).error, error);
  }
  EXPECT_EQ(client().call(DeleteGroupsRequest{{"filler"}}).results.at(0).error, kNone);
  EXPECT_EQ(delete_topic(client(), topic), kNone);
  pass(5s);
  EXPECT_EQ(create("new"), kNone);
}

TEST_F(StateRoom, TimersPutOffTheirWritesUntilThereIsRoom) {
  TransactionalProducer producer{"billing", txn::Generation::kSecond};
  ASSERT_EQ(producer.init(client()), kNone);
  ASSERT_EQ(producer.write(client(), "t", 0, {{"k", "v"}}), kNone);
  ConsumerGroupHeartbeatRequest join{"g", "ann"};
  join.rebalance_timeout_ms = 1000;
  join.subscribed_topic_names.emplace().emplace_back("t");
  join.topic_partitions.emplace();
  ASSERT_EQ(client().call(join).error, kNone);
  const auto members = [&] {
    return client().call(ConsumerGroupDescribeRequest{{"g"}}).groups.at(0).members.size();
  };
  const auto open = [&] {
    return client().call(ListTransactionsRequest{.state_filters = {"Ongoing"}}).transaction_states.size();
  };

  fill();
  pass(2min);
  EXPECT_EQ(members(), 1);
  EXPECT_EQ(open(), 1);
  broker.disk.set_capacity(kGiB);
  pass(30s);
  EXPECT_EQ(members(), 0);
  EXPECT_EQ(open(), 0);
}

TEST_F(StateRoom, ALargeAppendIsStoredInBatchesThatAConsumerCanFetch) {
  const std::string group(30'000, 'g');
  const TopicId wide = create_topic(client(), "wide", 100);
  ASSERT_EQ(commit(group, "wide", 100), kNone);
  ASSERT_EQ(delete_topic(client(), wide), kNone);
  restart();

  const auto offsets =
      client().call(MetadataRequest{.topics = {{{.name = "__consumer_offsets"}}}}).topics.at(0);
  std::size_t tombstones = 0;
  for (std::int32_t index = 0; index < std::ssize(offsets.partitions); ++index) {
    for (const TestRecord& record : consume(client(), offsets.topic_id, {}, index)) {
      if (record.value) continue;
      ++tombstones;
      const auto fetched = fetch(client(), offsets.topic_id, record.offset, index);
      ASSERT_LE(record::Batch::view(fetched.records.bytes).header.last_offset_delta, 34) << "35 fill 1 MiB";
    }
  }
  EXPECT_EQ(tombstones, 100);
}

}  // namespace
}  // namespace daftar::testing
