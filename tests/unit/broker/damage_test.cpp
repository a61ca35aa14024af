#include <fmt/core.h>

#include "with_damage.h"

// How a running broker serves around damage.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

const config::Properties kCompacted{{"cleanup.policy", "compact"},
                                    {"segment.ms", "1000"},
                                    {"min.cleanable.dirty.ratio", "0"},
                                    {"delete.retention.ms", "1000"}};

class Damage : public WithDamage {
 protected:
  // Batches of one size, each of one record that is a second newer than the last. Returns that size.
  std::size_t fill(int count, std::size_t value_size) {
    Bytes batch;
    for (int i = 0; i < count; ++i) {
      batch = batch_of({{"kk", fmt::format("{:{}}", i, value_size), time_of(i)}});
      produce(client(), topic, batch);
    }
    return batch.size();
  }
  static Timestamp time_of(int offset) { return Simulation::kStart + 1000LL * offset; }

  void put(const std::string& key, const std::optional<std::string>& value) {
    produce(client(), topic, batch_of({{key, value, broker.simulation().wall()}}));
  }

  TopicId topic = create_topic(client(), "t");
};

TEST_F(Damage, AnyFlippedBitCostsOnlyItsBatch) {
  const std::size_t size = fill(6, 57);
  ASSERT_EQ(size, 128) << "so that a flipped length can lead to a later batch";
  const auto all = consume(client(), topic);
  shut_down();
  for (const std::int64_t batch : {0, 2, 5}) {
    for (std::size_t bit = 0; bit < 8 * size; bit += bit / 8 < 27 && batch == 2 ? 1 : 13) {
      const std::size_t position = static_cast<std::size_t>(batch) * size + bit / 8;
      flip(kSegment, position, static_cast<int>(bit % 8));
      ASSERT_THAT(lost_in(verify()), ElementsAre(batch)) << bit;
      broker.start();
      const Reading reading = read_past_errors(topic);
      ASSERT_THAT(reading.refused, ElementsAre(batch)) << bit;
      ASSERT_EQ(reading.records, without(all, {batch})) << bit;
      kill();
      flip(kSegment, position, static_cast<int>(bit % 8));
    }
  }
}

TEST_F(Damage, AFlippedOffsetInACompactedSegmentIsNotServed) {
  delete_topic(client(), topic);
  topic = create_topic(client(), "t", 1, kCompacted);
  for (int i = 0; i < 40; ++i) put(i % 16 == 5 ? std::to_string(i) : "same", fmt::format("value {:02}", i));
  pass(40s);
  const auto all = consume(client(), topic);
  ASSERT_EQ(all.size(), 4);
  shut_down();
  const Bytes sound = broker.disk.contents(kSegment);
  storage::each_batch(sound, [&](const record::Batch& batch, ByteView whole) {
    const std::size_t lowest_byte =
        static_cast<std::size_t>(whole.data() - sound.data()) + sizeof(Offset) - 1;
    const Offsets hit = batch.header.record_count > 0 ? Offsets{raw(batch.header.base_offset)} : Offsets{};
    for (int bit = 0; bit < 6; ++bit) {
      flip(kSegment, lowest_byte, bit);
      broker.start();
      EXPECT_EQ(read_past_errors(topic).records, without(all, hit)) << lowest_byte << " " << bit;
      kill();
      flip(kSegment, lowest_byte, bit);
    }
    return true;
  });
}

TEST_F(Damage, ZeroedSectorsCostOnlyTheBatchesInThemWithOrWithoutTheIndex) {
  const std::size_t size = fill(700, 929);
  ASSERT_EQ(size, 1001);
  const auto all = consume(client(), topic);
  shut_down();
  for (const std::size_t position : {0, 20 * 1024, 24 * 1024, 600 * 1024})
    broker.disk.overwrite(kSegment, position, Bytes(1024, '\0'));
  const Offsets hit{0, 1, 20, 21, 24, 25, 613, 614};
  EXPECT_EQ(lost_in(verify()), hit);
  for (int run = 0; run < 2; ++run) {
    broker.start();
    EXPECT_EQ(records_in(fetch(client(), topic, Offset{26}).records.bytes).at(0), all[26]);
    const Reading reading = read_past_errors(topic);
    EXPECT_EQ(reading.refused, hit);
    EXPECT_EQ(reading.records, without(all, hit));
    EXPECT_EQ(list_offset(client(), "t", time_of(650)), Offset{650});
    kill();
    broker.disk.remove("t-0/00000000000000000000.idx");
  }
}

TEST_F(Damage, ABatchInsideARecordIsNotTakenForTheNextOne) {
  produce(client(), topic, one("first"));
  const std::size_t second = one("first").size();
  const Bytes inner =
      batch_of({{"k", "impostor"}}, {.base_offset = Offset{2}, .leader_epoch = LeaderEpoch{0}});
  produce(client(), topic, one(inner));
  produce(client(), topic, one("third"));
  shut_down();
  broker.disk.overwrite(kSegment, second, Bytes(record::BatchHeader::kSize, '\0'));
  broker.start();
  EXPECT_EQ(consume(client(), topic, Offset{2}).at(0).value, "third");
}

TEST_F(Damage, ALookupByTimeSkipsNothingInSilence) {
  const std::size_t size = fill(6, 10);
  shut_down();
  flip(kSegment, 2 * size + 9);
  broker.start();
  EXPECT_EQ(list_offset(client(), "t", time_of(1)), Offset{1});
  EXPECT_EQ(list_offset(client(), "t", time_of(2)), Offset{2});
  EXPECT_EQ(list_offset(client(), "t", time_of(4)), Offset{4});
  constexpr Timestamp kNewest = -3;
  EXPECT_EQ(list_offset(client(), "t", kNewest), Offset{5});
}

TEST_F(Damage, RetentionTakesADamagedSegmentInItsTime) {
  fill(3, 10);
  shut_down();
  flip(kSegment, 70);
  broker.config =
      config::with_settings({{"log.retention.ms", "60000"}, {"log.retention.check.interval.ms", "1000"}});
  broker.start();
  ASSERT_EQ(fetch(client(), topic, Offset{0}).error, ErrorCode::kCorruptMessage);
  pass(2min);
  EXPECT_THAT(segments("t-0"), IsEmpty());
}

TEST_F(Damage, CompactionGoesAroundItAndBringsNothingBack) {
  delete_topic(client(), topic);
  topic = create_topic(client(), "t", 1, kCompacted);
  put("hit", "damaged-value");
  put("deleted", "old");
  pass(2s);
  put("deleted", std::nullopt);
  for (int i = 0; i < 10; ++i) put("busy", std::to_string(i));
  shut_down();
  flip_text("damaged-value", "t-0");
  broker.start();
  pass(2min);
  const auto later = consume(client(), topic, Offset{2});
  ASSERT_EQ(later.size(), 2);
  EXPECT_EQ(later[0].value, std::nullopt);
  const std::uint64_t written = broker.disk.bytes_written();
  pass(2min);
  EXPECT_EQ(broker.disk.bytes_written(), written) << "it does not keep trying";

  shut_down();
  repair();
  broker.start();
  pass(2min);
  EXPECT_THAT(values(topic), ElementsAre("9"));
}

TEST_F(Damage, APassingFaultLeavesNoLastingOne) {
  fill(700, 929);
  const auto all = consume(client(), topic, Offset{300});
  shut_down();
  for (std::uint64_t count = 1; count < 6; ++count) {
    broker.disk.remove("t-0/00000000000000000000.idx");
    broker.start();
    broker.disk.refuse_after(SimulatedDisk::Operation::kRead, count);
    EXPECT_NE(fetch(client(), topic, Offset{300}).error, ErrorCode::kCorruptMessage);
    broker.disk.call_off_failures();
    EXPECT_EQ(consume(client(), topic, Offset{300}), all);
    kill();
  }
  broker.start();
  flip(kSegment, 300'400);
  EXPECT_EQ(fetch(client(), topic, Offset{300}).error, ErrorCode::kCorruptMessage);
  flip(kSegment, 300'400);
  EXPECT_EQ(consume(client(), topic, Offset{300}), all);
}

TEST_F(Damage, ARouteGoesOnPastIt) {
  const TopicId copies = create_topic(client(), "copies");
  for (const char* value : {"before", "damaged-value", "after"}) produce(client(), topic, one(value));
  shut_down();
  flip_text("damaged-value", "t-0");
  broker.config.routes = {{.name = "r", .from = "t", .to = "copies"}};
  broker.start();
  pass(5s);
  EXPECT_THAT(values(copies), ElementsAre("before", "after"));
}

}  // namespace
}  // namespace daftar::testing
