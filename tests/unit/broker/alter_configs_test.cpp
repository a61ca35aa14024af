#include "daftar/protocol/alter_configs.h"

#include <gmock/gmock.h>

#include "daftar/base/log.h"
#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/protocol/offsets.h"
#include "error_codes.h"
#include "with_broker.h"

namespace daftar::testing {
namespace {

using namespace protocol;
using namespace std::chrono_literals;
using enum ErrorCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using Edits = std::vector<IncrementalAlterConfigsRequest::Config>;
using Edit = Edits::value_type;

struct Named {
  ConfigResourceType type;
  std::string name;
};

Named topic(const std::string& name) { return {ConfigResourceType::kTopic, name}; }
Named group(const std::string& name) { return {ConfigResourceType::kGroup, name}; }
Named node(const std::string& id = "1") { return {ConfigResourceType::kBroker, id}; }
Named cluster() { return node(""); }

Edit set(const std::string& key, const std::string& value) { return {key, ConfigOperation::kSet, value}; }
Edit unset(const std::string& key) { return {key, ConfigOperation::kDelete}; }
Edit append(const std::string& key, const std::string& value) {
  return {key, ConfigOperation::kAppend, value};
}
Edit subtract(const std::string& key, const std::string& value) {
  return {key, ConfigOperation::kSubtract, value};
}

class Configs : public WithBroker {
 protected:
  ErrorCode alter(const Named& resource, const Edits& edits, bool validate_only = false) {
    const IncrementalAlterConfigsRequest request{{{resource.type, resource.name, edits}}, validate_only};
    return client().call(request).responses.at(0).error;
  }

  ErrorCode replace(const Named& resource, const std::vector<AlterConfigsRequest::Config>& configs) {
    return client()
        .call(AlterConfigsRequest{{{resource.type, resource.name, configs}}})
        .responses.at(0)
        .error;
  }

  std::vector<DescribeConfigsResponse::Config> describe(const Named& resource,
                                                        const std::vector<std::string>& keys = {}) {
    return client()
        .call(DescribeConfigsRequest{{{resource.type, resource.name, keys}}, true})
        .results.at(0)
        .configs;
  }

  // The value, and then the source of each synonym.
  std::string shown(const Named& resource, const std::string& key) {
    const DescribeConfigsResponse::Config config = describe(resource, {key}).at(0);
    std::string text = config.value.value_or("null");
    for (const auto& synonym : config.synonyms) text += fmt::format(" /{}", raw(synonym.source));
    return text;
  }

  ErrorCode write(const TopicId& id, std::size_t bytes) {
    return produce(client(), id, one(std::string(bytes, 'x'))).error;
  }
  Millis session_of(std::string_view id) {
    return broker.services().catalog.group_config(id)->consumer_session_timeout;
  }
};

TEST_F(Configs, ATopicsChangeWorksAtOnceAndSurvivesAPowerCut) {
  const TopicId id = create_topic(client(), "t");
  ASSERT_EQ(alter(topic("t"), {set("max.message.bytes", "200")}, true), kNone);
  EXPECT_EQ(write(id, 300), kNone);
  ASSERT_EQ(alter(topic("t"), {set("max.message.bytes", "200")}), kNone);
  EXPECT_EQ(write(id, 300), kMessageTooLarge);
  restart();
  EXPECT_EQ(write(id, 300), kMessageTooLarge);
  ASSERT_EQ(alter(topic("t"), {unset("max.message.bytes"), unset("never.known")}), kNone);
  EXPECT_EQ(write(id, 300), kNone);
}

TEST_F(Configs, AListIsEditedFromItsDefaultAndTheOldCallReplacesEverything) {
  create_topic(client(), "t", 1, {{"segment.ms", "5"}});
  ASSERT_EQ(alter(topic("t"), {append("cleanup.policy", "compact,delete")}), kNone);
  EXPECT_EQ(shown(topic("t"), "cleanup.policy"), "delete,compact /1 /5");
  ASSERT_EQ(alter(topic("t"), {subtract("cleanup.policy", "delete,other")}), kNone);
  EXPECT_EQ(shown(topic("t"), "cleanup.policy"), "compact /1 /5");
  EXPECT_EQ(shown(topic("t"), "segment.ms"), "5 /1");

  ASSERT_EQ(replace(topic("t"), {{"retention.ms", "7"}}), kNone);
  EXPECT_EQ(shown(topic("t"), "cleanup.policy"), "delete /5");
  EXPECT_EQ(shown(topic("t"), "retention.ms"), "7 /1");
}

TEST_F(Configs, EachFaultGetsKafkasErrorAndChangesNothing) {
  create_topic(client(), "t");
  const Edit good = set("compression.type", "lz4");
  const std::vector<std::tuple<Named, Edits, ErrorCode>> cases{
      {topic("t"), {good, set("retension.ms", "1")}, kInvalidConfig},
      {topic("t"), {good, set("retention.ms", "7d")}, kInvalidConfig},
      {topic("t"), {good, append("retention.ms", "1")}, kInvalidConfig},
      {topic("t"), {good, append("cleanup.policy", "shred")}, kInvalidConfig},
      {topic("t"), {set("min.compaction.lag.ms", "2"), set("max.compaction.lag.ms", "1")}, kInvalidConfig},
      {topic("t"), {good, good}, kInvalidRequest},
      {topic("t"), {good, {"retention.ms", ConfigOperation::kSet}}, kInvalidRequest},
      {topic("t"), {good, {"retention.ms", ConfigOperation{9}, "1"}}, kInvalidRequest},
      {topic("missing"), {good}, kUnknownTopicOrPartition},
      {topic("missing"), {set("retention.ms", "soon")}, kInvalidConfig},
      {topic("a b"), {good}, kInvalidTopic},
      {topic(""), {good}, kInvalidRequest},
      {topic("__consumer_offsets"), {append("cleanup.policy", "delete")}, kInvalidConfig},
      {topic("__transaction_state"), {unset("cleanup.policy")}, kInvalidConfig},
      {node("2"), {good}, kInvalidRequest},
      {node(), {good, set("num.partitions", "3")}, kInvalidRequest},
      {node(), {good, set("log.retention.hours", "3")}, kInvalidRequest},
      {node(), {good, set("log.retention.ms", "0")}, kInvalidRequest},
      {node(), {good, set("background.threads", "many")}, kInvalidRequest},
      {node(), {good, set("ssl.keystore.password", "secret")}, kInvalidRequest},
      {node(), {good, set("daftar.durabilty", "os")}, kInvalidRequest},
      {node(), {good, append("log.retention.ms", "1")}, kInvalidConfig},
      {cluster(), {good, set("sasl.kerberos.min.time.before.relogin", "1")}, kInvalidRequest},
      {group(""), {}, kInvalidRequest},
      {group("g"), {set("consumer.session.timeout.ms", "44999")}, kInvalidConfig},
      {group("g"), {set("consumer.heartbeat.interval.ms", "15001")}, kInvalidConfig},
      {group("g"), {set("share.auto.offset.reset", "by_duration:PT")}, kInvalidConfig},
      {group("g"), {good}, kInvalidConfig},
      {{ConfigResourceType::kClientMetrics, "m"}, {}, kInvalidRequest},
      {{ConfigResourceType::kUnknown, "t"}, {good}, kInvalidRequest},
  };
  const Ticket before = broker.services().catalog.ticket();
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const auto& [resource, edits, error] = cases[index];
    EXPECT_EQ(alter(resource, edits), error) << "case " << index;
  }
  const IncrementalAlterConfigsRequest::Resource twice{ConfigResourceType::kTopic, "t", {good}};
  EXPECT_THAT(errors(client().call(IncrementalAlterConfigsRequest{{twice, twice}}).responses),
              ElementsAre(kInvalidRequest, kInvalidRequest));
  EXPECT_EQ(broker.services().catalog.ticket(), before);
}

TEST_F(Configs, ABrokersDefaultReachesEveryTopicWithoutItsOwnAndTheNodesBeatsTheClusters) {
  restart_with({{"message.max.bytes", "5000"}});
  const TopicId plain = create_topic(client(), "plain");
  const TopicId own = create_topic(client(), "own", 1, {{"max.message.bytes", "3000"}});
  ASSERT_EQ(alter(node(), {set("message.max.bytes", "200")}), kNone);
  ASSERT_EQ(alter(cluster(), {set("message.max.bytes", "1000")}), kNone);
  EXPECT_EQ(write(plain, 500), kMessageTooLarge);
  EXPECT_EQ(write(own, 2000), kNone);

  restart();
  EXPECT_EQ(write(plain, 500), kMessageTooLarge);
  EXPECT_EQ(shown(topic("own"), "max.message.bytes"), "3000 /1 /2 /3 /4 /5");
  EXPECT_EQ(shown(node(), "message.max.bytes"), "200 /2 /3 /4 /5");
  EXPECT_EQ(shown(cluster(), "message.max.bytes"), "1000 /3");
  EXPECT_THAT(describe(cluster()), SizeIs(1));

  ASSERT_EQ(replace(node(), {}), kNone);
  EXPECT_EQ(write(plain, 500), kNone);
  EXPECT_EQ(write(plain, 2000), kMessageTooLarge);
  restart();
  EXPECT_EQ(shown(topic("plain"), "max.message.bytes"), "1000 /3 /4 /5");
}

TEST_F(Configs, BrokerKeysWithNoEffectAreKeptAndUnknownOnesAreNeverShown) {
  ASSERT_EQ(
      alter(node(), {set("background.threads", "8"), set("sasl.kerberos.min.time.before.relogin", "58000"),
                     set("plugin.password", "secret")}),
      kNone);
  restart();
  EXPECT_EQ(shown(node(), "background.threads"), "8 /2");
  EXPECT_EQ(shown(node(), "plugin.password"), "null /2");
  EXPECT_TRUE(describe(node(), {"plugin.password"}).at(0).is_sensitive);
  EXPECT_FALSE(describe(node(), {"background.threads"}).at(0).read_only);
  EXPECT_TRUE(describe(node(), {"num.partitions"}).at(0).read_only);

  Edits flood;
  for (int index = 0; index < 1000; ++index) flood.push_back(set(std::to_string(index), ""));
  EXPECT_EQ(alter(node(), flood), kPolicyViolation);
}

TEST_F(Configs, AGroupIsConfiguredBeforeItExistsAndHeldWithinALaterStartsBounds) {
  ASSERT_EQ(alter(group("g"), {set("consumer.session.timeout.ms", "60000")}), kNone);
  ASSERT_EQ(alter(cluster(), {set("group.consumer.assignment.interval.ms", "7")}), kNone);
  EXPECT_EQ(session_of("g"), 60s);
  EXPECT_EQ(session_of("other"), 45s);
  EXPECT_EQ(broker.services().catalog.group_config("g")->consumer_assignment_interval, 7ms);
  EXPECT_EQ(shown(group("g"), "consumer.session.timeout.ms"), "60000 /8 /5");
  EXPECT_EQ(shown(group("g"), "consumer.assignment.interval.ms"), "7 /3 /5");

  restart_with({{"group.consumer.max.session.timeout.ms", "50s"}});
  EXPECT_EQ(session_of("g"), 50s);
  restart_with(
      {{"group.consumer.heartbeat.interval.ms", "70s"}, {"group.consumer.session.timeout.ms", "90s"}});
  EXPECT_EQ(session_of("g"), 90s);
  EXPECT_EQ(alter(group("g"), {set("consumer.session.timeout.ms", "50000")}), kInvalidConfig);
  ASSERT_EQ(alter(group("g"), {unset("consumer.session.timeout.ms")}), kNone);
  restart_with({});
  EXPECT_EQ(session_of("g"), 45s);
}

TEST_F(Configs, NothingThatClientsHaveSetStopsAStartAndDeclaredKeysWin) {
  create_topic(client(), "t", 1,
               {{"min.compaction.lag.ms", "50"}, {"retention.ms", "1"}, {"segment.ms", "2"}});
  ASSERT_EQ(alter(cluster(), {set("log.cleaner.min.compaction.lag.ms", "40")}), kNone);
  broker.config = config::with_settings({{"log.cleaner.max.compaction.lag.ms", "30"}});
  broker.config.topics = {{"t", 1, {{"max.compaction.lag.ms", "20"}, {"retention.ms", "9"}}}, {"fresh"}};
  restart();
  EXPECT_EQ(
      broker.services().catalog.describe_topic("t")->overrides,
      (config::Properties{{"max.compaction.lag.ms", "20"}, {"retention.ms", "9"}, {"segment.ms", "2"}}));
  EXPECT_EQ(alter(cluster(), {unset("log.cleaner.min.compaction.lag.ms")}), kNone);
}

TEST_F(Configs, TheBrokersOwnTopicsFollowTheirConfigs) {
  create_topic(client(), "t");
  const auto segments_after_commit = [&] {
    pass(2s);
    client().call(
        OffsetCommitRequest{.group_id = "g", .topics = {{.name = "t", .partitions = {{0, Offset{5}}}}}}, 8);
    broker.checkpoint();
    return segments("__consumer_offsets");
  };
  ASSERT_THAT(segments_after_commit(), SizeIs(1));
  ASSERT_THAT(segments_after_commit(), SizeIs(1));
  ASSERT_EQ(alter(topic("__consumer_offsets"), {set("segment.ms", "1000")}), kNone);
  EXPECT_THAT(segments_after_commit(), SizeIs(2));
}

TEST_F(Configs, ShorteningTheCleanersBackoffCutsItsRestShort) {
  restart_with({{"log.cleaner.backoff.ms", "1d"}});
  const TopicId id = create_topic(client(), "t", 1, {{"cleanup.policy", "compact"}, {"segment.ms", "1000"}});
  for (const char* value : {"old", "new"}) produce(client(), id, one(value));
  pass(1min);
  ASSERT_THAT(values(id), SizeIs(2));
  ASSERT_EQ(alter(cluster(), {set("log.cleaner.backoff.ms", "1000")}), kNone);
  pass(20s);
  EXPECT_THAT(values(id), ElementsAre("new"));
}

TEST_F(Configs, AnIdleProducerIsForgottenAtTheNextCheck) {
  restart_with({{"producer.id.expiration.check.interval.ms", "10s"}});
  const TopicId id = create_topic(client(), "t");
  const Bytes batch =
      batch_of({{"k", "v"}}, {.producer = ProducerId{7}, .producer_epoch = {}, .base_sequence = 0});
  produce(client(), id, batch);
  pass(15s);
  ASSERT_EQ(alter(node(), {set("producer.id.expiration.ms", "1000")}), kNone);
  EXPECT_EQ(produce(client(), id, batch).base_offset, Offset{0});
  pass(6s);
  EXPECT_EQ(produce(client(), id, batch).base_offset, Offset{1});
}

TEST_F(Configs, TheRootLoggerIsTheProcesssLog) {
  const Named loggers{ConfigResourceType::kBrokerLogger, "1"};
  EXPECT_EQ(alter(loggers, {set("root", "DEBUG")}, true), kNone);
  EXPECT_EQ(alter(loggers, {set("root", "LOUD")}), kInvalidConfig);
  EXPECT_EQ(alter(loggers, {set("kafka.server", "INFO")}), kInvalidConfig);
  EXPECT_EQ(alter(loggers, {unset("root")}), kInvalidRequest);
  EXPECT_EQ(replace(loggers, {{"root", "INFO"}}), kInvalidRequest);
  EXPECT_EQ(shown(loggers, "root"), "FATAL");
  ASSERT_EQ(alter(loggers, {set("root", "ERROR")}), kNone);
  EXPECT_EQ(logging::level(), logging::Level::kError);
}

TEST_F(Configs, ResourcesAreListedByType) {
  using enum ConfigResourceType;
  const auto listed = [&](const std::vector<ConfigResourceType>& types, std::int16_t version = 1) {
    std::vector<std::string> names;
    for (const auto& [name, type] :
         client().call(ListConfigResourcesRequest{types}, version).config_resources) {
      names.push_back(fmt::format("{}/{}", name, raw(type)));
    }
    return names;
  };
  create_topic(client(), "t");
  ASSERT_EQ(alter(group("g"), {set("consumer.session.timeout.ms", "50000")}), kNone);
  EXPECT_THAT(listed({}),
              ElementsAre("g/32", "1/8", "1/4", "__consumer_offsets/2", "__transaction_state/2", "t/2"));
  EXPECT_THAT(listed({}, 0), IsEmpty());
  ASSERT_EQ(replace(group("g"), {}), kNone);
  EXPECT_THAT(listed({kGroup, kBroker}), ElementsAre("1/4"));
  EXPECT_EQ(client().call(ListConfigResourcesRequest{{kUnknown}}).error, kUnsupportedVersion);
}

}  // namespace
}  // namespace daftar::testing
