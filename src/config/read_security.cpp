#include "read_security.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "daftar/config/text.h"
#include "daftar/config/units.h"

namespace daftar::config {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t kLongestPassword = 1024;

// As editors and `echo` save it.
std::string without_framing(std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

bool looks_like_a_variable(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return std::isupper(letter) != 0 || std::isdigit(letter) != 0 || letter == '_';
  });
}

}  // namespace

std::string SecurityReader::read_pem_path(const YamlNode& node) {
  if (!is_scalar(node)) return {};
  if (node.text.empty() || node.text.find("-----BEGIN") != std::string::npos) {
    draft_.error(at(node), fmt::format("{} must be the path of a PEM file", node.key));
    return {};
  }
  std::string path = beside_file(node.text);
  if (const Result<std::string> text = read_text(path); !text) {
    draft_.absent(at(node), fmt::format("{} {}: {}", node.key, path, text.error().message));
  }
  return path;
}

// Whether it is the other.
bool SecurityReader::read_choice(const YamlNode& node, std::string_view usual, std::string_view other) {
  if (!is_scalar(node) || equal_but_for_case(node.text, usual)) return false;
  if (equal_but_for_case(node.text, other)) return true;
  draft_.error(at(node),
               fmt::format("{} cannot be {}: it must be {} or {}", node.key, quote(node.text), usual, other));
  return false;
}

Tls SecurityReader::read_tls(const YamlNode& node) {
  Tls tls;
  if (!is_map(node, "tls must be a map, as in `{cert: server.pem, key: server.key}`")) return tls;
  const auto has = [&](std::string_view key) {
    return std::ranges::count(node.children, key, &YamlNode::key) > 0;
  };
  for (const YamlNode& entry : node.children) {
    if (entry.key == "cert") {
      tls.cert = read_pem_path(entry);
    } else if (entry.key == "key") {
      tls.key = read_pem_path(entry);
    } else if (entry.key == "client_ca") {
      tls.client_ca = read_pem_path(entry);
    } else if (entry.key == "client_cert") {
      tls.client_cert_optional = read_choice(entry, "required", "optional");
    } else if (entry.key == "identity") {
      if (read_choice(entry, "subject", "common_name")) tls.identity = Tls::Identity::kCommonName;
    } else {
      unknown(entry, {"cert", "key", "client_ca", "client_cert", "identity"});
    }
  }
  if (!has("cert") || !has("key")) draft_.error(at(node), "tls needs a cert and a key");
  if ((has("client_cert") || has("identity")) && !has("client_ca")) {
    draft_.error(at(node),
                 "client_cert and identity need a client_ca, or no client is asked for a certificate");
  }
  return tls;
}

std::vector<Mechanism> SecurityReader::read_sasl(const YamlNode& node) {
  std::vector<Mechanism> mechanisms;
  for (const YamlNode* item : one_or_more(node)) {
    for (const std::string_view name : split_list(item->text)) {
      const auto* found = std::ranges::find_if(
          kMechanisms, [&](Mechanism each) { return equal_but_for_case(name_of(each), name); });
      if (found == kMechanisms.end()) {
        draft_.error(at(*item), fmt::format("sasl cannot hold {}: the mechanisms are SCRAM-SHA-256, "
                                            "SCRAM-SHA-512 and PLAIN",
                                            quote(name)));
      } else if (std::ranges::count(mechanisms, *found) == 0) {
        mechanisms.push_back(*found);
      }
    }
  }
  return mechanisms;
}

void SecurityReader::read_users(const YamlNode& node) {
  if (!is_map(node, "users must be a map from names, as in `shop: {password_env: SHOP_PASSWORD}`")) return;
  for (const YamlNode& user : node.children) read_user(user);
}

void SecurityReader::read_user(const YamlNode& node) {
  const YamlNode* source =
      node.kind == Kind::kMap && node.children.size() == 1 ? &node.children.front() : nullptr;
  if (source == nullptr || source->kind != Kind::kScalar ||
      std::ranges::count(split_list("password,password_env,password_file"), source->key) == 0) {
    return draft_.error(at(node),
                        "a user needs just one of password, password_env and password_file, as in "
                        "`shop: {password_env: SHOP_PASSWORD}`; put a password in quotes");
  }
  if (!draft_.accept(at(node), check_user_name(node.key))) return;
  std::optional<std::string> password = read_password(*source, quote(node.key));
  if (password && (password->empty() || password->size() > kLongestPassword ||
                   password->find('\0') != std::string::npos)) {
    return draft_.error(at(*source), fmt::format("the password of {} must be 1 to {} bytes of UTF-8",
                                                 quote(node.key), kLongestPassword));
  }
  draft_.security().users.push_back({node.key, Secret{std::move(password).value_or("")}});
}

std::optional<std::string> SecurityReader::read_password(const YamlNode& source, const std::string& user) {
  if (source.key == "password") {
    if (!source.text.starts_with("${") || !source.text.ends_with('}')) return source.text;
    draft_.error(at(source), "variables are not expanded in a password; use password_env");
  } else if (source.key == "password_env") {
    if (std::optional<std::string> value = draft_.variable(source.text)) return value;
    draft_.absent(at(source), fmt::format("the variable {}with the password of {} is not set",
                                          looks_like_a_variable(source.text) ? source.text + ' ' : "", user));
  } else {
    Result<std::string> text = read_text(beside_file(source.text));
    if (text) return without_framing(std::move(*text));
    draft_.absent(at(source), fmt::format("the password_file of {}: {}", user, text.error().message));
  }
  return std::nullopt;
}

void SecurityReader::read_quotas(const YamlNode& node) {
  if (node.kind != Kind::kList && node.kind != Kind::kNull) {
    return draft_.error(at(node), "quotas must be a list, as in `- {user: shop, producer_byte_rate: 10MiB}`");
  }
  for (const YamlNode& quota : node.children) {
    if (is_map(quota, "a quota must be a map, as in `{user: shop, producer_byte_rate: 10MiB}`"))
      read_quota(quota);
  }
}

void SecurityReader::read_quota(const YamlNode& node) {
  QuotaEntity entity;
  QuotaValues values;
  for (const YamlNode& entry : node.children) {
    if (!is_scalar(entry)) return;
    if (entry.key == "user" || entry.key == "client_id") {
      const std::optional<acl::Pattern> pattern = acl::parse_pattern(entry.text);
      if (!pattern || pattern->type != acl::PatternType::kLiteral) {
        return draft_.error(at(entry), fmt::format("{} must be a whole name, or \"*\" for each", entry.key));
      }
      std::string_view name = entry.text;
      if (entry.key == "user" && name.starts_with(acl::kUserPrefix))
        name.remove_prefix(acl::kUserPrefix.size());
      (entry.key == "user" ? entity.user : entity.client_id) = name == acl::kWildcard ? "" : name;
    } else if (entry.key == kProducerByteRate || entry.key == kConsumerByteRate) {
      const std::int64_t rate = parse_quantity(trim(entry.text), {Measure::kSize}).value_or(0);
      if (rate < 1) {
        return draft_.error(at(entry),
                            fmt::format("{} cannot be {}: it must be the bytes in a second, as in 10MiB",
                                        entry.key, quote(entry.text)));
      }
      values[entry.key] = static_cast<double>(rate);
    } else {
      return unknown(entry, {"user", "client_id", kProducerByteRate, kConsumerByteRate});
    }
  }
  if (entity == QuotaEntity{} || values.empty()) {
    return draft_.error(at(node),
                        "a quota needs a user or a client_id, and a producer_byte_rate or a "
                        "consumer_byte_rate");
  }
  if (!draft_.security().quotas.emplace(entity, std::move(values)).second) {
    draft_.error(at(node), fmt::format("there is already a quota for {}", to_string(entity)));
  }
}

}  // namespace daftar::config
