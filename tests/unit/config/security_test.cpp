#include "daftar/config/security.h"

#include "loading.h"

namespace daftar::config {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

class LoadingSecurity : public Loading {
 protected:
  void save(const std::string& name, const std::string& text) {
    std::ofstream{folder / name, std::ios::binary} << text;
  }
};

TEST_F(LoadingSecurity, AListenerHasTlsAndMechanismsWhichAFlagDoesNotTakeAway) {
  for (const char* name : {"a.pem", "a.key", "ca.pem"}) save(name, "");
  const std::string text = R"(
listeners:
  - {name: lab, bind: "127.0.0.1:1"}
  - name: secure
    bind: "0.0.0.0:2"
    tls: {cert: a.pem, key: a.key, client_ca: ca.pem, client_cert: Optional, identity: common_name}
    sasl: [scram-sha-512, PLAIN, PLAIN])";
  const Tls tls{folder / "a.pem", folder / "a.key", folder / "ca.pem", true, Tls::Identity::kCommonName};
  for (const Listener& listener :
       {good(text).listeners.at(1), good(text, {.listen = "0.0.0.0:3"}).listeners.at(0)}) {
    EXPECT_EQ(listener.tls, tls);
    EXPECT_THAT(listener.sasl, ElementsAre(Mechanism::kScramSha512, Mechanism::kPlain));
  }
}

TEST_F(LoadingSecurity, APasswordComesFromTheFileAnotherFileOrAVariable) {
  save("secret", "\xEF\xBB\xBF two \r\n");
  const ServerConfig config =
      good("users: {a: {password: 007}, b: {password_file: secret}, c: {password_env: C}}",
           {.environment = {"CC=no", "C=x=y"}});
  EXPECT_THAT(config.security.users,
              ElementsAre(DeclaredUser{"a", Secret{"007"}}, DeclaredUser{"b", Secret{" two "}},
                          DeclaredUser{"c", Secret{"x=y"}}));
}

TEST_F(LoadingSecurity, AMissingSecretStopsTheBrokerAndOnlyWarnsACheck) {
  const std::string text = "users: {a: {password_file: gone}, b: {password_env: GONE}}";
  EXPECT_THAT(lines(from(text, {.environment = {"GONE="}}).errors),
              ElementsAre(HasSubstr("No such file"), HasSubstr("GONE")));
  const Loaded checked = from(text, {.elsewhere = true});
  EXPECT_THAT(lines(checked.errors), IsEmpty());
  EXPECT_THAT(checked.warnings, SizeIs(2));
}

TEST_F(LoadingSecurity, NoErrorShowsAPasswordWhereverItWasTyped) {
  for (const char* user :
       {"hunter2", "[hunter2]", "{pasword: hunter2}", "{password: a,hunter2}", "{hunter2}",
        "{password: !hunter2 }", "{password: *hunter2}", "{password: {hunter2}}",
        "{password: \"${hunter2}\"}", "{password_env: hunter2}", "{password_file: hunter2}",
        "{password: \"\\xhunter2\"}", "{password: hunter2, password_env: A}"}) {
    EXPECT_THAT(lines(from(fmt::format("users:\n  shop: {}", user)).errors),
                AllOf(SizeIs(1), Each(Not(HasSubstr("hunter2")))))
        << user;
  }
}

TEST_F(LoadingSecurity, AnEntryStandsForEachCombinationThatMeansSomething) {
  const ServerConfig config = good(R"(
acls:
  - {user: [a, "User:b"], allow: write, topic: "orders*"}
  - {user: "*", deny: "Read, idempotent-write", group: "*", cluster: true, host: 10.0.0.0/8})");
  std::vector<std::string> rules;
  rules.reserve(config.security.acls.size());
  for (const acl::Rule& rule : config.security.acls) rules.push_back(to_string(rule));
  EXPECT_THAT(rules,
              ElementsAre(R"(allow "User:a" from "*" to write topic "orders"*)",
                          R"(allow "User:b" from "*" to write topic "orders"*)",
                          R"(deny "User:*" from "10.0.0.0/8" to read group "*")",
                          R"(deny "User:*" from "10.0.0.0/8" to idempotent_write cluster "kafka-cluster")"));
}

TEST_F(LoadingSecurity, EvenAnEmptySectionTurnsAccessControlOnAndNoFlagTurnsItOff) {
  EXPECT_FALSE(good("users:").broker.acls_enable);
  EXPECT_TRUE(good("acls:").broker.acls_enable);
  EXPECT_THAT(lines(from("acls: []", {.set = {"daftar.acls.enable=false"}}).errors),
              ElementsAre(HasSubstr("cannot be false")));
}

TEST_F(LoadingSecurity, SuperUsersMayBeAListOrHoldCommas) {
  EXPECT_THAT(good("settings: {super.users: ['User:CN=a,O=b', 'User:c; User:d']}").broker.super_users,
              ElementsAre("User:CN=a,O=b", "User:c", "User:d"));
}

TEST_F(LoadingSecurity, AListenerThatIsLessSafeThanItLooksIsWarnedOf) {
  const auto warnings = [&](std::string_view listener) {
    return lines(
        from(fmt::format("users: {{a: {{password: b}}}}\nlisteners: [{{name: l, {}}}]", listener)).warnings);
  };
  EXPECT_THAT(warnings("bind: '0.0.0.0:1', sasl: PLAIN"), ElementsAre(HasSubstr("without tls")));
  EXPECT_THAT(warnings("bind: '0.0.0.0:1'"), ElementsAre(HasSubstr("may do anything")));
  EXPECT_THAT(warnings("bind: '127.0.0.1:1', sasl: PLAIN"), IsEmpty());
}

TEST_F(LoadingSecurity, AMistakeIsReportedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"tls: {}", "belongs under one of the `listeners`"},
      {"listeners: [{name: a, bind: 'h:1', sasl: []}]", "needs a value"},
      {"listeners: [{name: a, bind: 'h:1', sasl: [GSSAPI]}]", "the mechanisms are"},
      {"listeners: [{name: a, bind: 'h:1', tls: true}]", "must be a map"},
      {"listeners: [{name: a, bind: 'h:1', tls: {cert: x, key: x, identity: subject}}]", "need a client_ca"},
      {"listeners: [{name: a, bind: 'h:1', tls: {cert: x, key: x, client_ca: ''}}]", "path of a PEM file"},
      {"users: {ANONYMOUS: {password: x}}", "meaning of its own"},
      {"users: {a: {password: ''}}", "1 to 1024 bytes"},
      {"acls: {user: a}", "must be a list"},
      {"acls: [{user: a, allow: read}]", "a rule needs"},
      {"acls: [{user: a, allow: read, topics: t}]", "the nearest is topic"},
      {"acls: [{user: a, allow: produce, topic: t}]", "the operations are"},
      {"acls: [{user: a, deny: write, group: g}]", "write means nothing for a group"},
      {"acls: [{user: a, deny: read, topic: '*.secret'}]", "a final *"},
      {"acls: [{user: a, deny: read, topic: 'a, b'}]", "may hold only"},
      {"acls: [{user: 'team-*', deny: read, topic: t}]", "a whole name"},
      {"acls: [{user: a, deny: read, topic: t, host: example.com}]", "an IP address"},
      {"acls: [{user: a, allow: alter, cluster: false}]", "must be true"},
      {"quotas: [{user: a}]", "a quota needs"},
      {"quotas: [{user: a, producer_byte_rate: fast}]", "as in 10MiB"},
      {"quotas: [{user: a, producer_byte_rate: 1}, {user: a, consumer_byte_rate: 1}]", "already a quota"},
      {"settings: {max.connections.per.ip.overrides: 'host:5'}", "addresses or ranges"},
  };
  for (const auto& [text, cause] : mistakes)
    EXPECT_THAT(lines(from(text).errors), Contains(HasSubstr(cause))) << text;
}

}  // namespace
}  // namespace daftar::config
