#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daftar/replay/state_log.h"
#include "daftar/security/quotas.h"
#include "daftar/security/rules.h"
#include "daftar/security/users.h"

namespace daftar::security {

// Each record holds the whole of what its key names, so compaction may drop any earlier one.

// The key from which the salts of decoys and of declared users are derived.
struct SaltSecret {
  Bytes bytes;
};

struct CredentialChange {
  std::string user;
  Mechanism mechanism{};
  std::optional<Verifier> verifier;  // Nothing deletes it.
};

struct RuleChange {
  acl::Rule rule;
  bool present = false;
};

struct QuotaChange {
  QuotaKey key;
  std::optional<double> value;  // Nothing removes it.
};

// Who last changed one of the configs that steer a group's jobs to dead letters.
struct SponsorChange {
  std::string group;
  std::string config;
  std::optional<Caller> sponsor;  // Nothing if it was someone whom no rule binds.
};

// The settings that bear on every decision.
struct Policy {
  bool acls_enabled = false;
  bool allow_if_no_rule = false;
  std::vector<std::string> super_users;
};

// The security room's replay::Machine. What the file declares is its soft state, and is never stored.
struct State {
  using Record = std::variant<SaltSecret, CredentialChange, RuleChange, QuotaChange, SponsorChange>;

  static replay::Entry encode(const Record& record);
  static std::optional<Record> decode(ByteView key, std::optional<ByteView> value);
  void apply(const Record& record);

  // Whether no rule binds the caller.
  bool is_unrestricted(const Caller& caller) const;
  acl::Operations operations(const Caller& caller, acl::Resource resource) const;

  Policy policy;
  Bytes secret;
  Users users;
  Rules rules;
  Quotas quotas;
  std::map<std::pair<std::string, std::string>, Caller> sponsors;  // By group and config.
};

}  // namespace daftar::security
