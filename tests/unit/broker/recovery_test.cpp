#include <gmock/gmock.h>

#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/storage/store.h"
#include "with_broker.h"

// What a broker makes of a damaged or full data directory.
namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

constexpr const char* kSegment = "t-0/00000000000000000000.log";

class Recovery : public WithBroker {
 protected:
  void flip(const std::string& path, std::size_t position) {
    broker.disk.overwrite(path, position,
                          Bytes(1, static_cast<char>(broker.disk.contents(path).at(position) ^ 0x10)));
  }

  // The journal file that holds some text, and where.
  std::pair<std::string, std::size_t> in_journal(const std::string& text) const {
    for (const char* path : {"journal.0", "journal.1"}) {
      if (const std::size_t at = broker.disk.contents(path).find(text); at != Bytes::npos) return {path, at};
    }
    throw std::logic_error("it is not in the journal");
  }

  void expect_refusal(const std::string& reason) {
    const std::vector<std::string> before = broker.disk.files();
    EXPECT_THAT([&] { broker.start(); }, ThrowsMessage<storage::CannotOpen>(HasSubstr(reason)));
    EXPECT_EQ(broker.disk.files(), before);
  }

  const TopicId topic = create_topic(client(), "t");
};

TEST_F(Recovery, ATornLastRoundIsDroppedAndLaterRecordsSurvive) {
  produce(client(), topic, one("first"));
  produce(client(), topic, one("torn-record"));
  stop();
  const auto [path, at] = in_journal("torn-record");
  flip(path, at);
  broker.start();
  EXPECT_EQ(produce(client(), topic, one("second")).base_offset, Offset{1});
  restart();
  EXPECT_THAT(values(topic), ElementsAre("first", "second"));
}

TEST_F(Recovery, DamageInMidJournalIsNotTakenForATornTail) {
  produce(client(), topic, one("damaged-record"));
  produce(client(), topic, one("acknowledged"));
  stop();
  const auto [path, at] = in_journal("damaged-record");
  flip(path, at);
  expect_refusal("is damaged at byte");
}

TEST_F(Recovery, NoFlippedBitInASegmentIsServed) {
  const Bytes batch = one("value");
  for (int i = 0; i < 3; ++i) produce(client(), topic, batch);
  ASSERT_TRUE(broker.checkpoint());
  for (std::size_t position = batch.size(); position < 2 * batch.size(); ++position) {
    stop();
    flip(kSegment, position);
    broker.start();
    ASSERT_EQ(records_in(fetch(client(), topic, Offset{0}).records.bytes).size(), 1) << position;
    ASSERT_EQ(fetch(client(), topic, Offset{1}).error, ErrorCode::kCorruptMessage) << position;
    flip(kSegment, position);
  }
  EXPECT_EQ(values(topic).size(), 3);
}

TEST_F(Recovery, ASideFileThatIsLostEmptiedOrZeroedIsRebuilt) {
  for (int i = 0; i < 100; ++i)
    produce(client(), topic, one(std::string(10'000, static_cast<char>('a' + i))));
  ASSERT_TRUE(broker.checkpoint());
  const auto expected = consume(client(), topic, Offset{7});
  for (const char* path : {"checkpoint.0", "checkpoint.1", "t-0/00000000000000000000.idx",
                           "t-0/partition.metadata", "reserve"}) {
    for (int harm = 0; harm < 3; ++harm) {
      disconnect();
      broker.kill();
      const std::size_t size = broker.disk.contents(path).size();
      ASSERT_GT(size, 0) << path;
      broker.disk.set_contents(path, Bytes(harm == 0 ? size : 0, '\0'));
      if (harm == 2) broker.disk.remove(path);
      broker.start();
      ASSERT_EQ(consume(client(), topic, Offset{7}), expected) << path << " " << harm;
    }
  }
}

TEST_F(Recovery, DamagedIndexEntriesAreRebuiltAsTheyWere) {
  for (Timestamp i = 0; i < 100; ++i)
    produce(client(), topic, batch_of({{"k", std::string(10'000, 'x'), i % 7 * i}}));
  ASSERT_TRUE(broker.checkpoint());
  const std::string index = "t-0/00000000000000000000.idx";
  const Bytes sound = broker.disk.contents(index);
  for (const std::size_t slot : {0, 1, 2, 15, 24}) {
    disconnect();
    broker.kill();
    broker.disk.set_contents(index, sound);
    flip(index, slot * storage::kIndexEntrySize + 3);
    flip(index, (slot + 1) * storage::kIndexEntrySize + 20);
    broker.start();
    EXPECT_EQ(values(topic).size(), 100);
    EXPECT_TRUE(broker.disk.contents(index).starts_with(sound)) << slot;
  }
}

TEST_F(Recovery, WithNoSoundCheckpointNothingIsTouched) {
  produce(client(), topic, one("a"));
  ASSERT_TRUE(broker.checkpoint());
  stop();
  flip("checkpoint.0", 30);
  flip("checkpoint.1", 30);
  expect_refusal("no sound checkpoint");
}

TEST_F(Recovery, ALaterFormatIsRefused) {
  stop();
  Bytes later = "DAFTARCP";
  ByteWriter out{later};
  out.write(std::uint32_t{2});
  out.sized("who knows");
  out.write(crc32c(later));
  broker.disk.set_contents("checkpoint.1", later);
  expect_refusal("it has format 2");
}

TEST_F(Recovery, AnUnknownPartitionDirectoryIsSetAsideWhole) {
  stop();
  broker.disk.make_directory("other-0");
  broker.disk.open("other-0/precious", storage::FileSystem::IfMissing::kCreate);
  broker.start();
  EXPECT_THAT(broker.disk.files(), ::testing::Contains(::testing::EndsWith(".stray/other-0/precious")));
}

TEST_F(Recovery, AFullVolumeRefusesRecordsOnlyUntilATopicIsDeleted) {
  broker.disk.set_capacity(broker.disk.used() + 4 * kMiB);
  restart();
  const TopicId other = create_topic(client(), "other");
  std::size_t stored = 0;
  while (produce(client(), topic, one(std::string(50'000, 'x'))).error == ErrorCode::kNone) ++stored;
  EXPECT_GT(stored, 30);

  stop();
  broker.disk.set_capacity(broker.disk.used());
  broker.start();
  EXPECT_EQ(produce(client(), other, one("a")).error, ErrorCode::kKafkaStorageError);
  EXPECT_EQ(values(topic).size(), stored);
  const protocol::OffsetCommitRequest commit{.group_id = "g",
                                             .topics = {{.name = "other", .partitions = {{}}}}};
  EXPECT_EQ(client().call(commit, 9).topics.at(0).partitions.at(0).error, ErrorCode::kNone);

  EXPECT_EQ(delete_topic(client(), topic), ErrorCode::kNone);
  pass(1s);
  EXPECT_EQ(produce(client(), other, one("a")).error, ErrorCode::kNone);
}

TEST_F(Recovery, AFullVolumeStillAcknowledgesABatchThatItHas) {
  const Bytes batch =
      batch_of({{"k", "v"}}, {.producer = ProducerId{7}, .producer_epoch = 0, .base_sequence = 0});
  produce(client(), topic, batch);
  stop();
  broker.disk.set_capacity(broker.disk.used());
  broker.start();
  ASSERT_EQ(produce(client(), topic, one("new")).error, ErrorCode::kKafkaStorageError);
  EXPECT_EQ(produce(client(), topic, batch).base_offset, Offset{0});
}

TEST_F(Recovery, AFirstBatchRefusedForSpaceIsNotOvertaken) {
  const auto send = [&](std::int32_t sequence) {
    return produce(client(), topic,
                   batch_of({{"k", "v"}},
                            {.producer = ProducerId{7}, .producer_epoch = 0, .base_sequence = sequence}))
        .error;
  };
  stop();
  broker.disk.set_capacity(broker.disk.used());
  broker.start();
  ASSERT_EQ(send(0), ErrorCode::kKafkaStorageError);
  broker.disk.set_capacity(kGiB);
  pass(1s);
  EXPECT_EQ(send(1), ErrorCode::kOutOfOrderSequenceNumber);
  EXPECT_EQ(send(0), ErrorCode::kNone);
  EXPECT_EQ(send(1), ErrorCode::kNone);
}

TEST_F(Recovery, APartitionGoesOnAfterItsFilesAreLost) {
  for (const char* lost : {"t-0/00000000000000000000.log", "t-0"}) {
    const Offset damaged = produce(client(), topic, one("lost")).base_offset;
    ASSERT_TRUE(broker.checkpoint());
    stop();
    broker.disk.remove(lost);
    broker.start();
    const Offset next = produce(client(), topic, one("new")).base_offset;
    ASSERT_TRUE(broker.checkpoint());
    restart();
    EXPECT_EQ(fetch(client(), topic, Offset{0}).error, ErrorCode::kCorruptMessage);
    EXPECT_EQ(next, damaged + 1);
    EXPECT_EQ(consume(client(), topic, next).size(), 1);
  }
}

TEST_F(Recovery, AConsumerCanSeekPastADamagedBatchInASegmentWithNoIndexFile) {
  for (int i = 0; i < 20; ++i) produce(client(), topic, one(std::string(10'000, 'x')));
  ASSERT_TRUE(broker.checkpoint());
  stop();
  flip(kSegment, 25'000);
  broker.start();
  EXPECT_EQ(fetch(client(), topic, Offset{2}).error, ErrorCode::kCorruptMessage);
  EXPECT_EQ(records_in(fetch(client(), topic, Offset{15}).records.bytes).at(0).offset, Offset{15});
}

TEST_F(Recovery, DeletingRecordsFreesAVolumeThatIsTooFullToWriteThem) {
  for (int i = 0; i < 40; ++i) produce(client(), topic, one(std::string(100'000, 'x')));
  ASSERT_TRUE(broker.checkpoint());
  for (int i = 0; i < 3; ++i) produce(client(), topic, one(std::string(10'000, 'x')));
  broker.simulation().settle();
  broker.disk.remove("reserve");
  broker.disk.set_capacity(broker.disk.used());
  ASSERT_FALSE(broker.checkpoint());
  client().call(protocol::DeleteRecordsRequest{.topics = {{"t", {{0, kNoOffset}}}}});
  pass(2s);
  EXPECT_THAT(segments("t-0"), IsEmpty());
  EXPECT_EQ(produce(client(), topic, one("a")).base_offset, Offset{43});
}

TEST_F(Recovery, ARecreatedTopicStartsEmpty) {
  produce(client(), topic, one(std::string(100'000, 'x')));
  delete_topic(client(), topic);
  const TopicId again = create_topic(client(), "t");
  restart();
  EXPECT_THAT(values(again), IsEmpty());
  EXPECT_THAT(segments("t-0"), IsEmpty());
}

TEST_F(Recovery, AnIdleBrokerHoldsNoSegmentOpen) {
  const TopicId wide = create_topic(client(), "wide", 50);
  for (std::int32_t index = 0; index < 50; ++index) produce(client(), wide, one("a"), index);
  pass(30s);
  EXPECT_EQ(segments("wide").size(), 50);
  EXPECT_EQ(broker.disk.open_files(), 4) << "the journal's two and the checkpoint's two";
}

}  // namespace
}  // namespace daftar::testing
