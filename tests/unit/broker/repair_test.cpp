#include <fmt/core.h>

#include <fstream>
#include <regex>

#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "transactional_producer.h"
#include "with_damage.h"

namespace daftar::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

using protocol::IsolationLevel::kReadCommitted;

class Repair : public WithDamage {
 protected:
  void transact(const std::string& value, std::optional<bool> commit) {
    if (producer.identity.id == kNoProducer) producer.init(client());
    ASSERT_EQ(producer.write(client(), "t", 0, {{"k", value}}), ErrorCode::kNone);
    if (!commit) return;
    ASSERT_EQ(producer.end(client(), *commit), ErrorCode::kNone);
  }
  void lose_checkpoints() {
    broker.disk.remove("checkpoint.0");
    broker.disk.remove("checkpoint.1");
  }
  void repair_and_start() {
    report = repair();
    ASSERT_THAT(verify().findings, IsEmpty());
    broker.start();
  }

  const TopicId topic = create_topic(client(), "t");
  TransactionalProducer producer{"shop", txn::Generation::kSecond};
  storage::Report report;
};

TEST_F(Repair, LeavesASoundDirectoryAlone) {
  produce(client(), topic, one("checkpointed"));
  ASSERT_TRUE(broker.checkpoint());
  produce(client(), topic, one(std::string(50'000, 'x')));
  stop();
  const auto before = all_files();
  EXPECT_TRUE(verify().sound());
  EXPECT_THAT(repair().aside, IsEmpty());
  EXPECT_EQ(all_files(), before);
}

TEST_F(Repair, MovesTheDamagedFileAsideAndKeepsTheLogsEnd) {
  for (const char* value : {"a", "damaged-one", "b", "damaged-last"}) produce(client(), topic, one(value));
  shut_down();
  flip_text("damaged-one", "t-0");
  flip_text("damaged-last", "t-0");
  const Bytes damaged = broker.disk.contents(kSegment);
  repair_and_start();
  EXPECT_THAT(lost_in(report), ElementsAre(1, 3));
  EXPECT_FALSE(report.holds_deletions);
  EXPECT_EQ(broker.disk.contents(fmt::format("damaged/1/{}", kSegment)), damaged);
  EXPECT_THAT(broker.disk.contents("damaged/1/findings.txt"), HasSubstr("offsets 3 to 3 of t-0 are gone"));
  EXPECT_THAT(values(topic), ElementsAre("a", "b"));
  EXPECT_EQ(produce(client(), topic, one("c")).base_offset, Offset{4});
}

TEST_F(Repair, WritesAnAbortsMarkerAgain) {
  transact("aborted", false);
  transact("committed", true);
  shut_down();
  flip(kSegment, one("aborted").size() + 30);
  repair_and_start();
  EXPECT_THAT(values(topic, kReadCommitted), ElementsAre("committed"));
}

TEST_F(Repair, KeepsTheRoundsAfterDamageInMidJournal) {
  for (const char* value : {"before", "damaged-value", "after"}) produce(client(), topic, one(value));
  stop();
  flip_text("damaged-value", "journal");
  expect_refusal();
  repair_and_start();
  EXPECT_THAT(lost_in(report), ElementsAre(1));
  EXPECT_THAT(values(topic), ElementsAre("before", "after"));
  EXPECT_TRUE(broker.disk.exists("damaged/1/journal.0"));
}

TEST_F(Repair, ACleanStopVouchesForTheJournalOnlyUntilTheNextStart) {
  ASSERT_TRUE(broker.checkpoint());
  broker.services().store.shrink();
  restart();
  produce(client(), topic, one("acknowledged"));
  stop();
  for (const char* path : {"journal.0", "journal.1"}) broker.disk.remove(path);
  expect_refusal();
}

TEST_F(Repair, IsAskedForIfANewBrokersJournalIsZeroed) {
  stop();
  broker.disk.set_contents("journal.0", Bytes(broker.disk.contents("journal.0").size(), '\0'));
  expect_refusal();
}

TEST_F(Repair, IsNotNeededForALastWriteThatIsCutAtAnyByte) {
  produce(client(), topic, one("acknowledged"));
  const Bytes before = broker.disk.contents("journal.0");
  produce(client(), topic, one("unacknowledged"));
  kill();
  const auto files = all_files();
  const Bytes& after = files.at("journal.0");
  const std::size_t end = after.find("unacknowledged") + 10;
  for (std::size_t cut = round_down_to_block(end); cut < end; ++cut) {
    restore(files);
    const Bytes rest = cut % 2 == 0 ? before.substr(cut) : Bytes(after.size() - cut, 'j');
    broker.disk.set_contents("journal.0", after.substr(0, cut) + rest);
    broker.start();
    produce(client(), topic, one("new"));
    restart();
    ASSERT_THAT(values(topic), ElementsAre("acknowledged", "new")) << cut;
    kill();
  }
}

TEST_F(Repair, FindsTheRecordsOfATopicWhoseCreationWasInALostRound) {
  const TopicId other = create_topic(client(), "forgotten");
  produce(client(), other, one("a"));
  stop();
  flip_text("forgotten", "journal");
  repair_and_start();
  EXPECT_THAT(values(other), ElementsAre("a"));
}

TEST_F(Repair, ADeletionInALostRoundDoesNotGiveTwoTopicsOneDirectory) {
  produce(client(), topic, one("old"));
  ASSERT_TRUE(broker.checkpoint());
  const TopicId witness = create_topic(client(), "witness");
  {
    const auto together = broker.services().store.together();
    client().post(produce_request(witness, 0, one("same-round")), [](const auto&) {});
    TestClient admin{broker};
    admin.post(protocol::DeleteTopicsRequest{.topics = {{.topic_id = topic}}}, [](const auto&) {});
    broker.simulation().settle();
    disconnect();
  }
  broker.simulation().settle();
  const TopicId again = create_topic(client(), "t");
  produce(client(), again, one("new"));
  stop();
  flip_text("same-round", "journal");
  repair_and_start();
  EXPECT_THAT(values(again), ElementsAre("new"));
  EXPECT_EQ(broker.services().store.find({topic, 0}), nullptr);
}

TEST_F(Repair, RebuildsProducersAndStartsWithNoCheckpoint) {
  const TopicId emptied = create_topic(client(), "emptied");
  produce(client(), emptied, one("trimmed"));
  produce(client(), topic, one("trimmed"));
  client().call(
      protocol::DeleteRecordsRequest{.topics = {{"t", {{0, Offset{1}}}}, {"emptied", {{0, kNoOffset}}}}});
  transact("aborted", false);
  transact("committed", true);
  transact("open", std::nullopt);
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(broker.checkpoint());
  produce(client(), topic, one("journalled"));
  kill();
  lose_checkpoints();
  repair_and_start();
  EXPECT_THAT(lost_in(report), IsEmpty());
  EXPECT_EQ(fetch(client(), topic, Offset{0}).error, ErrorCode::kOffsetOutOfRange);
  EXPECT_EQ(consume(client(), topic, Offset{1}, 0, kReadCommitted).size(), 1);
  ASSERT_EQ(producer.end(client(), true), ErrorCode::kNone);
  EXPECT_EQ(consume(client(), topic, Offset{1}, 0, kReadCommitted).size(), 3);
  EXPECT_EQ(produce(client(), emptied, one("new")).base_offset, Offset{1});
}

TEST_F(Repair, TheSegmentsAloneAreEnough) {
  produce(client(), topic, one("a"));
  shut_down();
  lose_checkpoints();
  for (const char* path : {"journal.0", "journal.1", "partitions"}) broker.disk.remove(path);
  expect_refusal();
  repair_and_start();
  EXPECT_THAT(values(topic), ElementsAre("a"));
}

TEST_F(Repair, ALostConfigCausesNoDeletionUntilTheOperatorSaysSo) {
  const TopicId kept = create_topic(client(), "kept", 2, {{"retention.ms", "-1"}});
  produce(client(), kept, one("precious"), 1);
  shut_down();
  flip_text("retention.ms", "__daftar_catalog");
  broker.config =
      config::with_settings({{"log.retention.ms", "1000"}, {"log.retention.check.interval.ms", "1000"}});
  expect_refusal();
  repair_and_start();
  pass(10s);
  restart();
  pass(10s);
  EXPECT_THAT(values(kept, kReadCommitted, 1), ElementsAre("precious"));
  broker.disk.remove(storage::kHoldFile);
  pass(10s);
  EXPECT_THAT(segments("kept"), IsEmpty());
}

TEST_F(Repair, AbortsATransactionThatItsCoordinatorHasForgotten) {
  transact("open", std::nullopt);
  ASSERT_EQ(producer.commit_offset(client(), "g", "t", Offset{1}), ErrorCode::kNone);
  produce(client(), topic, one("later"));
  shut_down();
  for (const std::string& path : segments("__transaction_state")) broker.disk.remove(path);
  for (const std::string& path : segments("__daftar_catalog")) broker.disk.remove(path);
  repair_and_start();
  EXPECT_THAT(values(topic, kReadCommitted), ElementsAre("later"));
  const protocol::OffsetFetchRequest stable{
      .group_id = "g", .topics = {{{"t", {}, {0}}}}, .require_stable = true};
  EXPECT_EQ(client().call(stable, 7).topics.at(0).partitions.at(0).error, ErrorCode::kNone);
  TransactionalProducer next{"next", txn::Generation::kSecond};
  ASSERT_EQ(next.init(client()), ErrorCode::kNone);
  EXPECT_GT(next.identity.id, producer.identity.id);
}

TEST_F(Repair, MovesAnotherTopicsDirectoryAsideWhole) {
  const TopicId other = create_topic(client(), "other");
  produce(client(), other, one("a stranger's"));
  produce(client(), topic, one("a"));
  shut_down();
  broker.disk.remove("t-0");
  broker.disk.rename("other-0", "t-0");
  expect_refusal();
  repair_and_start();
  EXPECT_THAT(values(topic), IsEmpty());
  EXPECT_THAT(broker.disk.contents(fmt::format("damaged/1/{}", kSegment)), HasSubstr("a stranger's"));
}

TEST_F(Repair, ALaterFormatIsLeftUntouchedByAll) {
  produce(client(), topic, one("a"));
  shut_down();
  Bytes later = "DAFTARCP";
  ByteWriter out{later};
  out.write(std::uint32_t{2});
  out.sized("who knows");
  out.write(crc32c(later));
  broker.disk.set_contents("checkpoint.1", later);
  const auto before = all_files();
  const auto refuses = ThrowsMessage<storage::CannotOpen>(HasSubstr("it has format 2"));
  EXPECT_THAT([&] { verify(); }, refuses);
  EXPECT_THAT([&] { repair(); }, refuses);
  EXPECT_THAT([&] { broker.start(); }, refuses);
  EXPECT_EQ(all_files(), before);
}

// A repair of each kind is cut at one step after another, and run again.
class CutRepair : public Repair, public ::testing::WithParamInterface<int> {};

TEST_P(CutRepair, EndsAsIfItHadNotBeen) {
  for (const char* value : {"a", "damaged-segment", "b"}) produce(client(), topic, one(value));
  ASSERT_TRUE(broker.checkpoint());
  for (const char* value : {"c", "damaged-round", "d"}) produce(client(), topic, one(value));
  kill();
  flip_text("damaged-segment", "t-0");
  flip_text("damaged-round", "journal");
  if (GetParam() == 1) {
    lose_checkpoints();
    flip_text("damaged-segment", "journal");
  }
  const Bytes damaged = broker.disk.contents(kSegment);
  const auto before = all_files();
  for (std::uint64_t step = 1;; ++step) {
    SimulatedDisk& disk = broker.disk;
    disk.fail_after(step);
    try {
      repair();
      ASSERT_GT(step, 30);
      return;
    } catch (const PowerCut&) {
      step % 2 == 0 ? disk.cut_power() : disk.revive();
    }
    repair();
    broker.start();
    ASSERT_THAT(values(topic), ElementsAre("a", "b", "c", "d")) << step;
    ASSERT_TRUE(broker.services().store.deletions_held()) << step;
    kill();
    ASSERT_EQ(std::ranges::count(all_files(), damaged, [](const auto& each) { return each.second; }), 1)
        << step;
    restore(before);
  }
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutACheckpoint, CutRepair, ::testing::Values(0, 1));

// The table in docs/damage.md, a cell at a time.
enum class Harm { kTruncate, kFlip, kZero, kDelete };
struct Cell {
  std::string file;
  Harm harm{};
  std::string outcome;
};

std::vector<Cell> documented_cells() {
  const std::regex row{R"(\| ([^|]+) \| ([a-z]+) \| ([a-z]+) \| ([a-z]+) \| ([a-z]+) \|)"};
  std::ifstream page{DAFTAR_SOURCE_DIR "/docs/damage.md"};
  std::vector<Cell> cells;
  std::smatch match;
  for (std::string line; std::getline(page, line);) {
    if (!std::regex_match(line, match, row)) continue;
    for (int harm = 0; harm < 4; ++harm) cells.push_back({match[1], Harm{harm}, match[harm + 2]});
  }
  return cells;
}

class EachFile : public Repair, public ::testing::WithParamInterface<Cell> {
 protected:
  EachFile() {
    broker.config.routes = {{.name = "r", .from = "compacted", .to = "copies"}};
    restart();
    for (int i = 0; i < 12; ++i)
      produce(client(), compacted, batch_of({{std::to_string(i % 5 * (i % 2)), "value"}}));
    for (int i = 0; i < 12; ++i)
      produce(client(), topic, one(std::string(50'000, static_cast<char>('a' + i))));
    transact("committed", true);
    client().call(
        protocol::OffsetCommitRequest{.group_id = "g", .topics = {{.name = "t", .partitions = {{}}}}}, 9);
    pass(40s);
    for (const char* value : {"first-journalled", "last-journalled"}) produce(client(), recent, one(value));
    for (const TopicId& each : {topic, compacted, recent}) expected[each] = consume(client(), each);
    if (GetParam().file.find("stop") != std::string::npos && broker.checkpoint())
      broker.services().store.shrink();
    kill();
    broker.disk.open("lock", storage::FileSystem::IfMissing::kCreate);
  }

  std::vector<std::string> paths_of(const std::string& file) const {
    const bool first = broker.disk.contents("journal.0").find("first-journalled") != Bytes::npos;
    const std::map<std::string, std::vector<std::string>> known{
        {"A topic's segment", {kSegment}},
        {"A compacted segment", segments("compacted")},
        {"An index", {"t-0/00000000000000000000.idx"}},
        {"`partition.metadata`", {"t-0/partition.metadata"}},
        {"Both checkpoints", {"checkpoint.0", "checkpoint.1"}},
        {"The journal file in use, after a crash", {first ? "journal.0" : "journal.1"}},
        {"Both journal files, after a clean stop", {"journal.0", "journal.1"}},
        {"The other journal file, after a crash", {first ? "journal.1" : "journal.0"}}};
    if (known.contains(file)) return known.at(file);
    const std::size_t quote = file.find('`');
    const std::string name = file.substr(quote + 1, file.size() - quote - 2);
    return {quote == 0 ? name : segments(name).at(0)};
  }

  void harm(const std::string& path) {
    if (broker.disk.contents(path).empty()) broker.disk.set_contents(path, "junk");
    const Bytes bytes = broker.disk.contents(path);
    const std::size_t middle = std::min(bytes.size() / 2, bytes.find("first-journalled"));
    switch (GetParam().harm) {
      case Harm::kTruncate:
        return broker.disk.set_contents(path, bytes.substr(0, middle));
      case Harm::kFlip:
        return flip(path, middle, 0);
      case Harm::kZero:
        return broker.disk.set_contents(path, Bytes(bytes.size(), '\0'));
      case Harm::kDelete:
        return broker.disk.remove(path);
    }
  }

  void expect_gaps(const storage::Report& found) {
    broker.start();
    for (const auto& [id, name] : {std::pair{topic, "t-0"}, {compacted, "compacted-0"}}) {
      const Reading reading = read_past_errors(id);
      EXPECT_EQ(reading.refused, lost_in(found, name));
      EXPECT_EQ(reading.records, without(expected[id], reading.refused));
      expected[id] = reading.records;
    }
    kill();
  }

  const TopicId compacted =
      create_topic(client(), "compacted", 1, {{"cleanup.policy", "compact"}, {"segment.ms", "1000"}});
  const TopicId recent = create_topic(client(), "recent");
  std::map<TopicId, std::vector<TestRecord>> expected;
};

TEST_P(EachFile, HasTheDocumentedOutcome) {
  const std::string& outcome = GetParam().outcome;
  ASSERT_THAT(outcome, ::testing::AnyOf("harmless", "gap", "rebuild", "refusal"));
  for (const std::string& path : paths_of(GetParam().file)) harm(path);
  const storage::Report found = verify();
  ASSERT_EQ(found.sound(), outcome == "harmless");
  if (outcome == "gap") {
    expect_gaps(found);
  } else if (outcome != "harmless") {
    const auto before = all_files();
    expect_refusal();
    const auto after = all_files();
    for (const auto& [path, bytes] : before) EXPECT_TRUE(after.at(path) == bytes) << path;
  }

  EXPECT_EQ(repair().holds_deletions, outcome == "refusal");
  EXPECT_TRUE(verify().sound());
  broker.start();
  if (GetParam().file == "The journal file in use, after a crash") {
    expected[recent] = without(expected[recent], GetParam().harm == Harm::kFlip ? Offsets{0} : Offsets{0, 1});
  }
  for (const auto& [id, records] : expected) EXPECT_TRUE(consume(client(), id) == records);
  EXPECT_EQ(produce(client(), topic, one("new")).base_offset, Offset{14});
}

INSTANTIATE_TEST_SUITE_P(InTheTable, EachFile, ::testing::ValuesIn(documented_cells()), [](const auto& cell) {
  std::string name = fmt::format("{}_{}", cell.param.file, raw(cell.param.harm));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

}  // namespace
}  // namespace daftar::testing
