#include <gmock/gmock.h>

#include "daftar/protocol/controller_admin.h"
#include "daftar/protocol/log_dirs.h"
#include "daftar/protocol/replica_admin.h"
#include "daftar/protocol/topic_partitions.h"
#include "error_codes.h"
#include "with_broker.h"

// What a lone node answers to the requests that tools make of a cluster.
namespace daftar::testing {
namespace {

using namespace protocol;
using enum ErrorCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class OneNode : public WithBroker {
 protected:
  // Each page, as its topics with their partitions.
  std::vector<std::string> pages(DescribeTopicPartitionsRequest request) {
    std::vector<std::string> all;
    do {
      const DescribeTopicPartitionsResponse page = client().call(request);
      std::string& text = all.emplace_back();
      for (const auto& topic : page.topics) {
        text += *topic.name;
        for (const auto& partition : topic.partitions) text += std::to_string(partition.partition_index);
      }
      request.cursor = page.next_cursor;
    } while (request.cursor);
    return all;
  }
};

TEST_F(OneNode, TopicsAreDescribedAPageAtATime) {
  create_topic(client(), "a", 3);
  create_topic(client(), "b", 1);
  create_topic(client(), "c", 2);
  EXPECT_THAT(pages({{{"c"}, {"a"}, {"b"}, {"a"}}, 2}), ElementsAre("a01", "a2b0", "c01"));
  EXPECT_THAT(pages({{{"c"}}, -1}), ElementsAre("c0", "c1"));
  EXPECT_THAT(pages({{}, 100, {{"a", INT32_MAX}}}), ElementsAre("ab0c01"));

  restart_with({{"max.request.partition.size.limit", "2"}});
  EXPECT_THAT(pages({{{"a"}}, 100}), ElementsAre("a01", "a2"));
}

TEST_F(OneNode, MissingTopicsAndStrayCursorsAreRefused) {
  const TopicId id = create_topic(client(), "a");
  const auto topics = client().call(DescribeTopicPartitionsRequest{{{"a"}, {"b"}, {"c d"}}}).topics;
  ASSERT_THAT(errors(topics), ElementsAre(kNone, kUnknownTopicOrPartition, kInvalidTopic));
  EXPECT_EQ(topics[0].topic_id, id);
  EXPECT_THAT(topics[0].partitions.at(0).isr_nodes, ElementsAre(1));
  for (const DescribeTopicPartitionsRequest::Cursor& cursor :
       {DescribeTopicPartitionsRequest::Cursor{"b", 0}, {"a", -1}}) {
    EXPECT_THAT(errors(client().call(DescribeTopicPartitionsRequest{{{"a"}}, 10, cursor}).topics),
                ElementsAre(kInvalidRequest));
  }
}

TEST_F(OneNode, TheDataDirectoryIsTheOnlyLogDirectory) {
  broker.config.data_dir = "/srv/./daftar/";
  restart();
  const Bytes batch = one("value");
  produce(client(), create_topic(client(), "t", 3), batch, 1);

  const DescribeLogDirsRequest some{{{{"t", {1, 7}}, {"missing", {0}}, {"t", {0, 1}}}}};
  const DescribeLogDirsResponse::Directory directory = client().call(some).results.at(0);
  EXPECT_EQ(directory.log_dir, "/srv/daftar");
  EXPECT_EQ(directory.total_bytes, broker.disk.space().capacity);
  EXPECT_GT(directory.usable_bytes, 0);
  EXPECT_LT(directory.usable_bytes, directory.total_bytes);
  ASSERT_EQ(directory.topics.size(), 1);
  ASSERT_EQ(directory.topics[0].partitions.size(), 2);
  EXPECT_EQ(directory.topics[0].partitions[0].partition_size, 0);
  EXPECT_EQ(directory.topics[0].partitions[1].partition_size, batch.size());
  EXPECT_EQ(client().call(DescribeLogDirsRequest{}).results.at(0).topics.back().partitions.size(), 3);

  const AlterReplicaLogDirsRequest moves{{{"/srv/daftar", {{"t", {0, 1, 3}}}}, {"/other", {{"t", {1}}}}}};
  EXPECT_THAT(errors(client().call(moves).results.at(0).partitions),
              ElementsAre(kNone, kLogDirNotFound, kUnknownTopicOrPartition));
}

TEST_F(OneNode, NoElectionIsEverNeeded) {
  create_topic(client(), "t");
  ElectLeadersRequest request{ElectionType::kUnclean, {{{"t", {0, 1}}}}};
  EXPECT_THAT(errors(client().call(request).replica_election_results.at(0).partition_result),
              ElementsAre(kElectionNotNeeded, kUnknownTopicOrPartition));
  EXPECT_THAT(client().call(ElectLeadersRequest{}).replica_election_results.at(2).partition_result,
              IsEmpty());
  request.election_type = ElectionType{2};
  EXPECT_EQ(client().call(request).error, kInvalidRequest);
}

TEST_F(OneNode, APartitionCanBeReassignedOnlyToWhereItIs) {
  using Replicas = std::vector<std::int32_t>;
  create_topic(client(), "t");
  const AlterPartitionReassignmentsRequest request{
      .topics = {{"t", {{0, Replicas{1}}, {0, Replicas{1, 2}}, {0, Replicas{}}, {0}, {1, Replicas{1}}}}}};
  EXPECT_THAT(errors(client().call(request).responses.at(0).partitions),
              ElementsAre(kNone, kInvalidReplicaAssignment, kInvalidReplicaAssignment,
                          kNoReassignmentInProgress, kUnknownTopicOrPartition));
  EXPECT_THAT(client().call(ListPartitionReassignmentsRequest{}).topics, IsEmpty());
}

TEST_F(OneNode, ItIsAQuorumOfOneWhoseLogIsTheCatalog) {
  const auto quorum = [&](const std::string& name) {
    return client().call(DescribeQuorumRequest{{{name, {{0}}}}}).topics.at(0).partitions.at(0);
  };
  const Offset before = quorum("__cluster_metadata").high_watermark;
  create_topic(client(), "t");
  const DescribeQuorumResponse::Partition after = quorum("__cluster_metadata");
  EXPECT_EQ(raw(after.high_watermark), raw(before) + 1);
  EXPECT_EQ(after.leader_id, 1);
  EXPECT_EQ(after.current_voters.at(0).replica_id, 1);
  EXPECT_EQ(quorum("t").error, kUnknownTopicOrPartition);

  EXPECT_EQ(client().call(UnregisterBrokerRequest{1}).error, kInvalidRequest);
  EXPECT_EQ(client().call(UnregisterBrokerRequest{2}).error, kBrokerIdNotRegistered);
}

TEST_F(OneNode, AFeatureCanBeSetOnlyToTheLevelThatItHas) {
  const auto update = [&](const UpdateFeaturesRequest::Update& one_update) {
    return client().call(UpdateFeaturesRequest{.feature_updates = {one_update}}, 1);
  };
  EXPECT_THAT(errors(update({"transaction.version", 2}).results), ElementsAre(kNone));
  EXPECT_EQ(update({"transaction.version", 1, false, UpgradeType::kSafeDowngrade}).error,
            kInvalidUpdateVersion);
  EXPECT_EQ(update({"transaction.version", 2, false, UpgradeType::kUnknown}).error, kInvalidUpdateVersion);
  EXPECT_EQ(update({"share.version", 1}).error, kInvalidUpdateVersion);
}

}  // namespace
}  // namespace daftar::testing
