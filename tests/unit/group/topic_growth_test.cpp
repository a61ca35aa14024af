#include "story.h"

namespace daftar::group {
namespace {

class TopicGrowth : public GroupStory {
 protected:
  Client ann{"ann"};
  Client bob{"bob"};
};

TEST_F(TopicGrowth, AGroupThatWaitsForItsTopicIsRebalancedWhenItAppears) {
  ann.protocols = {{"range", subscription({"later"})}};
  join(ann);
  sync(ann);
  make_topic("other", 1);
  EXPECT_EQ(heartbeat(ann), kNone);
  make_topic("later", 1);
  EXPECT_EQ(heartbeat(ann), kRebalanceInProgress);
}

TEST_F(TopicGrowth, OnlyPartitionsThatNobodyHasCauseARebalance) {
  join(ann);
  join(bob);
  join(ann);
  sync(ann, {{ann.id, assignment("orders", {0, 1})}, {bob.id, assignment("orders", {2, 3})}});
  make_topic("orders", 4);
  EXPECT_EQ(state(), "Stable");
  make_topic("orders", 5);
  EXPECT_EQ(state(), "PreparingRebalance");
}

TEST_F(TopicGrowth, GrowthBetweenJoinAndSyncIsJudgedByTheAssignmentAndOnlyOnce) {
  const auto assign_three_of = [&](std::int32_t partitions) {
    join(ann);
    if (partitions > 0) make_topic("orders", partitions);
    sync(ann, {{ann.id, assignment("orders", {0, 1, 2})}});
    return heartbeat(ann);
  };
  EXPECT_EQ(assign_three_of(3), kNone);
  EXPECT_EQ(assign_three_of(4), kRebalanceInProgress);
  EXPECT_EQ(assign_three_of(0), kNone);
}

TEST_F(TopicGrowth, GroupsWhoseAssignmentsAreOpaqueAreLeftAlone) {
  form({&ann});
  bob.group = "connect";
  bob.protocol_type = "connect";
  join(bob);
  sync(bob);
  make_topic("orders", 9);
  EXPECT_EQ(heartbeat(ann), kNone);
  EXPECT_EQ(heartbeat(bob), kNone);
}

}  // namespace
}  // namespace daftar::group
