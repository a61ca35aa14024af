#include "daftar/broker/lag.h"

#include <gmock/gmock.h>

#include "daftar/broker/services.h"
#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/offsets.h"
#include "error_codes.h"
#include "transactional_producer.h"
#include "with_broker.h"

namespace daftar::testing {
namespace {

using namespace protocol;
using namespace std::chrono_literals;
using enum ErrorCode;

class Lagging : public WithBroker {
 protected:
  // Each batch is a segment, which expires an hour after it is written.
  static config::Properties hourly() { return {{"retention.ms", "3600000"}, {"segment.ms", "1"}}; }

  TestRecord now(const std::string& key = "k") { return {key, "value", broker.simulation().wall()}; }

  void write_each_minute(const TopicId& topic, int count) {
    for (int i = 0; i < count; ++i) {
      ASSERT_EQ(produce(client(), topic, one("value")).error, kNone);
      pass(1min);
    }
  }

  void commit(std::int64_t offset, const std::string& group = "email") {
    const OffsetCommitRequest request{.group_id = group,
                                      .topics = {{.name = "orders", .partitions = {{0, Offset{offset}}}}}};
    ASSERT_EQ(client().call(request, 8).topics.at(0).partitions.at(0).error, kNone);
  }

  ErrorCode configure(const std::string& key, const std::string& value, bool validate_only = false) {
    const IncrementalAlterConfigsRequest request{
        {{ConfigResourceType::kGroup, "email", {{key, ConfigOperation::kSet, value}}}}, validate_only};
    return client().call(request).responses.at(0).error;
  }

  void transact(bool commits) {
    ASSERT_EQ(shop.write(client(), "orders", 0, {now()}), kNone);
    ASSERT_EQ(shop.end(client(), commits), kNone);
  }

  broker::PartitionLag lag(const std::string& group = "email") {
    return broker.services().lag.of(group).reply.partitions.at(0);
  }

  Offset start() { return list_offset(client(), "orders", -2); }

  TransactionalProducer shop{"shop", txn::Generation::kSecond};
};

TEST_F(Lagging, TimeBehindIsTheAgeOfTheOldestUnreadRecordEvenInsideABatch) {
  const TopicId orders = create_topic(client(), "orders");
  const Timestamp wall = broker.simulation().wall();
  produce(client(), orders, batch_of({{"a", "", wall - 9000}, {"b", "", wall - 8000}, {"c", "", wall - 10}}));
  commit(1);
  EXPECT_EQ(lag().records, 2);
  EXPECT_EQ(lag().behind, 8s);
  pass(2s);
  EXPECT_EQ(lag().behind, 10s);
  commit(2);
  EXPECT_EQ(lag().behind, 2010ms);
  commit(0);
  EXPECT_EQ(lag().behind, 11s);
  commit(3);
  EXPECT_EQ(lag().records, 0);
  EXPECT_EQ(lag().behind, 0s);
  EXPECT_EQ(lag().until_retention, std::nullopt);
}

TEST_F(Lagging, MarkersAndAbortedRecordsAreNoLag) {
  const TopicId orders = create_topic(client(), "orders");
  shop.init(client());
  transact(true);
  commit(1);
  shop.write(client(), "orders", 0, {now()});
  EXPECT_EQ(lag().records, 1) << "it may yet be committed";
  shop.end(client(), false);
  pass(1min);
  EXPECT_EQ(lag().end, Offset{4});
  EXPECT_EQ(lag().records, 0);
  EXPECT_EQ(lag().behind, 0s);

  write_each_minute(orders, 1);
  EXPECT_EQ(lag().records, 1);
  EXPECT_EQ(lag().behind, 1min);
}

TEST_F(Lagging, ARecordThatCompactionRemovesIsNoLongerWaiting) {
  const TopicId orders =
      create_topic(client(), "orders", 1,
                   {{"cleanup.policy", "compact"}, {"segment.ms", "1"}, {"min.cleanable.dirty.ratio", "0"}});
  commit(0);
  write_each_minute(orders, 1);
  EXPECT_EQ(lag().behind, 1min);
  write_each_minute(orders, 1);
  produce(client(), orders, batch_of({now("other")}));
  pass(1min);
  EXPECT_EQ(lag().records, 2);
  EXPECT_EQ(lag().behind, 2min);
  EXPECT_EQ(lag().until_retention, std::nullopt);
}

TEST_F(Lagging, RetentionIsForetoldAndWhatItTakesIsCountedForGood) {
  const TopicId orders = create_topic(client(), "orders", 1, hourly());
  write_each_minute(orders, 5);
  commit(2);
  commit(-2, "reset");
  commit(5, "prompt");
  EXPECT_EQ(lag().until_retention, 57min);
  EXPECT_EQ(lag("reset").committed, Offset{0});
  EXPECT_EQ(lag("reset").records, 5);

  pass(2h);
  write_each_minute(orders, 1);
  EXPECT_EQ(lag().records, 1);
  EXPECT_EQ(lag("reset").committed, Offset{5});
  commit(6);
  restart();
  EXPECT_EQ(lag().lost, 3);
  EXPECT_EQ(lag("reset").lost, 5);
  EXPECT_EQ(lag("prompt").lost, 0);

  delete_topic(client(), orders);
  create_topic(client(), "orders");
  commit(0);
  EXPECT_EQ(lag().lost, 0);
}

TEST_F(Lagging, RetentionBySizeIsForetoldFromTheRateOfWriting) {
  const std::string four_batches = std::to_string(4 * one("value").size());
  const TopicId orders =
      create_topic(client(), "orders", 1, {{"retention.bytes", four_batches}, {"segment.ms", "1"}});
  commit(0);
  write_each_minute(orders, 3);
  EXPECT_EQ(lag().until_retention, 2min);
}

TEST_F(Lagging, AnUnreadMarkerIsNeitherLostNorHeld) {
  create_topic(client(), "orders", 1, hourly());
  shop.init(client());
  transact(true);
  commit(1);
  commit(1, "unheld");
  ASSERT_EQ(configure("daftar.retention.hold", "true"), kNone);
  pass(2h);
  EXPECT_EQ(start(), Offset{2});
  EXPECT_EQ(lag("unheld").lost, 0);
}

TEST_F(Lagging, AHoldKeepsRecordsAndOffsetsUntilTheGroupMovesOn) {
  restart_with({{"offsets.retention.minutes", "30"}});
  const TopicId orders = create_topic(client(), "orders", 2, hourly());
  produce(client(), orders, one("never committed for"), 1);
  write_each_minute(orders, 4);
  commit(2);
  ASSERT_EQ(configure("daftar.retention.hold", "true"), kNone);
  restart();
  pass(3h);
  EXPECT_EQ(start(), Offset{2});
  EXPECT_EQ(list_offset(client(), "orders", -2, 1), Offset{0});
  EXPECT_EQ(lag().until_retention, std::nullopt);

  commit(3);
  pass(10min);
  EXPECT_EQ(start(), Offset{3});
  EXPECT_EQ(lag().lost, 0);
  ASSERT_EQ(configure("daftar.retention.hold", "false"), kNone);
  pass(10min);
  EXPECT_EQ(start(), Offset{4});
}

TEST_F(Lagging, AScrapeOutOfPatienceLeavesTheRestToTheBackground) {
  write_each_minute(create_topic(client(), "orders"), 3);
  commit(0);
  const auto scrape = [&] { return broker.services().lag.of_all(0ms).reply.at(0); };
  EXPECT_EQ(scrape().behind, std::nullopt);
  EXPECT_EQ(scrape().records, 3);
  pass(0ms);
  EXPECT_EQ(scrape().behind, 3min);

  commit(2);
  EXPECT_EQ(scrape().behind, 3min) << "where it was last seen";
  EXPECT_EQ(scrape().records, 1);
  pass(0ms);
  EXPECT_EQ(scrape().behind, 1min);
}

TEST_F(Lagging, AGlanceCountsRecordsAndReadsNoLog) {
  write_each_minute(create_topic(client(), "orders"), 3);
  commit(1);
  const auto glance = [&] { return broker.services().lag.at_a_glance().at(0); };
  EXPECT_EQ(glance().records, 2);
  pass(1s);
  EXPECT_EQ(glance().behind, std::nullopt) << "only the log has the record's time";
}

TEST_F(Lagging, ASeekIsCheckedWholeBeforeAnythingMoves) {
  write_each_minute(create_topic(client(), "orders"), 3);
  commit(3);
  for (const char* bad :
       {"", "start", "[]", "{}", R"({"orders": 1})", R"({"orders": {}})", R"({"orders": {"0": -1}})",
        R"({"orders": {"0": 1.5}})", R"({"orders": {"0": "1"}})", R"({"orders": {"0x": 1}})",
        R"({"orders": {"0": {"0": 1}}})"}) {
    EXPECT_EQ(configure("daftar.seek", bad), kInvalidConfig) << bad;
  }
  EXPECT_EQ(configure("daftar.seek", std::string(30'000, '[')), kInvalidConfig);
  EXPECT_EQ(configure("daftar.seek", R"({"orders": {"0": 1, "1": 0}})"), kUnknownTopicOrPartition);
  EXPECT_EQ(configure("daftar.seek", R"({"orders": {"0": 1}, "refunds": {"0": 0}})"),
            kUnknownTopicOrPartition);
  EXPECT_EQ(configure("daftar.seek", R"({"orders": {"0": 18446744073709551615}})"), kOffsetOutOfRange);
  EXPECT_EQ(configure("daftar.seek", R"({"orders": {"0": 1}})", true), kNone);
  EXPECT_EQ(lag().committed, Offset{3});

  EXPECT_EQ(configure("daftar.seek", R"({"orders": {"0": 1}})"), kNone);
  restart();
  EXPECT_EQ(lag().committed, Offset{1});
}

}  // namespace
}  // namespace daftar::testing
