#include "daftar/security/sasl.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <functional>

namespace daftar::security {
namespace {

constexpr ErrorCode kFailed = ErrorCode::kSaslAuthenticationFailed;
constexpr std::string_view kNoBinding = "n,,";
// A server that asks for more is trying to keep the client busy.
constexpr std::int32_t kMostIterationsAsked = 1'000'000;

// Takes what comes before the next separator, and the separator.
ByteView take_field(ByteView& rest, char separator = ',') {
  const ByteView field = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), field.size() + 1));
  return field;
}

// The value of the next field, if it is named as in `r=` and is not empty.
std::optional<ByteView> take_attribute(ByteView& rest, std::string_view name) {
  const ByteView field = take_field(rest);
  if (!field.starts_with(name) || field.size() == name.size()) return std::nullopt;
  return field.substr(name.size());
}

std::string escaped(std::string name) {
  boost::replace_all(name, "=", "=3D");
  boost::replace_all(name, ",", "=2C");
  return name;
}

std::optional<std::string> unescaped(ByteView text) {
  std::string name{text};
  boost::replace_all(name, "=2C", ",");
  boost::replace_all(name, "=3D", "=");
  return escaped(name) == text ? std::optional{std::move(name)} : std::nullopt;
}

// Both are of one size.
Bytes exclusive_or(Bytes left, ByteView right) {
  std::ranges::transform(left, right, left.begin(), std::bit_xor<char>{});
  return left;
}

Bytes client_key(Mechanism mechanism, ByteView salted_password) {
  return hmac(mechanism, salted_password, "Client Key");
}

Bytes server_proof(const Verifier& verifier, ByteView exchange) {
  return fmt::format("v={}", to_base64(hmac(verifier.mechanism, verifier.server_key, exchange)));
}

}  // namespace

Verifier Verifier::of(Mechanism mechanism, Bytes salt, std::int32_t iterations, ByteView salted_password) {
  return {mechanism, std::move(salt), iterations, digest(mechanism, client_key(mechanism, salted_password)),
          hmac(mechanism, salted_password, "Server Key")};
}

bool Verifier::accepts(std::string_view password) const {
  const Bytes salted = salt_password(mechanism, password, salt, iterations);
  return same_secret(digest(mechanism, client_key(mechanism, salted)), stored_key);
}

std::string fresh_nonce() {
  std::string nonce = to_base64(random_bytes(24));
  std::ranges::replace_if(nonce, [](char letter) { return letter == '+' || letter == '/'; }, '0');
  return nonce;
}

ScramClient::ScramClient(Mechanism mechanism, std::string_view user, std::string password, std::string nonce)
    : mechanism_(mechanism),
      password_(std::move(password)),
      nonce_(std::move(nonce)),
      first_bare_(fmt::format("n={},r={}", escaped(std::string{user}), nonce_)) {}

Bytes ScramClient::first() const { return fmt::format("{}{}", kNoBinding, first_bare_); }

Result<Bytes> ScramClient::prove(ByteView challenge) {
  ByteView rest = challenge;
  const ByteView nonce = take_attribute(rest, "r=").value_or("");
  const std::optional<Bytes> salt = from_base64(take_attribute(rest, "s=").value_or("?"));
  const ByteView count = take_attribute(rest, "i=").value_or("");
  std::int32_t iterations = 0;
  if (std::from_chars(count.begin(), count.end(), iterations).ptr != count.end() || !salt ||
      !nonce.starts_with(nonce_) || nonce == nonce_) {
    return refuse(kFailed, "the server's SCRAM challenge is malformed");
  }
  if (iterations < kLeastIterations || iterations > kMostIterationsAsked) {
    return refuse(kFailed, "the server asks for {} iterations, outside {} to {}", iterations,
                  kLeastIterations, kMostIterationsAsked);
  }
  const Bytes salted = salt_password(mechanism_, password_, *salt, iterations);
  const Verifier verifier = Verifier::of(mechanism_, *salt, iterations, salted);
  const Bytes unproved = fmt::format("c={},r={}", to_base64(kNoBinding), nonce);
  const Bytes exchange = fmt::format("{},{},{}", first_bare_, challenge, unproved);
  expected_ = server_proof(verifier, exchange);
  const Bytes proof =
      exclusive_or(client_key(mechanism_, salted), hmac(mechanism_, verifier.stored_key, exchange));
  return fmt::format("{},p={}", unproved, to_base64(proof));
}

Result<> ScramClient::confirm(ByteView signature) const {
  if (!expected_.empty() && same_secret(take_field(signature), expected_)) return {};
  return refuse(kFailed, "the server could not prove that it knows the password");
}

Result<std::string> ScramServer::begin(ByteView first) {
  ByteView rest = first;
  const ByteView binding = take_field(rest);
  const ByteView acting_as = take_field(rest);
  header_ = first.substr(0, first.size() - rest.size());
  first_bare_ = rest;
  const std::optional<ByteView> name = take_attribute(rest, "n=");
  const std::optional<std::string> user = name ? unescaped(*name) : std::nullopt;
  client_nonce_ = take_attribute(rest, "r=").value_or("");
  if ((binding != "n" && binding != "y") || !user || client_nonce_.empty()) {
    return refuse(kFailed, "the first SCRAM message is malformed");
  }
  if (!acting_as.empty() && acting_as != fmt::format("a={}", *name)) {
    return refuse(kFailed, "the authorization id differs from the user name");
  }
  return *user;
}

Bytes ScramServer::challenge(Verifier verifier, std::string_view nonce) {
  verifier_ = std::move(verifier);
  nonce_ = fmt::format("{}{}", client_nonce_, nonce);
  challenge_ = fmt::format("r={},s={},i={}", nonce_, to_base64(verifier_.salt), verifier_.iterations);
  return challenge_;
}

Result<Bytes> ScramServer::finish(ByteView last) const {
  const Mechanism hash = verifier_.mechanism;
  const ByteView unproved = last.substr(0, last.rfind(",p="));
  ByteView rest = unproved;
  const std::optional<ByteView> binding = take_attribute(rest, "c=");
  const std::optional<ByteView> nonce = take_attribute(rest, "r=");
  const std::optional<Bytes> proof = from_base64(last.substr(std::min(last.size(), unproved.size() + 3)));
  if (binding != to_base64(header_) || !proof || proof->size() != digest_size(hash)) {
    return refuse(kFailed, "the last SCRAM message is malformed");
  }
  // Before 2.6.1, librdkafka puts its own part of the nonce in twice.
  if (nonce != nonce_ && nonce != client_nonce_ + nonce_) {
    return refuse(kFailed, "the last SCRAM message has the wrong nonce");
  }
  const Bytes exchange = fmt::format("{},{},{}", first_bare_, challenge_, unproved);
  const Bytes key = exclusive_or(*proof, hmac(hash, verifier_.stored_key, exchange));
  if (!same_secret(digest(hash, key), verifier_.stored_key)) return refuse(kFailed, "{}", kWrongLogin);
  return server_proof(verifier_, exchange);
}

Bytes plain_token(const PlainLogin& login) {
  return fmt::format("{0}{1}{0}{2}", '\0', login.user, login.password);
}

Result<PlainLogin> read_plain_token(ByteView token) {
  const bool three_parts = std::ranges::count(token, '\0') == 2;
  const ByteView acting_as = take_field(token, '\0');
  const ByteView user = take_field(token, '\0');
  if (!three_parts || user.empty() || token.empty()) {
    return refuse(kFailed, "a PLAIN message needs a user name and a password");
  }
  if (!acting_as.empty() && acting_as != user) {
    return refuse(kFailed, "the authorization id differs from the user name");
  }
  return PlainLogin{std::string{user}, std::string{token}};
}

}  // namespace daftar::security
