#include "consumer_story.h"

namespace daftar::group {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

class Consumers : public ConsumerStory {
 protected:
  // Leaves Ann holding all three partitions of `orders`, and told to give up the last for Bob.
  void start_revocation() {
    settle({&ann});
    beat(bob);
    beat(ann);
    ASSERT_EQ(ann.assigned, partitions("orders", {0, 1}));
  }

  ErrorCode commit_as(const Reader& reader, std::int32_t epoch, std::int32_t index,
                      std::int16_t version = 9) {
    return commit({reader.group, epoch, reader.id, {}, -1, {{"orders", {}, {{index, Offset{7}}}}}}, version);
  }

  Reader ann{"ann"};
  Reader bob{"bob"};
};

TEST_F(Consumers, TheFirstMemberHasEverythingFromItsFirstHeartbeat) {
  const HeartbeatResponse joined = send(ann.full_request());
  ann.hear(joined);
  EXPECT_EQ(joined.member_id, "ann");
  EXPECT_EQ(joined.heartbeat_interval_ms, 5'000);
  EXPECT_EQ(ann.epoch, 2);
  EXPECT_EQ(ann.assigned, all_of("orders"));

  const auto group = look();
  EXPECT_EQ(std::tuple(group.group_state, group.group_epoch, group.assignment_epoch, group.assignor_name),
            std::tuple("Stable", 2, 2, "uniform"));
  EXPECT_EQ(group.members.at(0).client_host, "/10.0.0.7");
  EXPECT_EQ(group.members.at(0).target_assignment.topic_partitions.at(0).topic_name, "orders");
}

TEST_F(Consumers, AStableGroupStoresNothingAndRepeatsTheAssignmentOnlyWhenAsked) {
  settle({&ann, &bob});
  const std::size_t stored = logs[0].entries.size();
  EXPECT_FALSE(send(ann.brief_request()).assignment);
  EXPECT_TRUE(send(ann.full_request()).assignment);
  restart();
  EXPECT_EQ(send(ann.brief_request()).member_epoch, ann.epoch);
  EXPECT_THAT(logs[0].entries, SizeIs(stored));
}

TEST_F(Consumers, APartitionMovesOnlyOnceItsOwnerHasLetGoEvenAcrossARestart) {
  start_revocation();
  EXPECT_EQ(ann.epoch, 2);
  EXPECT_EQ(look().group_state, "Reconciling");
  logs[0].compact();
  restart();
  send(ann.brief_request());
  beat(ann);
  beat(bob);
  EXPECT_THAT(bob.assigned, IsEmpty());

  ann.let_go();
  beat(ann);
  bob.hear(send(bob.brief_request()));
  EXPECT_EQ(bob.assigned, partitions("orders", {2}));
  EXPECT_EQ(ann.epoch, bob.epoch);
  EXPECT_EQ(look().group_state, "Stable");
}

TEST_F(Consumers, AMemberThatWillNotLetGoIsRemovedAfterItsRebalanceTimeout) {
  start_revocation();
  pass(19s);
  EXPECT_EQ(beat(ann), kNone);
  pass(1s);
  EXPECT_EQ(beat(ann), kUnknownMemberId);
  beat(bob);
  EXPECT_EQ(bob.assigned, all_of("orders"));
}

TEST_F(Consumers, ASilentMemberIsRemovedAfterTheGroupsSessionTimeoutWhichARestartKeeps) {
  group_config.consumer_session_timeout = 50s;
  settle({&ann, &bob});
  pass(30s);
  restart();
  pass(49s);
  beat(bob);
  EXPECT_THAT(look().members, SizeIs(2));
  pass(1s);
  beat(bob);
  EXPECT_EQ(bob.assigned, all_of("orders"));
}

TEST_F(Consumers, OneLostReplyIsForgivenAndAnyOtherEpochIsFenced) {
  start_revocation();
  const HeartbeatRequest before_letting_go = ann.full_request();
  ann.let_go();
  ASSERT_EQ(send(ann.full_request()).member_epoch, 3);

  EXPECT_EQ(send(before_letting_go).error, kFencedMemberEpoch);
  EXPECT_EQ(send(ann.brief_request()).error, kFencedMemberEpoch);
  EXPECT_EQ(beat(ann), kNone);
  for (const std::int32_t epoch : {1, 4}) {
    ann.epoch = epoch;
    EXPECT_EQ(beat(ann), kFencedMemberEpoch);
  }

  Reader again{"ann"};
  EXPECT_EQ(beat(again), kNone);
  EXPECT_EQ(again.assigned, ann.assigned);
}

TEST_F(Consumers, MalformedHeartbeatsAreRefusedAndMakeNoGroup) {
  const auto error_with = [&](const std::function<void(HeartbeatRequest&)>& spoil) {
    HeartbeatRequest request = ann.full_request();
    spoil(request);
    const HeartbeatResponse response = send(request);
    EXPECT_TRUE(response.error_message);
    return response.error;
  };
  using R = HeartbeatRequest;
  EXPECT_EQ(error_with([](R& r) { r.member_id = ""; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.group_id = " "; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.instance_id = ""; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.rack_id = ""; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.member_epoch = -2; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.member_epoch = -3; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.rebalance_timeout_ms = -1; }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.topic_partitions.reset(); }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.subscribed_topic_names.reset(); }), kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.subscribed_topic_names->assign(5'000, std::string(249, 'x')); }),
            kInvalidRequest);
  EXPECT_EQ(error_with([](R& r) { r.server_assignor = "sticky"; }), kUnsupportedAssignor);
  EXPECT_EQ(error_with([](R& r) { r.subscribed_topic_regex = "["; }), kInvalidRegularExpression);
  EXPECT_EQ(error_with([](R& r) { r.subscribed_topic_regex = "\\pL{1000}"; }), kInvalidRegularExpression);
  EXPECT_EQ(error_with([](R& r) { r.member_epoch = 1; }), kGroupIdNotFound);
  EXPECT_EQ(error_with([](R& r) { r.member_epoch = -1; }), kGroupIdNotFound);
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

TEST_F(Consumers, TheOldestVersionIsGivenAMemberId) {
  ann.id = "";
  const std::string given = send(ann.full_request(), 0).member_id.value();
  EXPECT_THAT(given, SizeIs(22));
  EXPECT_EQ(look().members.at(0).member_id, given);
}

TEST_F(Consumers, AFullGroupStillTakesBackAStaticMember) {
  config.group_consumer_max_size = 1;
  ann.instance = "pod";
  settle({&ann});
  EXPECT_EQ(beat(bob), kGroupMaxSizeReached);
  quit(ann, -2);
  bob.instance = "pod";
  EXPECT_EQ(beat(bob), kNone);
}

TEST_F(Consumers, AStaticMemberRestartsWithoutDisturbingTheOthers) {
  ann.instance = "pod";
  settle({&ann, &bob});
  const Reader before = ann;
  Reader successor{.id = "zed", .instance = "pod"};
  EXPECT_EQ(beat(successor), kUnreleasedInstanceId);

  ASSERT_EQ(quit(ann, -2), kNone);
  restart();
  beat(bob);
  ASSERT_EQ(beat(successor), kNone);
  EXPECT_EQ(successor.assigned, before.assigned);
  EXPECT_EQ(successor.epoch, before.epoch);
  EXPECT_EQ(look().group_state, "Stable");
  EXPECT_EQ(send(before.full_request()).error, kFencedInstanceId);
}

TEST_F(Consumers, AStaticMemberThatStaysAwayLosesItsPlaceWithItsSession) {
  ann.instance = "pod";
  settle({&ann, &bob});
  quit(ann, -2);
  pass(44s);
  beat(bob);
  EXPECT_THAT(bob.assigned, SizeIs(1));
  pass(1s);
  beat(bob);
  EXPECT_THAT(bob.assigned, SizeIs(3));
}

TEST_F(Consumers, AnAdministratorRemovesAStaticMemberByItsInstanceId) {
  ann.instance = "pod";
  settle({&ann, &bob});
  EXPECT_EQ(leave({.instance = "pod", .id = "bob"}), kFencedInstanceId);
  EXPECT_EQ(leave({.instance = "other"}), kUnknownMemberId);
  EXPECT_EQ(leave({.instance = "pod"}), kNone);
  beat(bob);
  EXPECT_EQ(bob.assigned, all_of("orders"));
}

TEST_F(Consumers, TheNextHeartbeatHearsOfATopicThatCameGrewOrWent) {
  ann.names = {"later"};
  settle({&ann});
  const auto hears = [&] {
    ann.hear(send(ann.brief_request()));
    EXPECT_EQ(ann.assigned, all_of("later"));
    settle({&ann});
  };
  make_topic("later", 1);
  hears();
  make_topic("later", 4);
  hears();
  delete_topic("later");
  make_topic("later", 4);
  ann.hear(send(ann.brief_request()));
  EXPECT_THAT(ann.assigned, IsEmpty()) << "the old topic's partitions are given up first";
  settle({&ann});
  EXPECT_EQ(ann.assigned, all_of("later"));
  delete_topic("later");
  hears();

  const std::int32_t epoch = ann.epoch;
  make_topic("unrelated", 1);
  hears();
  EXPECT_EQ(ann.epoch, epoch);
}

TEST_F(Consumers, APatternMatchesWholeNamesNowAndLater) {
  ann = {.id = "ann", .names = {}, .regex = "order.|refund"};
  beat(ann);
  EXPECT_EQ(ann.assigned, all_of("orders"));

  make_topic("reorders", 1);
  beat(ann);
  EXPECT_EQ(ann.epoch, 2);
  make_topic("refund", 2);
  beat(ann);
  EXPECT_THAT(ann.assigned, SizeIs(5));

  ann.regex = "(";
  EXPECT_EQ(beat(ann), kInvalidRegularExpression);
  ann.regex = "";
  ann.names = {"refunds"};
  settle({&ann});
  EXPECT_EQ(ann.assigned, all_of("refunds"));
}

TEST_F(Consumers, AssignmentsAreSpacedOutButUnsubscribingIsNot) {
  group_config.consumer_assignment_interval = 1s;
  ann.names = {"orders", "refunds"};
  beat(ann);
  beat(bob);
  EXPECT_EQ(look().group_state, "Assigning");
  ann.names = {"orders"};
  beat(ann);
  EXPECT_EQ(ann.assigned, all_of("orders"));

  pass(1s);
  settle({&ann, &bob});
  EXPECT_THAT(bob.assigned, SizeIs(1));
}

TEST_F(Consumers, AnOldEpochCommitsOnlyForPartitionsHeldSince) {
  start_revocation();
  EXPECT_EQ(commit_as(ann, 2, 2), kNone) << "as it lets go";
  settle({&ann, &bob});
  EXPECT_EQ(commit_as(ann, 2, 0), kNone);
  EXPECT_EQ(commit_as(ann, 1, 0), kStaleMemberEpoch);
  EXPECT_EQ(commit_as(ann, 2, 2), kStaleMemberEpoch);
  EXPECT_EQ(commit_as(ann, 4, 0), kStaleMemberEpoch);

  quit(bob);
  settle({&ann});
  restart();
  EXPECT_EQ(commit_as(ann, 2, 2), kStaleMemberEpoch) << "another had it in between";
  EXPECT_EQ(commit_as(ann, ann.epoch, 2), kNone);
  EXPECT_EQ(commit_as(ann, ann.epoch, 2, 8), kUnsupportedVersion);
  EXPECT_EQ(commit_as(bob, 3, 2), kUnknownMemberId);
  EXPECT_EQ(commit(Client{}, 1), kUnknownMemberId);
}

TEST_F(Consumers, TransactionsAndFetchesAreCheckedAgainstTheMembersEpoch) {
  settle({&ann});
  const auto stage = [&](const std::string& member, std::int32_t epoch, std::int16_t version) {
    const protocol::TxnOffsetCommitRequest request{"billing",
                                                   "email",
                                                   ProducerId{1},
                                                   0,
                                                   epoch,
                                                   member,
                                                   {},
                                                   {{"orders", topics.find("orders")->id, {{0}}}}};
    return groups->stage_offsets(request, version).reply.topics.at(0).partitions.at(0).error;
  };
  EXPECT_EQ(stage("ann", 2, 3), kNone);
  EXPECT_EQ(stage("", -1, 2), kNone);
  EXPECT_EQ(stage("ann", 1, 5), kIllegalGeneration);
  EXPECT_EQ(stage("ann", 1, 6), kStaleMemberEpoch);

  const auto fetch = [&](const std::optional<std::string>& member, std::int32_t epoch) {
    return groups->fetch_offsets({.groups = {{"email", member, epoch}}}, 9).reply.groups.at(0).error;
  };
  EXPECT_EQ(fetch("ann", 2), kNone);
  EXPECT_EQ(fetch(std::nullopt, -1), kNone);
  EXPECT_EQ(fetch("ann", 1), kStaleMemberEpoch);
  EXPECT_EQ(fetch("bob", 2), kUnknownMemberId);
}

TEST_F(Consumers, AGroupChangesProtocolOnlyWhileEmptyAndKeepsItsOffsets) {
  Client classic{.name = "old"};
  for (const std::int64_t offset : {1, 2}) {
    classic.id.clear();
    form({&classic});
    EXPECT_EQ(classic.generation, 1);
    ASSERT_EQ(commit(classic, offset), kNone);
    EXPECT_EQ(beat(ann), kGroupIdNotFound);
    EXPECT_EQ(look().error, kGroupIdNotFound);
    leave(classic);

    settle({&ann});
    logs[0].compact();
    restart();
    EXPECT_EQ(committed(), offset);
    EXPECT_EQ(groups->describe_groups({{"email"}}, 6).reply.groups.at(0).error, kGroupIdNotFound);
    classic.id.clear();
    join(classic);
    EXPECT_EQ(classic.joined().error, kInconsistentGroupProtocol);
    quit(ann);
  }
}

TEST_F(Consumers, TheGroupIsListedAndGuardsItsOffsetsUntilItIsEmpty) {
  ann.regex = "ord.*";
  ann.names.clear();
  settle({&ann});
  commit_as(ann, 2, 0);
  EXPECT_THAT(groups->list_groups({{"stable"}, {"Consumer"}}).reply.groups, SizeIs(1));
  EXPECT_THAT(groups->list_groups({{}, {"classic"}}).reply.groups, IsEmpty());
  const auto deleted =
      groups->delete_offsets({"email", {{"orders", {{0}}}, {"refunds", {{0}}}}}).reply.topics;
  EXPECT_EQ(deleted.at(0).partitions.at(0).error, kGroupSubscribedToTopic);
  EXPECT_EQ(deleted.at(1).partitions.at(0).error, kNone);
  EXPECT_EQ(groups->delete_groups({{"email"}}).reply.results.at(0).error, kNonEmptyGroup);

  quit(ann);
  EXPECT_EQ(look().group_state, "Empty");
  EXPECT_EQ(commit(Client{}, 1), kNone);
  EXPECT_EQ(groups->delete_groups({{"email"}}).reply.results.at(0).error, kNone);
  logs[0].compact();
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

TEST_F(Consumers, OffsetsExpireOnceNobodySubscribesAndThenTheGroup) {
  group_config.consumer_session_timeout = 26h;
  settle({&ann});
  commit({.id = "ann", .generation = 2}, 7);
  commit({.id = "ann", .generation = 2}, 7, "refunds");
  pass(25h);
  EXPECT_EQ(committed(), 7);
  EXPECT_EQ(committed("refunds"), -1);
  pass(2h);
  EXPECT_EQ(look().group_state, "Empty");
  EXPECT_EQ(committed(), 7);
  logs[0].compact();
  restart();
  pass(22h);
  EXPECT_EQ(committed(), 7);
  pass(2h);
  logs[0].compact();
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

TEST_F(Consumers, OffsetsOutlastAChangeToTheClassicProtocolThatIsNotFinished) {
  group_config.consumer_session_timeout = 26h;
  settle({&ann});
  commit({.id = "ann", .generation = 2}, 7);
  pass(27h);
  Client classic{"cat"};
  send_join(classic);
  pass(1h);
  EXPECT_EQ(committed(), 7);
}

TEST_F(Consumers, ACostlyPatternIsRefusedButALongListOfNamesIsNot) {
  ann = {.id = "ann", .names = {}, .regex = ""};
  for (int i = 0; i < 12; ++i) *ann.regex += "([ -~]*){1000}";
  *ann.regex += "x";
  EXPECT_EQ(beat(ann), kInvalidRegularExpression);

  ann.regex = "^(orders";
  for (int i = 0; i < 500; ++i) *ann.regex += "|team" + std::to_string(i * 7919) + "\\.payments-settled.v1";
  *ann.regex += ")$";
  EXPECT_EQ(beat(ann), kNone);
  EXPECT_EQ(ann.assigned, all_of("orders"));
}

}  // namespace
}  // namespace daftar::group
