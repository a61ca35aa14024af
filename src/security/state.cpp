#include "daftar/security/state.h"

#include <algorithm>
#include <bit>

// docs/storage.md describes the records.
namespace daftar::security {
namespace {

// They share the catalog's log, whose own kinds are below these.
enum class Kind : std::uint8_t { kSecret = 32, kCredential, kRule, kQuota, kSponsor };

constexpr std::uint8_t kFormat = 1;

void put(ByteWriter& out, Scalar auto number) { out.write(number); }
void put(ByteWriter& out, const std::string& text) { out.sized(text); }
void put(ByteWriter& out, const std::optional<std::string>& text) {
  out.write(static_cast<std::uint8_t>(text.has_value()));
  if (text) out.sized(*text);
}

Bytes bytes_of(const auto&... fields) {
  Bytes bytes;
  ByteWriter out{bytes};
  (put(out, fields), ...);
  return bytes;
}

std::string text(ByteReader& in) { return std::string{in.sized()}; }
std::optional<std::string> optional_text(ByteReader& in) {
  return in.read<std::uint8_t>() != 0 ? std::optional{text(in)} : std::nullopt;
}

replay::Entry entry_of(const SaltSecret& secret) {
  return {bytes_of(Kind::kSecret), bytes_of(kFormat, secret.bytes)};
}

replay::Entry entry_of(const CredentialChange& change) {
  replay::Entry entry{bytes_of(Kind::kCredential, change.user, change.mechanism)};
  if (const auto& kept = change.verifier) {
    entry.value = bytes_of(kFormat, kept->salt, kept->iterations, kept->stored_key, kept->server_key);
  }
  return entry;
}

replay::Entry entry_of(const RuleChange& change) {
  const acl::Rule& rule = change.rule;
  return {bytes_of(Kind::kRule, rule.resource_type, rule.pattern_type, rule.name, rule.principal, rule.host,
                   rule.operation, rule.permission),
          change.present ? std::optional{bytes_of(kFormat)} : std::nullopt};
}

replay::Entry entry_of(const QuotaChange& change) {
  const auto& [entity, quota] = change.key;
  replay::Entry entry{bytes_of(Kind::kQuota, entity.user, entity.client_id, entity.ip, quota)};
  if (change.value) entry.value = bytes_of(kFormat, std::bit_cast<std::uint64_t>(*change.value));
  return entry;
}

replay::Entry entry_of(const SponsorChange& change) {
  replay::Entry entry{bytes_of(Kind::kSponsor, change.group, change.config)};
  if (change.sponsor)
    entry.value = bytes_of(kFormat, std::string{change.sponsor->user()}, change.sponsor->address);
  return entry;
}

// The initializers below are evaluated from left to right.
State::Record read_record(Kind kind, ByteReader& key, ByteReader& value, bool present) {
  if (kind == Kind::kSecret) return SaltSecret{text(value)};
  if (kind == Kind::kCredential) {
    CredentialChange change{text(key), key.read<Mechanism>()};
    if (present)
      change.verifier =
          Verifier{change.mechanism, text(value), value.read<std::int32_t>(), text(value), text(value)};
    return change;
  }
  if (kind == Kind::kRule) {
    return RuleChange{{key.read<acl::ResourceType>(), key.read<acl::PatternType>(), text(key), text(key),
                       text(key), key.read<acl::Operation>(), key.read<acl::Permission>()},
                      present};
  }
  if (kind == Kind::kQuota) {
    QuotaChange change{{{optional_text(key), optional_text(key), optional_text(key)}, text(key)}};
    if (present) change.value = std::bit_cast<double>(value.read<std::uint64_t>());
    return change;
  }
  SponsorChange change{text(key), text(key)};
  if (present) change.sponsor = Caller{value.sized(), value.sized()};
  return change;
}

void change(State& state, const SaltSecret& record) { state.secret = record.bytes; }

void change(State& state, const CredentialChange& record) {
  record.verifier ? state.users.put(record.user, *record.verifier, Origin::kStored)
                  : state.users.remove(record.user, record.mechanism);
}

void change(State& state, const RuleChange& record) {
  record.present ? state.rules.add(record.rule, Origin::kStored) : state.rules.remove(record.rule);
}

void change(State& state, const QuotaChange& record) {
  record.value ? state.quotas.put(record.key, {*record.value, Origin::kStored})
               : state.quotas.remove(record.key);
}

void change(State& state, const SponsorChange& record) {
  state.sponsors.erase({record.group, record.config});
  if (record.sponsor) state.sponsors.emplace(std::pair{record.group, record.config}, *record.sponsor);
}

}  // namespace

replay::Entry State::encode(const Record& record) {
  return std::visit([](const auto& alternative) { return entry_of(alternative); }, record);
}

std::optional<State::Record> State::decode(ByteView key, std::optional<ByteView> value) {
  ByteReader key_in{key};
  const auto kind = key_in.read<Kind>();
  if (kind < Kind::kSecret || kind > Kind::kSponsor) return std::nullopt;
  ByteReader value_in{value.value_or("")};
  if (const auto format = value ? value_in.read<std::uint8_t>() : kFormat; format != kFormat) {
    throw Malformed(fmt::format("a security record has format {}, which this version cannot read", format));
  }
  return read_record(kind, key_in, value_in, value.has_value());
}

void State::apply(const Record& record) {
  std::visit([this](const auto& alternative) { change(*this, alternative); }, record);
}

bool State::is_unrestricted(const Caller& caller) const {
  return !policy.acls_enabled || std::ranges::count(policy.super_users, caller.principal) > 0;
}

acl::Operations State::operations(const Caller& caller, acl::Resource resource) const {
  if (is_unrestricted(caller)) return kEverything;
  return rules.operations(caller, resource)
      .value_or(policy.allow_if_no_rule ? kEverything : acl::Operations{});
}

}  // namespace daftar::security
