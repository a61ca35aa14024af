#include <gmock/gmock.h>

#include <random>
#include <set>

#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"

namespace daftar::config {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr const char* kRefused = "(refused)";

struct Spelling {
  std::string_view key;
  std::string_view text;
  std::string_view means;
};

TEST(Table, NamesEachKeyOnceAndAllowsItsOwnDefaults) {
  std::set<std::string_view> keys;
  for (const auto list : kAllSettings) {
    for (const Setting& setting : list()) {
      if (setting.key.empty()) continue;
      EXPECT_TRUE(keys.insert(setting.key).second) << setting.key;
      EXPECT_TRUE(find_refused(setting.key) == nullptr || setting.key.starts_with("sasl.")) << setting.key;
      EXPECT_TRUE(setting.fallback.empty() || find_broker_setting(setting.fallback) != nullptr)
          << setting.key;
      EXPECT_EQ(has_effect(setting), !setting.doc.starts_with("No effect")) << setting.key;
      if (!setting.initial) continue;
      EXPECT_EQ(check_broker_value(setting.key, *setting.initial).value_or("?"), *setting.initial);
    }
  }
}

TEST(Table, HasKafkas37TopicKeysAndOursAndTakesThemAllAtOnce) {
  Properties all;
  for (const Setting& setting : topic_settings()) {
    all.emplace(setting.topic_key, describe_for_topic(setting, {}, {}).value.value());
  }
  EXPECT_EQ(all.size(), 38);
  EXPECT_EQ(check_overrides(default_broker_config(), all), all);
  EXPECT_EQ(resolve_topic(default_broker_config(), all), default_broker_config().topic_defaults);
}

TEST(Defaults, AreDurableAndKindToLabs) {
  const BrokerConfig broker = default_broker_config();
  EXPECT_EQ(broker.topic_defaults.durability, Durability::kDisk);
  EXPECT_EQ(broker.topic_defaults.cleanup_policy, CleanupPolicy{.remove = true});
  EXPECT_EQ(Millis{broker.topic_defaults.retention_ms}, 168h);
  EXPECT_EQ(broker.topic_defaults.max_decompressed_message_bytes, 64 << 20);
  EXPECT_EQ(broker.offsets_retention, 168h);
  EXPECT_EQ(broker.group_initial_rebalance_delay, 0ms);
  EXPECT_TRUE(broker.auto_create_topics_enable);
}

TEST(Values, FromClientsFollowKafkasSyntax) {
  const std::vector<Spelling> spellings{
      {"retention.ms", " +1000 ", "1000"},
      {"retention.ms", "9223372036854775807", "9223372036854775807"},
      {"retention.ms", "9223372036854775808", kRefused},
      {"retention.ms", "7d", kRefused},
      {"retention.ms", "1.0", kRefused},
      {"retention.ms", "+-1", kRefused},
      {"retention.ms", "-2", kRefused},
      {"retention.ms", "", kRefused},
      {"retention.bytes", "-5", "-5"},
      {"segment.bytes", "1048575", kRefused},
      {"segment.bytes", "2147483648", kRefused},
      {"cleanup.policy", "compact , delete,delete", "compact,delete"},
      {"cleanup.policy", " ", ""},
      {"cleanup.policy", "delete,", kRefused},
      {"cleanup.policy", "Delete", kRefused},
      {"compression.type", "GZIP", kRefused},
      {"compression.gzip.level", "0", kRefused},
      {"preallocate", "TRUE", "true"},
      {"preallocate", "yes", kRefused},
      {"min.cleanable.dirty.ratio", "0", "0.0"},
      {"min.cleanable.dirty.ratio", "1e-1", "0.1"},
      {"min.cleanable.dirty.ratio", "1.5", kRefused},
      {"min.cleanable.dirty.ratio", "nan", kRefused},
      {"leader.replication.throttled.replicas", "0:1, 1:1", "0:1,1:1"},
      {"leader.replication.throttled.replicas", "*,0:1", kRefused},
      {"remote.storage.enable", "true", kRefused},
  };
  for (const auto& [key, text, means] : spellings) {
    EXPECT_EQ(check_topic_value(key, text, Syntax::kKafka).value_or(kRefused), means) << key << '=' << text;
  }
}

TEST(Values, FromPeopleMayHaveUnitsButNothingAmbiguous) {
  const std::vector<Spelling> spellings{
      {"log.retention.ms", "7d", "604800000"},
      {"log.retention.ms", "1.5 hours", "5400000"},
      {"log.retention.hours", "2W", "336"},
      {"log.retention.hours", "90m", kRefused},
      {"log.retention.ms", "1M", kRefused},
      {"log.retention.ms", "1.500s", kRefused},
      {"log.retention.ms", "1h30m", kRefused},
      {"log.retention.ms", "1GiB", kRefused},
      {"log.retention.ms", "d", kRefused},
      {"log.retention.ms", "99999999999999w", kRefused},
      {"log.retention.bytes", "50GiB", "53687091200"},
      {"log.retention.bytes", "50gb", "50000000000"},
      {"log.retention.bytes", "50G", kRefused},
      {"log.retention.bytes", "1,000", kRefused},
      {"log.segment.bytes", "2GiB", kRefused},
      {"num.partitions", "3s", kRefused},
      {"delete.topic.enable", "Off", "false"},
      {"log.message.timestamp.type", "logappendtime", "LogAppendTime"},
      {"num.io.threads", "many", kRefused},
  };
  for (const auto& [key, text, means] : spellings) {
    EXPECT_EQ(check_broker_value(key, text).value_or(kRefused), means) << key << '=' << text;
  }
}

TEST(Values, ARefusalSaysWhatWouldBeRight) {
  EXPECT_THAT(check_broker_value("log.retention.ms", "soon").error().message,
              AllOf(HasSubstr("log.retention.ms"), HasSubstr("\"soon\""), HasSubstr("7d")));
  EXPECT_THAT(check_broker_value("retention.ms", "1").error().message, EndsWith(" log.retention.ms"));
  EXPECT_THAT(check_broker_value("log.dirs", "/data").error().message, HasSubstr("data_dir"));
  EXPECT_THAT(check_broker_value("ssl.keystore.password", "secret").error().message,
              AllOf(HasSubstr("TLS"), Not(HasSubstr("secret"))));
  EXPECT_THAT(check_topic_value("retension.ms", "1", Syntax::kKafka).error().message,
              EndsWith(" retention.ms"));
  EXPECT_THAT(check_topic_value("log.roll.ms", "1", Syntax::kKafka).error().message, EndsWith(" segment.ms"));
}

TEST(Values, AnyBytesAreQuotedOnOneLineAndAnyAcceptedValueCanBeStored) {
  std::mt19937 random{1};
  constexpr std::string_view kLetters = "0123456789+-.,:*e dhMiB\n\x1b\x80\xc3\xe2\xf0\xff";
  for (int round = 0; round < 20'000; ++round) {
    std::string text(random() % 7, '\0');
    for (char& letter : text) letter = kLetters[random() % kLetters.size()];
    ASSERT_EQ(quote(text).find_first_of("\n\x1b"), std::string::npos);

    const std::string key{topic_settings()[random() % topic_settings().size()].topic_key};
    const Result<std::string> value = check_topic_value(key, text, Syntax::kHuman);
    if (!value) continue;
    ASSERT_EQ(check_topic_value(key, *value, Syntax::kKafka), *value);
    ASSERT_NO_THROW(resolve_topic(default_broker_config(), {{key, *value}}));
  }
}

TEST(Resolving, TheFinestUnitThatIsSetWins) {
  const auto retention = [](const Properties& settings) {
    return Millis{resolve_broker(settings).topic_defaults.retention_ms};
  };
  EXPECT_EQ(retention({{"log.retention.hours", "2"}}), 2h);
  EXPECT_EQ(retention({{"log.retention.hours", "2"}, {"log.retention.minutes", "3"}}), 3min);
  EXPECT_EQ(retention({{"log.retention.minutes", "3"}, {"log.retention.ms", "4"}}), 4ms);
  EXPECT_EQ(retention({{"log.retention.hours", "-1"}}), -1ms);
}

TEST(Resolving, ATopicsOverridesLieOverTheBrokersValues) {
  const BrokerConfig broker = with_settings({{"log.roll.hours", "1"}, {"daftar.durability", "os"}}).broker;
  const TopicConfig topic = resolve_topic(broker, {{"cleanup.policy", "compact"},
                                                   {"compression.type", "zstd"},
                                                   {"max.decompressed.message.bytes", "2000000000"}});
  EXPECT_EQ(Millis{topic.segment_ms}, 1h);
  EXPECT_EQ(topic.durability, Durability::kOs);
  EXPECT_EQ(topic.cleanup_policy, CleanupPolicy{.compact = true});
  EXPECT_EQ(topic.compression_type, Compression::kZstd);
  EXPECT_EQ(topic.max_decompressed_message_bytes, broker.max_decompressed_batch_bytes);
}

TEST(Resolving, AnEndlessIntervalCannotOverflowAClock) {
  const BrokerConfig broker = with_settings({{"log.retention.check.interval.ms", "9223372036854775807"},
                                             {"connections.max.idle.ms", "-1"}})
                                  .broker;
  EXPECT_EQ(broker.log_retention_check_interval, std::chrono::years{100});
  EXPECT_EQ(broker.connections_max_idle, std::chrono::years{100});
}

TEST(Resolving, ValuesThatContradictEachOtherAreRefused) {
  EXPECT_FALSE(check_overrides(default_broker_config(),
                               {{"min.compaction.lag.ms", "10"}, {"max.compaction.lag.ms", "5"}}));
  EXPECT_THROW(with_settings({{"group.min.session.timeout.ms", "1h"}}), std::invalid_argument);
  EXPECT_THROW(with_settings({{"log.retention.hours", "0"}}), std::invalid_argument);
}

TEST(Describing, ListsEveryNameAndValueFromTheStrongest) {
  const Setting& retention = *find_topic_setting("retention.ms");
  const Properties settings{{"log.retention.minutes", "2"}};
  EXPECT_EQ(describe_for_topic(retention, {settings}, {}).value, "120000");
  EXPECT_EQ(describe_for_broker(retention, {settings}).value, std::nullopt);
  EXPECT_THAT(describe_for_topic(retention, {settings}, {{"retention.ms", "5"}}).synonyms,
              ElementsAre(Synonym{"retention.ms", "5", Source::kTopic},
                          Synonym{"log.retention.minutes", "2", Source::kStaticBroker},
                          Synonym{"log.retention.hours", "168", Source::kDefault}));
}

TEST(Endpoints, AreAHostAndAPort) {
  for (const std::string_view text :
       {"localhost:9092", "0.0.0.0:0", "[::1]:65535", "my_broker-1.example:1"}) {
    EXPECT_EQ(to_string(parse_endpoint(text).value()), text);
  }
  EXPECT_EQ(parse_endpoint("[::]:1")->host, "::");
  for (const std::string_view text :
       {"", "9092", ":9092", "host", "host:", "host:65536", "host:-1", "::1:9092", "[host]:1", "1.2.3:1",
        "two words:1", "PLAINTEXT://host:9092"}) {
    EXPECT_FALSE(parse_endpoint(text)) << text;
  }
}

TEST(TopicNames, AreSafeAsDirectoryNames) {
  const std::string longest(249, 'a');
  EXPECT_TRUE(check_topic_name("Orders.eu_west-1"));
  EXPECT_TRUE(check_topic_name(longest));
  for (const std::string& name : std::vector<std::string>{"", ".", "..", "a/b", "a b", "é", longest + 'a'}) {
    EXPECT_EQ(check_topic_name(name).error().code, ErrorCode::kInvalidTopic) << name;
  }
  EXPECT_TRUE(check_partition_count(longest, 100'000));
  EXPECT_FALSE(check_partition_count(longest, 100'001));
}

}  // namespace
}  // namespace daftar::config
