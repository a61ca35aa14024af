#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "consumer_story.h"

namespace daftar::group {
namespace {

class Assignment : public ConsumerStory {
 protected:
  using ConsumerStory::ConsumerStory;

  Reader& hire(std::vector<std::string> names) {
    Reader& reader = readers.emplace_back(Reader{fmt::format("m{:04}", readers.size()), std::move(names)});
    living.push_back(&reader);
    return reader;
  }

  // Settles the group, and returns how many partitions were taken from a member.
  std::size_t rebalance() {
    std::vector<Partitions> before;
    before.reserve(living.size());
    for (const Reader* reader : living) before.push_back(reader->assigned);
    settle(living);
    std::size_t moved = 0;
    for (std::size_t i = 0; i < living.size(); ++i) {
      for (const auto& partition : before[i]) moved += living[i]->assigned.contains(partition) ? 0U : 1U;
    }
    return moved;
  }

  void expect_all_assigned_once() {
    Partitions wanted;
    std::vector<Partitions::value_type> given;
    for (const Reader* reader : living) {
      Partitions allowed;
      for (const std::string& name : reader->names) allowed.merge(all_of(name));
      EXPECT_TRUE(std::ranges::includes(allowed, reader->assigned)) << reader->id;
      wanted.merge(allowed);
      given.insert(given.end(), reader->assigned.begin(), reader->assigned.end());
    }
    EXPECT_EQ(given.size(), wanted.size());
    EXPECT_EQ(Partitions(given.begin(), given.end()), wanted);
  }

  void expect_balance() {
    for (const Reader* heavy : living) {
      for (const Reader* light : living) {
        if (light->assigned.size() + 1 >= heavy->assigned.size()) continue;
        for (const auto& [topic, index] : heavy->assigned) {
          EXPECT_EQ(std::ranges::count(light->names, topics.find(topic)->name), 0)
              << light->id << " could relieve " << heavy->id;
        }
      }
    }
  }

  std::deque<Reader> readers;
  std::vector<Reader*> living;
};

TEST_F(Assignment, UniformMovesOnlyWhatANewcomerNeedsAndNothingForALeaver) {
  make_topic("orders", 20);
  make_topic("refunds", 20);
  for (std::size_t count = 1; count <= 12; ++count) {
    hire({"orders", "refunds"});
    EXPECT_EQ(rebalance(), count == 1 ? 0 : 40 / count);
    expect_balance();
    if (count == 2) {
      EXPECT_EQ(
          std::ranges::count(living[1]->assigned, topics.find("orders")->id, &Partitions::value_type::first),
          10);
    }
  }
  while (living.size() > 1) {
    quit(*living.front());
    living.erase(living.begin());
    EXPECT_EQ(rebalance(), 0U);
    expect_all_assigned_once();
    expect_balance();
  }
}

TEST_F(Assignment, UniformLeavesASharedTopicToThoseWithNoOther) {
  const Reader& both = hire({"orders", "refunds"});
  rebalance();
  const Reader& one = hire({"orders"});
  rebalance();
  EXPECT_EQ(both.assigned, all_of("refunds"));
  EXPECT_EQ(one.assigned, all_of("orders"));
}

TEST_F(Assignment, RangeCoPartitionsOnceMostAskForItAndPutsStaticMembersFirst) {
  Reader& dynamic = hire({"orders", "refunds"});
  Reader& fixed = hire({"orders", "refunds"});
  fixed.instance = "pod";
  dynamic.assignor = "uniform";
  fixed.assignor = "range";
  rebalance();
  EXPECT_EQ(look().assignor_name, "uniform");

  dynamic.assignor = "range";
  rebalance();
  Partitions last = partitions("orders", {2});
  last.merge(partitions("refunds", {2}));
  EXPECT_EQ(dynamic.assigned, last);
  expect_all_assigned_once();
}

TEST_F(Assignment, OneMoreMemberInALargeGroupStoresLittleUntilOthersHearOfIt) {
  group_config.consumer_assignment_interval = 1s;
  make_topic("orders", 2'000);
  for (int i = 0; i < 200; ++i) beat(hire({"orders"}));
  pass(1s);
  rebalance();
  pass(1s);
  logs[0].compact();
  const std::size_t before = logs[0].entries.size();
  beat(hire({"orders"}));
  EXPECT_EQ(logs[0].entries.size() - before, 3U) << "the group's epoch, and the member's two records";
  EXPECT_EQ(rebalance(), 9U);
}

// Members with all sorts of subscriptions come and go, are slow, lose replies and are cut off, while topics
// change and the broker restarts.
class ConsumerChurn : public Assignment, public ::testing::WithParamInterface<std::uint64_t> {
 protected:
  static constexpr std::size_t kSeats = 7;
  static constexpr std::uint64_t kTopics = 5;

  ConsumerChurn() : Assignment(GetParam()) {
    group_config.consumer_assignment_interval = GetParam() % 2 == 0 ? 0s : 1s;
    for (std::size_t seat = 0; seat < kSeats; ++seat) equip(hire({}), seat);
  }

  bool by_range() const { return GetParam() % 4 == 3; }
  std::string any_topic() { return fmt::format("t{}", simulation.below(kTopics)); }

  // The first two seats are static, and the last subscribes by a pattern as well.
  void equip(Reader& reader, std::size_t seat) {
    if (seat < 2) reader.instance = fmt::format("pod-{}", seat);
    if (by_range()) reader.assignor = "range";
    reader.names = {any_topic(), any_topic(), any_topic()};
    if (seat == kSeats - 1) reader.regex = "t[0-1]";
  }

  void replace(std::size_t seat) {
    Reader& old = *living[seat];
    if (simulation.below(3) > 0) quit(old, old.instance ? -2 : -1);
    equip(hire({}), seat);
    living[seat] = living.back();
    living.pop_back();
  }

  void step(Reader& reader, bool reliable) {
    const bool brief = !reliable && reader.epoch > 0 && !unsure.contains(&reader) && simulation.below(2) == 0;
    const HeartbeatResponse response = send(brief ? reader.brief_request() : reader.full_request());
    unsure.insert(&reader);
    if (!reliable && simulation.below(10) == 0) return;
    unsure.erase(&reader);
    reader.hear(response);
    if (response.error == kUnknownMemberId || response.error == kFencedMemberEpoch) forsake(reader);
  }

  static void forsake(Reader& reader) {
    reader.epoch = 0;
    reader.assigned.clear();
    reader.let_go();
  }

  // A real client gives its partitions up by the time that the broker gives it up.
  void let_time_pass(Millis duration) {
    simulation.advance(duration);
    const auto members = look().members;
    for (Reader* reader : living) {
      if (std::ranges::none_of(members, [&](const auto& m) { return m.member_id == reader->id; }))
        forsake(*reader);
    }
  }

  void change_a_topic() {
    const std::string name = any_topic();
    const auto had = static_cast<std::int32_t>(all_of(name).size());
    if (had > 8) return delete_topic(name);
    make_topic(name, had + 1 + static_cast<std::int32_t>(simulation.below(6)));
  }

  void restart_and_compare() {
    const std::string holdings = picture()["email holdings"];
    if (simulation.below(2) == 0) logs[0].compact();
    restart();
    EXPECT_EQ(picture()["email holdings"], holdings);
  }

  void disturb() {
    const std::size_t seat = simulation.below(kSeats);
    const std::uint64_t dice = simulation.below(100);
    if (dice < 2) return replace(seat);
    if (dice < 4) return equip(*living[seat], seat);
    if (dice < 7) return change_a_topic();
    if (dice < 9) return restart_and_compare();
    if (dice < 20) return let_time_pass(Millis{simulation.below(6'000)});
    if (dice < 40) return living[seat]->let_go();
    step(*living[seat], false);
  }

  bool no_partition_has_two_readers() const {
    Partitions read;
    return std::ranges::all_of(living, [&](const Reader* reader) {
      return std::ranges::all_of(reader->reading, [&](const auto& each) { return read.insert(each).second; });
    });
  }

  std::set<const Reader*> unsure;  // Their last reply was lost, so they send everything again.
};

TEST_P(ConsumerChurn, NoPartitionHasTwoReadersAndTheGroupSettlesBalanced) {
  SCOPED_TRACE(fmt::format("seed {}", GetParam()));
  for (int i = 0; i < 1'500; ++i) {
    disturb();
    ASSERT_TRUE(no_partition_has_two_readers()) << "step " << i;
  }
  for (int round = 0; round < 20; ++round) {
    for (Reader* reader : living) {
      step(*reader, true);
      ASSERT_TRUE(no_partition_has_two_readers());
      reader->let_go();
    }
    let_time_pass(5s);
  }

  EXPECT_EQ(look().group_state, "Stable");
  EXPECT_EQ(look().members.size(), kSeats);
  living.back()->names.insert(living.back()->names.end(), {"t0", "t1"});
  expect_all_assigned_once();
  if (!by_range()) expect_balance();
}

INSTANTIATE_TEST_SUITE_P(Seeds, ConsumerChurn, ::testing::Range<std::uint64_t>(1, 41));

}  // namespace
}  // namespace daftar::group
