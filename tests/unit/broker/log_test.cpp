#include <gmock/gmock.h>

#include "daftar/partition/partition.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/storage/store.h"
#include "with_broker.h"

// The log as clients meet it: acks, fetches, retention and compaction.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using protocol::FetchResponse;
using protocol::ListOffsetsRequest;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Acks = WithBroker;
using Fetches = WithBroker;
using Retention = WithBroker;
using Compaction = WithBroker;

TEST_F(Acks, NeitherTheAckNorTheRecordShowsBeforeTheSync) {
  const TopicId topic = create_topic(client(), "t");
  broker.simulation().settle();
  const std::uint64_t syncs = broker.disk.syncs();
  std::optional<std::uint64_t> syncs_at_ack;
  std::optional<std::uint64_t> syncs_at_fetch;
  TestClient reader{broker};
  auto waiting = fetch_request(topic, 0, Offset{0});
  waiting.max_wait_ms = 1000;
  reader.post(waiting, [&](const auto&) { syncs_at_fetch = broker.disk.syncs(); });
  client().post(produce_request(topic, 0, one("a")),
                [&](const auto&) { syncs_at_ack = broker.disk.syncs(); });
  broker.simulation().settle();
  EXPECT_EQ(syncs_at_ack, syncs + 1);
  EXPECT_EQ(syncs_at_fetch, syncs + 1);
}

TEST_F(Acks, PipelinedRequestsToManyPartitionsShareOneSyncAndStayInOrder) {
  const TopicId topic = create_topic(client(), "t", 20);
  broker.simulation().settle();
  const std::uint64_t syncs = broker.disk.syncs();
  std::vector<std::int32_t> order;
  for (std::int32_t index = 0; index < 20; ++index) {
    client().post(produce_request(topic, index, one("a")), [&](const auto& reply) {
      order.push_back(reply.responses[0].partition_responses[0].index);
    });
  }
  client().await_replies();
  EXPECT_EQ(broker.disk.syncs(), syncs + 1);
  EXPECT_TRUE(order.size() == 20 && std::ranges::is_sorted(order));
}

TEST_F(Acks, OsDurabilityTakesNoSyncAndSurvivesAKill) {
  const TopicId topic = create_topic(client(), "t", 1, {{"daftar.durability", "os"}});
  broker.simulation().settle();
  const std::uint64_t syncs = broker.disk.syncs();
  EXPECT_EQ(produce(client(), topic, one("a")).error, ErrorCode::kNone);
  EXPECT_EQ(broker.disk.syncs(), syncs);
  disconnect();
  broker.kill();
  broker.start();
  EXPECT_THAT(values(topic), ElementsAre("a"));
}

TEST_F(Acks, ALargeAppendReachesTheDiskOnce) {
  const TopicId topic = create_topic(client(), "t");
  const std::uint64_t before = broker.disk.bytes_written();
  produce(client(), topic, one(std::string(900'000, 'x')));
  ASSERT_TRUE(broker.checkpoint());
  EXPECT_LT(broker.disk.bytes_written() - before, 950'000);
}

TEST_F(Acks, AProducerIsRememberedPastRetentionAndRestarts) {
  const TopicId topic = create_topic(client(), "t", 1, {{"retention.ms", "1000"}});
  const auto sequenced = [&](std::int32_t sequence, std::int16_t epoch = 1) {
    return produce(client(), topic,
                   batch_of({{"k", "v"}},
                            {.producer = ProducerId{7}, .producer_epoch = epoch, .base_sequence = sequence}));
  };
  for (std::int32_t sequence = 0; sequence < 6; ++sequence) sequenced(sequence);
  pass(1min);
  restart();
  EXPECT_EQ(list_offset(client(), "t", ListOffsetsRequest::kEarliest), Offset{6});
  EXPECT_EQ(sequenced(1).base_offset, Offset{1});
  EXPECT_EQ(sequenced(0).error, ErrorCode::kOutOfOrderSequenceNumber);
  EXPECT_EQ(sequenced(7).error, ErrorCode::kOutOfOrderSequenceNumber);
  EXPECT_EQ(sequenced(6, 0).error, ErrorCode::kInvalidProducerEpoch);
  EXPECT_EQ(sequenced(6, 2).error, ErrorCode::kOutOfOrderSequenceNumber);
  EXPECT_EQ(sequenced(0, 2).base_offset, Offset{6});
}

TEST_F(Acks, SequencesWrapToZero) {
  const TopicId topic = create_topic(client(), "t");
  record::BatchHeader header{.producer = ProducerId{7}, .producer_epoch = 0, .base_sequence = INT32_MAX};
  produce(client(), topic, batch_of({{"k", "a"}, {"k", "b"}}, header));
  header.base_sequence = 1;
  EXPECT_EQ(produce(client(), topic, batch_of({{"k", "c"}}, header)).base_offset, Offset{2});
}

TEST_F(Acks, ARequestThatInflatesToTooMuchIsFinishedByARetry) {
  const TopicId topic = create_topic(client(), "t", 8);
  const Bytes bomb =
      batch_of({{"k", std::string(60 * kMiB, '0')}}, {.attributes = raw(record::Codec::kZstd)});
  protocol::ProduceRequest request = produce_request(topic, 0, bomb);
  for (std::int32_t index = 1; index < 8; ++index)
    request.topic_data[0].partition_data.push_back({index, Slice{.bytes = bomb}});
  const auto answers = client().call(request).responses.at(0).partition_responses;
  EXPECT_EQ(answers.at(4).error, ErrorCode::kNone);
  EXPECT_EQ(answers.at(5).error, ErrorCode::kRequestTimedOut);
  EXPECT_EQ(produce(client(), topic, bomb, 5).base_offset, Offset{0});
}

TEST_F(Fetches, WatchedTailsOverTheBudgetDoNotKeepAWorkerBusy) {
  constexpr std::int32_t kPartitions = 14;  // Each holds one 8 KiB chunk, which is a little over the budget.
  const TopicId topic = create_topic(client(), "t", kPartitions);
  auto waiting = fetch_request(topic, 0, Offset{0});
  for (std::int32_t index = 1; index < kPartitions; ++index)
    waiting.topics[0].partitions.push_back({.partition = index});
  waiting.session_epoch = 0;
  TestClient reader{broker};
  reader.call(waiting);
  for (std::int32_t index = 0; index < kPartitions; ++index)
    produce(client(), topic, one(std::string(7000, 'x')), index);
  int steps = 0;
  while (steps < 1000 && broker.simulation().step()) ++steps;
  EXPECT_LT(steps, 1000);
}

TEST_F(Fetches, AReadHoldsLittleMoreThanItReturns) {
  const TopicId topic = create_topic(client(), "t");
  produce(client(), topic, one("small"));
  produce(client(), topic, one(std::string(900'000, 'x')));
  const auto read =
      broker.services().topics.find(topic)->find(0)->fetch(Offset{0}, {800'000}, storage::Wait::kForDisk);
  EXPECT_EQ(records_in(read.value()->records.bytes).size(), 1);
  EXPECT_EQ(read.value()->records.owner.capacity(), kBlockSize);
}

TEST_F(Fetches, OneWaitsForItsMinimumOrItsTimeout) {
  const TopicId topic = create_topic(client(), "t");
  TestClient reader{broker};
  std::optional<std::size_t> records;
  const auto wait_for = [&](Offset from) {
    auto request = fetch_request(topic, 0, from);
    request.min_bytes = 1000;
    request.max_wait_ms = 500;
    records.reset();
    reader.post(request, [&](const FetchResponse& reply) {
      records = records_in(reply.responses[0].partitions[0].records.bytes).size();
    });
  };
  wait_for(Offset{0});
  produce(client(), topic, one("small"));
  pass(499ms);
  EXPECT_EQ(records, std::nullopt);
  pass(1ms);
  EXPECT_EQ(records, 1);

  wait_for(Offset{1});
  produce(client(), topic, one(std::string(600, 'x')));
  produce(client(), topic, one(std::string(600, 'x')));
  pass(0ms);
  EXPECT_EQ(records, 2);
}

TEST_F(Fetches, DeletingTheTopicAnswersAWaitingOne) {
  const TopicId topic = create_topic(client(), "t");
  TestClient reader{broker};
  auto request = fetch_request(topic, 0, Offset{0});
  request.max_wait_ms = 10'000;
  ErrorCode error = ErrorCode::kNone;
  reader.post(request, [&](const FetchResponse& reply) { error = reply.responses[0].partitions[0].error; });
  delete_topic(client(), topic);
  pass(0ms);
  EXPECT_EQ(error, ErrorCode::kUnknownTopicOrPartition);
}

TEST_F(Fetches, ASessionListsOnlyPartitionsWithNews) {
  const TopicId topic = create_topic(client(), "t", 100);
  auto open = fetch_request(topic, 0, Offset{0});
  for (std::int32_t index = 1; index < 100; ++index)
    open.topics[0].partitions.push_back({.partition = index, .partition_max_bytes = 1000});
  open.session_epoch = 0;
  const FetchResponse first = client().call(open);
  ASSERT_NE(first.session_id, 0);
  EXPECT_EQ(first.responses.at(0).partitions.size(), 100);

  const auto listed = [&](protocol::FetchRequest request, std::int32_t epoch) {
    request.session_id = first.session_id;
    request.session_epoch = epoch;
    std::vector<std::int32_t> indexes;
    for (const auto& each : client().call(request).responses) {
      for (const auto& partition : each.partitions) indexes.push_back(partition.partition_index);
    }
    return indexes;
  };
  EXPECT_THAT(listed({}, 1), IsEmpty());
  produce(client(), topic, one("a"), 42);
  EXPECT_THAT(listed({}, 2), ElementsAre(42));
  EXPECT_THAT(listed({}, 3), ElementsAre(42)) << "its offset has not moved";
  EXPECT_THAT(listed(fetch_request(topic, 42, Offset{1}), 4), IsEmpty());
  produce(client(), topic, one("a"), 7);
  EXPECT_THAT(listed({.forgotten_topics_data = {{.topic_id = topic, .partitions = {7}}}}, 5), IsEmpty());

  EXPECT_EQ(client().call(protocol::FetchRequest{.session_id = first.session_id, .session_epoch = 5}).error,
            ErrorCode::kInvalidFetchSessionEpoch);
  EXPECT_EQ(
      client().call(protocol::FetchRequest{.session_id = first.session_id ^ 1, .session_epoch = 6}).error,
      ErrorCode::kFetchSessionIdNotFound);
}

TEST_F(Fetches, EveryOffsetAndTimeIsFoundAfterARestart) {
  const TopicId topic = create_topic(client(), "t");
  constexpr std::int64_t kCount = 300;
  for (std::int64_t i = 0; i < kCount; ++i) {
    produce(client(), topic,
            batch_of({{"k", std::string(i % 7 == 0 ? 20'000 : 300, 'x'), Simulation::kStart + 2 * i}}));
  }
  restart();
  for (std::int64_t i = kCount - 1; i >= 0; --i) {
    ASSERT_EQ(records_in(fetch(client(), topic, Offset{i}).records.bytes).at(0).offset, Offset{i});
    ASSERT_EQ(list_offset(client(), "t", Simulation::kStart + 2 * i - 1), Offset{i});
  }
  EXPECT_EQ(list_offset(client(), "t", ListOffsetsRequest::kMaxTimestamp), Offset{kCount - 1});
  EXPECT_EQ(list_offset(client(), "t", Simulation::kStart + 2 * kCount), kNoOffset);
}

TEST_F(Fetches, TheNewestRecordIsSoughtOnlyAmongThoseLeft) {
  const TopicId topic = create_topic(client(), "t");
  produce(client(), topic, batch_of({{"k", "a", 900}, {"k", "b", 100}, {"k", "c", 300}, {"k", "d", 200}}));
  client().call(protocol::DeleteRecordsRequest{.topics = {{"t", {{0, Offset{1}}}}}});
  EXPECT_EQ(list_offset(client(), "t", ListOffsetsRequest::kMaxTimestamp), Offset{2});
  EXPECT_EQ(list_offset(client(), "t", 0), Offset{1});
}

TEST_F(Fetches, TheOldestListOffsetsIsGivenOnePlaceToStartFrom) {
  const TopicId topic = create_topic(client(), "t");
  produce(client(), topic, batch_of({{"k", "a", 100}, {"k", "b", 200}, {"k", "c", 300}}));
  const auto places = [&](Timestamp time, std::int32_t most) {
    const ListOffsetsRequest request{.topics = {{"t", {{.timestamp = time, .max_num_offsets = most}}}}};
    return client().call(request, 0).topics.at(0).partitions.at(0).old_style_offsets;
  };
  EXPECT_THAT(places(ListOffsetsRequest::kEarliest, 1), ElementsAre(Offset{0}));
  EXPECT_THAT(places(ListOffsetsRequest::kLatest, 9), ElementsAre(Offset{3}));
  EXPECT_THAT(places(150, 1), ElementsAre(Offset{1}));
  EXPECT_THAT(places(301, 1), ElementsAre(Offset{3}));
  EXPECT_THAT(places(ListOffsetsRequest::kLatest, 0), IsEmpty());
}

TEST_F(Retention, AQuietTopicsLastSegmentExpiresAfterAWeek) {
  const TopicId topic = create_topic(client(), "t");
  produce(client(), topic, one("a"));
  pass(167h);
  EXPECT_THAT(values(topic), ElementsAre("a"));
  pass(2h);
  EXPECT_EQ(fetch(client(), topic, Offset{0}).error, ErrorCode::kOffsetOutOfRange);
  EXPECT_THAT(segments("t-0"), IsEmpty());
  restart();
  EXPECT_EQ(produce(client(), topic, one("b")).base_offset, Offset{1});
}

TEST_F(Retention, BySizeKeepsAtLeastTheLimit) {
  const TopicId topic =
      create_topic(client(), "t", 1, {{"segment.bytes", "1048576"}, {"retention.bytes", "1500000"}});
  for (int i = 0; i < 5; ++i) produce(client(), topic, one(std::string(600'000, 'x')));
  pass(10min);
  EXPECT_EQ(list_offset(client(), "t", ListOffsetsRequest::kEarliest), Offset{2});
  EXPECT_EQ(segments("t-0").size(), 3);
}

TEST_F(Compaction, KeepsEachKeysLatestAndThenDropsTombstonesInEveryCodec) {
  for (std::uint16_t codec = 0; codec <= raw(record::Codec::kZstd); ++codec) {
    const TopicId topic = create_topic(
        client(), fmt::format("t{}", codec), 1,
        {{"cleanup.policy", "compact"}, {"segment.ms", "1000"}, {"delete.retention.ms", "600000"}});
    produce(client(), topic, batch_of({{"a", "1"}, {"b", "2"}, {"c", "3"}}, {.attributes = codec}));
    produce(client(), topic, batch_of({{"a", "4"}, {"b", std::nullopt}}, {.attributes = codec}));
    pass(1min);
    EXPECT_THAT(values(topic), ElementsAre("3", "4", std::nullopt));
    pass(10min);
    restart();
    EXPECT_THAT(consume(client(), topic), ElementsAre(TestRecord{"c", "3", Simulation::kStart, Offset{2}},
                                                      TestRecord{"a", "4", Simulation::kStart, Offset{3}}));
    EXPECT_THAT(consume(client(), topic, Offset{4}), IsEmpty());
  }
}

TEST_F(Compaction, WaitsOutTheMinimumLag) {
  const TopicId topic = create_topic(
      client(), "t", 1,
      {{"cleanup.policy", "compact"}, {"segment.ms", "1000"}, {"min.compaction.lag.ms", "600000"}});
  produce(client(), topic, batch_of({{"a", "1"}, {"a", "2"}}));
  pass(9min);
  EXPECT_THAT(values(topic), ElementsAre("1", "2"));
  pass(2min);
  EXPECT_THAT(values(topic), ElementsAre("2"));
}

TEST_F(Compaction, FinishesWithMoreKeysThanItsMemoryHolds) {
  broker.config = config::with_settings({{"log.cleaner.dedupe.buffer.size", "1048576"}});
  restart();
  const TopicId topic =
      create_topic(client(), "t", 1, {{"cleanup.policy", "compact"}, {"segment.ms", "1000"}});
  constexpr int kKeys = 40'000;  // About 29,000 fit.
  for (const char* value : {"old", "new"}) {
    std::vector<TestRecord> records(kKeys);
    for (int key = 0; key < kKeys; ++key) records[key] = {std::to_string(key), value};
    ASSERT_EQ(produce(client(), topic, batch_of(records)).error, ErrorCode::kNone);
  }
  pass(2min);
  EXPECT_EQ(values(topic), std::vector<std::optional<std::string>>(kKeys, "new"));
}

TEST_F(Compaction, TheOffsetsTopicDoesNotGrowWithCommits) {
  broker.config = config::with_settings({{"offsets.topic.segment.bytes", "1048576"}});
  restart();
  create_topic(client(), "t");
  protocol::OffsetCommitRequest commit{
      .group_id = "g",
      .topics = {{.name = "t", .partitions = {{.committed_metadata = std::string(4000, 'm')}}}}};
  for (std::int64_t offset = 1; offset <= 2000; ++offset) {
    commit.topics[0].partitions[0].committed_offset = Offset{offset};
    client().call(commit, 9);
  }
  pass(1min);
  std::size_t stored = 0;
  for (const std::string& path : segments("__consumer_offsets")) stored += broker.disk.contents(path).size();
  EXPECT_LT(stored, 1'100'000) << "of 8 MB committed";
  restart();
  const auto fetched = client().call(protocol::OffsetFetchRequest{.group_id = "g"}, 7);
  EXPECT_EQ(fetched.topics.at(0).partitions.at(0).committed_offset, Offset{2000});
}

}  // namespace
}  // namespace daftar::testing
