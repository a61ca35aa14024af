#include "daftar/security/security.h"

#include <gmock/gmock.h>

#include <random>

#include "daftar/security/access.h"
#include "support/fake_state_log.h"
#include "support/simulation.h"

namespace daftar::security {
namespace {

using ::testing::ElementsAre;
using namespace std::chrono_literals;
using acl::Permission;
using enum acl::Operation;

acl::Rule rule_for(std::string_view user, acl::Operation operation, std::string_view topics,
                   Permission permission = Permission::kAllow, std::string host = "*") {
  const acl::Pattern pattern = acl::parse_pattern(topics).value();
  return {acl::ResourceType::kTopic, pattern.type, pattern.name, acl::principal_of(user),
          std::move(host),           operation,    permission};
}

class Secured : public ::testing::Test {
 protected:
  Secured() { start(); }

  void start() {
    security.emplace(config, simulation.environment(), std::make_unique<testing::FakeStateLog>(stored));
  }

  void add(const std::vector<acl::Rule>& rules) {
    for (const Result<>& outcome : security->create_rules(admin, rules)) EXPECT_TRUE(outcome);
  }
  bool may(acl::Operation operation, std::string_view topic, const Caller& caller = {"shop", "10.1.2.3"}) {
    return security->allowed(caller, operation, acl::topic(topic));
  }
  Result<> set_quota(const config::QuotaEntity& entity, std::optional<double> rate) {
    return security->change_quotas(admin, std::array{QuotaChange{{entity, "producer_byte_rate"}, rate}},
                                   false);
  }

  // The verdict is there once `verdicts` has grown.
  void try_password(const std::string& address, const std::string& password) {
    security->logins().check_password(
        {address, "shop"}, password, asker, simulation.loop(),
        [this, address](const std::optional<Verifier>& fitting) {
          verdicts.push_back(fmt::format("{} {}", address, fitting ? "in" : "out"));
        });
  }
  Millis time_of_attempt(const std::string& address, const std::string& password) {
    const Instant began = simulation.environment().clock.now();
    const std::size_t before = verdicts.size();
    try_password(address, password);
    simulation.settle();
    while (verdicts.size() == before) simulation.advance(10ms);
    return simulation.environment().clock.now() - began;
  }
  void declare_shop(const std::string& password) {
    config.security.users = {{"shop", config::Secret{password}}};
    security->declare(config);
  }

  testing::Simulation simulation{1};
  testing::StoredEntries stored;
  config::ServerConfig config =
      config::with_settings({{"daftar.acls.enable", "true"}, {"super.users", "User:admin"}});
  std::optional<Security> security;
  const Caller admin{"admin", "::1"};
  std::shared_ptr<int> asker = std::make_shared<int>();
  std::vector<std::string> verdicts;
};

TEST_F(Secured, DenyBeatsAllowAndASuperUserBeatsBoth) {
  add({rule_for("shop", kAll, "*"), rule_for("*", kWrite, "pay*", Permission::kDeny)});
  EXPECT_TRUE(may(kWrite, "orders"));
  EXPECT_FALSE(may(kWrite, "payroll"));
  EXPECT_TRUE(may(kDescribe, "payroll"));
  EXPECT_FALSE(may(kRead, "orders", {"stranger", "10.1.2.3"}));
  EXPECT_TRUE(may(kWrite, "payroll", admin));
  EXPECT_FALSE(security->allowed({"shop", "::1"}, kRead, acl::group("orders")));
}

TEST_F(Secured, LeaveToActIncludesLeaveToLook) {
  add({rule_for("shop", kRead, "a"), rule_for("shop", kAlterConfigs, "b"), rule_for("shop", kCreate, "c")});
  const auto on = [&](const char* topic) { return security->operations({"shop", "::1"}, acl::topic(topic)); };
  EXPECT_EQ(on("a"), acl::Operations::of({kRead, kDescribe}));
  EXPECT_EQ(on("b"), acl::Operations::of({kAlterConfigs, kDescribeConfigs}));
  EXPECT_EQ(on("c"), acl::Operations::of({kCreate}));
}

TEST_F(Secured, AHostIsAnAddressOrARangeOfItsOwnFamily) {
  add({rule_for("shop", kRead, "v4", Permission::kAllow, "10.1.0.0/17"),
       rule_for("shop", kRead, "v6", Permission::kAllow, "::/0"),
       rule_for("shop", kRead, "java", Permission::kAllow, "0:0:0:0:0:0:0:1")});
  EXPECT_TRUE(may(kRead, "v4", {"shop", "10.1.127.255"}));
  EXPECT_FALSE(may(kRead, "v4", {"shop", "10.1.128.0"}));
  EXPECT_TRUE(may(kRead, "v6", {"shop", "fe80::1%eth0"}));
  EXPECT_FALSE(may(kRead, "v6", {"shop", "10.1.2.3"}));
  EXPECT_TRUE(may(kRead, "java", {"shop", "::1"}));
}

TEST_F(Secured, WhatAnyRuleCoversIsNoLongerOpenToAll) {
  config.broker.allow_everyone_if_no_acl_found = true;
  start();
  add({rule_for("other", kRead, "pay*")});
  EXPECT_TRUE(may(kDelete, "orders"));
  EXPECT_FALSE(may(kDescribe, "payroll"));
}

TEST_F(Secured, LeaveToWriteSomewhereCountsUnlessItIsAllDenied) {
  const auto writes = [&] {
    return security->allowed_on_any({"shop", "::1"}, kWrite, acl::ResourceType::kTopic);
  };
  add({rule_for("shop", kRead, "*"), rule_for("other", kWrite, "*")});
  EXPECT_FALSE(writes());
  add({rule_for("shop", kWrite, "orders*"), rule_for("shop", kWrite, "orders", Permission::kDeny)});
  EXPECT_TRUE(writes());
  add({rule_for("*", kAll, "ord*", Permission::kDeny)});
  EXPECT_FALSE(writes());
}

TEST(Rules, FindJustThoseThatALookAtEachWould) {
  constexpr unsigned kSeed = 1;
  std::mt19937 random{kSeed};
  const auto word = [&] {
    std::string letters(1 + random() % 5, 'a');
    for (char& letter : letters) letter = "ab\xe9"[random() % 3];
    return letters;
  };
  for (int round = 0; round < 100; ++round) {
    Rules rules;
    for (int count = 0; count < 12; ++count) {
      const auto operation = std::array{kCreate, kDescribe, kDescribeConfigs}[random() % 3];
      rules.add(
          rule_for(random() % 3 == 0 ? "other" : "shop", operation, word() + (random() % 3 == 0 ? "" : "*")),
          Origin::kStored);
    }
    for (int count = 0; count < 30; ++count) {
      const std::string name = word();
      std::optional<acl::Operations> expected;
      for (const acl::Rule& rule : rules.find({})) {
        if (!rule.covers(name)) continue;
        expected = expected.value_or(acl::Operations{});
        if (rule.principal == "User:shop") expected->bits |= acl::Operations::of({rule.operation}).bits;
      }
      ASSERT_EQ(rules.operations({"shop", "::1"}, acl::topic(name)), expected) << "seed " << kSeed;
    }
  }
}

TEST_F(Secured, AnAccessForgetsItsAnswersWhenTheRulesChange) {
  Access access{*security, {"shop", "::1"}};
  EXPECT_FALSE(access.allows(kRead, acl::topic("orders")));
  add({rule_for("shop", kRead, "orders")});
  EXPECT_TRUE(access.allows(kRead, acl::topic("orders")));
  EXPECT_FALSE(access.allows(kRead, acl::group("orders")));
  security->delete_rules(admin, std::array{acl::Filter{}});
  EXPECT_FALSE(access.allows(kRead, acl::topic("orders")));
}

TEST_F(Secured, WhatClientsSetComesBackFromACompactedLogAndWhatTheFileDeclaredDoesNot) {
  const Verifier verifier = Verifier::of(Mechanism::kScramSha512, "salt", 8192, "salted");
  config.security.acls = {rule_for("shop", kWrite, "declared")};
  declare_shop("secret");
  add({rule_for("shop", kRead, "kept"), rule_for("shop", kRead, "dropped")});
  security->delete_rules(admin, std::array{acl::Filter{.name = "dropped"}});
  ASSERT_TRUE(security->change_credential(admin, {"carol", verifier.mechanism, verifier}));
  ASSERT_TRUE(set_quota({.user = "", .client_id = "app"}, 1000));
  const Verifier decoy_before = security->verifier_or_decoy("nobody", Mechanism::kScramSha512);
  EXPECT_EQ(security->ticket(), stored.ticket);

  stored.compact();
  config.security = {};
  start();
  EXPECT_THAT(security->find_rules({}), ElementsAre(rule_for("shop", kRead, "kept")));
  EXPECT_TRUE(security->still_has("carol", verifier));
  EXPECT_FALSE(security->has_user("shop"));
  EXPECT_EQ(security->find_quota("producer_byte_rate", "anyone", "app").value().bytes_per_second, 1000);
  declare_shop("secret");
  EXPECT_EQ(security->verifier_or_decoy("nobody", Mechanism::kScramSha512), decoy_before);
}

TEST_F(Secured, ABrokerWithoutLoginsStoresNothing) { EXPECT_TRUE(stored.entries.empty()); }

TEST_F(Secured, TheMostSpecificQuotaCountsAndADefaultIsNotShared) {
  const std::vector<config::QuotaEntity> by_rank{{"shop", "app"},      {"shop", ""},     {"shop"},
                                                 {"", "app"},          {"", ""},         {""},
                                                 {.client_id = "app"}, {.client_id = ""}};
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank)
    ASSERT_TRUE(set_quota(by_rank[rank], 1.0 + static_cast<double>(rank)));
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    const Share share = security->find_quota("producer_byte_rate", "shop", "app").value();
    EXPECT_EQ(share.bytes_per_second, 1 + rank);
    EXPECT_EQ(share.sharers.first.user, by_rank[rank].user ? std::optional{"shop"} : std::nullopt);
    EXPECT_EQ(share.sharers.first.client_id, by_rank[rank].client_id ? std::optional{"app"} : std::nullopt);
    ASSERT_TRUE(set_quota(by_rank[rank], std::nullopt));
  }
  EXPECT_FALSE(security->find_quota("producer_byte_rate", "shop", "app"));
}

TEST(Allowance, AClientThatWaitsAsItIsToldKeepsToItsRateAndSavesNothingUp) {
  Instant now{1h};
  Allowance allowance{now};
  now += 1h;
  const Instant began = now;
  for (int request = 0; request < 1000; ++request) now += allowance.use(10'000, 1e6, now);
  EXPECT_NEAR(static_cast<double>((now - began + Allowance::kBurst).count()), 10'000, 1);
  EXPECT_FALSE(allowance.is_paid_off(now));
  EXPECT_TRUE(allowance.is_paid_off(now + Allowance::kBurst));
}

TEST_F(Secured, FailuresGrowSlowerAndThenSoDoesSuccessButOnlyFromThatAddress) {
  declare_shop("right");
  EXPECT_EQ(time_of_attempt("a", "right"), 0ms);
  for (int failure = 1; failure <= 12; ++failure)
    EXPECT_EQ(time_of_attempt("a", "wrong"), 100ms * std::min(failure, 10));
  EXPECT_EQ(time_of_attempt("b", "right"), 0ms);
  EXPECT_EQ(time_of_attempt("a", "right"), 1s);
  EXPECT_EQ(verdicts.back(), "a in");
  EXPECT_EQ(time_of_attempt("a", "right"), 0ms);
}

TEST_F(Secured, AFloodFromOneAddressDoesNotKeepAnotherWaiting) {
  config.broker.failed_login_delay = 0ms;
  declare_shop("right");
  for (int attempt = 0; attempt < 10; ++attempt) try_password("a", "wrong");
  try_password("b", "right");
  simulation.advance(1ms);
  ASSERT_EQ(verdicts.size(), 11);
  EXPECT_LE(std::ranges::find(verdicts, "b in") - verdicts.begin(), 2);
}

TEST_F(Secured, ARememberedPasswordGoesWithItsVerifier) {
  declare_shop("old");
  time_of_attempt("a", "old");
  declare_shop("new");
  time_of_attempt("a", "old");
  time_of_attempt("a", "new");
  EXPECT_THAT(verdicts, ElementsAre("a in", "a out", "a in"));
}

TEST_F(Secured, AGuesserWhoLeavesAtOnceIsStillCounted) {
  declare_shop("right");
  for (int attempt = 0; attempt < 3; ++attempt) try_password("a", "wrong");
  asker = std::make_shared<int>();
  simulation.advance(1s);
  EXPECT_TRUE(verdicts.empty());
  EXPECT_EQ(time_of_attempt("a", "right"), 400ms);
}

}  // namespace
}  // namespace daftar::security
