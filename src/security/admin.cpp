#include <set>

#include "daftar/base/log.h"
#include "daftar/config/text.h"
#include "daftar/security/security.h"

// What clients may change.
namespace daftar::security {
namespace {

// Each filter may have to look at every rule, under a lock that decisions wait for.
constexpr std::size_t kMostPerRequest = 10'000;
constexpr std::size_t kLongestSalt = 1024;

auto declared(std::string_view what) {
  return refuse(ErrorCode::kPolicyViolation, "{} is declared in the broker's file; change it there", what);
}

auto too_many() {
  return refuse(ErrorCode::kPolicyViolation, "one request may change at most {} rules", kMostPerRequest);
}

void log_change(const Caller& by, std::string_view what) {
  logging::info("{} from {} {}", config::quote(by.principal), by.address, what);
}

Result<> check_credential(const State& state, const CredentialChange& change) {
  constexpr ErrorCode kUnacceptable = ErrorCode::kUnacceptableCredential;
  if (Result<> name = config::check_user_name(change.user); !name) return name;
  if (!is_scram(change.mechanism))
    return refuse(ErrorCode::kUnsupportedSaslMechanism, "Unknown SCRAM mechanism");
  const Users::User* user = state.users.find(change.user);
  if (user != nullptr && user->origin == Origin::kDeclared) return declared("the user");
  if (!change.verifier) {
    if (user != nullptr && user->verifier_for(change.mechanism) != nullptr) return {};
    return refuse(ErrorCode::kResourceNotFound, "the user has no {} credential", name_of(change.mechanism));
  }
  if (change.verifier->iterations < kLeastIterations || change.verifier->iterations > kMostIterations) {
    return refuse(kUnacceptable, "a credential needs {} to {} iterations", kLeastIterations, kMostIterations);
  }
  if (change.verifier->salt.empty() || change.verifier->salt.size() > kLongestSalt) {
    return refuse(kUnacceptable, "a salt needs 1 to {} bytes", kLongestSalt);
  }
  return {};
}

Result<> check_quota_change(const State& state, const QuotaChange& change) {
  const auto found = state.quotas.all().find(change.key);
  if (found != state.quotas.all().end() && found->second.origin == Origin::kDeclared) {
    return declared(change.key.second);
  }
  return change.value ? check_quota(change.key, *change.value) : Result<>{};
}

}  // namespace

std::vector<Result<>> Security::create_rules(const Caller& by, std::span<const acl::Rule> rules) {
  std::set<acl::Rule> fresh;
  auto outcomes = write([&](const State& state) {
    Decision<std::vector<Result<>>> decision;
    for (const acl::Rule& rule : rules) {
      const Result<>& valid =
          decision.reply.emplace_back(rules.size() > kMostPerRequest ? too_many() : check_rule(rule));
      if (valid && !state.rules.origin_of(rule) && fresh.insert(rule).second) {
        decision.records.emplace_back(RuleChange{rule, true});
      }
    }
    return decision;
  });
  for (const acl::Rule& rule : fresh) log_change(by, fmt::format("added the rule: {}", to_string(rule)));
  return outcomes;
}

std::vector<Result<std::vector<Matched>>> Security::delete_rules(const Caller& by,
                                                                 std::span<const acl::Filter> filters) {
  using Outcomes = std::vector<Result<std::vector<Matched>>>;
  std::set<acl::Rule> doomed;
  auto outcomes = write([&](const State& state) {
    std::size_t matches = filters.size();
    Decision<Outcomes> decision;
    for (const acl::Filter& filter : filters) {
      auto& outcome =
          decision.reply.emplace_back(check_filter(filter).map([] { return std::vector<Matched>{}; }));
      if (!outcome || matches > 2 * kMostPerRequest) continue;
      for (const acl::Rule& rule : state.rules.find(filter)) {
        const bool stored = state.rules.origin_of(rule) == Origin::kStored;
        outcome->push_back({rule, stored ? Result<>{} : declared("the rule")});
        if (stored && doomed.insert(rule).second) decision.records.emplace_back(RuleChange{rule, false});
        ++matches;
      }
    }
    if (matches <= 2 * kMostPerRequest && doomed.size() <= kMostPerRequest) return decision;
    doomed.clear();
    return Decision<Outcomes>{.reply = Outcomes(filters.size(), too_many())};
  });
  for (const acl::Rule& rule : doomed) log_change(by, fmt::format("deleted the rule: {}", to_string(rule)));
  return outcomes;
}

Result<> Security::change_credential(const Caller& by, const CredentialChange& change) {
  salt_secret();
  Result<> outcome = write([&](const State& state) {
    Decision<Result<>> decision{.reply = check_credential(state, change)};
    if (decision.reply) decision.records.emplace_back(change);
    return decision;
  });
  if (outcome) {
    log_change(by, fmt::format("{} the {} credential of {}", change.verifier ? "set" : "deleted",
                               name_of(change.mechanism), config::quote(change.user)));
  }
  return outcome;
}

Result<> Security::change_quotas(const Caller& by, std::span<const QuotaChange> changes, bool validate_only) {
  std::vector<QuotaChange> made;
  Result<> outcome = write([&](const State& state) {
    Decision<Result<>> decision;
    for (const QuotaChange& change : changes) {
      decision.reply = decision.reply.and_then([&] { return check_quota_change(state, change); });
    }
    if (!decision.reply || validate_only) return decision;
    for (const QuotaChange& change : changes) {
      if (change.value || state.quotas.all().contains(change.key)) made.push_back(change);
    }
    decision.records.assign(made.begin(), made.end());
    return decision;
  });
  for (const auto& [key, value] : made) {
    const std::string quota = fmt::format("{} for {}", key.second, to_string(key.first));
    log_change(by, value ? fmt::format("set {} to {}", quota, *value) : fmt::format("removed {}", quota));
    if (value && !is_enforced(key.second)) logging::warn("{} has no effect here", key.second);
  }
  return outcome;
}

void Security::sponsor(const Caller& by, const std::string& group, std::span<const std::string> configs) {
  write([&](const State& state) {
    const std::optional<Caller> bound = state.policy.acls_enabled ? std::optional{by} : std::nullopt;
    Decision<std::monostate> decision;
    for (const std::string& config : configs) {
      if (bound || state.sponsors.contains({group, config})) {
        decision.records.emplace_back(SponsorChange{group, config, bound});
      }
    }
    return decision;
  });
}

}  // namespace daftar::security
