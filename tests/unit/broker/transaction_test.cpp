#include <gmock/gmock.h>

#include "daftar/protocol/offsets.h"
#include "daftar/protocol/transaction_admin.h"
#include "daftar/record/records.h"
#include "daftar/storage/reader.h"
#include "transactional_producer.h"
#include "with_broker.h"

namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using txn::Generation;

constexpr auto kCommitted = protocol::IsolationLevel::kReadCommitted;
constexpr ErrorCode kOk = ErrorCode::kNone;

class Transactions : public WithBroker, public ::testing::WithParamInterface<Generation> {
 protected:
  Transactions() { EXPECT_EQ(producer.init(client()), kOk); }

  bool second() const { return GetParam() == Generation::kSecond; }
  ErrorCode write(const std::string& value, std::int32_t partition = 0) {
    return write(producer, "k", value, partition);
  }
  ErrorCode write(TransactionalProducer& by, const std::string& key, const std::string& value,
                  std::int32_t partition = 0) {
    return by.write(client(), "t", partition, {{key, value}});
  }
  ErrorCode commit() { return producer.end(client(), true); }
  ErrorCode abort() { return producer.end(client(), false); }

  protocol::FetchResponse::Partition fetch_committed(Offset from) {
    auto request = fetch_request(topic, 0, from);
    request.isolation_level = kCommitted;
    return client().call(request).responses.at(0).partitions.at(0);
  }

  protocol::OffsetFetchResponse::Partition committed_offset() {
    const protocol::OffsetFetchRequest request{
        .group_id = "g", .topics = {{{.name = "t", .partition_indexes = {0}}}}, .require_stable = true};
    return client().call(request, 7).topics.at(0).partitions.at(0);
  }

  protocol::DescribeTransactionsResponse::Transaction described() {
    return client().call(protocol::DescribeTransactionsRequest{{"tx"}}).transaction_states.at(0);
  }

  const TopicId topic = create_topic(client(), "t", 2);
  TransactionalProducer producer{"tx", GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Both, Transactions, ::testing::Values(Generation::kFirst, Generation::kSecond));

TEST_P(Transactions, OnlyCommittedRecordsAreReadCommitted) {
  write("kept");
  write("kept too", 1);
  EXPECT_THAT(values(topic, kCommitted), IsEmpty());
  ASSERT_EQ(commit(), kOk);
  write("dropped");
  ASSERT_EQ(abort(), kOk);
  write("after");
  ASSERT_EQ(commit(), kOk);
  for (int run = 0; run < 3; ++run) {
    EXPECT_THAT(values(topic, kCommitted), ElementsAre("kept", "after"));
    EXPECT_THAT(values(topic, kCommitted, 1), ElementsAre("kept too"));
    EXPECT_THAT(values(topic), ElementsAre("kept", "dropped", "after"));
    restart();  // From the journal first, and then from a checkpoint.
    pass(0s);
  }
}

TEST_P(Transactions, ACommitIsOneSyncHoweverManyPartitionsItHas) {
  write("a");
  write("b", 1);
  producer.commit_offset(client(), "g", "t", Offset{1});
  const std::uint64_t syncs = broker.disk.syncs();
  ASSERT_EQ(commit(), kOk);
  EXPECT_EQ(broker.disk.syncs(), syncs + 1);
  EXPECT_THAT(values(topic, kCommitted, 1), ElementsAre("b"));
  EXPECT_EQ(write("the next, at once"), kOk);
}

TEST_P(Transactions, MarkersAreAsClientsParseThem) {
  write("a");
  commit();
  write("b");
  abort();
  std::vector<std::tuple<Offset, Bytes, Bytes>> markers;
  const auto fetched = fetch(client(), topic, Offset{0});
  storage::each_batch(fetched.records.bytes, [&](const record::Batch& batch, ByteView) {
    if (batch.header.attributes != 0x30) return true;
    EXPECT_EQ(batch.header.producer, producer.identity.id);
    EXPECT_EQ(batch.header.base_sequence, -1);
    record::RecordReader records{batch};
    const record::Record only = records.next().value();
    markers.emplace_back(only.offset, *only.key, *only.value);
    return true;
  });
  EXPECT_THAT(markers, ElementsAre(std::tuple{Offset{1}, "\0\0\0\1"sv, Bytes(6, '\0')},
                                   std::tuple{Offset{3}, Bytes(4, '\0'), Bytes(6, '\0')}));
  EXPECT_EQ(fetched.aborted_transactions, std::nullopt);
}

TEST_P(Transactions, AnOpenOneHoldsBackLaterRecordsAcrossARestart) {
  produce(client(), topic, batch_of({{"k", "0"}, {"k", "1"}}));
  write("open");
  produce(client(), topic, one("plain"));
  ASSERT_TRUE(broker.checkpoint());
  restart();
  EXPECT_EQ(fetch_committed(Offset{0}).last_stable_offset, Offset{2});
  EXPECT_THAT(values(topic, kCommitted), ElementsAre("0", "1"));
  EXPECT_EQ(fetch_committed(Offset{2}).records.bytes, "");

  TestClient reader{broker};
  auto waiting = fetch_request(topic, 0, Offset{2});
  waiting.isolation_level = kCommitted;
  waiting.max_wait_ms = 10'000;
  waiting.min_bytes = 150;  // More than the marker alone.
  reader.post(waiting, [](const auto&) {});
  ASSERT_EQ(abort(), kOk);
  pass(0s);
  EXPECT_EQ(reader.awaited(), 0);
  const auto aborted = fetch_committed(Offset{3}).aborted_transactions.value();
  ASSERT_EQ(aborted.size(), 1);
  EXPECT_EQ(aborted[0].first_offset, Offset{2});
  EXPECT_THAT(values(topic, kCommitted), ElementsAre("0", "1", "plain"));
}

TEST_P(Transactions, ASuccessorAbortsAndFencesWithoutAPause) {
  write("zombie's");
  TransactionalProducer successor{"tx", GetParam()};
  ASSERT_EQ(successor.init(client()), kOk);
  EXPECT_EQ(write("late"), ErrorCode::kInvalidProducerEpoch);
  EXPECT_EQ(commit(), ErrorCode::kProducerFenced);
  write(successor, "k", "successor's");
  EXPECT_EQ(producer.init(client()), ErrorCode::kProducerFenced);
  EXPECT_EQ(successor.end(client(), true), kOk) << "the zombie's attempt must not have aborted it";
  EXPECT_THAT(values(topic, kCommitted), ElementsAre("successor's"));
}

TEST_P(Transactions, OneThatTimesOutIsAbortedAndItsProducerCanRecover) {
  write("slow");
  restart();
  pass(55s);
  EXPECT_EQ(described().transaction_state, "Ongoing");
  pass(20s);
  EXPECT_EQ(described().transaction_state, "CompleteAbort");
  EXPECT_NE(commit(), kOk);
  restart();
  ASSERT_EQ(producer.init(client()), kOk);
  write("again");
  commit();
  EXPECT_THAT(values(topic, kCommitted), ElementsAre("again"));
}

TEST_P(Transactions, ARepeatedEndSucceedsAndTheOppositeDoesNot) {
  EXPECT_EQ(commit(), ErrorCode::kInvalidTxnState);
  write("a");
  const TransactionalProducer before = producer;
  ASSERT_EQ(commit(), kOk);
  restart();
  EXPECT_EQ(TransactionalProducer{before}.end(client(), false), ErrorCode::kInvalidTxnState);
  TransactionalProducer retrying = before;
  EXPECT_EQ(retrying.end(client(), true), kOk);
  EXPECT_EQ(retrying.identity, producer.identity);

  TransactionalProducer late = before;
  EXPECT_EQ(write(late, "k", "late"),
            second() ? ErrorCode::kInvalidProducerEpoch : ErrorCode::kInvalidTxnState);
}

TEST_P(Transactions, OffsetsCommitAndAbortWithTheirTransaction) {
  ASSERT_EQ(producer.commit_offset(client(), "g", "t", Offset{5}), kOk);
  restart();
  EXPECT_EQ(committed_offset().error, ErrorCode::kUnstableOffsetCommit);
  commit();
  EXPECT_EQ(committed_offset().committed_offset, Offset{5});
  producer.commit_offset(client(), "g", "t", Offset{9});
  abort();
  EXPECT_EQ(committed_offset().committed_offset, Offset{5});
}

TEST_P(Transactions, OffsetsOfAMissingTopicAddNothing) {
  EXPECT_EQ(producer.commit_offset(client(), "g", "missing", Offset{5}), ErrorCode::kUnknownTopicOrPartition);
  EXPECT_EQ(described().transaction_state, second() ? "Empty" : "Ongoing");  // The first adds by itself.
}

TEST_P(Transactions, ASpentEpochRotatesToANewProducerId) {
  const ProducerId first = producer.identity.id;
  while (producer.identity.epoch < INT16_MAX - 1) ASSERT_EQ(producer.init(client()), kOk);
  write("last");
  TransactionalProducer retrying = producer;
  ASSERT_EQ(commit(), kOk);
  EXPECT_EQ(retrying.end(client(), true), kOk);
  if (!second()) producer.init(client());
  EXPECT_NE(producer.identity.id, first);
  EXPECT_EQ(producer.identity.epoch, 0);
  write("first");
  commit();
  EXPECT_THAT(values(topic, kCommitted), ElementsAre("last", "first"));
}

TEST_P(Transactions, AnUnusedIdExpires) {
  pass(167h);
  EXPECT_EQ(described().error, kOk);
  pass(3h);
  restart();
  EXPECT_EQ(described().error, ErrorCode::kTransactionalIdNotFound);
}

TEST_P(Transactions, CompactionDropsWhatWasAbortedAndThenTheMarkers) {
  const TopicId compacted = create_topic(client(), "c", 1,
                                         {{"cleanup.policy", "compact"},
                                          {"segment.ms", "100"},
                                          {"delete.retention.ms", "100"},
                                          {"min.cleanable.dirty.ratio", "0"}});
  for (const auto& [key, value] : {std::pair{"k", "old"}, {"k", "new"}, {"k", "aborted"}, {"j", "last"}}) {
    producer.write(client(), "c", 0, {{key, value}});
    pass(200ms);
    producer.end(client(), value != "aborted"sv);
  }
  for (int sweep = 0; sweep < 5; ++sweep) {
    pass(16s);
    if (sweep < 2) restart();
    EXPECT_THAT(values(compacted, kCommitted), ElementsAre("new", "last"));
    EXPECT_THAT(values(compacted), ElementsAre("new", "last"));
    for (std::int64_t from = 0; from < 8; ++from)
      EXPECT_NO_THROW(consume(client(), compacted, Offset{from}, 0, kCommitted));
  }
  std::vector<Offset> left;
  for (const TestRecord& record : records_in(fetch(client(), compacted, Offset{0}).records.bytes))
    left.push_back(record.offset);
  EXPECT_THAT(left, ElementsAre(Offset{2}, Offset{3}, Offset{6}, Offset{7}));
}

}  // namespace
}  // namespace daftar::testing
