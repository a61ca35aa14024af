#include <limits>

#include "daftar/group/java_string.h"
#include "story.h"

namespace daftar::group {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

class Offsets : public GroupStory {
 protected:
  using GroupStory::GroupStory;

  ErrorCode commit_for(const Client& client, const std::string& topic, std::int64_t retention_ms) {
    auto request = commit_request(client, topic, 5);
    request.retention_time_ms = retention_ms;
    return commit(request, 2);
  }

  ErrorCode delete_offset(const std::string& topic, const std::string& group = "email") {
    const auto response = groups->delete_offsets({group, {{topic, {{0}, {0}}}}}).reply;
    return response.error != kNone ? response.error : response.topics.at(0).partitions.at(0).error;
  }

  Client ann{"ann"};
  Client bob{"bob"};
  Client admin;  // Never joins.
};

TEST_F(Offsets, ACommitIsReadBackWholeAndHeldUntilItIsStored) {
  auto request = commit_request(admin, "orders", 0);
  request.topics[0].partitions = {{1, Offset{42}, LeaderEpoch{7}, kNoTimestamp, "note"}};
  const Ticket ticket = groups->commit_offsets(request, 9).ticket;
  EXPECT_EQ(ticket, Ticket{1});

  const auto fetched = groups->fetch_offsets({"email", {{{"orders", {}, {1, 2}}}}}, 7);
  EXPECT_EQ(fetched.ticket, ticket);
  const auto& partitions = fetched.reply.topics.at(0).partitions;
  EXPECT_EQ(partitions.at(0).committed_offset, Offset{42});
  EXPECT_EQ(partitions.at(0).committed_leader_epoch, LeaderEpoch{7});
  EXPECT_EQ(partitions.at(0).metadata, "note");
  EXPECT_EQ(partitions.at(1).committed_offset, kNoOffset);
  EXPECT_EQ(partitions.at(1).metadata, "");
  EXPECT_EQ(partitions.at(1).error, kNone);
}

TEST_F(Offsets, MembersCommitAsTheyLetGoButNotWhileTheLeaderAssigns) {
  form({&ann});
  join(bob);
  EXPECT_EQ(commit(ann, 1), kNone);
  const Client zombie = ann;
  join(ann);
  EXPECT_EQ(commit(ann, 2), kRebalanceInProgress);
  sync(ann);
  EXPECT_EQ(commit(zombie, 3), kIllegalGeneration);
  EXPECT_EQ(committed(), 1);
}

TEST_F(Offsets, OnlyAnEmptyGroupCanBeRewoundFromOutside) {
  form({&ann});
  EXPECT_EQ(commit(admin, 0), kUnknownMemberId);
  leave(ann);
  EXPECT_EQ(commit(ann, 9), kUnknownMemberId);
  EXPECT_EQ(commit(admin, 0), kNone);
  EXPECT_EQ(committed(), 0);
}

TEST_F(Offsets, ACommitKeepsASessionAlive) {
  form({&ann});
  pass(9s);
  commit(ann, 1);
  pass(9s);
  EXPECT_EQ(heartbeat(ann), kNone);
}

TEST_F(Offsets, AMissingGroupIsNamedAsSuchFromVersionNine) {
  ann.generation = 1;
  EXPECT_EQ(commit(commit_request(ann, "orders", 1), 8), kIllegalGeneration);
  EXPECT_EQ(commit(commit_request(ann, "orders", 1), 9), kGroupIdNotFound);
  EXPECT_EQ(commit(ann, 1, "missing"), kUnknownTopicOrPartition);
  EXPECT_EQ(commit(admin, 1, "missing"), kUnknownTopicOrPartition);
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

TEST_F(Offsets, BadPartitionsDoNotSpoilTheRestOfACommit) {
  config.offset_metadata_max_bytes = 3;
  auto request = commit_request(admin, "orders", 0);
  request.topics[0].partitions = {{.partition_index = 3},
                                  {.partition_index = 1, .committed_metadata = "four"},
                                  {.committed_offset = Offset{8}, .committed_metadata = "été"}};
  const auto answers = groups->commit_offsets(request, 9).reply.topics.at(0).partitions;
  EXPECT_EQ(answers.at(0).error, kUnknownTopicOrPartition);
  EXPECT_EQ(answers.at(1).error, kOffsetMetadataTooLarge);
  EXPECT_EQ(answers.at(2).error, kNone);
  EXPECT_EQ(committed(), 8);
}

TEST_F(Offsets, ASmallRequestCannotMakeAHugeWriteOrReply) {
  auto request = commit_request({.group = std::string(30'000, 'g')}, "orders", 1);
  request.topics[0].partitions.resize(1'000);
  EXPECT_EQ(commit(request), kInvalidCommitOffsetSize);
  EXPECT_THAT(logs[0].entries, IsEmpty());

  request = commit_request(admin, "orders", 1);
  request.topics[0].partitions[0].committed_metadata = std::string(4'096, 'm');
  ASSERT_EQ(commit(request), kNone);
  const protocol::OffsetFetchRequest repeats{"email", {{{"orders", {}, std::vector<std::int32_t>(900'000)}}}};
  EXPECT_EQ(groups->fetch_offsets(repeats, 7).reply.error, kInvalidRequest);
}

TEST_F(Offsets, VersionTenNamesTopicsById) {
  const TopicId orders = topics.find("orders")->id;
  auto request = commit_request(admin, "", 4);
  request.topics[0].topic_id = simulation.uuid();
  EXPECT_EQ(commit(request, 10), kUnknownTopicId);
  request.topics[0].topic_id = orders;
  EXPECT_EQ(commit(request, 10), kNone);

  const std::vector<protocol::OffsetFetchRequest::Topic> wanted{{"", orders, {0}},
                                                                {"", simulation.uuid(), {0}}};
  const auto answers =
      groups->fetch_offsets({.groups = {{.group_id = "email", .topics = wanted}, {"email"}, {"nobody"}}}, 10)
          .reply.groups;
  EXPECT_EQ(answers.at(0).topics.at(0).partitions.at(0).committed_offset, Offset{4});
  EXPECT_EQ(answers.at(0).topics.at(1).partitions.at(0).error, kUnknownTopicId);
  EXPECT_EQ(answers.at(1).topics.at(0).topic_id, orders);
  EXPECT_EQ(answers.at(2).error, kNone);
  EXPECT_THAT(answers.at(2).topics, IsEmpty());
}

TEST_F(Offsets, OffsetsInUseCannotBeDeleted) {
  EXPECT_EQ(delete_offset("orders"), kGroupIdNotFound);
  EXPECT_EQ(delete_offset("orders", ""), kInvalidGroupId);
  form({&ann});
  commit(ann, 1);
  commit(ann, 2, "refunds");
  EXPECT_EQ(delete_offset("orders"), kGroupSubscribedToTopic);
  EXPECT_EQ(delete_offset("missing"), kUnknownTopicOrPartition);
  const std::size_t stored = logs[0].entries.size();
  EXPECT_EQ(delete_offset("refunds"), kNone);
  EXPECT_THAT(logs[0].entries, SizeIs(stored + 1));
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(committed("refunds"), -1);

  bob.group = bob.protocol_type = "connect";
  form({&bob});
  EXPECT_EQ(delete_offset("refunds", "connect"), kNonEmptyGroup);
}

TEST_F(Offsets, AnUnreadableSubscriptionProtectsEveryTopic) {
  ann.protocols = {{"range", "?"}};
  form({&ann});
  commit(ann, 2, "refunds");
  EXPECT_EQ(delete_offset("refunds"), kGroupSubscribedToTopic);
}

TEST_F(Offsets, ADeletedTopicTakesItsOffsetsEvenIfACrashComesBetween) {
  commit(admin, 1);
  commit(admin, 2, "refunds");
  delete_topic("orders");
  make_topic("orders", 3);
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(committed("refunds"), 2);

  topics.remove(TopicId{topics.find("refunds")->id});
  restart();
  make_topic("refunds", 3);
  EXPECT_EQ(committed("refunds"), -1);
}

using Expiry = Offsets;

TEST_F(Expiry, AStandaloneConsumersOffsetsExpireOneByOneAndThenItsGroup) {
  commit(admin, 1);
  pass(12h);
  commit(admin, 2, "refunds");
  pass(12h - 1ms);
  EXPECT_EQ(committed(), 1);
  pass(1ms);
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(committed("refunds"), 2);
  pass(12h);
  EXPECT_EQ(state(), "Dead");
  logs[0].compact();
  EXPECT_THAT(logs[0].entries, IsEmpty());
}

TEST_F(Expiry, SubscribedOffsetsLastUntilTheGroupHasBeenEmptyForTheRetention) {
  config.offsets_retention = 1h;
  form({&ann});
  commit(ann, 1);
  commit(ann, 2, "refunds");
  pass(2h, {&ann});
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(committed("refunds"), -1);

  leave(ann);
  pass(30min);
  restart();
  pass(29min);
  EXPECT_EQ(committed(), 1);
  pass(1min);
  EXPECT_EQ(state(), "Dead");
}

TEST_F(Expiry, ACommitToAGroupThatIsLongEmptyLastsTheWholeRetention) {
  form({&ann});
  commit(ann, 1);
  leave(ann);
  pass(23h);
  commit(admin, 2);
  restart();
  pass(23h);
  EXPECT_EQ(committed(), 2);
  pass(2h);
  EXPECT_EQ(committed(), -1);
}

TEST_F(Expiry, ACommitsOwnRetentionIsHonouredAcrossARestart) {
  config.offsets_retention_check_interval = 200ms;
  form({&ann});
  commit_for(ann, "orders", 500);
  commit_for(ann, "refunds", 500);
  commit_for({.group = "forever"}, "orders", std::numeric_limits<std::int64_t>::max());
  restart();
  pass(400ms);
  EXPECT_EQ(committed("refunds"), 5);
  pass(200ms);
  EXPECT_EQ(committed("refunds"), -1);
  EXPECT_EQ(committed(), 5);

  leave(ann);
  pass(200ms);
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(committed("orders", "forever"), 5);
}

TEST_F(Expiry, VersionOneMayDateItsOwnCommit) {
  auto request = commit_request(admin, "orders", 1);
  request.topics[0].partitions[0].commit_timestamp = simulation.wall() - Millis{24h}.count();
  EXPECT_EQ(commit(request, 1), kNone);
  pass(10min);
  EXPECT_EQ(committed(), -1);
}

using Format = Offsets;

// Simulation::kStart, big-endian.
const Bytes kStartBytes = "\0\0\x01\xa3\x18\x5c\x50\0"s;

TEST_F(Format, OffsetsAreStoredAsKafkaStoresThem) {
  auto request = commit_request({.group = "g"}, "orders", 0);
  request.topics[0].partitions = {{2, Offset{9}, LeaderEpoch{4}, kNoTimestamp, "m"}};
  commit(request);
  EXPECT_EQ(logs[0].entries.back().key, "\0\1\0\1g\0\6orders\0\0\0\2"s);
  EXPECT_EQ(logs[0].entries.back().value, "\0\3\0\0\0\0\0\0\0\x09\0\0\0\4\0\1m"s + kStartBytes);

  commit_for({.group = "g"}, "orders", 0);
  EXPECT_EQ(logs[0].entries.back().value, "\0\1\0\0\0\0\0\0\0\5\0\0"s + kStartBytes + kStartBytes);
}

TEST_F(Format, GroupsAreStoredAsKafkaStoresThem) {
  ann = {.name = "n", .group = "g", .protocol_type = "t", .protocols = {{"p", "sub"}}};
  form({&ann});
  const Bytes id = "\0\x26"s + ann.id;
  EXPECT_EQ(logs[0].entries.back().key, "\0\2\0\1g"s);
  EXPECT_EQ(logs[0].entries.back().value,
            "\0\3\0\1t\0\0\0\1\0\1p"s + id + kStartBytes + "\0\0\0\1"s + id +
                "\xff\xff\0\1n\0\x09/10.0.0.7\0\0\xea\x60\0\0\x27\x10\0\0\0\3sub\0\0\0\1n"s);
}

TEST_F(Format, UnknownKindsOfKeyAreSkippedAndUnknownValuesStopTheStart) {
  logs[0].entries.push_back({"\0\x63"s, "anything"});
  restart();
  logs[0].entries.push_back({"\0\2\0\1g"s, "\0\x63"s});
  EXPECT_THROW(restart(), Malformed);
  logs[0].entries.clear();
}

class ManyGroups : public Offsets {
 protected:
  ManyGroups() : Offsets(50) {}

  std::vector<std::string> list(const protocol::ListGroupsRequest& request = {}) {
    std::vector<std::string> ids;
    const auto listed = groups->list_groups(request).reply.groups;
    ids.reserve(listed.size());
    for (const auto& group : listed) ids.push_back(group.group_id);
    return ids;
  }
};

TEST_F(ManyGroups, AGroupLivesInThePartitionThatKafkaWouldChoose) {
  EXPECT_EQ(java_hash("hello"), 99'162'322);
  EXPECT_EQ(java_hash("é"), 0xe9);
  EXPECT_EQ(java_hash("😀"), 0xd83d * 31 + 0xde00);
  EXPECT_EQ(java_hash("\xff"), 0xfffd);
  EXPECT_EQ(java_hash("polygenelubricants"), std::numeric_limits<std::int32_t>::min());
  EXPECT_EQ(groups->partition_for("polygenelubricants"), 0);
  EXPECT_EQ(java_hash("analytics"), -1'693'017'210);

  commit({.group = "analytics"}, 1);
  EXPECT_THAT(logs[10].entries, SizeIs(2));
}

TEST_F(ManyGroups, GroupsAreListedByStateAndTypeInAnyCase) {
  form({&ann});
  commit({.group = "analytics"}, 1);
  EXPECT_THAT(list(), UnorderedElementsAre("email", "analytics"));
  EXPECT_THAT(list({{" STABLE "}}), ElementsAre("email"));
  EXPECT_THAT(list({{"empty"}, {"Classic"}}), ElementsAre("analytics"));
  EXPECT_THAT(list({{}, {"consumer"}}), IsEmpty());
  EXPECT_EQ(groups->list_groups({}).ticket,
            logs.at(static_cast<std::size_t>(groups->partition_for("email"))).ticket);
}

TEST_F(ManyGroups, ADeletedGroupStaysDeletedAndALiveOneStays) {
  form({&ann});
  commit(ann, 1);
  commit({.group = "analytics"}, 2);
  const auto results = groups->delete_groups({{"email", "analytics", "analytics", "nobody"}}).reply.results;
  ASSERT_THAT(results, SizeIs(3));
  EXPECT_EQ(results[0].error, kNonEmptyGroup);
  EXPECT_EQ(results[1].error, kNone);
  EXPECT_EQ(results[2].error, kGroupIdNotFound);

  restart();
  EXPECT_THAT(list(), ElementsAre("email"));
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(committed("orders", "analytics"), -1);
  EXPECT_EQ(describe("analytics").group_state, "Dead");
  EXPECT_EQ(describe("analytics").error, kNone);
  EXPECT_EQ(groups->describe_groups({{"analytics"}}, 6).reply.groups.at(0).error, kGroupIdNotFound);
}

}  // namespace
}  // namespace daftar::group
