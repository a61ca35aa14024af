#include "daftar/catalog/catalog.h"

#include <gmock/gmock.h>

#include <set>

#include "support/fake_state_log.h"
#include "support/fake_topics.h"
#include "support/simulation.h"

namespace daftar::catalog {
namespace {

using config::Properties;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view kOffsets = partition::kOffsetsTopic;

template <class Value>
ErrorCode error_of(const Result<Value>& result) {
  return result ? ErrorCode::kNone : result.error().code;
}

class CatalogTest : public ::testing::Test {
 protected:
  CatalogTest() {
    logging::set_level(logging::Level::kOff);
    restart();
  }

  void restart() {
    catalog.reset();
    topics = {};
    catalog.emplace(config, simulation.environment(), std::make_unique<testing::FakeStateLog>(stored),
                    topics);
  }

  // All that the catalog and the served topics show.
  auto picture() const {
    std::vector<std::tuple<TopicEntry, TopicId, std::size_t, config::TopicConfig>> all;
    for (const partition::TopicPtr& topic : topics.all()) {
      all.emplace_back(catalog->describe_topic(topic->name).value(), topic->id, topic->partitions.size(),
                       topic->config);
    }
    return std::pair{catalog->cluster_id(), all};
  }

  config::ServerConfig config;
  testing::Simulation simulation;
  testing::StoredEntries stored;
  testing::FakeTopics topics;
  std::optional<Catalog> catalog;
};

TEST_F(CatalogTest, TheFirstStartMakesAClusterIdAndTheOffsetsTopicAndLaterOnesWriteNothing) {
  EXPECT_EQ(catalog->cluster_id().size(), 22);
  EXPECT_EQ(topics.find(kOffsets)->partitions.size(), 50);
  EXPECT_EQ(topics.find(kOffsets)->config.cleanup_policy, config::CleanupPolicy{.compact = true});

  const auto before = std::pair{picture(), stored.entries};
  restart();
  EXPECT_TRUE(std::pair(picture(), stored.entries) == before);
}

TEST_F(CatalogTest, TheOffsetsTopicFollowsItsSegmentSizeButKeepsItsPartitions) {
  config = config::with_settings(
      {{"offsets.topic.num.partitions", "60"}, {"offsets.topic.segment.bytes", "1MiB"}});
  restart();
  EXPECT_EQ(topics.find(kOffsets)->partitions.size(), 50);
  EXPECT_EQ(topics.find(kOffsets)->config.segment_bytes, kMiB);
}

TEST_F(CatalogTest, ClientsCannotTouchTheBrokersOwnTopics) {
  EXPECT_EQ(error_of(catalog->create_topic(kOffsets, 1)), ErrorCode::kTopicAlreadyExists);
  EXPECT_EQ(error_of(catalog->grow_topic(kOffsets, 51)), ErrorCode::kInvalidTopic);
  EXPECT_EQ(error_of(catalog->delete_topic(kOffsets)), ErrorCode::kInvalidTopic);
  EXPECT_EQ(error_of(catalog->delete_topic(topics.find(kOffsets)->id)), ErrorCode::kInvalidTopic);
  EXPECT_EQ(error_of(catalog->create_topic("__daftar_catalog", 1)), ErrorCode::kInvalidRequest);
  EXPECT_EQ(error_of(catalog->describe_topic("__daftar_catalog")), ErrorCode::kUnknownTopicOrPartition);
}

TEST_F(CatalogTest, ATopicIsCreatedGrownDeletedAndComesBackWithANewId) {
  const TopicId first = catalog->create_topic("orders", 2, {{"retention.ms", " +5"}})->id;
  EXPECT_EQ(topics.find(first)->config.retention_ms, 5);
  EXPECT_EQ(catalog->describe_topic("orders")->overrides, (Properties{{"retention.ms", "5"}}));

  EXPECT_EQ(catalog->grow_topic("orders", 3)->id, first);
  EXPECT_EQ(topics.find(first)->partitions.size(), 3);
  EXPECT_EQ(topics.find(first)->config.retention_ms, 5);

  EXPECT_EQ(catalog->delete_topic(first)->name, "orders");
  EXPECT_EQ(topics.find("orders"), nullptr);
  EXPECT_NE(catalog->create_topic("orders", 1)->id, first);
  EXPECT_EQ(error_of(catalog->delete_topic(first)), ErrorCode::kUnknownTopicId);
}

TEST_F(CatalogTest, WhatIsRefusedOrOnlyValidatedChangesNothing) {
  ASSERT_TRUE(catalog->create_topic("a.b", 2));
  const auto before = std::pair{picture(), stored.entries};

  EXPECT_EQ(error_of(catalog->create_topic("a.b", 1)), ErrorCode::kTopicAlreadyExists);
  EXPECT_EQ(error_of(catalog->create_topic("a_b", 1)), ErrorCode::kInvalidTopic);
  EXPECT_EQ(error_of(catalog->create_topic("../a", 1)), ErrorCode::kInvalidTopic);
  EXPECT_EQ(error_of(catalog->create_topic("c", 0)), ErrorCode::kInvalidPartitions);
  EXPECT_EQ(error_of(catalog->create_topic("c", 1, {{"retention.ms", "7d"}})), ErrorCode::kInvalidConfig);
  EXPECT_EQ(error_of(catalog->grow_topic("a.b", 2)), ErrorCode::kInvalidPartitions);
  EXPECT_EQ(error_of(catalog->grow_topic("a_b", 3)), ErrorCode::kUnknownTopicOrPartition);
  EXPECT_EQ(error_of(catalog->delete_topic("a_b")), ErrorCode::kUnknownTopicOrPartition);
  EXPECT_TRUE(catalog->create_topic("c", 1, {}, Mode::kValidateOnly));
  EXPECT_TRUE(catalog->grow_topic("a.b", 3, Mode::kValidateOnly));

  EXPECT_TRUE(std::pair(picture(), stored.entries) == before);
}

TEST_F(CatalogTest, TheBrokersPartitionLimitHoldsAcrossTopicsAndRestarts) {
  config = config::with_settings({{"daftar.max.partitions", "10"}});
  restart();
  ASSERT_TRUE(catalog->create_topic("a", 4) && catalog->grow_topic("a", 6) && catalog->create_topic("b", 4));
  restart();
  EXPECT_EQ(error_of(catalog->grow_topic("a", 7)), ErrorCode::kPolicyViolation);
  EXPECT_THAT(catalog->create_topic("c", INT32_MAX).error().message, HasSubstr("daftar.max.partitions"));
  ASSERT_TRUE(catalog->delete_topic("b"));
  EXPECT_TRUE(catalog->create_topic("c", 4));
}

TEST_F(CatalogTest, ADeclaredTopicIsBroughtUpButNeverShrunkOrDeleted) {
  ASSERT_TRUE(catalog->create_topic("orders", 2, {{"segment.ms", "1"}, {"retention.ms", "2"}}));
  config.broker.num_partitions = 9;
  config.topics = {{"orders", 4, {{"retention.ms", "3"}}}, {"fresh"}};
  restart();
  EXPECT_EQ(topics.find("orders")->partitions.size(), 4);
  EXPECT_EQ(catalog->describe_topic("orders")->overrides,
            (Properties{{"segment.ms", "1"}, {"retention.ms", "3"}}));
  EXPECT_EQ(topics.find("fresh")->partitions.size(), 9);

  const auto before = std::pair{picture(), stored.entries};
  for (const std::optional<std::int32_t> partitions : {std::optional{1}, std::optional<std::int32_t>{}}) {
    config.topics = {{"orders", partitions}};
    restart();
    EXPECT_TRUE(std::pair(picture(), stored.entries) == before);
  }
}

TEST_F(CatalogTest, ADeclarationThatClientsHaveMadeImpossibleIsSkipped) {
  ASSERT_TRUE(catalog->create_topic("a.b", 6));
  ASSERT_TRUE(catalog->create_topic("grown", 1));
  config.broker.max_partitions = 8;
  config.topics = {{"a_b", 1}, {"wide", 2}, {"grown", 3}, {"fits", 1}};
  restart();
  EXPECT_FALSE(topics.find("a_b"));
  EXPECT_FALSE(topics.find("wide"));
  EXPECT_EQ(topics.find("grown")->partitions.size(), 1);
  EXPECT_TRUE(topics.find("fits"));
}

TEST_F(CatalogTest, ADeclarationThatIsWrongInItselfStopsTheStart) {
  config.topics = {{"orders", 1, {{"retention.ms", "soon"}}}};
  EXPECT_THAT([&] { restart(); }, ThrowsMessage<std::runtime_error>(HasSubstr("retention.ms")));
}

TEST_F(CatalogTest, AProducerIdIsNeverHandedOutTwiceAndCostsAWriteOnlyOnceABlock) {
  std::set<ProducerId> ids;
  for (const int count : {1, 1000, 0, 1001}) {
    const std::size_t entries = stored.entries.size();
    for (int i = 0; i < count; ++i) {
      const auto [id, ticket] = catalog->next_producer_id();
      ASSERT_TRUE(ids.insert(id).second);
      ASSERT_EQ(ticket, stored.ticket);
    }
    EXPECT_EQ(stored.entries.size() - entries, (count + 999) / 1000);
    stored.compact();
    restart();
  }
}

TEST_F(CatalogTest, ATicketIsPublishedBeforeItsChangeCanBeSeen) {
  struct Watcher final : partition::Topics {
    partition::TopicPtr find(std::string_view) const override { return nullptr; }
    partition::TopicPtr find(const TopicId&) const override { return nullptr; }
    std::vector<partition::TopicPtr> all() const override { return {}; }
    partition::Leadership leadership(const partition::Topic&, std::int32_t) const override { return {}; }
    void serve(const std::string&, const TopicId&, std::int32_t, const config::TopicConfig&) override {
      look();
    }
    void remove(const TopicId&) override { look(); }
    Task look = [] {};
  } watcher;
  Catalog watched{config, simulation.environment(), std::make_unique<testing::FakeStateLog>(stored), watcher};
  std::vector<bool> published;
  watcher.look = [&] { published.push_back(watched.ticket() == stored.ticket); };

  ASSERT_TRUE(watched.create_topic("a", 1) && watched.delete_topic("a"));
  EXPECT_EQ(published, (std::vector{true, true}));
}

TEST_F(CatalogTest, ReplayGivesTheLiveStateHoweverMuchWasCompacted) {
  const std::vector<std::string> names{"a.b", "a_b", "c", "d"};
  for (int step = 0; step < 600; ++step) {
    const std::string& name = names[simulation.below(names.size())];
    const auto number = static_cast<std::int32_t>(1 + simulation.below(8));
    if (number < 4)
      std::ignore = catalog->create_topic(name, number, {{"segment.ms", std::to_string(step + 1)}});
    if (number >= 4 && number < 7) std::ignore = catalog->grow_topic(name, number);
    if (number >= 7) std::ignore = catalog->delete_topic(name);

    // Compaction may drop any entry that a later one replaces.
    const auto old =
        stored.entries.begin() + static_cast<std::ptrdiff_t>(simulation.below(stored.entries.size()));
    if (std::ranges::count(old + 1, stored.entries.end(), old->key, &replay::Entry::key) > 0)
      stored.entries.erase(old);
    if (step % 100 == 99) stored.compact();

    const auto live = picture();
    if (step % 3 == 0) restart();
    ASSERT_TRUE(picture() == live) << "at step " << step;
  }
}

TEST(CatalogRecords, OfAnUnknownKindArePassedOverButDamagedOrNewerOnesAreNot) {
  const auto [key, value] = State::encode(TopicEntry{"a", TopicId{{1}}, 3, {{"segment.ms", "1"}}});
  EXPECT_EQ(State::decode("\x7f", *value), std::nullopt);
  EXPECT_THROW(State::decode(key, value->substr(0, value->size() - 1)), Malformed);
  EXPECT_THROW(State::decode(key, '\x02' + value->substr(1)), Malformed);
  EXPECT_THROW(State::decode(key + "/..", *value), Malformed);
}

}  // namespace
}  // namespace daftar::catalog
