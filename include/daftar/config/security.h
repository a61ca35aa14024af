#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/acl.h"
#include "daftar/base/mechanism.h"
#include "daftar/base/result.h"

// What the file says of TLS, users, access rules and quotas.
namespace daftar::config {

// Paths of PEM files.
struct Tls {
  // Which part of a client's certificate is its user name.
  enum class Identity { kSubject, kCommonName };

  std::string cert;  // The server's own, and then any intermediates.
  std::string key;
  std::string client_ca;  // If set, clients are asked for a certificate from one of these authorities.
  bool client_cert_optional = false;
  Identity identity = Identity::kSubject;

  bool needs_client_cert() const { return !client_ca.empty() && !client_cert_optional; }
  bool operator==(const Tls&) const = default;
};

// Text that cannot be printed by accident.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}
  std::string_view reveal() const { return text_; }
  bool operator==(const Secret&) const = default;

 private:
  std::string text_;
};

struct DeclaredUser {
  std::string name;
  Secret password;
  bool operator==(const DeclaredUser&) const = default;
};

// Whether a user with a password may be called this.
Result<> check_user_name(std::string_view name);

// Whom a quota is for. An empty name is the default, which gives each its own allowance.
struct QuotaEntity {
  std::optional<std::string> user;
  std::optional<std::string> client_id;
  std::optional<std::string> ip;
  auto operator<=>(const QuotaEntity&) const = default;
};
// For messages, as in `user "shop", any client id`.
std::string to_string(const QuotaEntity& entity);

inline constexpr std::string_view kProducerByteRate = "producer_byte_rate";
inline constexpr std::string_view kConsumerByteRate = "consumer_byte_rate";
using QuotaValues = std::map<std::string, double, std::less<>>;

struct Security {
  std::vector<DeclaredUser> users;
  std::vector<acl::Rule> acls;
  std::map<QuotaEntity, QuotaValues> quotas;
  bool operator==(const Security&) const = default;
};

// The principals in a value of `super.users`. Nothing if one is not a user's.
std::optional<std::vector<std::string>> parse_super_users(std::string_view text);

// The addresses and counts in a value of `max.connections.per.ip.overrides`. Nothing if one is malformed.
std::optional<std::vector<std::pair<std::string, std::int32_t>>> parse_address_limits(std::string_view text);

}  // namespace daftar::config
