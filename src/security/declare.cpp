#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/config/text.h"
#include "daftar/security/security.h"

// What the file declares.
namespace daftar::security {
namespace {

using Declared = std::vector<std::pair<std::string, Verifier>>;

// With salts like a decoy's, which a restart does not change either.
Declared hash_passwords(const std::vector<config::DeclaredUser>& users, ByteView secret) {
  Declared verifiers;
  for (const auto& [name, password] : users) {
    for (const Mechanism hash : kScramMechanisms) {
      const Shape shape{hash};
      const Bytes salt = derived_salt(secret, name, shape);
      const Bytes salted = salt_password(hash, password.reveal(), salt, shape.iterations);
      verifiers.emplace_back(name, Verifier::of(hash, salt, shape.iterations, salted));
    }
  }
  return verifiers;
}

// Deletes what is stored of all that the file names, or else its removal from the file would revoke nothing.
std::vector<State::Record> take_over(const State& state, const config::ServerConfig& config) {
  std::vector<State::Record> records;
  for (const config::DeclaredUser& declared : config.security.users) {
    const Users::User* user = state.users.find(declared.name);
    if (user == nullptr || user->origin == Origin::kDeclared) continue;
    for (const auto& [hash, verifier] : user->verifiers)
      records.emplace_back(CredentialChange{declared.name, hash});
  }
  for (const acl::Rule& rule : config.security.acls) {
    if (state.rules.origin_of(rule) == Origin::kStored) records.emplace_back(RuleChange{rule, false});
  }
  for (const auto& [entity, values] : config.security.quotas) {
    for (const auto& [quota, value] : values) {
      const auto found = state.quotas.all().find({entity, quota});
      if (found != state.quotas.all().end() && found->second.origin == Origin::kStored) {
        records.emplace_back(QuotaChange{found->first});
      }
    }
  }
  for (const config::DeclaredGroup& group : config.groups) {
    for (const auto& [key, value] : group.config) {
      if (state.sponsors.contains({group.name, key})) records.emplace_back(SponsorChange{group.name, key});
    }
  }
  return records;
}

void replace_declared(State& state, const config::Security& file, const Declared& verifiers) {
  state.users.remove_declared();
  state.rules.remove_declared();
  state.quotas.remove_declared();
  for (const auto& [name, verifier] : verifiers) state.users.put(name, verifier, Origin::kDeclared);
  for (const acl::Rule& rule : file.acls) state.rules.add(rule, Origin::kDeclared);
  for (const auto& [entity, values] : file.quotas) {
    for (const auto& [quota, value] : values) state.quotas.put({entity, quota}, {value, Origin::kDeclared});
  }
}

// All that is in force, as the log names it, each with a value that differs when it has changed.
using Inventory = std::map<std::string, Bytes>;

Inventory inventory_of(const State& state) {
  Inventory items;
  for (const auto& [name, user] : state.users.all()) {
    items[fmt::format("the user {}", config::quote(name))] = user.verifiers.begin()->second.stored_key;
  }
  for (const acl::Rule& rule : state.rules.find({})) items[fmt::format("the rule: {}", to_string(rule))];
  for (const auto& [key, value] : state.quotas.all()) {
    items[fmt::format("the quota {}={} for {}", key.second, value.amount, to_string(key.first))];
  }
  for (const std::string& principal : state.policy.super_users) {
    items[fmt::format("the super user {}", config::quote(principal))];
  }
  return items;
}

void log_differences(const Inventory& before, const Inventory& after) {
  for (const auto& [item, value] : before) {
    if (!after.contains(item)) logging::info("removed {}", item);
  }
  for (const auto& [item, value] : after) {
    const auto old = before.find(item);
    if (old == before.end()) logging::info("added {}", item);
    if (old != before.end() && old->second != value) logging::info("changed the password of {}", item);
  }
}

}  // namespace

Bytes Security::salt_secret() {
  if (Bytes secret = read([](const State& state) { return state.secret; }); !secret.empty()) return secret;
  return write([fresh = random_bytes(32)](const State& state) {
    return state.secret.empty() ? Decision<Bytes>{{SaltSecret{fresh}}, fresh}
                                : Decision<Bytes>{{}, state.secret};
  });
}

void Security::declare(const config::ServerConfig& config) {
  const bool at_start = generation() == 1;
  const config::Security& file = config.security;
  const bool has_logins = !file.users.empty() || std::ranges::any_of(config.listeners, [](const auto& each) {
    return !each.sasl.empty();
  });
  const Declared verifiers = hash_passwords(file.users, has_logins ? salt_secret() : Bytes{});
  const config::BrokerConfig& broker = config.broker;
  logins_.set_failure_delay(broker.failed_login_delay);
  if (acls_enabled() && !broker.acls_enable) {
    logging::warn("access control stays on until the broker restarts, though the file no longer asks for it");
  }

  const Inventory before = at_start ? Inventory{} : read(inventory_of);
  const std::size_t taken = write(
      [&](const State& state) {
        Decision<std::size_t> decision{take_over(state, config)};
        decision.reply = decision.records.size();
        return decision;
      },
      [&](State& state) {
        replace_declared(state, file, verifiers);
        state.policy = {acls_enabled() || broker.acls_enable, broker.allow_everyone_if_no_acl_found,
                        broker.super_users};
        acls_enabled_.store(state.policy.acls_enabled, std::memory_order_release);
      });
  if (taken > 0)
    logging::info("the file now owns {} credential(s), rule(s) or quota(s) that clients had set", taken);
  if (!at_start) log_differences(before, read(inventory_of));
}

}  // namespace daftar::security
