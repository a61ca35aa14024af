#include <gmock/gmock.h>

#include <map>

#include "daftar/protocol/cluster_admin.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "error_codes.h"
#include "with_broker.h"

namespace daftar::testing {
namespace {

using namespace protocol;
using enum ErrorCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr TopicId kStranger{{7}};

MetadataRequest asking(const std::vector<std::string>& names, bool create = false) {
  MetadataRequest request{.allow_auto_topic_creation = create};
  request.topics.emplace();
  for (const std::string& name : names) request.topics->push_back({.name = name});
  return request;
}

class Admin : public WithBroker {
 protected:
  std::size_t partitions_of(const std::string& name) {
    return client().call(asking({name})).topics.at(0).partitions.size();
  }
};

TEST_F(Admin, MetadataDescribesATopicAtEveryVersion) {
  const TopicId id = create_topic(client(), "orders", 2);
  for (std::int16_t version = 0; version <= MetadataRequest::kSpec.versions.max; ++version) {
    const MetadataResponse reply = client().call(asking({"orders", "orders"}), version);
    ASSERT_THAT(errors(reply.topics), ElementsAre(kNone));
    EXPECT_EQ(reply.topics[0].topic_id, version >= 10 ? id : TopicId{});
    EXPECT_EQ(reply.topics[0].partitions.at(1).leader_id, reply.brokers.at(0).node_id);
    EXPECT_THAT(reply.topics[0].partitions.at(1).isr_nodes, ElementsAre(1));
    EXPECT_EQ(reply.topics[0].topic_authorized_operations, kOperationsOmitted);
  }
}

TEST_F(Admin, AnEmptyListMeansAllTopicsOnlyInVersionZero) {
  create_topic(client(), "orders");
  EXPECT_THAT(client().call(asking({}), 1).topics, IsEmpty());

  std::map<std::string, bool> internal;
  for (const auto& topic : client().call(MetadataRequest{}).topics) internal[*topic.name] = topic.is_internal;
  EXPECT_FALSE(internal.at("orders"));
  EXPECT_TRUE(internal.at("__consumer_offsets"));
  EXPECT_FALSE(internal.contains("__daftar_catalog"));
  EXPECT_EQ(client().call(asking({}), 0).topics.size(), internal.size());
}

TEST_F(Admin, AnAutoCreatedTopicIsReadyAndDurableInTheSameReply) {
  restart_with({{"num.partitions", "3"}, {"daftar.max.partitions", "4"}});
  EXPECT_THAT(errors(client().call(asking({"a.b"})).topics), ElementsAre(kUnknownTopicOrPartition));

  const auto topics = client().call(asking({"a.b", "a_b", "a b", "__daftar_catalog", "over"}, true)).topics;
  EXPECT_THAT(errors(topics), ElementsAre(kNone, kUnknownTopicOrPartition, kInvalidTopic,
                                          kUnknownTopicOrPartition, kPolicyViolation));
  EXPECT_EQ(topics[0].partitions.size(), 3);

  restart_with({{"auto.create.topics.enable", "false"}});
  EXPECT_THAT(errors(client().call(asking({"a.b", "c"}, true), 1).topics),
              ElementsAre(kNone, kUnknownTopicOrPartition));
}

TEST_F(Admin, MetadataFindsTopicsByIdFromVersionTwelve) {
  const MetadataRequest request{.topics = {{{create_topic(client(), "orders")}, {kStranger}}}};
  const auto topics = client().call(request, 12).topics;
  ASSERT_THAT(errors(topics), ElementsAre(kNone, kUnknownTopicId));
  EXPECT_EQ(topics[0].name, "orders");
  EXPECT_EQ(topics[1].name, std::nullopt);
  EXPECT_THAT(errors(client().call(request, 11).topics), ElementsAre(kInvalidRequest, kInvalidRequest));
  EXPECT_EQ(client().call(MetadataRequest{.topics = std::vector<MetadataRequest::Topic>(1)}).error,
            kInvalidRequest);
}

TEST_F(Admin, TheClusterIsDescribedAsMetadataDescribesIt) {
  MetadataRequest request{.include_cluster_authorized_operations = true,
                          .include_topic_authorized_operations = true};
  const MetadataResponse metadata = client().call(request, 10);
  EXPECT_EQ(metadata.topics.at(0).topic_authorized_operations, 3576);
  EXPECT_EQ(metadata.cluster_authorized_operations, 8096);

  restart();
  const auto cluster = client().call(DescribeClusterRequest{.include_cluster_authorized_operations = true});
  EXPECT_EQ(cluster.cluster_id, metadata.cluster_id);
  EXPECT_EQ(cluster.brokers.at(0).host, metadata.brokers.at(0).host);
  EXPECT_EQ(cluster.cluster_authorized_operations, 8096);
  EXPECT_EQ(client().call(DescribeClusterRequest{.endpoint_type = EndpointType::kControllers}).error,
            kMismatchedEndpointType);
  EXPECT_EQ(client().call(DescribeClusterRequest{.endpoint_type = EndpointType{3}}).error,
            kUnsupportedEndpointType);
}

TEST_F(Admin, CreateTopicsGivesKafkasErrorForEachFault) {
  create_topic(client(), "taken");
  const std::vector<std::pair<CreateTopicsRequest::Topic, ErrorCode>> cases{
      {{"taken", 0, 0, {}, {{"x", "y"}}}, kTopicAlreadyExists},
      {{"a b", 0, 0}, kInvalidTopic},
      {{"t", 0, 0, {}, {{"retention.ms", "soon"}}}, kInvalidConfig},
      {{"t", 1, 1, {}, {{"retention.ms", std::nullopt}}}, kInvalidConfig},
      {{"t", 0, 0}, kInvalidReplicationFactor},
      {{"t", 1, -2}, kInvalidReplicationFactor},
      {{"t", 0, 1}, kInvalidPartitions},
      {{"t", -2, 1}, kInvalidPartitions},
      {{"t", INT32_MAX, 1}, kPolicyViolation},
      {{"t", 1, -1, {{0, {1}}}}, kInvalidRequest},
      {{"t", -1, -1, {{1, {1}}}}, kInvalidReplicaAssignment},
      {{"t", -1, -1, {{-1, {1}}}}, kInvalidReplicaAssignment},
      {{"t", -1, -1, {{0, {1}}, {0, {1}}}}, kInvalidReplicaAssignment},
      {{"t", -1, -1, {{0, {2}}}}, kInvalidReplicaAssignment},
      {{"t", -1, -1, {{0, {1, 1}}}}, kInvalidReplicaAssignment},
  };
  for (const auto& [topic, error] : cases) {
    for (const bool validate_only : {true, false}) {
      const auto reply =
          client().call(CreateTopicsRequest{.topics = {topic}, .validate_only = validate_only});
      EXPECT_THAT(errors(reply.topics), ElementsAre(error)) << reply.topics.at(0).error_message.value_or("");
    }
  }
  EXPECT_THAT(errors(client().call(CreateTopicsRequest{.topics = {{"t"}, {"t"}}}).topics),
              ElementsAre(kInvalidRequest));
  EXPECT_THAT(errors(client().call(CreateTopicsRequest{.topics = {{"t"}}, .validate_only = true}).topics),
              ElementsAre(kNone));
  EXPECT_EQ(partitions_of("t"), 0);
}

TEST_F(Admin, CreateTopicsTakesAnyFactorAndAnswersWithWhatItMade) {
  const auto topics = client()
                          .call(CreateTopicsRequest{.topics = {{"wide", 2, 3, {}, {{"segment.ms", "5"}}},
                                                               {"placed", -1, -1, {{1, {1}}, {0, {1}}}}}})
                          .topics;
  ASSERT_THAT(errors(topics), ElementsAre(kNone, kNone));
  EXPECT_EQ(topics[0].replication_factor, 1);
  const auto own = std::ranges::find(*topics[0].configs, ConfigSource::kTopic,
                                     &CreateTopicsResponse::Config::config_source);
  ASSERT_NE(own, topics[0].configs->end());
  EXPECT_EQ(own->name + '=' + own->value.value_or(""), "segment.ms=5");
  restart();
  EXPECT_EQ(partitions_of("placed"), 2);
}

TEST_F(Admin, CreatePartitionsOnlyEverAdds) {
  create_topic(client(), "t", 2);
  using Placed = std::vector<CreatePartitionsRequest::Assignment>;
  const auto grow = [&](std::vector<CreatePartitionsRequest::Topic> topics, bool validate_only = false) {
    return errors(client().call(CreatePartitionsRequest{std::move(topics), 0, validate_only}).results);
  };
  EXPECT_THAT(grow({{"t", 2}, {"missing", 2}}), ElementsAre(kInvalidPartitions, kUnknownTopicOrPartition));
  EXPECT_THAT(grow({{"t", 3}, {"t", 4}}), ElementsAre(kInvalidRequest));
  EXPECT_THAT(grow({{"t", 4, Placed(1, {{1}})}}), ElementsAre(kInvalidReplicaAssignment));
  EXPECT_THAT(grow({{"t", 3, Placed(1, {{2}})}}), ElementsAre(kInvalidReplicaAssignment));
  EXPECT_THAT(grow({{"t", 9}}, true), ElementsAre(kNone));
  EXPECT_THAT(grow({{"t", 4, Placed(2, {{1}})}}), ElementsAre(kNone));
  restart();
  EXPECT_EQ(partitions_of("t"), 4);
}

TEST_F(Admin, DeleteTopicsGoesByNameOrIdButNotByBoth) {
  const TopicId a = create_topic(client(), "a");
  const TopicId b = create_topic(client(), "b");
  const TopicId kept = create_topic(client(), "kept");
  const auto reply = client().call(DeleteTopicsRequest{
      .topics = {{"a"}, {{}, b}, {"kept"}, {{}, kept}, {"kept", kept}, {}, {"missing"}, {{}, kStranger}}});
  ASSERT_THAT(errors(reply.responses),
              ElementsAre(kNone, kNone, kInvalidRequest, kInvalidRequest, kInvalidRequest,
                          kUnknownTopicOrPartition, kUnknownTopicId));
  EXPECT_EQ(reply.responses[0].topic_id, a);
  EXPECT_EQ(reply.responses[1].name, "b");
  EXPECT_EQ(reply.responses[2].name, "kept");
  EXPECT_EQ(reply.responses[2].topic_id, kept);
  restart();
  EXPECT_THAT((std::vector{partitions_of("a"), partitions_of("b"), partitions_of("kept")}),
              ElementsAre(0, 0, 1));
}

TEST_F(Admin, DeletingATopicDeletesItsCommittedOffsets) {
  const auto committed = [&] { return client().call(OffsetFetchRequest{.group_id = "g"}, 7).topics.size(); };
  const TopicId id = create_topic(client(), "t");
  client().call(
      OffsetCommitRequest{.group_id = "g", .topics = {{.name = "t", .partitions = {{0, Offset{5}}}}}}, 8);
  ASSERT_EQ(committed(), 1);
  ASSERT_EQ(delete_topic(client(), id), kNone);
  restart();
  create_topic(client(), "t");
  EXPECT_EQ(committed(), 0);
}

TEST_F(Admin, DeletionCanBeSwitchedOff) {
  restart_with({{"delete.topic.enable", "false"}});
  create_topic(client(), "t");
  const DeleteTopicsRequest request{.topic_names = {"t"}};
  EXPECT_THAT(errors(client().call(request, 3).responses), ElementsAre(kTopicDeletionDisabled));
  EXPECT_THAT(errors(client().call(request, 2).responses), ElementsAre(kInvalidRequest));
  EXPECT_EQ(partitions_of("t"), 1);
}

TEST_F(Admin, DescribeConfigsShowsValuesWithKafkasSourcesAndSynonyms) {
  restart_with({{"log.segment.bytes", "2MiB"}, {"log.retention.hours", "1"}, {"num.io.threads", "4"}});
  create_topic(client(), "t", 1, {{"cleanup.policy", "compact"}});
  const auto shown = [&](ConfigResourceType type, const std::string& name, const std::string& key) {
    const auto reply = client().call(DescribeConfigsRequest{{{type, name, std::vector{key}}}, true, true});
    const DescribeConfigsResponse::Config& config = reply.results.at(0).configs.at(0);
    EXPECT_NE(config.documentation.value_or(""), "");
    std::string text = fmt::format("{} from {}:", config.value.value_or("null"), raw(config.config_source));
    for (const auto& [synonym, value, source] : config.synonyms)
      text += fmt::format(" {}/{}", synonym, raw(source));
    return text;
  };
  constexpr auto kTopic = ConfigResourceType::kTopic;
  constexpr auto kBroker = ConfigResourceType::kBroker;
  EXPECT_EQ(shown(kTopic, "t", "cleanup.policy"), "compact from 1: cleanup.policy/1 log.cleanup.policy/5");
  EXPECT_EQ(shown(kTopic, "t", "segment.bytes"), "2097152 from 4: log.segment.bytes/4 log.segment.bytes/5");
  EXPECT_EQ(shown(kTopic, "t", "retention.ms"), "3600000 from 5:");
  EXPECT_EQ(shown(kBroker, "1", "log.retention.ms"), "null from 5:");
  EXPECT_EQ(shown(kBroker, "1", "log.retention.hours"),
            "1 from 4: log.retention.hours/4 log.retention.hours/5");
  EXPECT_EQ(shown(kBroker, "1", "num.io.threads"), "4 from 4: num.io.threads/4");

  const auto oldest = client().call(DescribeConfigsRequest{{{kTopic, "t"}}}, 0).results.at(0).configs;
  EXPECT_EQ(oldest.size(), 38);
  EXPECT_EQ(std::ranges::count(oldest, false, &DescribeConfigsResponse::Config::is_default), 2);
}

TEST_F(Admin, DescribeConfigsListsEntriesByName) {
  using enum ConfigResourceType;
  create_topic(client(), "t", 1);
  const auto reply = client().call(DescribeConfigsRequest{{{kTopic, "t"}, {kBroker, "1"}, {kGroup, "g"}}});
  ASSERT_EQ(reply.results.size(), 3);
  for (const auto& result : reply.results) {
    EXPECT_GT(result.configs.size(), 1);
    EXPECT_TRUE(std::ranges::is_sorted(result.configs, {}, &DescribeConfigsResponse::Config::name))
        << result.resource_name;
  }
}

TEST_F(Admin, DescribeConfigsRefusesWhatIsNotThereOrTooMuch) {
  using enum ConfigResourceType;
  const auto describe = [&](std::vector<DescribeConfigsRequest::Resource> resources) {
    return client().call(DescribeConfigsRequest{std::move(resources), true}).results;
  };
  EXPECT_THAT(
      errors(describe({{kTopic, "missing"}, {kTopic, "a b"}, {kBroker, "2"}, {kBroker, ""}, {kGroup, ""}})),
      ElementsAre(kUnknownTopicOrPartition, kInvalidTopic, kInvalidRequest, kNone, kInvalidRequest));
  EXPECT_THAT(errors(describe({{kBroker, "1"}, {kUnknown, "x"}})),
              ElementsAre(kInvalidRequest, kInvalidRequest));

  const auto flood = describe(std::vector<DescribeConfigsRequest::Resource>(20'000, {kBroker, "1"}));
  EXPECT_EQ(flood.front().error, kNone);
  EXPECT_THAT(flood.back().error_message.value_or(""), HasSubstr("ask for less"));
}

}  // namespace
}  // namespace daftar::testing
