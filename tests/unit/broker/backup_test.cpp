#include "daftar/storage/backup.h"

#include <fmt/core.h>

#include "transactional_producer.h"
#include "with_damage.h"

namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::size_t kKeys = 3;

// Each step is a transaction that writes its number to a topic that keeps all, to one that is compacted and
// to one that expires, while a route copies the first.
class Shop {
 public:
  explicit Shop(std::uint64_t seed)
      : broker(seed, {{"log.retention.check.interval.ms", "500"}, {"log.cleaner.backoff.ms", "500"}}) {
    broker.config.routes = {{.name = "r", .from = "all", .to = "copies"}};
    broker.start();
    client_.emplace(broker);
    all = create_topic(*client_, "all");
    copies = create_topic(*client_, "copies");
    latest = create_topic(*client_, "latest", 1, {{"cleanup.policy", "compact"}, {"segment.ms", "700"}});
    recent = create_topic(*client_, "recent", 1, {{"retention.ms", "2000"}, {"segment.ms", "700"}});
    producer_.init(*client_);
  }

  void step() {
    const std::string value = fmt::format("{:<{}}", steps, steps % 4 == 0 ? 20'000 : 10);
    for (const char* topic : {"all", "latest", "recent"}) {
      const TestRecord record{std::to_string(steps % kKeys), value, broker.simulation().wall()};
      ASSERT_EQ(producer_.write(*client_, topic, 0, {record}), ErrorCode::kNone);
    }
    ASSERT_EQ(producer_.end(*client_, true), ErrorCode::kNone);
    ++steps;
    broker.simulation().advance(Millis{broker.simulation().below(600)});
  }

  TestBroker broker;
  TopicId all, copies, latest, recent;
  std::size_t steps = 0;

 private:
  std::optional<TestClient> client_;
  TransactionalProducer producer_{"shop", txn::Generation::kSecond};
};

std::vector<std::size_t> numbers_in(TestClient& client, const TopicId& topic, Offset from = {}) {
  std::vector<std::size_t> numbers;
  for (const TestRecord& each : consume(client, topic, from, 0, protocol::IsolationLevel::kReadCommitted))
    numbers.push_back(std::stoul(*each.value));
  return numbers;
}

class BackupUnderLoad : public ::testing::TestWithParam<std::uint64_t> {};

TEST_P(BackupUnderLoad, IsOneMomentNoEarlierThanItsStart) {
  Shop shop{GetParam()};
  while (shop.steps < 12) shop.step();
  TestBroker restored;
  restored.config = shop.broker.config;
  restored.disk.on_wait([&] {
    if (shop.steps < 40 && shop.broker.simulation().below(8) == 0) shop.step();
  });
  storage::back_up(shop.broker.disk, restored.disk);
  restored.disk.on_wait([] {});
  ASSERT_GT(shop.steps, 12);
  restored.cut_power();
  ASSERT_TRUE(broker::verify(restored.disk).sound());

  restored.start();
  restored.simulation().advance(100ms);
  TestClient client{restored};
  const std::vector<std::size_t> all = numbers_in(client, shop.all);
  ASSERT_GE(all.size(), 12);
  for (std::size_t index = 0; index < all.size(); ++index) ASSERT_EQ(all[index], index);
  EXPECT_EQ(numbers_in(client, shop.copies), all);
  const std::vector<std::size_t> latest = numbers_in(client, shop.latest);
  EXPECT_TRUE(std::equal(all.end() - kKeys, all.end(), latest.end() - kKeys));
  constexpr Timestamp kEarliest = -2;
  const std::vector<std::size_t> recent =
      numbers_in(client, shop.recent, list_offset(client, "recent", kEarliest));
  EXPECT_TRUE(std::equal(recent.rbegin(), recent.rend(), all.rbegin()));
  EXPECT_LT(recent.size(), all.size());
}

INSTANTIATE_TEST_SUITE_P(Seeds, BackupUnderLoad, ::testing::Range<std::uint64_t>(1, 13));

class Backup : public WithDamage {
 protected:
  const TopicId topic = create_topic(client(), "t");
  TestBroker copy;
};

TEST_F(Backup, ThatWasCutShortIsNeverStartedOnOrRepaired) {
  produce(client(), topic, one("a"));
  ASSERT_TRUE(broker.checkpoint());
  copy.disk.fail_after(12);
  EXPECT_THROW(storage::back_up(broker.disk, copy.disk), PowerCut);
  copy.cut_power();
  const auto refuses = ThrowsMessage<storage::CannotOpen>(HasSubstr("never finished"));
  EXPECT_THAT([&] { copy.start(); }, refuses);
  EXPECT_THAT([&] { broker::repair(copy.disk, copy.simulation(), copy.simulation()); }, refuses);
}

TEST_F(Backup, DoesNotStopQuietlyAtDamageInTheJournal) {
  for (const char* value : {"damaged-value", "later"}) produce(client(), topic, one(value));
  flip_text("damaged-value", "journal");
  EXPECT_THAT([&] { storage::back_up(broker.disk, copy.disk); },
              ThrowsMessage<std::runtime_error>(HasSubstr("journal.0 is damaged")));
}

}  // namespace
}  // namespace daftar::testing
