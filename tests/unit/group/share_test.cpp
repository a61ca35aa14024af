#include <algorithm>
#include <random>

#include "consumer_story.h"

namespace daftar::group {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;
using ShareRequest = protocol::ShareGroupHeartbeatRequest;

class Sharers : public ConsumerStory {
 protected:
  Sharers() {
    config.group_share_max_size = 200;
    group_config.share_session_timeout = 45s;
    group_config.share_heartbeat_interval = 5s;
    group_config.share_assignment_interval = 1s;
  }

  HeartbeatResponse ask(const ShareRequest& request) {
    return groups->share_heartbeat({1, "worker", "10.0.0.7"}, request, group_config).reply;
  }

  // It names its topics only when it joins.
  HeartbeatResponse work(Reader& worker) {
    ShareRequest request{worker.group, worker.id, worker.epoch};
    if (worker.epoch == 0) request.subscribed_topic_names = worker.names;
    HeartbeatResponse response = ask(request);
    worker.hear(response);
    return response;
  }

  ErrorCode stop(const Reader& worker) { return ask({worker.group, worker.id, -1}).error; }

  protocol::ShareGroupDescribeResponse::Group inspect(const std::string& group = "email") {
    return groups->describe_share_groups({{group}}).reply.groups.at(0);
  }

  ErrorCode claim(const std::string& group, bool create) {
    const Result<> claimed = groups->claim_idle_share_group(group, create).reply;
    return claimed ? kNone : claimed.error().code;
  }

  ErrorCode remove(const std::string& group) {
    return groups->delete_groups({{group}}).reply.results.at(0).error;
  }

  Reader ann{"ann"};
  Reader bob{"bob"};
};

TEST_F(Sharers, EachNewcomerHasPartitionsInItsFirstReplyThoughOthersStillReadThem) {
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 5'000);
  EXPECT_EQ(ann.assigned, all_of("orders"));
  work(bob);
  EXPECT_EQ(bob.assigned, partitions("orders", {2}));
  work(ann);
  EXPECT_EQ(ann.assigned, partitions("orders", {0, 1}));

  const auto group = inspect();
  EXPECT_EQ(std::tuple(group.group_state, group.group_epoch, group.assignor_name),
            std::tuple("Stable", ann.epoch, "simple"));
  EXPECT_EQ(group.members.at(1).assignment.topic_partitions.at(0).topic_name, "orders");
  const auto listed = groups->list_groups({}).reply.groups.at(0);
  EXPECT_EQ(std::tuple(listed.protocol_type, listed.group_type), std::tuple("share", "share"));
}

TEST_F(Sharers, EveryWorkerOfAQueueHasEveryPartitionEvenAfterARestart) {
  work(ann);
  group_config.queue = true;
  work(ann);
  work(bob);
  work(ann);
  EXPECT_EQ(ann.assigned, all_of("orders"));
  EXPECT_EQ(bob.assigned, all_of("orders"));

  const std::size_t stored = logs[0].entries.size();
  restart();
  EXPECT_FALSE(work(ann).assignment);
  EXPECT_THAT(logs[0].entries, SizeIs(stored));
  EXPECT_EQ(inspect().assignor_name, "all");
}

TEST_F(Sharers, AMemberAsksOftenUntilItsTopicIsThere) {
  ann.names = {"invoices"};
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 200);
  EXPECT_THAT(ann.assigned, IsEmpty());
  make_topic("invoices", 2);
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 5'000);
  EXPECT_EQ(ann.assigned, all_of("invoices"));

  pass(1s);
  make_topic("invoices", 4);
  work(ann);
  EXPECT_THAT(ann.assigned, SizeIs(4));

  pass(1s);
  delete_topic("invoices");
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 200);
  EXPECT_THAT(ann.assigned, IsEmpty());
}

TEST_F(Sharers, ALeaversPartitionsPassOnOnceTheAssignorMayRun) {
  work(ann);
  work(bob);
  work(ann);
  EXPECT_EQ(stop(bob), kNone);
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 200);
  pass(1s);
  EXPECT_EQ(work(ann).heartbeat_interval_ms, 5'000);
  EXPECT_EQ(ann.assigned, all_of("orders"));
  EXPECT_EQ(stop(bob), kUnknownMemberId);
}

TEST_F(Sharers, ASilentMemberIsDroppedAndTheEmptyGroupNeverExpires) {
  work(ann);
  restart();
  pass(44s);
  EXPECT_THAT(inspect().members, SizeIs(1));
  pass(1s);
  EXPECT_EQ(work(ann).error, kUnknownMemberId);
  pass(48h);
  EXPECT_EQ(inspect().group_state, "Empty");
}

TEST_F(Sharers, AMemberMayMissOneReplyAndNoMore) {
  work(ann);
  const std::int32_t first = ann.epoch;
  work(bob);
  work(ann);
  EXPECT_EQ(ask({"email", "ann", first}).member_epoch, ann.epoch);
  EXPECT_EQ(ask({"email", "ann", first - 1}).error, kFencedMemberEpoch);
  EXPECT_EQ(ask({"email", "ann", ann.epoch + 1}).error, kFencedMemberEpoch);
}

TEST_F(Sharers, BadHeartbeatsMakeNoGroup) {
  const std::vector<std::string> orders{"orders"};
  for (const ShareRequest& bad :
       std::vector<ShareRequest>{{"", "ann", 0, {}, orders},
                                 {"email", "", 0, {}, orders},
                                 {"email", std::string(37, 'a'), 0, {}, orders},
                                 {"email", "ann", 0, " ", orders},
                                 {"email", "ann", -2, {}, orders},
                                 {"email", "ann", 0, {}, std::vector<std::string>{}},
                                 {"email", "ann", 0}}) {
    EXPECT_EQ(ask(bad).error, kInvalidRequest);
  }
  EXPECT_EQ(ask({"email", "ann", 1}).error, kGroupIdNotFound);
  EXPECT_FALSE(groups->is_share_group("email"));
}

TEST_F(Sharers, AFullGroupTurnsAwayOnlyNewcomers) {
  config.group_share_max_size = 1;
  EXPECT_EQ(work(ann).error, kNone);
  EXPECT_EQ(work(bob).error_message, "The group is at group.share.max.size, which is 1.");
  EXPECT_EQ(work(ann).error, kNone);
}

TEST_F(Sharers, ConsumersCannotUseTheIdUntilTheGroupIsDeleted) {
  work(ann);
  EXPECT_EQ(remove("email"), kNonEmptyGroup);
  EXPECT_EQ(leave({.id = "ann"}), kUnknownMemberId);
  stop(ann);

  Client classic{"carl"};
  send_join(classic);
  EXPECT_EQ(classic.joined().error, kInconsistentGroupProtocol);
  EXPECT_EQ(beat(bob), kGroupIdNotFound);
  EXPECT_EQ(commit(classic, 7), kGroupIdNotFound);
  EXPECT_EQ(groups->delete_offsets({"email"}).reply.error, kGroupIdNotFound);
  EXPECT_EQ(look().error, kGroupIdNotFound);
  EXPECT_EQ(state(), "Dead");

  EXPECT_EQ(remove("email"), kNone);
  EXPECT_EQ(beat(bob), kNone);
}

TEST_F(Sharers, TheyCannotUseAConsumersIdEvenIfItIsEmpty) {
  commit(Client{"carl"}, 7);
  EXPECT_EQ(work(ann).error_message, "Group email is not a share group.");
  beat(bob);
  quit(bob);
  EXPECT_EQ(work(ann).error, kGroupIdNotFound);
  EXPECT_EQ(inspect().error, kGroupIdNotFound);
  EXPECT_EQ(claim("email", true), kGroupIdNotFound);
  EXPECT_EQ(remove("email"), kNone);
  EXPECT_EQ(work(ann).error, kNone);
}

TEST_F(Sharers, OnlyAnEmptyGroupCanBeClaimed) {
  EXPECT_EQ(claim("", true), kInvalidGroupId);
  EXPECT_EQ(claim("email", false), kGroupIdNotFound);
  EXPECT_EQ(claim("email", true), kNone);
  restart();
  EXPECT_TRUE(groups->is_share_group("email"));
  work(ann);
  EXPECT_EQ(claim("email", true), kNonEmptyGroup);
  stop(ann);
  EXPECT_EQ(claim("email", false), kNone);
}

void expect_fair(const std::vector<Reader>& workers, std::size_t partitions) {
  const std::size_t seats = (workers.size() + partitions - 1) / partitions;
  std::vector<std::size_t> readers(partitions);
  for (const Reader& worker : workers) {
    EXPECT_THAT(worker.assigned.size() - seats * partitions / workers.size(), ::testing::AnyOf(0U, 1U));
    for (const auto& [topic, index] : worker.assigned) ++readers.at(static_cast<std::size_t>(index));
  }
  EXPECT_GE(std::ranges::min(readers), 1U);
  EXPECT_LE(std::ranges::max(readers), seats);
}

TEST_F(Sharers, ThroughChurnEveryPartitionIsReadAndEveryMemberIsBusy) {
  group_config.share_assignment_interval = 0s;
  std::mt19937 random{7};
  std::vector<Reader> workers;
  std::size_t partitions = 0;
  for (int round = 0; round < 200; ++round) {
    if (round % 20 == 0) make_topic("jobs", static_cast<std::int32_t>(++partitions));
    const std::size_t wanted = 1 + random() % 12;
    std::ranges::shuffle(workers, random);
    for (; workers.size() > wanted; workers.pop_back()) stop(workers.back());
    while (workers.size() < wanted) work(workers.emplace_back(Reader{std::to_string(random()), {"jobs"}}));
    for (Reader& worker : workers) work(worker);
    expect_fair(workers, partitions);

    if (round % 10 != 0) continue;
    restart();
    EXPECT_EQ(inspect().group_epoch, workers.front().epoch)
        << "the assignor moved something in round " << round;
  }
}

}  // namespace
}  // namespace daftar::group
