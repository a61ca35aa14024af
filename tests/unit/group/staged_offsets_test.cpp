#include "story.h"

namespace daftar::group {
namespace {

constexpr ProducerId kAmal{7};
constexpr ProducerId kBadr{8};

class Staging : public GroupStory {
 protected:
  ErrorCode stage(ProducerId producer, std::int64_t offset, const Client& client = {},
                  std::int16_t version = 5, const std::string& topic = "orders") {
    const partition::TopicPtr known = topics.find(topic);
    const protocol::TxnOffsetCommitRequest request{
        "billing",         client.group,
        producer,          0,
        client.generation, client.id,
        client.instance,   {{topic, known ? known->id : TopicId{}, {{0, Offset{offset}}}}}};
    return groups->stage_offsets(request, version).reply.topics.at(0).partitions.at(0).error;
  }

  void settle(ProducerId producer, bool commit) { groups->settle_offsets(0, producer, commit); }

  ErrorCode stable_error(bool name_topics = true) {
    protocol::OffsetFetchRequest request{.group_id = "email", .require_stable = true};
    if (name_topics) request.topics = {{{"orders", {}, {0}}}};
    return groups->fetch_offsets(request, 7).reply.topics.at(0).partitions.at(0).error;
  }

  void compact_and_restart() {
    logs[0].compact();
    restart();
  }

  Client outsider;
};

TEST_F(Staging, AnOffsetShowsOnlyOnceItsTransactionCommits) {
  commit(outsider, 1);
  ASSERT_EQ(stage(kAmal, 5), kNone);
  compact_and_restart();
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(stable_error(), kUnstableOffsetCommit);
  EXPECT_EQ(stable_error(false), kUnstableOffsetCommit);

  settle(kBadr, true);
  EXPECT_EQ(committed(), 1);
  settle(kAmal, true);
  EXPECT_EQ(committed(), 5);
  EXPECT_EQ(stable_error(), kNone);
}

TEST_F(Staging, AnAbortLeavesNothingBehind) {
  stage(kAmal, 5);
  settle(kAmal, false);
  settle(kAmal, true);
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(stable_error(), kNone);
  logs[0].compact();
  EXPECT_EQ(logs[0].entries.size(), 1U) << "the group alone";
}

TEST_F(Staging, ALaterPlainCommitWinsAndAnEarlierOneDoesNot) {
  stage(kAmal, 5);
  commit(outsider, 3);
  compact_and_restart();
  EXPECT_EQ(stable_error(), kUnstableOffsetCommit);
  settle(kAmal, true);
  EXPECT_EQ(committed(), 3);

  stage(kAmal, 6);
  commit(outsider, 4);
  stage(kAmal, 7);
  settle(kAmal, true);
  EXPECT_EQ(committed(), 7);
}

TEST_F(Staging, OfTwoTransactionsTheOneThatStagedLastWinsInEitherOrder) {
  for (const bool earlier_ends_first : {true, false}) {
    stage(kBadr, 1);
    compact_and_restart();
    stage(kAmal, 2);
    settle(earlier_ends_first ? kBadr : kAmal, true);
    EXPECT_EQ(committed(), earlier_ends_first ? 1 : 2);
    compact_and_restart();
    settle(earlier_ends_first ? kAmal : kBadr, true);
    EXPECT_EQ(committed(), 2);
  }
}

TEST_F(Staging, AZombieConsumerIsFencedButARebalanceIsNoObstacle) {
  Client ada{.name = "ada", .instance = "pod"};
  form({&ada});
  EXPECT_EQ(stage(kAmal, 1), kNone) << "a producer that names no member";
  EXPECT_EQ(stage(kAmal, 1, {.id = "nobody", .generation = ada.generation}), kUnknownMemberId);
  EXPECT_EQ(stage(kAmal, 1, {.instance = "pod", .id = "old", .generation = ada.generation}),
            kFencedInstanceId);

  join(ada);
  ASSERT_EQ(state(), "CompletingRebalance");
  EXPECT_EQ(stage(kAmal, 1, {.id = ada.id, .generation = ada.generation - 1}), kIllegalGeneration);
  EXPECT_EQ(stage(kAmal, 2, ada), kNone);
}

TEST_F(Staging, EachVersionHearsOfWhatIsMissingInItsOwnWords) {
  const Client stranger{.id = "ada", .generation = 1};
  EXPECT_EQ(stage(kAmal, 1, stranger, 5), kIllegalGeneration);
  EXPECT_EQ(stage(kAmal, 1, stranger, 6), kGroupIdNotFound);
  EXPECT_EQ(stage(kAmal, 1, outsider, 5, "nowhere"), kUnknownTopicOrPartition);
  EXPECT_EQ(stage(kAmal, 1, outsider, 6, "nowhere"), kUnknownTopicId);
  EXPECT_EQ(stage(kAmal, 1, {.group = ""}), kInvalidGroupId);
  EXPECT_TRUE(logs[0].entries.empty());
}

TEST_F(Staging, AnOpenTransactionKeepsTheOffsetAndTheGroupFromExpiring) {
  commit(outsider, 1);
  commit(outsider, 1, "refunds");
  stage(kAmal, 5);
  stage(kAmal, 5, {.group = "sms"});
  pass(25h);
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(committed("refunds"), -1);
  EXPECT_EQ(state("sms"), "Empty");

  settle(kAmal, false);
  pass(1h);
  EXPECT_EQ(state(), "Dead");
  EXPECT_EQ(state("sms"), "Dead");
}

TEST_F(Staging, AFullShardTakesOnlyOffsetsThatReplaceOthers) {
  make_topic("wide", 2100);
  const Client big{.group = std::string(32'000, 'g')};
  const auto add = [&](std::int32_t partition) {
    auto request = commit_request(big, "wide", 1);
    request.topics[0].partitions[0].partition_index = partition;
    return commit(request);
  };
  ASSERT_EQ(stage(kAmal, 5, big), kNone);
  std::int32_t taken = 0;
  while (add(taken) == kNone) ++taken;
  EXPECT_EQ(taken, 2093) << "with the staged one, 64 MiB of offsets that take some 32,040 bytes each";

  restart();
  EXPECT_EQ(add(taken), kInvalidCommitOffsetSize);
  EXPECT_EQ(stage(kBadr, 5, big), kInvalidCommitOffsetSize);
  EXPECT_EQ(add(0), kNone);
  settle(kAmal, false);
  EXPECT_EQ(add(taken), kNone);
  EXPECT_EQ(add(taken + 1), kInvalidCommitOffsetSize);
  delete_topic("wide");
  EXPECT_EQ(commit(big, 1), kNone);
}

TEST_F(Staging, WhatIsDeletedDoesNotComeBackWithTheCommit) {
  const std::vector<std::function<void()>> deletions{
      [&] { groups->delete_groups({{"email"}}); },
      [&] { groups->delete_offsets({"email", {{"orders", {{0}, {0}}}}}); }, [&] { delete_topic("orders"); },
      [&] {
        topics.remove(TopicId{topics.find("orders")->id});
        restart();
      }};
  for (const auto& deletion : deletions) {
    stage(kAmal, 5);
    stage(kBadr, 6);
    deletion();
    make_topic("orders", 3);
    EXPECT_EQ(stable_error(), kNone);
    settle(kAmal, true);
    settle(kBadr, true);
    EXPECT_EQ(committed(), -1);
  }
}

}  // namespace
}  // namespace daftar::group
