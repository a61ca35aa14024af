#include "login.h"

#include <fmt/format.h>

#include "daftar/config/text.h"
#include "daftar/protocol/sasl.h"
#include "daftar/security/sasl.h"

namespace daftar::client {

Millis authenticate(Connection& connection, const Login& login) {
  const std::string subject =
      fmt::format("logging in to {} as {}", connection.socket().address(), config::quote(login.user));
  const auto offer = connection.call(protocol::SaslHandshakeRequest{std::string{name_of(login.mechanism)}});
  if (offer.error == ErrorCode::kUnsupportedSaslMechanism) {
    require_ok(offer.error, subject,
               fmt::format("the listener offers only {}", fmt::join(offer.mechanisms, ", ")));
  }
  require_ok(offer.error, subject);

  Millis lifetime{};
  const auto exchange = [&](Bytes token) {
    auto reply = connection.call(protocol::SaslAuthenticateRequest{std::move(token)});
    require_ok(reply.error, subject, reply.error_message);
    lifetime = Millis{reply.session_lifetime_ms};
    return std::move(reply.auth_bytes);
  };
  if (!is_scram(login.mechanism)) {
    exchange(security::plain_token({login.user, login.password}));
    return lifetime;
  }
  security::ScramClient scram{login.mechanism, login.user, login.password};
  const Result<> proven = scram.prove(exchange(scram.first())).and_then([&](const Bytes& proof) {
    return scram.confirm(exchange(proof));
  });
  if (!proven) throw Error(fmt::format("{}: {}", subject, proven.error().message));
  return lifetime;
}

}  // namespace daftar::client
