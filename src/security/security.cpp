#include "daftar/security/security.h"

#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/config/text.h"
#include "daftar/replay/publishing_log.h"

// Decisions and look-ups. Changes are in admin.cpp and declare.cpp.
namespace daftar::security {

Security::Security(const config::ServerConfig& config, const Environment& environment,
                   std::unique_ptr<replay::StateLog> log)
    : runtime_(State{}, std::make_unique<replay::PublishingLog>(std::move(log), ticket_)),
      logins_(*this, environment),
      clock_(environment.clock) {
  declare(config);
  if (const std::size_t idle = read([](const State& state) { return state.rules.size(); });
      idle > 0 && !acls_enabled()) {
    logging::warn("{} stored access rule(s) are not enforced: set daftar.acls.enable, or add `acls`", idle);
  }
}

bool Security::is_unrestricted(const Caller& caller) const {
  return read([&](const State& state) { return state.is_unrestricted(caller); });
}

acl::Operations Security::operations(const Caller& caller, acl::Resource resource) const {
  return read([&](const State& state) { return state.operations(caller, resource); });
}

bool Security::allowed_on_any(const Caller& caller, acl::Operation operation, acl::ResourceType type) const {
  return read([&](const State& state) {
    // No rule can name the empty name, so it stands for those that none does.
    return state.operations(caller, {type, ""}).has(operation) ||
           state.rules.allow_any(caller, operation, type);
  });
}

void Security::log_denial(const Caller& caller, acl::Operation operation, acl::Resource resource) const {
  if (!denial_lines_.admits(clock_.now())) return;
  logging::info("denied: {} from {} may not {} {} {}", config::quote(caller.principal), caller.address,
                name_of(operation), name_of(resource.type), config::quote(resource.name));
}

std::vector<acl::Rule> Security::find_rules(const acl::Filter& filter) const {
  return read([&](const State& state) { return state.rules.find(filter); });
}

bool Security::has_users() const {
  return read([](const State& state) { return !state.users.all().empty(); });
}

bool Security::has_user(std::string_view name) const {
  return read([&](const State& state) { return state.users.find(name) != nullptr; });
}

Verifier Security::verifier_or_decoy(std::string_view user, Mechanism mechanism) const {
  auto [real, secret, shapes] = read([&](const State& state) {
    const Users::User* found = state.users.find(user);
    const Verifier* verifier = found != nullptr ? found->verifier_for(mechanism) : nullptr;
    return std::tuple{verifier != nullptr ? std::optional{*verifier} : std::nullopt, state.secret,
                      state.users.shapes(mechanism)};
  });
  return std::move(real).value_or(decoy(secret, user, mechanism, shapes));
}

bool Security::still_has(std::string_view user, const Verifier& verifier) const {
  return read([&](const State& state) {
    const Users::User* found = state.users.find(user);
    const Verifier* current = found != nullptr ? found->verifier_for(verifier.mechanism) : nullptr;
    return current != nullptr && *current == verifier;
  });
}

std::map<std::string, std::map<Mechanism, std::int32_t>> Security::describe_users() const {
  return read([](const State& state) {
    std::map<std::string, std::map<Mechanism, std::int32_t>> described;
    for (const auto& [name, user] : state.users.all()) {
      for (const auto& [mechanism, verifier] : user.verifiers)
        described[name][mechanism] = verifier.iterations;
    }
    return described;
  });
}

std::map<config::QuotaEntity, config::QuotaValues> Security::describe_quotas() const {
  return read([](const State& state) {
    std::map<config::QuotaEntity, config::QuotaValues> described;
    for (const auto& [key, value] : state.quotas.all()) described[key.first][key.second] = value.amount;
    return described;
  });
}

std::optional<Share> Security::find_quota(std::string_view quota, std::string_view user,
                                          std::string_view client_id) const {
  return read([&](const State& state) { return state.quotas.find(quota, user, client_id); });
}

Result<> Security::check_dead_letters(const std::string& group, std::string_view source,
                                      std::string_view target, bool marked) const {
  using enum acl::Operation;
  return read([&](const State& state) -> Result<> {
    for (auto next = state.sponsors.lower_bound({group, ""}); next != state.sponsors.end(); ++next) {
      const auto& [key, sponsor] = *next;
      if (key.first != group) break;
      const acl::Operations on_target = state.operations(sponsor, acl::topic(target));
      const bool leaks = (on_target.has(kRead) || on_target.has(kWrite)) &&
                         !state.operations(sponsor, acl::topic(source)).has(kRead);
      const bool intrudes = key.second == kDeadLetterTopic && !marked && !on_target.has(kWrite);
      if (!leaks && !intrudes) continue;
      return refuse(ErrorCode::kTopicAuthorizationFailed,
                    "{} was set by {}, who may not {} {}; someone who may must set it again", key.second,
                    config::quote(sponsor.principal), leaks ? "read" : "write", leaks ? source : target);
    }
    return {};
  });
}

}  // namespace daftar::security
