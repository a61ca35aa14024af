#include "consumer_story.h"

namespace daftar::group {
namespace {

using ::testing::IsEmpty;

constexpr ProducerId kProducer{7};

class Seek : public ConsumerStory {
 protected:
  Result<> seek(std::int64_t offset) {
    return groups->seek(commit_request(nobody, "orders", offset), false).reply;
  }

  // As an evicted client does once it hears of it.
  void rejoin(Client& client) {
    client.id.clear();
    join(client);
  }

  // Without saying for which member.
  void stage(std::int64_t offset, Timestamp began) {
    const protocol::TxnOffsetCommitRequest request{
        .transactional_id = "billing",
        .group_id = "email",
        .producer_id = kProducer,
        .topics = {{.name = "orders", .partitions = {{0, Offset{offset}}}}}};
    ASSERT_EQ(groups->stage_offsets(request, 1, began).reply.topics.at(0).partitions.at(0).error, kNone);
  }

  void transact(std::int64_t offset, Timestamp began) {
    stage(offset, began);
    groups->settle_offsets(0, kProducer, true);
  }

  void compact_and_restart() {
    logs[0].compact();
    restart();
  }

  Client nobody;
  Client amal{"amal"};
  Client badr{"badr"};
};

TEST_F(Seek, EvictsTheMembersAndRefusesTheirCommitsAcrossARestart) {
  form({&amal, &badr});
  commit(amal, 9);
  ASSERT_TRUE(seek(2));
  compact_and_restart();
  EXPECT_EQ(state(), "Empty");
  EXPECT_EQ(commit(amal, 10), kUnknownMemberId);
  EXPECT_EQ(heartbeat(badr), kUnknownMemberId);
  compact_and_restart();
  EXPECT_EQ(commit(nobody, 10), kUnknownMemberId);
  EXPECT_EQ(committed(), 2);
}

TEST_F(Seek, AnswersMembersThatWaitInARebalance) {
  form({&amal});
  join(badr);
  ASSERT_TRUE(badr.waits());
  ASSERT_TRUE(seek(2));
  EXPECT_EQ(badr.joined().error, kUnknownMemberId);
  EXPECT_EQ(state(), "Empty");
}

TEST_F(Seek, WithholdsPartitionsUntilEveryMemberIsBack) {
  form({&amal, &badr});
  ASSERT_TRUE(seek(2));
  rejoin(amal);
  sync(amal, {{amal.id, assignment("orders", {0, 1, 2})}});
  EXPECT_EQ(amal.synced().assignment, subscription({}));

  rejoin(badr);
  join(amal);
  sync(amal, {{amal.id, assignment("orders", {0})}});
  EXPECT_EQ(amal.synced().assignment, assignment("orders", {0}));
  EXPECT_EQ(commit(amal, 3), kNone);
}

TEST_F(Seek, WaitsForADeadMemberOnlyAsLongAsItsSession) {
  form({&amal, &badr});
  ASSERT_TRUE(seek(2));
  rejoin(amal);
  sync(amal, {{amal.id, assignment("orders", {0})}});
  compact_and_restart();
  pass(6s);
  EXPECT_EQ(heartbeat(amal), kNone);
  pass(5s);
  EXPECT_EQ(heartbeat(amal), kRebalanceInProgress);
}

TEST_F(Seek, LetsToolsCommitOnceTheMembersHaveComeAndGone) {
  form({&amal});
  ASSERT_TRUE(seek(2));
  heartbeat(amal);
  rejoin(amal);
  leave(amal);
  EXPECT_EQ(commit(nobody, 1), kNone);
}

TEST_F(Seek, DistrustsAStragglerHoweverLateItHears) {
  form({&amal});
  ASSERT_TRUE(seek(2));
  pass(1h);
  compact_and_restart();
  EXPECT_EQ(commit(nobody, 2), kNone);

  EXPECT_EQ(heartbeat(amal), kUnknownMemberId);
  pass(59s);
  EXPECT_EQ(commit(nobody, 10), kUnknownMemberId);
  pass(2s);
  EXPECT_EQ(commit(nobody, 1), kNone);
}

TEST_F(Seek, OutranksTransactionsThatWereUnderWay) {
  form({&amal});
  const Timestamp before = simulation.wall();
  stage(9, before);
  pass(1s);
  ASSERT_TRUE(seek(2));
  compact_and_restart();
  groups->settle_offsets(0, kProducer, true);
  EXPECT_EQ(committed(), 2) << "staged before the seek";

  transact(10, simulation.wall());
  EXPECT_EQ(committed(), 2) << "begun by a member that has yet to hear";
  rejoin(amal);
  transact(11, before);
  EXPECT_EQ(committed(), 2) << "begun before the seek";
  transact(3, simulation.wall());
  EXPECT_EQ(committed(), 3);
}

TEST_F(Seek, FencesMembersOfTheNewProtocol) {
  Reader first{"first"};
  Reader second{"second"};
  settle({&first, &second});
  const Client stale{.id = first.id, .generation = first.epoch};
  ASSERT_TRUE(seek(2));
  compact_and_restart();
  EXPECT_EQ(beat(first), kUnknownMemberId);
  EXPECT_EQ(commit(Client{.id = first.id}, 10), kUnknownMemberId);

  first = Reader{"first"};
  ASSERT_EQ(beat(first), kNone);
  EXPECT_THAT(first.assigned, IsEmpty());
  second = Reader{"second"};
  settle({&second, &first});
  EXPECT_EQ(first.assigned.size() + second.assigned.size(), 3U);
  EXPECT_EQ(commit(stale, 10), kStaleMemberEpoch);
  EXPECT_EQ(committed(), 2);
}

TEST_F(Seek, LeavesAGroupOfOtherWorkersAlone) {
  amal.protocol_type = "connect";
  form({&amal});
  EXPECT_FALSE(seek(2));
  EXPECT_EQ(heartbeat(amal), kNone);
  EXPECT_EQ(committed(), -1);
}

TEST_F(Seek, LeavesNothingBehindADeletedGroup) {
  form({&amal});
  ASSERT_TRUE(seek(2));
  groups->count({"email", topics.find("orders"), 0, 5});
  ASSERT_EQ(groups->delete_groups({{"email"}}).reply.results.at(0).error, kNone);
  logs[0].compact();
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

using Pause = ConsumerStory;

TEST_F(Pause, TakesBackPartitionsAndReturnsTheSameOnes) {
  Reader first{"first"};
  Reader second{"second"};
  settle({&first, &second});
  const Partitions had = first.assigned;

  group_config.paused = true;
  settle({&first, &second});
  EXPECT_THAT(first.assigned, IsEmpty());
  EXPECT_THAT(second.assigned, IsEmpty());

  group_config.paused = false;
  settle({&first, &second});
  EXPECT_EQ(first.assigned, had);
}

}  // namespace
}  // namespace daftar::group
