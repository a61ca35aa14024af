#include "daftar/config/load.h"

#include "loading.h"

namespace daftar::config {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST_F(Loading, AnEmptyFileOrEmptySectionsGiveTheDefaults) {
  for (const char* text : {"", "# nothing\n", "---\n", "settings:\ntopics:\nhttp: off\n...\n", "{}\n---\n"}) {
    const ServerConfig config = good(text);
    EXPECT_EQ(config.data_dir, "data");
    ASSERT_EQ(config.listeners.size(), 1);
    EXPECT_EQ(to_string(config.listeners[0].bind), "127.0.0.1:9092");
    EXPECT_THAT(config.settings, IsEmpty());
  }
}

TEST_F(Loading, AFileGivesEveryPart) {
  const ServerConfig config = good(R"(
data_dir: store
listeners:
  - {name: lab, bind: "0.0.0.0:0"}
  - {name: far, bind: "[::]:9094", advertise: "events.example.com:19094"}
settings:
  num.partitions: 3
  log:
    retention: {hours: 2d}
    cleanup.policy: [Compact, delete]
topics:
  orders: &orders {partitions: 6, config: {retention.ms: 7d}}
  refunds: {<<: *orders, partitions: 2}
  plain:
)");
  EXPECT_EQ(config.data_dir, folder / "store");
  ASSERT_EQ(config.listeners.size(), 2);
  EXPECT_EQ(config.listeners[0].advertise, std::nullopt);
  EXPECT_EQ(config.listeners[1].advertise, (Endpoint{"events.example.com", 19094}));
  EXPECT_EQ(config.settings, (Properties{{"log.cleanup.policy", "compact,delete"},
                                         {"log.retention.hours", "48"},
                                         {"num.partitions", "3"}}));
  EXPECT_EQ(config.broker.num_partitions, 3);
  ASSERT_EQ(config.topics.size(), 3);
  EXPECT_EQ(config.topics[1].partitions, 2);
  EXPECT_EQ(config.topics[1].config, (Properties{{"retention.ms", "604800000"}}));
  EXPECT_EQ(config.topics[2].partitions, std::nullopt);
}

TEST_F(Loading, AFileMayHaveAnyByteOrderMarkAndLineEnding) {
  const std::string text = "# lab\r\nsettings:\r\n  num.partitions: 3\r\n";
  std::string utf16 = "\xff\xfe";
  std::string utf16_big = "\xfe\xff";
  for (const char letter : text) {
    utf16 += {letter, '\0'};
    utf16_big += {'\0', letter};
  }
  std::string bare_cr = text;
  std::erase(bare_cr, '\n');
  for (const std::string& saved : {text, "\xef\xbb\xbf" + text, utf16, utf16_big, bare_cr}) {
    EXPECT_EQ(good(saved).broker.num_partitions, 3);
  }
}

TEST_F(Loading, AMistakeIsReportedWithItsLineAndCause) {
  struct Mistake {
    std::string text;
    int line;
    std::string cause;
  };
  const std::vector<Mistake> mistakes{
      {"\nsetings: {}", 2, "the nearest is settings"},
      {"num.partitions: 3", 1, "belongs under `settings`"},
      {"num.partitions=3", 1, "must be a map"},
      {"settings:\n  num.partitons: 3", 2, "the nearest is num.partitions"},
      {"settings:\n  num.partitions:\n  node.id: 1", 2, "needs a value"},
      {"settings:\n  num.partitions: 0", 2, "from 1 to"},
      {"settings:\n  node.id: 1\n  node.id: 2", 3, "already given on line 2"},
      {"settings:\n  node.id: 1\n  node: {id: 2}", 3, "already set by"},
      {"settings:\n  advertised.listeners: x", 2, "`advertise`"},
      {"settings:\n  super.users: me", 2, "User:admin"},
      {"settings:\n  group.max.session.timeout.ms: 1s", 2, "is above"},
      {"settings:\n  node.id: !env ID", 2, "tag"},
      {"settings: [unclosed\n", 1, "not valid YAML"},
      {"data_dir: \"unclosed\nsettings: {}\n", 2, "not valid YAML"},
      {"settings: {}\n---\ntopics: {}", 3, "first YAML document"},
      {"data_dir: ~/daftar", 1, "not expanded"},
      {"data_dir:", 1, "needs a single value"},
      {"http: {bind: 9644}", 1, "HOST:PORT"},
      {"http: {allowed_hosts: ['https://events.example.com']}", 1, "no scheme, port or path"},
      {"http: {public_metrics: maybe}", 1, "true or false"},
      {"listeners: []", 1, "must be a list"},
      {"listeners:\n- name: a", 2, "needs a name and a bind"},
      {"listeners:\n- name: a\n  bind: h:1\n  tls: {}", 4, "needs a cert and a key"},
      {"listeners:\n- name: a\n  bind: h:1\n  advertize: h:1", 4, "the nearest is advertise"},
      {"listeners:\n- name: a\n  bind: h:1\n  advertise: 0.0.0.0:1", 4, "no client can connect"},
      {"listeners:\n- {name: a, bind: 'h:1'}\n- {name: A, bind: 'h:2'}", 3, "already named"},
      {"listeners:\n- {name: a, bind: 'h:1'}\n- {name: b, bind: 'h:1'}", 3, "already binds"},
      {"topics: [orders]", 1, "must be a map"},
      {"topics:\n  a b:", 2, "may hold only"},
      {"topics:\n  a.b:\n  a_b:", 3, "differ only"},
      {"topics:\n  __consumer_offsets:", 2, "belongs to the broker"},
      {"topics:\n  a: {partitions: 0}", 2, "from 1 to"},
      {"topics:\n  a: {partitions: 60000}\n  b: {partitions: 60000}", 3, "daftar.max.partitions"},
      {"topics:\n  a: {retention.ms: 1}", 2, "belongs under the topic's `config`"},
      {"topics:\n  a:\n    config: {retension.ms: 1}", 3, "the nearest is retention.ms"},
  };
  for (const auto& [text, line, cause] : mistakes) {
    EXPECT_THAT(lines(from(text).errors),
                ElementsAre(AllOf(HasSubstr(fmt::format("daftar.yaml:{}: ", line)), HasSubstr(cause))))
        << text;
  }
}

TEST_F(Loading, OneRunReportsSeveralMistakesButNotThousands) {
  EXPECT_EQ(from("settings: {a: 1, b: 2}\nc: 3").errors.size(), 3);
  std::string text = "settings:\n";
  for (int i = 0; i < 5000; ++i) text += fmt::format("  key{}: 1\n", i);
  EXPECT_EQ(from(text).errors.size(), 20);
}

TEST_F(Loading, AFileThatCannotBeReadOrWouldTakeTooMuchIsRefused) {
  const auto errors_of = [](const fs::path& path) { return lines(load({.file = path}).errors); };
  EXPECT_THAT(errors_of(folder / "missing"), ElementsAre(HasSubstr("No such file")));
  EXPECT_THAT(errors_of(folder), ElementsAre(HasSubstr("Is a directory")));
  EXPECT_THAT(errors_of("/dev/zero"), ElementsAre(HasSubstr("limit of 1 MiB")));

  EXPECT_THAT(lines(from(std::string(5000, '[')).errors), ElementsAre(HasSubstr("levels deep")));
  EXPECT_THAT(lines(from("settings: &a {x: *a}").errors), ElementsAre(HasSubstr("its own anchor")));
  std::string bomb = "a0: &a0 x\n";
  for (int i = 1; i < 13; ++i) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(lines(from(bomb).errors), ElementsAre(HasSubstr("aliases expanded")));
}

TEST_F(Loading, AFlagBeatsTheEnvironmentWhichBeatsTheFile) {
  const ServerConfig config = good(
      "data_dir: file\nsettings: {node.id: 5, num.partitions: 2, message.max.bytes: 2000}",
      {.environment = {"DAFTAR_NUM_PARTITIONS=3", "DAFTAR_MESSAGE_MAX_BYTES=3000", "DAFTAR_NODE_ID=",
                       "DAFTAR_DATA_DIR=environment", "DAFTAR_DURABILITY=OS", "DAFTAR_DAFTAR_LOG_LEVEL=warn"},
       .set = {"message.max.bytes=1", "message.max.bytes=4KB"}});
  EXPECT_EQ(config.data_dir, "environment");
  EXPECT_EQ(config.broker.node_id, 5);
  EXPECT_EQ(config.broker.num_partitions, 3);
  EXPECT_EQ(config.broker.topic_defaults.max_message_bytes, 4000);
  EXPECT_EQ(config.broker.topic_defaults.durability, Durability::kOs);
  EXPECT_EQ(config.broker.log_level, logging::Level::kWarn);
}

TEST_F(Loading, AStrongerSourceWinsUnderAnyOfASettingsNames) {
  const ServerConfig config =
      good("settings: {log.retention.ms: 5, node.id: 2}", {.set = {"log.retention.hours=1", "broker.id=7"}});
  EXPECT_EQ(config.broker.topic_defaults.retention_ms, 3'600'000);
  EXPECT_EQ(config.settings,
            (Properties{{"broker.id", "7"}, {"log.retention.hours", "1"}, {"node.id", "7"}}));
}

TEST_F(Loading, AmongFlagsTheFinestUnitWinsInEitherOrder) {
  EXPECT_EQ(
      good("", {.set = {"log.retention.ms=5", "log.retention.hours=1"}}).broker.topic_defaults.retention_ms,
      5);
}

TEST_F(Loading, TheEnvironmentCanMoveOneListenerAndListenReplacesAll) {
  const std::string text = "listeners: [{name: in, bind: 'h:1'}, {name: out-side, bind: 'h:2'}]";
  const ServerConfig moved = good(
      text, {.environment = {"DAFTAR_LISTENER_IN_BIND=h:3", "DAFTAR_LISTENER_OUT_SIDE_ADVERTISE=far:4"}});
  EXPECT_EQ(moved.listeners.at(0).bind.port, 3);
  EXPECT_EQ(moved.listeners.at(1).advertise, (Endpoint{"far", 4}));

  const ServerConfig replaced =
      good(text, {.environment = {"DAFTAR_LISTEN=h:5", "DAFTAR_LISTENER_DEFAULT_BIND=h:6",
                                  "DAFTAR_LISTENER_DEFAULT_ADVERTISE=far:7"},
                  .listen = "h:8"});
  ASSERT_EQ(replaced.listeners.size(), 1);
  EXPECT_EQ(replaced.listeners[0].bind.port, 8);
  EXPECT_EQ(replaced.listeners[0].advertise, (Endpoint{"far", 7}));
}

TEST_F(Loading, AnUnknownVariableOnlyWarns) {
  const Loaded loaded = load(
      {.environment = {"DAFTAR_BROKERS=h:1", "DAFTAR_LISTENER_DEFALT_BIND=h:1", "DAFTAR_NUM_PARTITONS=3",
                       "DAFTAR_PORT=tcp://10.0.0.1:9092", "DAFTAR_SSL_SERVICE_HOST=10.0.0.2", "HOME=/"}});
  EXPECT_THAT(loaded.errors, IsEmpty());
  EXPECT_THAT(lines(loaded.warnings), ElementsAre(HasSubstr("nearest is DAFTAR_LISTENER_DEFAULT_BIND"),
                                                  HasSubstr("nearest is DAFTAR_NUM_PARTITIONS"),
                                                  HasSubstr("Kubernetes"), HasSubstr("Kubernetes")));
}

TEST_F(Loading, ABadVariableOrFlagIsNamed) {
  const Loaded loaded =
      load({.environment = {"DAFTAR_NUM_PARTITIONS=many", "DAFTAR_SASL_ENABLED_MECHANISMS=PLAIN"},
            .listen = "9092",
            .set = {"num.partitions"}});
  EXPECT_THAT(lines(loaded.errors),
              ElementsAre(StartsWith("--listen: "), StartsWith("DAFTAR_NUM_PARTITIONS: "),
                          StartsWith("DAFTAR_SASL_ENABLED_MECHANISMS: "), StartsWith("--set: ")));
}

TEST_F(Loading, HttpIsOnByDefaultAndItsAddressCanBeChosen) {
  EXPECT_EQ(good("").http, (Http{.bind = Endpoint{"127.0.0.1", 9644}, .asked_for = false}));
  EXPECT_EQ(good("http: OFF").http.bind, std::nullopt);
  const std::string file =
      "http: {bind: '0.0.0.0:80', allowed_hosts: [Broker, '*.lab.'], public_metrics: True}";
  EXPECT_EQ(good(file).http, (Http{Endpoint{"0.0.0.0", 80}, true, {"broker", "*.lab"}, true}));
  EXPECT_EQ(good(file, {.environment = {"DAFTAR_HTTP_ALLOWED_HOSTS=a, b"}, .http = "[::1]:0"}).http,
            (Http{Endpoint{"::1", 0}, true, {"a", "b"}, true}));
}

TEST_F(Loading, WhatHasNoEffectIsAcceptedWithAWarning) {
  const Loaded loaded = from(R"(
topics: {a: {config: {flush.messages: 1}}}
settings:
  offsets.topic.replication.factor: 3
  log.retention.hours: 1
  log.retention.ms: 1d
)");
  EXPECT_THAT(loaded.errors, IsEmpty());
  EXPECT_THAT(lines(loaded.warnings),
              ElementsAre(HasSubstr(":2: flush.messages has no effect"),
                          HasSubstr(":4: offsets.topic.replication.factor has no effect"),
                          HasSubstr(":5: log.retention.hours has no effect, because log.retention.ms")));
}

TEST(Examples, LackNothingButTheirSecrets) {
  for (const char* name : {"config/lab.yaml", "config/production.yaml"}) {
    const Loaded loaded = load({.file = fs::path{DAFTAR_SOURCE_DIR} / name, .elsewhere = true});
    EXPECT_THAT(lines(loaded.errors), IsEmpty());
    EXPECT_THAT(lines(loaded.warnings), ::testing::Each(HasSubstr("cannot start without it")));
    EXPECT_EQ(loaded.config.topics.at(0).name, "orders");
  }
}

}  // namespace
}  // namespace daftar::config
