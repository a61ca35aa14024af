#include "story.h"

namespace daftar::group {
namespace {

using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using ::testing::SizeIs;

class Membership : public GroupStory {
 protected:
  Client ann{"ann"};
  Client bob{"bob"};
  Client cat{"cat"};
};

TEST_F(Membership, TheFirstMemberGetsAnIdAndThenLeadsAtOnce) {
  send_join(ann);
  EXPECT_EQ(ann.joined().error, kMemberIdRequired);
  EXPECT_THAT(ann.id, MatchesRegex("ann-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
  EXPECT_EQ(state(), "Empty");

  send_join(ann);
  EXPECT_EQ(ann.generation, 1);
  EXPECT_EQ(ann.joined().leader, ann.id);
  EXPECT_EQ(ann.joined().protocol_name, "range");
  EXPECT_EQ(ann.joined().members.at(0).metadata, subscription({"orders"}));

  sync(ann, {{ann.id, "all"}});
  EXPECT_EQ(ann.synced().assignment, "all");
  EXPECT_EQ(describe().members.at(0).client_host, "/10.0.0.7");
}

TEST_F(Membership, AVersionZeroClientJoinsInOneStepAndRebalancesWithinItsSession) {
  ann.version = bob.version = 0;
  ann.rebalance_ms = bob.rebalance_ms = -1;
  send_join(ann);
  sync(ann);
  send_join(bob);
  pass(9s, {&ann});
  EXPECT_TRUE(bob.waits());
  pass(1s, {&ann});
  EXPECT_EQ(bob.joined().leader, bob.id);
}

TEST_F(Membership, ANewcomerWaitsForTheOthersAndFollowersWaitForTheLeader) {
  form({&ann});
  join(bob);
  EXPECT_TRUE(bob.waits());
  EXPECT_EQ(heartbeat(ann), kRebalanceInProgress);
  sync(ann);
  EXPECT_EQ(ann.synced().error, kRebalanceInProgress);

  join(ann);
  EXPECT_THAT(ann.joined().members, SizeIs(2));
  EXPECT_THAT(bob.joined().members, IsEmpty());
  sync(bob);
  EXPECT_TRUE(bob.waits());
  EXPECT_EQ(heartbeat(ann), kNone);

  sync(ann, {{ann.id, "all"}, {"nobody", "some"}});
  EXPECT_EQ(bob.synced().error, kNone);
  EXPECT_EQ(bob.synced().assignment, "");
}

TEST_F(Membership, AGenerationAndAnAssignmentAreHeldUntilTheyAreStored) {
  form({&ann});
  join(bob);
  const Ticket before = logs[0].ticket;
  join(ann);
  EXPECT_GT(bob.join->ticket, before);
  sync(bob);
  sync(ann);
  EXPECT_GT(bob.sync->ticket, bob.join->ticket);
  EXPECT_EQ(bob.sync->ticket, logs[0].ticket);
}

TEST_F(Membership, OnlyTheLeaderOrAChangeOfMetadataDisturbsAStableGroup) {
  form({&ann, &bob});
  join(bob);
  EXPECT_EQ(bob.generation, 2);
  EXPECT_EQ(state(), "Stable");

  // A cooperative member has let go of some partitions, and says so.
  bob.protocols[0].metadata += "owned";
  join(bob);
  join(ann);
  EXPECT_EQ(bob.generation, 3);
  join(ann);
  EXPECT_THAT(ann.joined().members, SizeIs(2)) << "a retry gets the same generation again";
  EXPECT_EQ(ann.generation, 3);

  sync(ann);
  join(ann);
  EXPECT_EQ(state(), "PreparingRebalance");
}

TEST_F(Membership, TheProtocolIsTheCommonOneThatMostPrefer) {
  ann.protocols = {{"range"}, {"sticky"}, {"range"}};
  bob.protocols = {{"own"}, {"sticky"}, {"range"}};
  cat.protocols = {{"sticky"}, {"range"}};
  form({&ann, &bob, &cat});
  EXPECT_EQ(describe().protocol_data, "sticky");

  Client odd{.name = "odd", .protocols = {{"own"}}};
  join(odd);
  EXPECT_EQ(odd.joined().error, kInconsistentGroupProtocol);
  Client worker{.name = "worker", .protocol_type = "connect"};
  join(worker);
  EXPECT_EQ(worker.joined().error, kInconsistentGroupProtocol);
  EXPECT_EQ(state(), "Stable");
}

TEST_F(Membership, BadJoinsAreRefusedByCause) {
  const auto error_of = [&](Client client) {
    join(client);
    return client.joined().error;
  };
  EXPECT_EQ(error_of({.group = ""}), kInvalidGroupId);
  EXPECT_EQ(error_of({.session_ms = 5'999}), kInvalidSessionTimeout);
  EXPECT_EQ(error_of({.session_ms = 1'800'001}), kInvalidSessionTimeout);
  EXPECT_EQ(error_of({.id = "stranger"}), kUnknownMemberId);
  EXPECT_EQ(state(), "Dead");
  EXPECT_EQ(error_of({.protocols = {}}), kInconsistentGroupProtocol);
  EXPECT_EQ(error_of({.protocol_type = ""}), kInconsistentGroupProtocol);
  EXPECT_EQ(error_of({.protocols = {{"range", Bytes(9 * kMiB, 'x')}}}), kGroupMaxSizeReached);
}

TEST_F(Membership, StrangersAndStaleGenerationsAreToldApart) {
  EXPECT_EQ(heartbeat(ann), kUnknownMemberId);
  EXPECT_EQ(leave(ann), kUnknownMemberId);
  form({&ann});
  sync(bob);
  EXPECT_EQ(bob.synced().error, kUnknownMemberId);
  EXPECT_EQ(groups->leave({"email", "stranger"}, 2).reply.error, kUnknownMemberId);

  ErrorCode error = kNone;
  groups->sync({"email", ann.generation, ann.id, {}, "consumer", "sticky"},
               [&](const protocol::SyncGroupResponse& response, Ticket) { error = response.error; });
  EXPECT_EQ(error, kInconsistentGroupProtocol);

  --ann.generation;
  EXPECT_EQ(heartbeat(ann), kIllegalGeneration);
  sync(ann);
  EXPECT_EQ(ann.synced().error, kIllegalGeneration);
}

TEST_F(Membership, AskingForItsAssignmentAgainRenewsAMembersSession) {
  form({&ann, &bob});
  pass(9s, {&ann});
  sync(bob);
  pass(9s, {&ann});
  EXPECT_EQ(heartbeat(bob), kNone);
}

TEST_F(Membership, ASilentMemberIsDroppedWhenItsSessionEnds) {
  form({&ann, &bob});
  pass(9'999ms, {&bob});
  EXPECT_EQ(heartbeat(bob), kNone);
  pass(1ms);
  EXPECT_EQ(heartbeat(bob), kRebalanceInProgress);
  EXPECT_EQ(heartbeat(ann), kUnknownMemberId);
  join(bob);
  EXPECT_EQ(bob.joined().leader, bob.id);
}

TEST_F(Membership, AWaitingMemberOutlastsItsSessionAndOneThatNeverRejoinsIsDropped) {
  form({&ann, &bob});
  join(ann);
  pass(59s, {&bob});
  EXPECT_TRUE(ann.waits());
  pass(1s, {&bob});
  EXPECT_THAT(ann.joined().members, SizeIs(1));
  EXPECT_EQ(heartbeat(bob), kUnknownMemberId);
}

TEST_F(Membership, ALeaderThatNeverSyncsIsDropped) {
  join(ann);
  join(bob);
  join(ann);
  sync(bob);
  pass(60s, {&ann});
  EXPECT_EQ(bob.synced().error, kRebalanceInProgress);
  EXPECT_EQ(heartbeat(ann), kUnknownMemberId);
}

TEST_F(Membership, AMemberWithNoRebalanceTimeoutStillHasASecondToSync) {
  ann.rebalance_ms = 0;
  join(ann);
  pass(900ms);
  sync(ann);
  EXPECT_EQ(ann.synced().error, kNone);
  pass(5s, {&ann});
  EXPECT_EQ(commit(ann, 7), kNone);

  join(ann);
  pass(1s);
  EXPECT_EQ(heartbeat(ann), kUnknownMemberId);
}

TEST_F(Membership, AnUnusedIdHoldsUpARebalanceOnlyForItsSession) {
  form({&ann});
  send_join(bob);
  join(ann);
  EXPECT_TRUE(ann.waits());
  pass(10s);
  EXPECT_EQ(ann.generation, 2);
  send_join(bob);
  EXPECT_EQ(bob.joined().error, kUnknownMemberId);
}

TEST_F(Membership, AJoinThatIsRepeatedOrWhoseMemberLeavesIsStillAnswered) {
  form({&ann, &bob});
  join(ann);
  const auto first = ann.join;
  join(ann);
  EXPECT_EQ(first->response.value().error, kRebalanceInProgress);
  EXPECT_EQ(leave(ann), kNone);
  EXPECT_EQ(ann.joined().error, kUnknownMemberId);

  EXPECT_EQ(groups->leave({"email", bob.id}, 0).reply.error, kNone);
  EXPECT_EQ(state(), "Empty");
  join(cat);
  EXPECT_EQ(cat.generation, 4);
}

TEST_F(Membership, AnInitialDelayIsExtendedWhileMembersKeepComingUpToTheRebalanceTimeout) {
  config.group_initial_rebalance_delay = 3s;
  ann.rebalance_ms = 7'000;
  join(ann);
  pass(2s);
  join(bob);
  pass(3s);
  join(cat);
  pass(1'999ms);
  EXPECT_TRUE(ann.waits());
  pass(1ms);
  EXPECT_EQ(ann.generation, 1);
  EXPECT_THAT(ann.joined().members, SizeIs(3));
}

TEST_F(Membership, AFullGroupRefusesNewcomersAndShedsMembersWhenTheLimitIsLowered) {
  config.group_max_size = 2;
  form({&ann, &bob});
  join(cat);
  EXPECT_EQ(cat.joined().error, kGroupMaxSizeReached);

  config.group_max_size = 1;
  restart();
  join(bob);
  join(ann);
  EXPECT_EQ(ann.joined().error, kGroupMaxSizeReached);
  EXPECT_THAT(bob.joined().members, SizeIs(1));
}

TEST_F(Membership, AnOversizedAssignmentIsRefusedAndNotStored) {
  join(ann);
  sync(ann, {{ann.id, Bytes(9 * kMiB, 'x')}});
  EXPECT_EQ(ann.synced().error, kUnknownServerError);
  EXPECT_LT(logs[0].entries.back().value.value().size(), kKiB);
}

TEST_F(Membership, TheLongestClientIdStillGivesAnIdThatCanBeStored) {
  ann.name = "a";
  while (ann.name.size() < 32'767) ann.name += "é";
  form({&ann});
  EXPECT_EQ(ann.id.size(), 32'766U) << "a character is not split";
}

TEST_F(Membership, AStaticMemberRestartsWithoutARebalanceAndFencesItsFormerSelf) {
  bob.instance = "pod-1";
  form({&ann, &bob});
  cat.instance = "pod-1";
  send_join(cat);
  EXPECT_THAT(cat.id, ::testing::StartsWith("pod-1-"));
  EXPECT_EQ(cat.generation, bob.generation);
  sync(cat);
  EXPECT_EQ(cat.synced().assignment, "bob");
  EXPECT_EQ(heartbeat(ann), kNone);

  restart();
  EXPECT_EQ(heartbeat(bob), kFencedInstanceId);
  EXPECT_EQ(commit(bob, 1), kFencedInstanceId);
  EXPECT_EQ(commit(cat, 1), kNone);
}

TEST_F(Membership, AReturningStaticLeaderIsKeptFromAssigning) {
  ann.instance = bob.instance = cat.instance = "pod-0";
  form({&ann});
  join(bob);
  EXPECT_TRUE(bob.joined().skip_assignment);
  EXPECT_EQ(bob.joined().leader, bob.id);

  cat.version = 5;
  join(cat);
  EXPECT_EQ(cat.joined().leader, bob.id);
  EXPECT_THAT(cat.joined().members, IsEmpty());
}

TEST_F(Membership, AStaticMemberThatRestartsWhileTheLeaderAssignsStartsAnotherRound) {
  bob.instance = cat.instance = "pod-1";
  join(ann);
  join(bob);
  join(ann);
  sync(bob);
  join(cat);
  EXPECT_EQ(bob.synced().error, kFencedInstanceId);
  EXPECT_EQ(heartbeat(ann), kRebalanceInProgress);
}

TEST_F(Membership, AnAbsentStaticMemberKeepsItsPlaceUntilItIsRemovedByName) {
  ann.instance = "pod-0";
  ann.session_ms = 600'000;
  form({&ann});
  join(bob);
  pass(60s);
  EXPECT_EQ(bob.joined().leader, bob.id);
  EXPECT_THAT(bob.joined().members, SizeIs(2));

  EXPECT_EQ(leave({.instance = "pod-9"}), kUnknownMemberId);
  EXPECT_EQ(leave({.instance = "pod-0"}), kNone);
  EXPECT_THAT(describe().members, SizeIs(1));
}

TEST_F(Membership, AStableGroupCarriesOnAfterARestartWithFreshSessions) {
  form({&ann, &bob});
  pass(9s);
  restart();
  pass(9s);
  sync(bob);
  EXPECT_EQ(bob.synced().assignment, "bob");
  EXPECT_EQ(heartbeat(bob), kNone);
  pass(1s);
  EXPECT_EQ(heartbeat(ann), kUnknownMemberId);
}

TEST_F(Membership, AGenerationThatWasHandedOutBeforeARestartIsNotUsedAgain) {
  bob.instance = "pod-1";
  bob.session_ms = 600'000;
  form({&ann, &bob});
  join(ann);
  join(bob);
  ASSERT_EQ(bob.generation, 3);

  restart();
  sync(ann);
  EXPECT_EQ(ann.synced().error, kRebalanceInProgress);
  join(ann);
  pass(60s);
  sync(ann);
  EXPECT_EQ(ann.generation, 4);
  EXPECT_EQ(commit(bob, 7), kIllegalGeneration);
}

TEST_F(Membership, StoppingAnswersWhoeverWaits) {
  form({&ann});
  join(bob);
  groups->stop();
  EXPECT_EQ(bob.joined().error, kNotCoordinator);
  join(ann);
  EXPECT_EQ(ann.joined().error, kNotCoordinator);
}

TEST_F(Membership, HeartbeatsAndCommitsSetNoTimersAndNoGroupsNeedNone) {
  EXPECT_EQ(timers.posted, 0);
  form({&ann, &bob});
  const int posted = timers.posted;
  for (int i = 0; i < 100; ++i) {
    simulation.advance(50ms);
    ASSERT_EQ(heartbeat(ann), kNone);
    ASSERT_EQ(commit(bob, i), kNone);
  }
  EXPECT_EQ(timers.posted, posted);

  pass(25h);
  EXPECT_EQ(state(), "Dead");
  EXPECT_EQ(timers.outstanding, 0);
}

}  // namespace
}  // namespace daftar::group
